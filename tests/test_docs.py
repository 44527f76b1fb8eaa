"""Runs the manual's examples, and follows its links."""

import itertools
import re
import shlex

import pytest
from click.testing import CliRunner

from kernelscope.cli import main
from tests.support import ROOT, SAMPLES

PAGES = [ROOT / "README.md", SAMPLES / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "console")).replace("\\\n", " ").splitlines()
    typed = [shlex.split(line, comments=True)[2:] for line in lines if line.startswith("$ kernelscope")]
    return [list(itertools.takewhile(lambda word: word != ">", words)) for words in typed]


@each_page
def test_examples_run(page, tmp_path, monkeypatch, caplog, ncu_report):
    for folder in (SAMPLES, ROOT / "examples"):
        (tmp_path / folder.name).symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), f"<examples of {page.name}>", "exec"), {})
    for command in commands(page):
        result = CliRunner().invoke(main, command, catch_exceptions=False)
        assert result.exit_code in ((0, 1) if "--fail-on-regression" in command else (0,)), result.stderr
        assert "Traceback" not in result.stderr
    assert "Traceback" not in caplog.text


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_lists_every_page_and_command():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []
    reference = (ROOT / "docs/cli.md").read_text()
    assert [name for name in main.list_commands(None) if f"| `{name}" not in reference] == []
