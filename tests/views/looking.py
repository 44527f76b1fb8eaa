"""Reads the views as the browser gets them, without a browser."""

import json

from kernelscope.views.pages import card_blocks, page
from kernelscope.views.payloads import to_json
from kernelscope.views.state import State
from tests.support import made_up


def opened(runs, only=None, /, **link):
    """The page of a link, with its slow cards too, which are listed by id. `only` are the ids of those wanted."""
    answer = page(runs, runs.start().but(link))
    answer["cards"] = [card for card in answer["cards"] if only is None or card["id"] in only]
    for card in answer["cards"]:
        card["blocks"] = card_blocks(runs, State.from_query(answer["state"]), card["id"])
    return json.loads(to_json(answer | {"cards": {card["id"]: card for card in answer["cards"]}}))


def shown(runs, card, **changes):
    """The blocks of one card, as the browser gets them."""
    answer = page(runs, runs.start().but(changes))
    return json.loads(to_json(card_blocks(runs, State.from_query(answer["state"]), card)))


def column(blocks, key):
    table = next(block for block in blocks if block["kind"] == "table")
    values = next(column["values"] for column in table["columns"] if column.get("key") == key)
    return listed(values)


def listed(vector):
    return vector if isinstance(vector, list) else [vector["levels"][code] for code in vector["codes"]]


def notices(blocks):
    """As they read, with their commands."""
    found = (block for block in blocks if block["kind"] == "notice")
    return " ".join(block[part] for block in found for part in ("text", "advice", "command") if block.get(part))


def run(*times, report="run"):
    return made_up(*({"kernel": name, "duration_ns": time} for name, time in times), report=report)
