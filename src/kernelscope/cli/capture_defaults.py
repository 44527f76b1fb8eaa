"""Defaults for `record`, `discover` and `metrics` from a TOML file, whose keys are the options' names."""

import math
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from kernelscope.errors import ReportError
from kernelscope.readers.files.toml_files import CONFIG_NAME, as_table, check_names, read_toml
from kernelscope.readers.own_titles import KERNELS_TABLE

_COMMANDS = ("record", "discover", "metrics")
_SETTINGS = f"{__name__}.settings"
# Replacing a case is decided run by run.
_NEVER_DEFAULTS = {"config", "overwrite"}


def apply_defaults(context: click.Context, _: click.Parameter, given: Path | None) -> Path | None:
    """Keys at the top serve each command that has the option, and a command's own table wins over them."""
    path = given or Path(CONFIG_NAME)
    if not (given or path.is_file()):
        return None
    document = read_toml(path)
    command = str(context.command.name)
    parameters = _parameters(context.command)
    own = as_table(document.get(command, {}), f"{path}: {command}")
    check_names(own, parameters, f"{path}: in [{command}], the key")
    check_names(document, _top_level_keys(), f"{path}: the key")
    # `metrics` is both a command's table and an option of `record`.
    shared = {key: value for key, value in document.items() if key in parameters and key not in _COMMANDS}
    context.meta[_SETTINGS] = _settings(shared.pop("meta", {}), path) | _settings(own.pop("meta", {}), path)
    context.default_map = {
        str(parameters[key].name): _default(context, parameters[key], value, path, key)
        for key, value in (shared | own).items()
    }
    return path


def default_settings(context: click.Context) -> dict[str, Any]:
    """The file's `meta` tables, which --meta adds to."""
    return context.meta.get(_SETTINGS, {})


def _parameters(command: click.Command) -> dict[str, click.Parameter]:
    named = {max(parameter.opts, key=len).removeprefix("--"): parameter for parameter in command.params}
    return {key: parameter for key, parameter in named.items() if key not in _NEVER_DEFAULTS}


def _top_level_keys() -> list[str]:
    commands = [getattr(import_module(f"{__package__}.{name}"), name) for name in _COMMANDS]
    return list(
        dict.fromkeys(
            [*_COMMANDS, "sets", KERNELS_TABLE, *(key for command in commands for key in _parameters(command))]
        )
    )


def _default(context: click.Context, parameter: click.Parameter, value: Any, path: Path, key: str) -> Any:
    several = parameter.multiple or parameter.nargs == -1
    values = value if several and isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in values):
        raise ReportError(f"{path}: {key} takes {'a list of values' if several else 'one value'}")
    texts = [str(path.parent / str(item)) if key == "manifest" else str(item) for item in values]
    default = texts if several else texts[0]
    try:
        return parameter.type_cast_value(context, default)
    except click.BadParameter as error:
        raise ReportError(f"{path}: {key}: {error.message}") from None


def _settings(table: object, path: Path) -> dict[str, Any]:
    settings = as_table(table, f"{path}: meta")
    for key, value in settings.items():
        if not (isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))):
            raise ReportError(f"{path}: meta.{key} must be text, a finite number, true or false")
    return settings
