"""--threshold NAME=VALUE, for the commands that name limiters and raise flags."""

import click

from kernelscope.catalog.thresholds import THRESHOLDS, with_defaults
from kernelscope.catalog.typed_values import parse_threshold
from kernelscope.errors import ReportError


def _parse(ctx: click.Context, param: click.Parameter, settings: tuple[str, ...]) -> dict[str, float]:
    try:
        given = dict(map(parse_threshold, settings))
    except ReportError as error:
        raise click.BadParameter(str(error)) from None
    return with_defaults(given)


threshold_option = click.option(
    "--threshold",
    "thresholds",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse,
    help="Set one of the thresholds listed below. Repeatable.",
)

# A \b line keeps click from re-wrapping the list.
THRESHOLD_HELP = "\b\nThresholds and their defaults:\n" + "\n".join(
    f"  {f'{name}={threshold.default:g}':<20}{threshold.meaning}" for name, threshold in THRESHOLDS.items()
)
