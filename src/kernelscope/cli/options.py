"""The arguments that commands share."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import click

from kernelscope._printable import printable
from kernelscope._sides import load_joined
from kernelscope.analysis.counter_coverage import coverage
from kernelscope.model.profile import Profile
from kernelscope.model.selection import NAME_COLUMNS
from kernelscope.readers.loading import load

Command = Callable[..., Any]
Loader = Callable[[Sequence[str]], Profile]

_LOAD_OPTIONS = {
    "include": click.option(
        "--include", multiple=True, metavar="NAME", help="Keep this kernel: an exact name or regex:PATTERN. Repeatable."
    ),
    "exclude": click.option("--exclude", multiple=True, metavar="NAME", help="Drop this kernel. Repeatable."),
    "nvtx": click.option(
        "--nvtx",
        multiple=True,
        metavar="REGION",
        help="Keep this NVTX region or glob, such as 'prefill/*'. Repeatable.",
    ),
    "name_base": click.option(
        "--name-base",
        type=click.Choice(list(NAME_COLUMNS)),
        default="demangled",
        show_default=True,
        help="The name that regex: patterns search.",
    ),
    "decimal": click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark of a text file whose numbers are ambiguous."
    ),
    "join": click.option(
        "--join/--no-join",
        default=True,
        help="Put ncu's counters on a trace's launches, or list both.  [default: join]",
    ),
}

format_option = click.option(
    "--format", "output_format", type=click.Choice(["table", "csv", "json"]), default="table", show_default=True
)


def with_loader(command: Command, *, late_filters: bool = False) -> Command:
    """Adds the loading options, and passes `loader`, which loads paths under them and prints their warnings.

    With `late_filters`, it loads whole runs, and the command gets the `filters` to apply itself.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in _LOAD_OPTIONS}
        options: dict[str, Any] = {
            name: list(value) if isinstance(value, tuple) else value for name, value in given.items()
        }
        if late_filters:
            arguments["filters"] = {name: options.pop(name) for name in ("include", "exclude", "nvtx")}

        opener = load_joined if options.pop("join") else load

        def loader(paths: Sequence[str]) -> Profile:
            profile = opener(list(paths), **options)
            for warning in profile.warnings.itertuples():
                click.echo(printable(f"Warning: {warning.report}: {warning.message}"), err=True)
            if counted := coverage(profile.launches):
                click.echo(f"Joined: times are the trace's, and {counted}", err=True)
            return profile

        return command(loader=loader, **arguments)

    for option in reversed(_LOAD_OPTIONS.values()):
        run = option(run)
    return run


def with_profile(command: Command) -> Command:
    """Adds REPORT... and the loading options, and passes the loaded `profile`."""

    @click.argument("paths", nargs=-1, required=True, metavar="REPORT...")
    @with_loader
    @functools.wraps(command)
    def run(paths: Sequence[str], loader: Loader, **arguments: Any) -> Any:
        return command(profile=loader(paths), **arguments)

    return run
