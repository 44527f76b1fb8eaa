"""What the two stages share: the program, the tools and the way to talk to the user."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from kernelscope.capture.commands import Collection, Program, Scope, Step, Tools, compile_steps
from kernelscope.capture.failures import ncu_errors, ncu_failure, nvcc_failure
from kernelscope.capture.running import Echo, require_program, require_tool, run
from kernelscope.errors import ReportError


@dataclass(frozen=True)
class Job:
    program: Program
    scope: Scope
    tools: Tools
    note: Echo
    """Takes a line of ours."""
    echo: Echo | None = None
    """Takes the output of the tools and the program, as it comes."""

    def check(self, tool: str) -> None:
        """Fails before anything is written."""
        if tool != "pytorch":  # which comes with the program
            require_tool(tool, getattr(self.tools, tool))
        if self.program.is_source:
            require_tool("nvcc", self.tools.nvcc)
        require_program(self.program)

    def build_steps(self, folder: Path) -> list[Step]:
        return compile_steps(self.tools, self.program, folder)

    def build_commands(self, folder: Path) -> list[str]:
        """The build as lines for a shell, after the one that makes its folder."""
        made = Path(self.program.command(folder)[0]).parent if self.program.is_source else folder
        quoted = shlex.quote(f"./{made}" if str(made).startswith("-") else str(made))
        return [f"mkdir -p {quoted}", *map(str, self.build_steps(folder))]

    def build(self, folder: Path) -> None:
        for step in self.build_steps(folder):
            Path(self.program.command(folder)[0]).parent.mkdir()
            outcome = run(step, self.echo)
            if outcome.status:
                raise ReportError(nvcc_failure(outcome, self.program.words[0]))

    def run_ncu(self, step: Step, report: Path, scope: Scope, collection: Collection) -> None:
        outcome = run(step, self.echo)
        if outcome.status or not report.is_file():
            raise ReportError(ncu_failure(outcome, self.program.words[0], scope, collection, self.tools.ncu))
        for error in ncu_errors(outcome):
            self.note(f"Warning: ncu finished, but said: {error}")
