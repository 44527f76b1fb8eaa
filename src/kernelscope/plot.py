"""HoloViews charts of a profile or a comparison, for notebooks and scripts."""

__all__: list[str] = []
