"""The child process of `native`: for each task and report on standard input, pickles the result to standard output.

It runs as a script, without site-packages, so it imports nothing from kernelscope.
"""

import os
import pickle
import signal
import sys
from array import array
from collections.abc import Iterator
from typing import Any

_TYPES = {1: "counter", 2: "ratio", 3: "throughput"}
_KINDS = {0: "kernel", 1: "range", 2: "range", 3: "graph"}
# The module numbers the types of rule messages differently from the file.
_STORED_MESSAGE_TYPES = {1: 1, 2: 4, 3: 2, 4: 3}
_NAN = float("nan")
_INSTRUCTION_BYTES = 16  # since Volta
_PER_OPCODE = "sass__inst_executed_per_opcode"


def _actions(report: Any) -> Iterator[Any]:
    for stream in report:
        yield from stream


def _metrics(action: Any) -> Iterator[tuple[str, Any]]:
    for name in action.metric_names():
        metric = action.metric_by_name(name)
        if metric is not None:
            yield name, metric


def _meaning(metric: Any) -> tuple[str, str, str]:
    return metric.unit() or "", _TYPES.get(metric.metric_type(), "other"), metric.description() or ""


def describe(report: Any) -> dict[str, tuple[str, str, str]]:
    """(unit, type, description) by metric name."""
    return {name: _meaning(metric) for action in _actions(report) for name, metric in _metrics(action)}


def source(report: Any) -> dict[str, Any]:
    """The first launch's SASS and lines, its metrics by address, opcode and time, and the embedded source files."""
    action = next(_actions(report))
    metrics = dict(_metrics(action))
    columns = {
        name: _instances(metric)
        for name, metric in metrics.items()
        # Of the many that are sampled over time, only averages have a peak to be drawn against.
        if metric.has_correlation_ids() and ("pmsampling:" not in name or ".avg" in name)
    }
    # Instances are also keyed by opcode, time or block size. Those keyed by address are known by these members.
    counted = {
        address
        for name, column in columns.items()
        if name in ("inst_executed", "thread_inst_executed") or name.startswith("smsp__pcsamp_")
        for address in column
    }
    entries = metrics.get("launch__function_pcs")
    starts = [int(entries.value(index)) for index in range(entries.num_instances())] if entries else []
    instructions = []
    for address, sass in sorted(_disassembly(action, starts, counted).items()):
        place = action.source_info(address)
        instructions.append((address, sass, *((place.file_name(), place.line()) if place else (None, None))))
    return {
        "instructions": instructions,
        "metrics": {name: column for name, column in columns.items() if column and counted.issuperset(column)},
        "opcodes": {name: column for name, column in columns.items() if name.startswith(_PER_OPCODE)},
        "passes": list(_sampling_passes(columns)),
        "files": {path: text for path, text in dict(action.source_files()).items() if text},
    }


def _instances(metric: Any) -> dict[Any, Any]:
    ids = metric.correlation_ids()
    return {ids.value(index): metric.value(index) for index in range(metric.num_instances())}


def _disassembly(action: Any, starts: list[int], counted: set[int]) -> dict[int, str | None]:
    """SASS by address. Counters stop at a function's last instruction that ran, and most reports have none."""
    found = {address: action.sass_by_pc(address) or None for address in counted}
    for address in {*starts, *(address + _INSTRUCTION_BYTES for address in counted)}:
        while address not in found and (sass := action.sass_by_pc(address)):
            found[address] = sass
            address += _INSTRUCTION_BYTES
    return found


def _sampling_passes(columns: dict[str, dict[Any, Any]]) -> Iterator[dict[str, Any]]:
    """Each run of the kernel under PM sampling: its values by time stamp, and the stamps that place the kernel."""
    for number, names in columns.get("profiler__pmsampler_pass_groups", {}).items():
        switches = columns.get(f"profiler__pmsampler_ctxsw_{number}", {})
        yield {
            "values": {name: columns[name] for name in names.split(",") if name in columns},
            "start": min(columns.get(f"profiler__timestamp_workload_start_{number}", ()), default=None),
            "end": max(columns.get(f"profiler__timestamp_workload_end_{number}", ()), default=None),
            "switched_in": min((stamp for stamp, is_ours in switches.items() if is_ours), default=None),
        }


def everything(report: Any) -> dict[str, Any]:
    """All launches, with their metrics as columns of positions in `meanings` and `texts`."""
    meanings: dict[str, tuple[int, tuple[str, str, str]]] = {}
    texts: dict[str, int] = {}
    counts, names, values, text_ids = array("q"), array("i"), array("d"), array("i")
    launches, ranges, rules = [], [], []
    for launch, action in enumerate(_actions(report)):
        launches.append((_KINDS.get(action.workload_type(), "range"), *map(action.name, (1, 0, 2))))
        before = len(names)
        for name, metric in _metrics(action):
            if name not in meanings:
                meanings[name] = len(meanings), _meaning(metric)
            value = metric.value() if metric.has_value() else None
            names.append(meanings[name][0])
            values.append(value if isinstance(value, int | float) else _NAN)
            text_ids.append(texts.setdefault(value, len(texts)) if isinstance(value, str) else -1)
        counts.append(len(names) - before)
        ranges += [(launch, *row) for row in _ranges(action.nvtx_state())]
        results = action.rule_results_as_dicts()
        rules += [[launch, *_rule(rule)] for rule in results if rule.get("rule_message", {}).get("message")]
    return {
        "launches": launches,
        "meanings": {name: meaning for name, (_, meaning) in meanings.items()},
        "texts": list(texts),
        "metrics": (counts, names, values, text_ids),
        "ranges": ranges,
        "rules": rules,
    }


def _ranges(state: Any) -> Iterator[tuple[str, str, int, str]]:
    for domain in map(state.domain_by_id, state.domains()) if state else ():
        yield from ((domain.name(), "push_pop", depth, name) for depth, name in enumerate(domain.push_pop_ranges()))
        yield from ((domain.name(), "start_end", 0, name) for name in domain.start_end_ranges())


def _rule(rule: dict[str, Any]) -> list[Any]:
    note, estimate = rule["rule_message"], rule.get("speedup_estimation", {})
    return [
        rule["rule_identifier"].encode(),
        _STORED_MESSAGE_TYPES.get(int(note["type"]), 0),
        note["message"].encode(),
        estimate.get("speedup", _NAN),
        int(estimate.get("type", 0)),
        (note["title"] or rule["name"]).encode(),
        rule["section_identifier"].encode(),
    ]


def _main(module_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C ends
    # Whatever the native code prints must not end up in the result.
    result = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.path.append(module_folder)
    import ncu_report

    tasks = {"describe": describe, "source": source, "everything": everything}
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        task, path = pickle.load(sys.stdin.buffer)
        result.write(pickle.dumps(tasks[task](ncu_report.load_report(path))))
        result.flush()
    os._exit(0)  # skips the native library's slow teardown


if __name__ == "__main__":
    _main(*sys.argv[1:])
