"""What PyTorch writes into the names of ranges: counters and shapes, and which ranges are operators or modules."""

import re
from functools import lru_cache
from typing import NamedTuple

OPERATOR, MODULE = "operator", "module"
MODULE_PREFIX = "nn.Module: "

_DETAILS = re.compile(r", (?:(?:stashed )?seq|op_id|sizes|input_op_ids) ?= ?(?=[-\d\[])")
_SEQUENCE = re.compile(r", (?:stashed )?seq ?= ?(\d{1,18})")
_CALL = re.compile(r", op_id ?= ?(\d{1,18})")
_SIZES = re.compile(r", sizes = (\[[\d\[\], ]*\])")
_STEP_NUMBER = re.compile(r"(?<=^ProfilerStep)#\d+$")
# record_function's ranges get the same details as operators, but stand for a part of the user's program.
_OPERATOR = re.compile(r"\w+::\w|\w+Backward\d*$|triton_\w+$|CompiledFunction$")


class RangeName(NamedTuple):
    plain: str
    """The same for every call of one operator, module or step."""
    kind: str | None
    shapes: str | None
    sequence: int | None
    call: int | None


@lru_cache(maxsize=65536)
def parse_range_name(name: str) -> RangeName:
    if name.startswith(MODULE_PREFIX):
        return RangeName(name.removeprefix(MODULE_PREFIX), MODULE, None, None, None)
    plain, *details = _DETAILS.split(name, maxsplit=1)
    sizes, sequence, call = _SIZES.search(name), _SEQUENCE.search(name), _CALL.search(name)
    return RangeName(
        _STEP_NUMBER.sub("", plain),
        OPERATOR if (details and _OPERATOR.match(plain)) or plain.startswith("aten::") else None,
        sizes[1] if sizes else None,
        int(sequence[1]) if sequence else None,
        int(call[1]) if call else None,
    )
