"""The cards and charts of instructions, aligned code and activity."""

import json

import kernelscope as ks
from kernelscope.views.runs import LoadedRuns
from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS
from tests.browsing import Reader
from tests.code_support import coded, source
from tests.test_plot import drawn
from tests.views.looking import column, notices, opened, run, shown

HOSTILE = 'secret("<img src=x onerror=alert(1)></script>");'
COLD = 30


def side(load, text, duration_ns):
    sass = ["MOV R77, RZ", f"{load} R2, [R4]", *["FFMA R2, R2, R2"] * COLD, "@P0 BRA 0x10", "EXIT"]
    counts = {"executed": [1, *[8] * (COLD + 2), 1], "samples": [0, 9, *[0] * COLD, 1, 0]}
    return coded(
        source(sass, lines=[1, *[2] * (COLD + 2), 3], text=f"{HOSTILE}\n{text}\n}}", **counts), duration_ns=duration_ns
    )


def both():
    return side("LDG.E", "x = narrow[i];", 2000), side("LDG.E.128", "x = wide[i];", 1000)


def test_a_snapshot_holds_opcodes_and_samples_but_no_code_unless_asked():
    runs = LoadedRuns(both())
    scene = Scene(runs, runs.start().but({"view": "pair", "pair": "0"}), offline=True, source_text=False)
    held = json.dumps([card.blocks() for card in VIEWS["pair"].cards(scene)])
    assert "LDG.E.128" in held
    assert '"listing"' in held
    assert [text for text in ("secret", "narrow", "[R4]", "/home/me") if text in held] == []


def test_code_is_drawn_as_text_with_its_edits_marked_and_cold_stretches_folded(browser, tmp_path):
    url = ks.save_html(tmp_path / "code.html", *both(), source=True).as_uri()
    reader = Reader(browser, f"{url}?view=pair&pair=0", offline=True)
    lines, loop = reader.card("pair-source"), reader.card("pair-loop")
    assert lines.locator("tr.same td.text").all_text_contents() == [HOSTILE, HOSTILE, "}", "}"]
    assert lines.locator("mark").all_text_contents() == ["narrow", "wide"]
    assert lines.locator(".barred").all_text_contents() == ["100.0%"] * 2
    assert loop.locator("tbody tr").count() < COLD
    loop.locator(".fold button").first.click()
    assert loop.locator("tbody tr").count() == COLD + 2
    reader.leave()


def test_a_pair_without_code_has_no_cards_for_it():
    cards = opened(LoadedRuns([run(("k", 2)), run(("k", 1))]), view="pair", pair="0")["cards"]
    assert {"pair-causes", "pair-instructions", "pair-source", "pair-loop"} & set(cards) == {"pair-causes"}


def test_the_kernels_page_has_the_mix_and_the_tail(sample, ncu_report):
    runs = LoadedRuns([sample("ladder")])
    assert column(shown(runs, "instructions", view="kernel", launch="7"), "executed")[0] == 2048**3 / 32
    blocks = shown(runs, "activity", view="kernel", launch="7")
    assert blocks[0]["kind"] == "activity"
    assert notices(blocks).startswith("Tail")


def test_charts_of_the_mix():
    before, after = both()
    assert drawn(ks.plot.instructions(before, 0, top=1), "opcode") == ["FFMA"]
    paired = ks.plot.instructions(ks.compare(before, after), 0, top=2)
    bars = sorted(zip(*(drawn(paired, name) for name in ("opcode", "side", "right")), strict=True))
    assert bars == [("LDG.E", "baseline", 8), ("LDG.E.128", "candidate", 8)]
