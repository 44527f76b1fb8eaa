"""The example workflow: linted, and its shell steps run on the samples with stand-ins for ncu, nvcc, pip and gh."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.capture.machine import Machine, executable
from tests.support import ROOT, need

PATH = ROOT / "examples/kernel-performance.yml"
WORKFLOW = yaml.safe_load(PATH.read_text())
CONDITION = re.compile(r"steps\.(\w+)\.outputs\.(\w+) ([=!])= '(\w+)'")
MAKEFILE = "build/benchmark: benchmark.json\n\tmkdir -p build && cp benchmark.json build/benchmark\n"
# `python3 -m venv DIR` makes a folder whose pip notes its arguments and whose kernelscope is this checkout's.
PYTHON = """#!/bin/sh
mkdir -p "$3/bin"
printf '#!/bin/sh\\necho "$@" >"$RUNNER_TEMP/installed"\\n' >"$3/bin/pip"
cp "$(dirname "$0")/checkout" "$3/bin/kernelscope"
chmod +x "$3"/bin/*
"""
# Drawing a snapshot is slow, so only the test that sets DRAW does it.
KERNELSCOPE = f"""#!/bin/bash
if [ "$1" = snapshot ] && [ -z "$DRAW" ]; then exec touch "${{@: -1}}"; fi
exec "{sys.executable}" -m kernelscope "$@"
"""
GH = """#!/bin/sh
case "$*" in *--paginate*) printf '%s' "$EARLIER_COMMENT" ;; *) echo "$@" >"$RUNNER_TEMP/posted" ;; esac
"""


class Runner:
    """Runs a job's `run` steps as GitHub would, in a repository whose last commit is the pull request."""

    def __init__(self, folder):
        self.machine = Machine(folder)
        executable(self.machine.bin / "python3", PYTHON)
        executable(self.machine.bin / "checkout", KERNELSCOPE)
        executable(self.machine.bin / "gh", GH)
        self.temp = folder / "temp"
        self.results = self.temp / "results"
        self.temp.mkdir()
        self.outputs = {}
        self.log = ""
        self.environment = {
            **os.environ,
            **WORKFLOW["env"],
            "PATH": f"{self.machine.bin}{os.pathsep}{os.environ['PATH']}",
            "KERNELSCOPE_SOURCE": "/srv/kernelscope",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": "owner/kernels",
            "GITHUB_RUN_ID": "5",
            "PULL_REQUEST": "12",
            **{f"GITHUB_{name}": str(self.temp / name) for name in ("OUTPUT", "PATH", "STEP_SUMMARY")},
        }
        self.git("init")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=self.machine.home, check=True, capture_output=True)

    def commit(self, benchmark=None):
        if benchmark:
            self.machine.program("benchmark.json", benchmark)
            (self.machine.home / "Makefile").write_text(MAKEFILE)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "A change")

    def run(self, job, folder=None, **environment):
        """The name of the step that failed, if one did."""
        for step in WORKFLOW["jobs"][job]["steps"]:
            if "run" in step and self._holds(step.get("if")) and not self._run_step(step, folder, environment):
                return step["name"]
        return None

    def _holds(self, condition):
        if condition is None:
            return True
        step, key, sign, value = CONDITION.fullmatch(condition).groups()
        return (self.outputs.get(step, {}).get(key) == value) == (sign == "=")

    def _run_step(self, step, folder, environment):
        outputs, paths = self.temp / "OUTPUT", self.temp / "PATH"
        outputs.write_text("")
        paths.write_text("")
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=folder or self.machine.home,
            env=self.environment | environment,
            capture_output=True,
            text=True,
        )
        self.log += done.stdout + done.stderr
        self.outputs[step.get("id")] = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        self.environment["PATH"] = os.pathsep.join([*paths.read_text().splitlines(), self.environment["PATH"]])
        return done.returncode == 0


@pytest.fixture
def runner(tmp_path):
    need(shutil.which("make") and shutil.which("git"), "make or git is not on PATH")
    return Runner(tmp_path)


def test_actionlint_finds_nothing():
    actionlint = need(shutil.which("actionlint"), "actionlint is not on PATH")

    done = subprocess.run([actionlint, PATH], capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (0, "")


def test_a_regression_is_reported_and_then_fails(runner):
    runner.commit("int8_abt")
    runner.commit("int8_ab")

    assert runner.run("profile", DRAW="yes") == "Fail on a regression", runner.log

    comment = (runner.results / "comment.md").read_text()
    assert "GEMM int8 NN" in comment
    assert (runner.temp / "STEP_SUMMARY").read_text() == comment
    assert {path.name for path in runner.results.iterdir()} == {"comment.md", "comparison.html"}
    assert "<html" in (runner.results / "comparison.html").read_text()
    assert runner.outputs["publish"] == {"reported": "true"}
    assert "/srv/kernelscope" in (runner.temp / "installed").read_text()


def test_noise_passes(runner):
    runner.commit("tuning_baseline")
    runner.commit("tuning_baseline_rerun")

    assert runner.run("profile") is None, runner.log
    assert (runner.results / "comparison.html").is_file()


def test_without_a_base_each_changed_file_is_profiled(runner):
    runner.machine.program("unchanged.cu")
    runner.machine.program("deleted.cu", "graph")
    runner.commit()
    (runner.machine.home / "deleted.cu").unlink()
    (runner.machine.home / "a_library.cu").write_text("__global__ void kernel() {}")
    runner.machine.program("src/two words & # <b>.cu", "tuning_baseline")
    runner.commit()

    assert runner.run("profile") is None, runner.log

    comment = (runner.results / "comment.md").read_text()
    assert "nothing was compared" in comment
    assert "    a_library.cu\n\nNot profiled" in comment
    assert "\n    src/two words & # <b>.cu\n" in comment
    assert re.search(r"^    .*copy_columns", comment, re.MULTILINE)
    assert len(runner.machine.calls("nvcc")) == 2
    assert (runner.results / "file-2.html").is_file()


def test_a_broken_runner_fails_the_job_instead_of_passing_it(runner):
    runner.commit()
    runner.machine.program("kernel.cu", None, log="==ERROR== ERR_NVGPUCTRPERM", status=1)
    runner.commit()

    assert runner.run("profile", BENCHMARK="") == "Profile each changed .cu file"
    assert "NVreg_RestrictProfilingToAdminUsers" in runner.log


def test_with_nothing_to_profile_nothing_is_posted(runner):
    runner.commit()
    runner.commit()

    assert runner.run("profile", BENCHMARK="") is None, runner.log
    assert runner.outputs["publish"] == {}


@pytest.mark.parametrize(
    ("earlier", "sent"),
    [("", "POST repos/owner/kernels/issues/12/comments"), ("77", "PATCH repos/owner/kernels/issues/comments/77")],
)
def test_one_comment_is_kept_up_to_date_and_within_githubs_limit(runner, earlier, sent):
    runner.results.mkdir()
    (runner.results / "comment.md").write_text("| a row of the table |\n" * 5000)

    assert runner.run("comment", runner.results, EARLIER_COMMENT=earlier) is None, runner.log

    body = (runner.results / "body.md").read_text()
    assert sent in (runner.temp / "posted").read_text()
    assert body.endswith("| a row of the table |\n")
    assert 50_000 < len(body) < 65_536
