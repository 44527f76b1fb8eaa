"""Drives a stock Firefox, which Playwright cannot."""

import socket
from contextlib import contextmanager

from marionette_driver import Wait
from marionette_driver.marionette import Marionette

_PATIENCE_S = 90
_SETTLED = "return document.querySelector('.app')?.getAttribute('aria-busy') === 'false'"
_TEXTS = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"


class FirefoxReader:
    def __init__(self, client):
        self.client = client

    def open(self, url):
        self.client.navigate(url)
        return self.settle()

    def settle(self):
        Wait(self.client, timeout=_PATIENCE_S).until(lambda client: client.execute_script(_SETTLED))
        return self

    def texts(self, selector):
        return self.client.execute_script(_TEXTS, [selector])

    def click(self, selector, text):
        self.client.find_elements("css selector", selector)[self.texts(selector).index(text)].click()
        return self.settle()


@contextmanager
def in_firefox(program, folder):
    """`folder` takes its profile and log."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    client = Marionette(bin=program, port=port, headless=True, workspace=str(folder), gecko_log=str(folder / "log"))
    try:
        client.start_session()
        client.set_window_rect(width=1280, height=880)
        yield FirefoxReader(client)
    finally:
        client.cleanup()
