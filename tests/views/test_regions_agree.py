"""A region has one time, whichever function, command or screen groups by region."""

import io

import pandas as pd
import pytest
from click.testing import CliRunner

import kernelscope as ks
from kernelscope.cli import main
from kernelscope.model.names import kernel_key
from kernelscope.views.runs import LoadedRuns
from tests.support import made_up, sample_path
from tests.views.looking import listed, notices, opened

GROUPED = {"stalls": "stalls", "memory": "traffic", "occupancy": "caps", "findings": "limiters", "roofline": "points"}


@pytest.fixture(scope="module")
def decoder(sample):
    return sample("decoder_baseline")


@pytest.fixture(scope="module")
def runs(decoder):
    return LoadedRuns([decoder])


def time_inside(profile, region):
    launches = profile.launches
    return launches.loc[(launches["region"] + "/").str.startswith(region + "/"), "duration_ns"].sum()


def times(card):
    table = next(block for block in card["blocks"] if block["kind"] == "table")
    values = next(column["values"] for column in table["columns"] if column.get("key") == "duration_ns")
    return dict(zip(listed(table["links"]["region"]), values, strict=True))


def bars(card):
    """The columns of a chart's rectangles."""
    found, waiting = [], [card["blocks"][0]["document"]]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict) and value.get("name") == "ColumnDataSource":
            found.append(dict(value["attributes"]["data"]["entries"]))
        waiting += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return found


@pytest.mark.parametrize("analysis", [ks.summary, ks.bottlenecks, ks.stalls, ks.memory, ks.occupancy, ks.roofline])
def test_a_row_by_region_has_all_the_launches_inside_it(decoder, analysis):
    result = analysis(decoder, by="region")
    rows = (result.utilization if analysis is ks.roofline else result).drop_duplicates("region").set_index("region")
    assert {"prefill", "prefill/layer_0", "prefill/layer_0/attention"} <= set(rows.index)
    expected = {region: time_inside(decoder, region) for region in rows.index if region}
    assert rows["duration_ns"].drop("", errors="ignore").to_dict() == pytest.approx(expected)
    assert rows["self_ns"].sum() == pytest.approx(decoder.launches["duration_ns"].sum())


def test_a_parent_weighs_its_childrens_rates_by_time_and_adds_their_counts():
    def launch(path, time, sm):
        metrics = {"sm__throughput.avg.pct_of_peak_sustained_elapsed": sm, "dram__bytes.sum": time}
        return {"kernel": "k", "path": path, "duration_ns": time, "metrics": metrics}

    profile = made_up(launch(["a"], 100, 10), launch(["a", "b"], 300, 50), launch([], 100, 0))
    assert ks.bottlenecks(profile, by="region").set_index("region")["sm_pct"].to_dict() == {"a": 40, "a/b": 50, "": 0}
    assert ks.memory(profile, by="region").query("path == 'dram'")["bytes"].tolist() == [400, 300, 100]
    assert ks.summary(profile, by="region")["share"].tolist() == [0.8, 0.6, 0.2]


def test_regions_that_read_alike_stay_apart():
    profile = made_up(
        {"kernel": "k", "path": ["a", "b"], "duration_ns": 1}, {"kernel": "k", "path": ["a/b"], "duration_ns": 4}
    )
    assert ks.summary(profile, by="region").set_index("region")["duration_ns"].to_dict() == {
        "a/b (2)": 4,
        "a": 1,
        "a/b": 1,
    }


def test_the_ranges_of_every_domain_have_rows(sample):
    profile = sample("nvtx_awkward")
    assert ks.occupancy(profile, by="region")["duration_ns"].tolist() == ks.regions(profile)["duration_ns"].tolist()


def test_a_command_says_that_regions_do_not_add_up(decoder):
    arguments = ["summary", str(sample_path("decoder_baseline")), "--by", "region", "--format", "csv"]
    result = CliRunner().invoke(main, arguments)
    rows = pd.read_csv(io.StringIO(result.stdout)).set_index("region")
    assert rows.loc["decode", "duration_ns"] == time_inside(decoder, "decode")
    assert "do not add up" in result.stderr


@pytest.mark.parametrize("region", ["", "decode/layer_0"])
@pytest.mark.parametrize(("view", "card"), [*GROUPED.items(), ("regions", "regions")])
def test_a_screen_shows_whole_regions_only(decoder, runs, view, card, region):
    shown = times(opened(runs, view=view, by="region", region=region)["cards"][card])
    shown.pop("@outside", None)
    assert shown == pytest.approx({key: time_inside(decoder, key) for key in shown})
    assert "decode/layer_0" in shown
    assert ("decode" in shown) == (not region)


@pytest.mark.parametrize(("region", "fold"), [("decode/layer_0/mlp", ""), ("decode/layer_*/mlp", "1")])
def test_the_flame_graph_has_no_bar_for_a_part_of_a_region(runs, region, fold):
    card = opened(runs, view="flame", root="region", region=region, fold=fold)["cards"]["flame"]
    names = next(columns["full_name"] for columns in bars(card) if "full_name" in columns)
    names = names["array"] if isinstance(names, dict) else names
    assert "mlp" in names
    assert not {"decode", "layer_0", "layer_*"} & set(names)


def test_a_kernels_page_moves_to_a_launch_in_the_region_or_says_that_it_has_none():
    places = [("k", "a", 9), ("k", "b", 1), ("k", "b", 2), ("other", "c", 1)]
    runs = LoadedRuns(
        [made_up(*({"kernel": name, "path": [path], "duration_ns": time} for name, path, time in places))]
    )
    link = {"view": "kernel", "kernel": kernel_key("k"), "launch": "0"}
    moved = opened(runs, **link, region="b")
    assert moved["state"]["launch"] == "2"
    assert "Launch 0 lies outside" in notices(moved["frame"]["notices"])
    assert "from outside" in notices(opened(runs, **link, region="c")["cards"]["kernel"]["blocks"])
