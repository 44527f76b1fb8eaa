"""How often the first-ranked cause is the expected one. Usage: python -m benchmarks.cause_hit_rate

Needs ncu on PATH, to turn each sample into the poorer forms that people also compare. Expected causes are
model-labelled: for our samples from the programs that recorded them, for other people's from the kernels' names.
"""

import csv
import io
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import kernelscope as ks
from kernelscope.model.profile import take_launches

ROOT = Path(__file__).parents[1]
SAMPLES, PUBLIC = ROOT / "sample_reports", ROOT.parent / "shared" / "public"
DEFAULT_SECTIONS = ("SpeedOfLight", "LaunchStats", "Occupancy", "WorkloadDistribution")
FORMS = ("--set full", "default sections", "full details page", "default details page")

# In launch order. None is a pair that does not change.
EXPECTED = {
    "tuning": [
        None,
        "coalescing",
        "bank_conflicts",
        "parallelism",
        "data_reuse",
        "precision",
        "local_memory",
        "fusion",
    ],
    "causes": [
        *("divergence", "atomics", "occupancy", "occupancy", "synchronization", "tensor_cores", "coalescing"),
        *("vectorization", "launch_count", "instruction_count", "local_memory", "bank_conflicts"),
    ],
    "holdout": [
        *("coalescing", "atomics", "precision", "data_reuse", "parallelism", "divergence", "bank_conflicts"),
        *("instruction_count", "fusion", "local_memory"),
    ],
    "workloads": [
        *("coalescing", "data_reuse", "bank_conflicts", "local_memory", "divergence", "parallelism", "occupancy"),
        *("precision", "atomics", "synchronization", "tensor_cores", "instruction_count"),
    ],
    "unseen": [
        *("coalescing", "coalescing", "data_reuse", "bank_conflicts", "local_memory", "divergence", "parallelism"),
        *("occupancy", "precision", "atomics", "fusion", "synchronization"),
    ],
}
TWO_FILES = [
    ("accelsim/algo64/profile.ncu-rep", "accelsim/algo23/profile.ncu-rep", "parallelism"),
    ("cs599k/2025-04-21_v1.ncu-rep", "cs599k/2025-04-21_v2-float4.ncu-rep", "vectorization"),
]
TWO_LAUNCHES = {
    "cudaprog-4090/smemReduceInteger.ncu-rep": [
        (0, 1, "data_reuse"),
        (1, 2, "synchronization"),
        (1, 3, "instruction_count"),
    ],
    "cudaprog-4090/ncu_reduceInteger.csv": [(0, 1, "divergence"), (1, 2, "coalescing")],
    "esmm/profile_output.ncu-rep": [(0, 1, "data_reuse"), (1, 2, "vectorization"), (2, 3, "data_reuse")],
}
NVIDIA = [
    ("instructionMix/sobelDouble", "instructionMix/sobelFloat", "precision"),
    ("sharedBankConflicts/transposeCoalesced", "sharedBankConflicts/transposeNoBankConflicts", "bank_conflicts"),
]


def exported(report: Path, *options: str) -> str:
    command = ["ncu", "--import", str(report), "--csv", "--print-units", "base", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def default_metrics_only(report: Path) -> str:
    """The raw page, with only the metrics of a sample that was recorded with the default sections."""
    kept = set(ks.load(SAMPLES / "nvtx_awkward.ncu-repz").catalog["metric"])
    dropped = set(ks.load(report).catalog["metric"]) - kept
    rows = list(csv.reader(io.StringIO(exported(report, "--page", "raw"))))
    columns = [at for at, name in enumerate(rows[0]) if name not in dropped]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([row[at] for at in columns] for row in rows)
    return text.getvalue()


def in_form(report: Path, form: str, folder: Path) -> ks.Profile:
    if form == FORMS[0]:
        return ks.load(report)
    sections = [word for name in DEFAULT_SECTIONS for word in ("--section", name)] if form == FORMS[3] else []
    path = folder / f"{report.stem}.csv"
    path.write_text(default_metrics_only(report) if form == FORMS[1] else exported(report, *sections))
    return ks.load(path)


def first_causes(baseline: ks.Profile, candidate: ks.Profile, *, per_launch: bool = False) -> list[str | None]:
    result = ks.compare(baseline, candidate, per_launch=per_launch)
    first = result.causes.query("priority == 1").set_index("pair")["cause"]
    return [first.get(pair) for pair in result.pairs["pair"]]


def report_line(title: str, expected: list, found: list) -> None:
    outcomes = [(wanted, got) for wanted, got in zip(expected, found, strict=True) if wanted]
    misses = [f"{wanted} as {got}" for wanted, got in outcomes if wanted != got]
    print(f"{title:32} {len(outcomes) - len(misses):2} of {len(outcomes):2}   {'; '.join(misses)}")


def library_pairs() -> None:
    """Each stage is a range, and its program names the causes that count as right."""
    program = (SAMPLES / "programs/library.py").read_text()
    stages = {name: re.findall(r"\w+", causes) for causes, name in re.findall(r"@stage\((.+)\)\ndef (\w+)", program)}
    baseline, fast = (ks.load(SAMPLES / f"library_{side}.ncu-repz") for side in ("baseline", "fast"))
    result = ks.compare(baseline, fast)
    causes = result.causes.assign(stage=result.causes["pair"].map(result.pairs["region"].str.partition("/")[0]))
    largest = causes.query("priority == 1").sort_values("accounts_for_ns", key=abs).groupby("stage")["cause"].last()
    found = [largest.get(stage) for stage in stages]
    report_line(
        "library", [got if got in right else right[0] for got, right in zip(found, stages.values(), strict=True)], found
    )
    for stage, right in stages.items():
        slow, quick = (side.select(nvtx=stage) for side in (baseline, fast))
        advice = ks.opportunities(slow).iloc[0]
        gain = 1 - quick.launches["duration_ns"].sum() / slow.launches["duration_ns"].sum()
        print(
            f"  {stage:20} {right[0]} gained {gain:.0%}; advised {advice['finding']}, {advice['estimated_share']:.0%}"
        )


def other_peoples() -> None:
    cases = [(ks.load(PUBLIC / old), ks.load(PUBLIC / new), cause) for old, new, cause in TWO_FILES]
    for name, steps in TWO_LAUNCHES.items():
        profile = ks.load(PUBLIC / name)
        cases += [(take_launches(profile, [old]), take_launches(profile, [new]), cause) for old, new, cause in steps]
    found = [first_causes(old, new, per_launch=True)[0] for old, new, _ in cases]
    report_line("public repositories", [cause for *_, cause in cases], found)


def nvidias(samples: Path) -> None:
    found = [first_causes(*(ks.load(samples / f"{name}.ncu-rep") for name in names))[0] for *names, _ in NVIDIA]
    report_line("Nsight Compute's samples", [cause for *_, cause in NVIDIA], found)


def main() -> None:
    tool = shutil.which("ncu")
    if not tool:
        raise SystemExit("ncu is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        for name, expected in EXPECTED.items():
            for form in FORMS:
                sides = (
                    in_form(SAMPLES / f"{name}_{side}.ncu-repz", form, Path(folder)) for side in ("baseline", "fast")
                )
                report_line(f"{name}, {form}", expected, first_causes(*sides))
    library_pairs()
    if PUBLIC.is_dir():
        other_peoples()
    homes = [*Path(tool).resolve().parents[:3], *Path(tool).resolve().parents[1].glob("nsight-compute*")]
    if samples := next((home / "extras/samples" for home in homes if (home / "extras/samples").is_dir()), None):
        nvidias(samples)


if __name__ == "__main__":
    main()
