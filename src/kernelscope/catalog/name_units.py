"""A metric's base unit and type, derived from its name for platforms without NVIDIA's module."""


def unit_from_name(name: str) -> str:
    return "%" if ".pct" in name else ""


def type_from_name(name: str) -> str:
    return "other"
