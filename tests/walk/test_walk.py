"""Takes random actions in the served dashboard, and checks after each that every screen agrees with `ks.*`.

Set KERNELSCOPE_WALKS to a number, to take more walks than the first.
"""

import os
import random
from urllib.parse import parse_qsl, urlsplit

import pytest

from kernelscope.exports.snapshot import snapshot_html, wanted
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.state import State
from tests.browsing import Reader, running
from tests.support import sample_path
from tests.views.looking import opened
from tests.walk.figures import Expected

STEMS = ("decoder_baseline", "decoder_fast")
TABS = {
    "compare": "Comparison",
    "overview": "Overview",
    "kernels": "Kernels",
    "regions": "Regions",
    "findings": "Findings",
    "stalls": "Stalls",
    "memory": "Memory",
    "occupancy": "Occupancy",
}
FILTERS = ["regex:gemm|gemv", "regex:norm", "regex:softmax|attention", ""]
SIDES = ("Baseline", "Candidate")
ROUNDS = 2
_TABLES = {"speedup", "pairs", "region-changes", "headline", "top-kernels", "top-regions", "kernels", "regions"}
_TABLES |= {"limiters", "stalls", "traffic", "caps"}


class Walk:
    def __init__(self, browser, url, runs, seed, folder):
        self.browser, self.runs, self.folder = browser, runs, folder
        self.served = LoadedRuns(list(runs.values()), list(runs))
        self.random, self.reader = random.Random(seed), Reader(browser, url)
        self.checked = set()

    @property
    def state(self):
        return linked_state(self.reader)

    def take(self, action):
        action()
        expected = Expected(self.runs, self.state)
        for view in TABS:
            cards = opened(self.served, _TABLES, **{**self.state, "view": view})["cards"].values()
            self.checked |= {("live", kind) for kind in expected.check(cards, view)}

    def region(self):
        choose_a_region(self.reader, self.random)

    def filter(self):
        box = self.random.choice(["Include", "Exclude"])
        pattern = self.random.choice(FILTERS)
        assert linked_state(self.reader.type(box, pattern)).get(box.lower(), "") == pattern

    def grouping(self):
        card = self.reader.tab("Findings").card("limiters")
        if card.count() and (by := self.random.choice(["Kernels", "Launches", "Regions"])) == "Regions":
            self.reader.pick("Group by…", by)
        elif card.count():
            self.reader.click(card.get_by_role("button", name=by, exact=True).first)

    def side(self):
        self.reader.click(self.reader.page.locator("aside").get_by_role("button", name=self.random.choice(SIDES)))

    def match(self):
        if not open_a_pair(self.reader, self.random):
            return
        before = self._whole_regions()
        menu = self.reader.card("match").locator("select").first
        menu.select_option(index=self.random.randrange(1, menu.locator("option").count()))
        assert "matches" in linked_state(self.reader.settle())
        assert self._whole_regions() == before

    def swap(self):
        before = self.state
        after = linked_state(self.reader.click(self.reader.page.get_by_role("button", name="Swap")))
        assert (after["baseline"], after["candidate"]) == (before["candidate"], before["baseline"])
        for kept in ("region", "include", "exclude", "per_launch"):
            assert after.get(kept) == before.get(kept)
        assert ("matches" in after) == ("matches" in before)

    def per_launch(self):
        if (card := self.reader.tab("Comparison").card("pairs")).count():
            self.reader.click(card.get_by_role("button", name="Total" if "per_launch" in self.state else "Per launch"))

    def back(self):
        before = self.state
        self.reader.tab("Memory" if before["view"] == "stalls" else "Stalls")
        self.reader.page.go_back()
        self.reader.page.wait_for_function(f"(app) => app.app.state.view === '{before['view']}'", arg=self._app())
        assert linked_state(self.reader.settle()) == before

    def snapshot(self):
        saved, file = self.state, self.folder / "walk.html"
        if not any(Expected(self.runs, {**saved, "side": side.lower()}).chosen.launches.size for side in SIDES):
            return
        file.write_text(snapshot_html(self.served, State.from_query(saved), source=False), encoding="utf-8")
        reader = Reader(self.browser, file.as_uri(), offline=True)
        for _ in range(3):
            expected = Expected(
                self.runs, saved | {"region": linked_state(reader).get("region") or saved.get("region")}
            )
            for view, title in TABS.items():
                assert linked_state(reader.tab(title))["view"] == view
                self.checked |= {("snapshot", kind) for kind in expected.check(cards_shown(reader), view)}
            open_a_pair(reader, self.random)
            choose_a_region(reader, self.random)
        reader.leave()

    def _app(self):
        return self.reader.page.wait_for_selector(".app")

    def _whole_regions(self):
        plain = {name: self.state[name] for name in ("baseline", "candidate", "matches") if name in self.state}
        regions = Expected(self.runs, plain).comparison[0].regions.set_index("region").sort_index()
        return regions[["baseline_ns", "candidate_ns"]].round().fillna(0).to_dict()


def linked_state(reader):
    return {name: value for name, value in parse_qsl(urlsplit(reader.page.url).query) if "." not in name}


def cards_shown(reader):
    return reader.page.locator(".app").evaluate("({ app }) => app.page.cards")


def choose_a_region(reader, chance):
    rows = reader.page.locator("aside tbody tr")
    if rows.count():
        reader.click(rows.nth(chance.randrange(rows.count())).locator("bdi").first)


def open_a_pair(reader, chance):
    """Its page must have the times of the row that was clicked."""
    rows = reader.tab("Comparison").card("pairs").locator("tbody tr")
    if not rows.count():
        return False
    row = chance.randrange(rows.count())
    times = [reader.column("pairs", side)[row] for side in SIDES]
    stats = reader.click(rows.nth(row)).card("pair").locator(".stat")
    assert [stats.filter(has_text=side).locator("strong").text_content() for side in SIDES] == times
    return True


@pytest.fixture(scope="module")
def url():
    with running("kernelscope", "serve", *map(sample_path, STEMS), "--port", 0) as (_, address):
        yield address


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNELSCOPE_WALKS", 1))))
def test_a_region_kernel_or_pair_has_one_figure_wherever_a_walk_leads(
    seed, browser, url, sample, tmp_path, monkeypatch
):
    for limit, most in {"FULL_KERNELS": 0, "FULL_PAIRS": 0, "FULL_REGIONS": 2}.items():
        monkeypatch.setattr(wanted, limit, most)
    walk = Walk(browser, url, {sample_path(stem).name: sample(stem) for stem in STEMS}, seed, tmp_path)
    kinds = [walk.region, walk.filter, walk.grouping, walk.side, walk.match, walk.swap, walk.per_launch, walk.back]
    for _ in range(ROUNDS):
        for action in walk.random.sample([*kinds, walk.snapshot], len(kinds) + 1):
            print(action.__name__, walk.state)
            walk.take(action)
    walk.reader.leave()
    everywhere = {(where, kind) for where in ("live", "snapshot") for kind in ("region", "pair", "headline")}
    assert seed or walk.checked >= everywhere | {("live", "kernel"), ("snapshot", "kernel")}
