"""The metrics that an input suggests."""

from kernelscope.analysis.any_metric import find_metrics
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.views.cached_profile import CachedProfile


def metric_suggestions(launches: CachedProfile) -> dict[str, str]:
    """Metrics by name with their labels, the labelled ones first."""
    catalog = launches.result(find_metrics)
    catalog = catalog[~catalog["metric"].str.startswith(LISTS_OF_NAMES)].sort_values("label", na_position="last")
    return dict(zip(catalog["metric"], catalog["label"].fillna(""), strict=True))
