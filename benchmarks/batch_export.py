"""The batch report of 1,000 different --set full kernels, and its images against a matplotlib figure apiece.

Run from the checkout's root: python -m benchmarks.batch_export
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import kernelscope as ks
from kernelscope.exports.batch.histograms import Histograms
from kernelscope.model.assemble import Report, assemble
from kernelscope.model.profile import Profile

SAMPLE = Path(__file__).parents[1] / "sample_reports" / "tuning_baseline.ncu-repz"
KERNELS = 1000
PEER_IMAGES = 50


def many_kernels() -> Profile:
    """The sample's launches over and over, each under a name of its own."""
    sample = ks.load(SAMPLE)

    def repeated(table: pd.DataFrame) -> pd.DataFrame:
        starts = range(0, KERNELS, len(sample.launches))
        return pd.concat([table.assign(launch=table["launch"] + start) for start in starts], ignore_index=True)

    launches = repeated(sample.launches)
    launches["kernel"] = launches["function"] + "_" + launches["launch"].astype("str")
    metrics, nvtx, findings = map(repeated, (sample.metrics, sample.nvtx, sample.findings))
    return assemble([Report({"report": "many", "tool": "ncu"}, launches, metrics, sample.catalog, nvtx, findings)])


def plain_histograms(values: pd.DataFrame, folder: Path) -> None:
    for name, column in values.items():
        figure = Figure((7.2, 4), 100)
        figure.add_subplot(title=str(name)).hist(column.dropna(), bins=20)
        figure.savefig(folder / "plain.png")


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    profile = many_kernels()
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        batch = cpu_seconds(lambda: ks.export.batch_report(profile, out))
        print(f"batch report: {batch:.1f} s, {len(list(out.rglob('*.png'))):,} images")
        for export, target in ((ks.export.parsed_metrics, out / "out.json"), (ks.export.parquet, out / "parquet")):
            print(f"{export.__name__}: {cpu_seconds(lambda export=export, to=target: export(profile, to)):.1f} s")
        histograms = Histograms(profile, None)
        ours = cpu_seconds(lambda: histograms.write(out / "histograms", lambda: None)) / len(histograms)
        values = profile.wide(histograms.index.dropna(subset="file")["metric"][:PEER_IMAGES])
        plain = cpu_seconds(lambda: plain_histograms(values, out)) / PEER_IMAGES
        print(f"a histogram: {ours * 1e3:.1f} ms, {plain / ours:.0f} times as fast as a matplotlib figure")


if __name__ == "__main__":
    main()
