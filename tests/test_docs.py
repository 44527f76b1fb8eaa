"""Runs the manual's examples, and follows its links."""

import re
import shlex
import subprocess
import sys

import pytest

from kernelscope.cli import main
from tests.support import ROOT, SAMPLES

PAGES = [ROOT / "README.md", SAMPLES / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@each_page
def test_examples_run(page, tmp_path, ncu_report):
    for folder in (SAMPLES, ROOT / "examples"):
        (tmp_path / folder.name).symlink_to(folder)
    lines = "".join(blocks(page, "console")).replace("\\\n", " ").splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("$ kernelscope")]
    script = "\n".join(blocks(page, "python"))
    for command in [*([["-c", script]] if script else []), *(["-m", *command] for command in commands)]:
        if ">" in command:
            command = command[: command.index(">")]
        finished = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert finished.returncode in ((0, 1) if "--fail-on-regression" in command else (0,)), finished.stderr
        assert "Traceback" not in finished.stderr


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_manual_lists_every_page_and_command():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme] == []
    reference = (ROOT / "docs/cli.md").read_text()
    assert [name for name in main.list_commands(None) if f"| `{name}" not in reference] == []
