"""The HTML that Python writes. Every value is escaped, unless a template marks it `safe`."""

from functools import cache
from typing import TYPE_CHECKING

from kernelscope.catalog.quantities import format_quantity

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    # Imported here, so that the text commands do not wait for it.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("kernelscope"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"quantity": format_quantity, "thousands": "{:,}".format}
    return environment
