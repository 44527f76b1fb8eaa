from markdown_it import MarkdownIt

import kernelscope as ks
from kernelscope.exports.markdown import comparison_markdown
from tests.analysis.comparison.builders import launch, run

AWKWARD = "a|b `c` <img src=x> [link](y) @someone *bold*"


def inline_tokens(text):
    return [child for token in MarkdownIt().enable("table").parse(text) for child in token.children or ()]


def test_names_stay_text():
    old, new = (run(launch("k", time, path=[AWKWARD]), device=f"{time} {AWKWARD}") for time in (1000.0, 2000.0))
    tokens = inline_tokens(comparison_markdown(ks.compare(old, new)))
    assert AWKWARD in [token.content for token in tokens if token.type == "code_inline"]
    assert {token.type for token in tokens} <= {"text", "code_inline", "softbreak"}
    assert not any("someone" in token.content for token in tokens if token.type == "text")


def test_a_large_comparison_fits_a_github_comment():
    old, new = (run(*(launch("k", time, path=[f"{at}" + "x" * 900]) for at in range(80))) for time in (1000.0, 2000.0))
    result = ks.compare(old, new)
    text = comparison_markdown(result, gate=("Failed.", result.regressions(by="region")), top=500)
    assert len(text) < 65_536
    assert "more rows are not shown" in text
