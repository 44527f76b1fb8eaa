"""Drives the dashboard in Chromium, whether served, in a notebook or in a snapshot."""

import csv
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support import ROOT

HOSTILE_RANGE = 'say "hi": <b>bold</b> & </script>'
"""As sample_reports/programs/markers.cu pushes it."""

_PATIENCE_MS = 90_000
_IDLE = '(app) => app.getAttribute("aria-busy") === "false"'
_POINTS = """(element) => {
  const { chart } = element, [plot] = chart.models("Figure"), view = chart.views.find_one(plot);
  const { left, top } = view.canvas_view.el.getBoundingClientRect();
  return plot.renderers.filter(({ glyph }) => glyph.type === "Scatter").flatMap(({ glyph, data_source: { data } }) =>
    Array.from(data.name, (name, row) => ({
      name,
      x: left + view.frame.x_scale.compute(data[glyph.x.field][row]),
      y: top + view.frame.y_scale.compute(data[glyph.y.field][row]),
    })));
}"""


@contextmanager
def launched(chromium):
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser


@contextmanager
def running(*arguments, cwd=ROOT, env=None):
    """Runs `python -m ARGUMENTS` and yields the first address that it prints."""
    command = [sys.executable, "-u", "-m", *map(str, arguments)]
    process = subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    try:
        printed = []
        for line in process.stdout:
            printed.append(line)
            if found := re.search(r"http://(?:127\.0\.0\.1|localhost):\d+\S*", line):
                break
        else:
            raise AssertionError("".join(printed))
        yield process, found.group()
    finally:
        process.terminate()
        process.communicate()


@contextmanager
def serving_script(script):
    """Runs `panel serve SCRIPT` on a free port, and yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running("panel", "serve", script, "--address", "127.0.0.1", "--port", port) as (_, url):
        yield url


class Reader:
    """One tab. It records script errors, and blocks and records any request that leaves `url`'s server."""

    def __init__(self, browser, url, *, wait=True, **options):
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        self.page = self.context.new_page()
        self.page.set_default_timeout(_PATIENCE_MS)
        self.errors, self.outside = [], []
        home = url.split("?")[0] if url.startswith("file:") else "/".join(url.split("/")[:3])
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.context.route(lambda asked: not asked.startswith((home, "blob:", "data:")), self._refuse)
        self.page.goto(url)
        if wait:
            self.settle()

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def settle(self):
        # Playwright's own waits look only every half second, which would blur the benchmark's times.
        self.page.wait_for_function(_IDLE, arg=self.page.wait_for_selector(".app", state="attached"), polling=10)
        return self

    def click(self, locator):
        locator.click()
        return self.settle()

    def tab(self, title):
        return self.click(self.page.locator(".tabs").get_by_text(title, exact=True))

    def region(self, name):
        return self.click(self.page.locator("aside").get_by_text(name, exact=True).first)

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        self.page.keyboard.press("Enter")
        return self.settle()

    def pick(self, menu, option):
        self.page.get_by_role("combobox", name=menu, exact=True).select_option(label=option)
        return self.settle()

    def upload(self, *files):
        self.page.locator("input[type=file]").set_input_files(files)
        return self.settle()

    def card(self, name):
        return self.page.locator(f'[data-card="{name}"]')

    def column(self, card, title):
        table = self.card(card).locator("table").first
        position = table.locator("th").all_text_contents().index(title) + 1
        return table.locator(f"td:nth-child({position})").all_text_contents()

    def points(self, card):
        """Where each named point of a chart is on the screen."""
        return {
            point["name"]: (point["x"], point["y"]) for point in self.card(card).locator(".chart").evaluate(_POINTS)
        }

    def downloaded(self, locator):
        with self.page.expect_download() as download:
            locator.click()
        return download.value

    def csv(self, card):
        with self.downloaded(self.card(card).get_by_text("CSV")).path().open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def leave(self):
        self.context.close()
        assert self.errors == [], self.errors
        assert self.outside == [], self.outside
