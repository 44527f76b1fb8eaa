"""Installs the package outside the checkout, from a wheel and from a git URL, and drives `kernelscope serve`."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1].resolve()
START_SECONDS = 120


def wait_for(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.3)
    sys.exit("kernelscope serve did not start")


def check_serve(program: Path, folder: Path, reports: list[str], kernel: str) -> None:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with subprocess.Popen([program, "serve", *reports, "--port", str(port)], cwd=folder) as server:
        try:
            wait_for(server, port)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                page.goto(f"http://127.0.0.1:{port}/", timeout=START_SECONDS * 1000)
                page.get_by_text(kernel).locator("visible=true").first.wait_for(timeout=START_SECONDS * 1000)
        finally:
            server.terminate()
    print(f"ok: kernelscope serve {' '.join(reports)} shows {kernel}")


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        subprocess.run([sys.executable, "-m", "build", "--quiet", "--outdir", folder, ROOT], check=True)
        shutil.copy(ROOT / "sample_reports/nvtx_awkward.ncu-repz", folder)
        venv.create(folder / "venv", with_pip=True)
        pip, program = folder / "venv/bin/pip", folder / "venv/bin/kernelscope"
        for requirement in (str(next(folder.glob("*.whl"))), f"git+{ROOT.as_uri()}"):
            subprocess.run([pip, "install", "--quiet", requirement], cwd=folder, check=True)
            check_serve(program, folder, [], "sgemm")
            check_serve(program, folder, ["nvtx_awkward.ncu-repz"], "shift<float, 3>")
            subprocess.run([pip, "uninstall", "--quiet", "--yes", "kernelscope"], check=True)


if __name__ == "__main__":
    main()
