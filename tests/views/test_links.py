"""Links as the first release wrote them keep their meaning, and a link's kernel is the same in every run."""

from urllib.parse import parse_qsl

import pytest

import kernelscope as ks
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.screens import all_parameters
from tests.support import made_up
from tests.views.looking import column, listed, notices, opened, run

SM = "sm__throughput.avg.pct_of_peak_sustained_elapsed"
DRAM = "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"


def launch(kernel, time, *path, sm=10):
    return {"kernel": kernel, "duration_ns": time, "path": path, "metrics": {SM: sm, DRAM: 5, "bytes.sum": 64}}


@pytest.fixture(scope="module")
def runs(sample):
    def layers(name, gemm_ns, *further):
        launches = [
            launch("void gemm<float>(float *)", gemm_ns, "layer_0", sm=70),
            launch("void gemm<float>(float *)", 100, "layer_1", sm=70),
            launch("norm(float *)", 40, "layer_1"),
        ]
        return made_up(*launches, *further, report=name)

    repeated = layers("twice", 300, launch("norm(float *)", 40, "layer_1"))
    return LoadedRuns([layers("old", 300), layers("new", 200), repeated, sample("tuning_baseline")])


def follow(runs, link):
    """Without the opening state's candidate and steps, as the page opens a link that names a baseline."""
    return opened(runs, **{"candidate": "", "steps": ""} | dict(parse_qsl(link)))


def cells(card, key):
    return lambda page: column(page["cards"][card]["blocks"], key)


def heading(card):
    return lambda page: page["cards"][card]["blocks"][0]["title"]


def distinct(read):
    return lambda page: set(read(page))


def drawn(card, text):
    return lambda page: text in str(page["cards"][card]["blocks"][0]["document"])


def source_columns(page):
    return [found.get("key") for found in page["cards"]["source"]["blocks"][0]["columns"]][:1]


TIMES = cells("kernels", "duration_ns")
PAIR = "baseline=old&candidate=new"
TUNING = "baseline=tuning_baseline.ncu-repz"
RELEASED_LINKS = {
    "baseline": ("baseline=new&view=kernels", TIMES, [300, 40]),
    "candidate": (f"{PAIR}&view=compare", cells("pairs", "candidate_ns"), [200, 100, 40]),
    "side": (f"{PAIR}&side=candidate&view=kernels", TIMES, [300, 40]),
    "view": ("baseline=old&view=regions", cells("regions", "duration_ns"), [300, 140]),
    "include": ("baseline=old&view=kernels&include=regex%3A%5En%3B+absent", TIMES, [40]),
    "exclude": ("baseline=old&view=kernels&exclude=NOR", TIMES, [400]),
    "region": ("baseline=old&view=kernels&region=layer_1", TIMES, [100, 40]),
    "fold": ("baseline=old&view=kernels&region=layer_*&fold=1", TIMES, [400, 40]),
    "kernel": ("baseline=old&view=kernel&kernel=gemm%3Cfloat%3E", heading("kernel"), "gemm<float>"),
    "launch": (
        "baseline=old&view=kernel&kernel=gemm%3Cfloat%3E&launch=1",
        lambda page: next(block for block in page["cards"]["kernel"]["blocks"] if "items" in block)["items"][0][
            "value"
        ],
        "100 ns",
    ),
    "pair": (f"{PAIR}&view=pair&kernel=norm&pair=2", heading("pair"), "norm"),
    "by": ("baseline=old&view=kernels&by=launch", TIMES, [300, 100, 40]),
    "columns": (f"baseline=old&view=kernels&columns={SM}%3Bbytes.sum", cells("kernels", "bytes.sum"), [128, 64]),
    "level": (
        f"{TUNING}&view=roofline&include=saxpy&level=all",
        distinct(cells("points", "level")),
        {"DRAM", "L2", "L1"},
    ),
    # ncu counts a few half-precision instructions in this kernel.
    "precision": (
        f"{TUNING}&view=roofline&include=sgemm&precision=all",
        distinct(cells("points", "precision")),
        {"FP32", "FP16"},
    ),
    # With a roof of one operation a second, the share of the roof is the rate itself.
    "ceilings": (
        f"{TUNING}&view=roofline&include=saxpy&ceilings=fp32%3D1%3B+dram%3D1.55e12",
        lambda page: cells("points", "share_of_roof")(page) == pytest.approx(cells("points", "ops_per_s")(page)),
        True,
    ),
    "reason": (
        f"{TUNING}&view=kernel&kernel=saxpy&launch=0&reason=barrier",  # saxpy has no barrier
        lambda page: notices(page["cards"]["source"]["blocks"]),
        "No instruction holds a sample of this.",
    ),
    "scale": (f"{TUNING}&view=stalls&include=saxpy&scale=cycles", drawn("stall-bars", "cycles per issued"), True),
    "code": (f"{TUNING}&view=kernel&kernel=saxpy&launch=0&code=instruction", source_columns, ["offset"]),
    "thresholds": (
        "baseline=old&view=kernels&thresholds=busy%3D5%3Bbusy%3D%3Bbusy%3D80",
        distinct(cells("kernels", "limiter")),
        {"Latency"},
    ),
    "metric": (
        "baseline=old&view=metrics&metric=bytes.sum",
        lambda page: page["cards"]["histogram"]["note"],
        "bytes.sum",
    ),
    "against": ("baseline=old&view=metrics&against=bytes.sum", drawn("scatter", "bytes.sum"), True),
    "bins": ("baseline=old&view=metrics&bins=2", drawn("histogram", "10 to 40"), True),
    "matches": (
        f"{PAIR}&view=compare&matches=%5B%5B%22norm%22%2C+null%5D%5D",
        lambda page: sorted(cells("pairs", "verdict")(page)),
        ["added", "faster", "removed", "unchanged"],
    ),
    "noise": (f"{PAIR}&view=compare&noise=60%25", distinct(cells("pairs", "verdict")), {"unchanged"}),
    "per_launch": (
        "baseline=old&candidate=twice&view=compare&per_launch=1",
        distinct(cells("pairs", "verdict")),
        {"unchanged"},
    ),
    "steps": (f"{PAIR}&view=series&steps=twice%0Aold%0Anew", cells("steps", "duration_ns"), [480, 440, 340]),
}


def test_every_released_parameter_is_still_read():
    assert len(RELEASED_LINKS) == 27
    assert set(RELEASED_LINKS) <= {parameter.name for parameter in all_parameters()}


@pytest.mark.parametrize("name", RELEASED_LINKS)
def test_a_released_link_keeps_its_meaning(runs, name, request):
    link, read, expected = RELEASED_LINKS[name]
    if name in ("reason", "code"):
        request.getfixturevalue("ncu_report")
    assert name in dict(parse_qsl(link))
    page = follow(runs, link)
    assert read(page) == expected
    assert page["frame"]["notices"] == []


def test_a_parameter_of_another_version_is_dropped(runs):
    assert follow(runs, "baseline=old&zoom=3&view=unheard_of")["state"] == {"baseline": "old", "view": "overview"}


@pytest.fixture(scope="module")
def decoder(sample):
    return sample("decoder_baseline")


@pytest.fixture(scope="module")
def decoder_links(decoder):
    """By full name, the link that a click on each row of the kernel table makes."""
    table = opened(LoadedRuns([decoder]), view="kernels")["cards"]["kernels"]["blocks"][0]
    rows = zip(
        listed(table["columns"][0]["tips"]),
        *(listed(table["links"][name]) for name in ("kernel", "launch")),
        strict=True,
    )
    return {name: {"view": "kernel", "kernel": key, "launch": str(launch)} for name, key, launch in rows}


def recorded_alone(*kernels):
    """As ncu records them under a kernel filter: their launches count from 0, and they have no other neighbours."""
    return LoadedRuns([run(*((name, 100) for name in kernels))])


def full_name(page):
    return page["cards"]["kernel"]["blocks"][0]["text"]


def test_a_link_from_the_whole_run_opens_its_kernel_among_fewer(decoder, decoder_links):
    whole = dict(zip(decoder.launches["kernel"], decoder.launches["short_name"], strict=True))
    renamed = [name for name in decoder_links if run((name, 1)).launches["short_name"].item() != whole[name]]
    assert renamed
    for name in renamed[:3]:
        page = opened(recorded_alone("other()", name), **decoder_links[name])
        assert (full_name(page), page["state"]["launch"]) == (name, "1")


@pytest.mark.parametrize("held", [True, False])
def test_a_launch_of_another_kernel_is_not_opened_in_its_place(decoder_links, held):
    name, link = next(iter(decoder_links.items()))
    page = opened(recorded_alone(*["other()"] * (int(link["launch"]) + 1), *[name] * held), **link)
    assert f"launch {link['launch']} is of another kernel in this run: other" in notices(page["frame"]["notices"])
    if held:
        assert full_name(page) == name
    else:
        assert "has no kernel called" in notices(page["cards"]["problem"]["blocks"])


def test_an_old_link_whose_name_is_gone_opens_its_launch_and_says_so():
    page = opened(recorded_alone("a()", "b()"), view="kernel", kernel="b<float>", launch="1")
    assert full_name(page) == "b()"
    assert "no kernel called b<float>" in notices(page["frame"]["notices"])


def test_the_chosen_kernel_stays_chosen_on_a_side_where_its_parameters_differ():
    runs = LoadedRuns([run(("a()", 5), ("copy(float *)", 100)), run(("copy(float4 *)", 50), ("a()", 5))])
    chosen = opened(runs, view="kernels", kernel="copy")["state"]["kernel"]
    page = opened(runs, view="kernels", kernel=chosen, side="candidate")
    assert page["kernel_title"] == "copy"
    assert listed(page["cards"]["kernels"]["blocks"][0]["links"]["kernel"])[0] == page["state"]["kernel"] != chosen


def test_a_match_chosen_on_whole_runs_holds_among_fewer_kernels(decoder):
    names = decoder.launches.drop_duplicates("kernel")
    name = next(
        row.kernel for row in names.itertuples() if run((row.kernel, 1)).launches["short_name"].item() != row.short_name
    )
    crowded = run((name, 900), *((other, 10) for other in names["kernel"] if other != name))
    whole = LoadedRuns([crowded, crowded])
    pair = ks.compare(crowded, crowded).pairs.query("baseline_ns == 900")["pair"].item()
    menu = opened(whole, view="pair", pair=str(pair))["cards"]["match"]["blocks"][0]["items"][0]
    matches = next(value for value, title in menu["options"] if title == "no partner")
    alone = LoadedRuns([run((name, 900))] * 2)
    assert sorted(column(opened(alone, matches=matches)["cards"]["pairs"]["blocks"], "verdict")) == ["added", "removed"]
