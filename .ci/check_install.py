"""Installs the package outside the checkout, from a git URL and from a wheel, and drives `kernelscope serve`."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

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


def check_serve(browser: Browser, program: Path, folder: Path, reports: list[str], kernel: str) -> None:
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with subprocess.Popen([program, "serve", *reports, "--port", str(port)], cwd=folder) as server:
        try:
            wait_for(server, port)
            with browser.new_page() as page:
                page.goto(f"http://127.0.0.1:{port}/", timeout=START_SECONDS * 1000)
                page.get_by_text(kernel).locator("visible=true").first.wait_for(timeout=START_SECONDS * 1000)
        finally:
            server.terminate()
    print(f"ok: kernelscope serve {' '.join(reports)} shows {kernel}")


def run(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        folder = Path(temporary)
        os.environ.update(UV_TOOL_DIR=str(folder / "tools"), UV_TOOL_BIN_DIR=str(folder / "bin"))
        shutil.copy(ROOT / "sample_reports/nvtx_awkward.ncu-repz", folder)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def check() -> None:
            check_serve(browser, folder / "bin/kernelscope", folder, [], "flash attention")
            check_serve(browser, folder / "bin/kernelscope", folder, ["nvtx_awkward.ncu-repz"], "shift<float, 3>")

        run("uv", "tool", "install", "--quiet", "--python", sys.executable, f"git+{ROOT.as_uri()}")
        check()
        # The wheel is built from the source distribution, so this checks both.
        run("uv", "build", "--quiet", "--out-dir", folder, ROOT)
        pip = ["pip", "--python", str(folder / "tools/kernelscope"), "--quiet"]
        run(*pip, "uninstall", "--yes", "kernelscope")
        run(*pip, "install", next(folder.glob("*.whl")))
        check()


if __name__ == "__main__":
    main()
