"""Lists the public surface of whichever kernelscope is imported, a fact a line, so that additions only add lines."""

import inspect
from pathlib import Path

import click
import pandas as pd

import kernelscope as ks
from kernelscope.cli import main

SAMPLES = Path(__file__).parents[2] / "sample_reports"
PROFILE_TABLES = ("reports", "launches", "metrics", "catalog", "nvtx", "findings", "transfers", "warnings")
COMPARISON_TABLES = ("pairs", "launches", "regions", "kernels", "causes", "evidence", "metrics", "stalls", "warnings")


def names():
    for prefix, module in {"ks": ks, "ks.plot": ks.plot, "ks.export": ks.export}.items():
        for name in module.__all__:
            yield from _object(f"{prefix}.{name}", getattr(module, name))


def _object(name, value):
    yield f"{name} exists"
    if inspect.isclass(value):
        if issubclass(value, Exception):
            yield from (f"{name} is a {base.__name__}" for base in value.__mro__[1:-1])
            return
        for member in sorted({*dir(value), *inspect.get_annotations(value)}):
            if not member.startswith("_"):
                yield from _object(f"{name}.{member}", getattr(value, member, None))
    elif inspect.isfunction(value):
        parameters = inspect.signature(value).parameters.values()
        required = [str(one.replace(annotation=one.empty)) for one in parameters if one.default is one.empty]
        yield f"{name} requires ({', '.join(required)})"
        for position, one in enumerate(parameters):
            if one.kind is one.POSITIONAL_OR_KEYWORD:
                yield f"{name} takes {one.name} at position {position}"
            if one.default is not one.empty:
                yield f"{name} takes {one.name}={one.default!r}"


def commands():
    context = click.Context(main)
    for name in main.list_commands(context):
        parameters = [one.to_info_dict() for one in main.get_command(context, name).params]
        yield f"kernelscope {name} has {sum(one['required'] for one in parameters)} required parameters"
        arguments = [one for one in parameters if one["param_type_name"] == "argument"]
        yield f"kernelscope {name} takes arguments of {[one['nargs'] for one in arguments]} words"
        for option in (one for one in parameters if one not in arguments):
            words = 0 if option["is_flag"] else option["nargs"]
            for flag in option["opts"] + option["secondary_opts"]:
                yield f"kernelscope {name} {flag} takes {words} words"
                yield from (f"kernelscope {name} {flag} takes {word}" for word in option["type"].get("choices", ()))
                if option["multiple"]:
                    yield f"kernelscope {name} {flag} repeats"
                if isinstance(option["default"], str | int | float) and words:
                    yield f"kernelscope {name} {flag} is {option['default']} by default"


def columns():
    for name, table in tables(*tuning_pair()):
        for column, dtype in table.dtypes.items():
            # pandas 2 has another name for the same type.
            yield f"{name} has {column}: {'str' if isinstance(dtype, pd.StringDtype) else dtype}"


def tuning_pair():
    return [ks.load(SAMPLES / f"tuning_{name}.ncu-repz") for name in ("baseline", "fast")]


def tables(baseline, fast):
    yield from ((f"Profile.{name}", getattr(baseline, name)) for name in PROFILE_TABLES)
    yield from ((name, getattr(ks, name)(baseline)) for name in ("summary", "regions", "opportunities"))
    yield "find_metrics", ks.find_metrics(baseline, "dram")
    for by in ("launch", "kernel", "region"):
        for name in ("bottlenecks", "flags", "stalls", "memory", "occupancy"):
            yield f"{name}(by={by})", getattr(ks, name)(baseline, by=by)
        roofline = ks.roofline(baseline, by=by)
        for name in ("points", "ceilings", "unplaced", "utilization", "warnings"):
            yield f"roofline(by={by}).{name}", getattr(roofline, name)
    yield "hotspots", ks.hotspots(baseline, 0)
    comparison, series = ks.compare(baseline, fast), ks.series(baseline, fast)
    yield from ((f"Comparison.{name}", getattr(comparison, name)) for name in COMPARISON_TABLES)
    yield "Comparison.total", comparison.total.to_frame().T
    yield from ((f"Comparison.{name}", getattr(comparison, name)()) for name in ("waterfall", "regressions", "diff"))
    yield "Comparison.side_by_side", comparison.side_by_side(0)
    yield from ((f"TuningSeries.{name}", getattr(series, name)) for name in ("kernels", "steps", "warnings"))
