"""The samples under `panel serve`, and tabs on them."""

import socket

import pytest

from tests.browsing import Reader, running


@pytest.fixture(scope="session")
def url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with running("panel", "serve", "dashboard/app.py", "--address", "127.0.0.1", "--port", port) as (_, printed):
        yield printed


@pytest.fixture
def visit(browser, url):
    readers = []

    def open_tab(query="", **options):
        readers.append(Reader(browser, f"{url}?{query}", **options))
        return readers[-1]

    yield open_tab
    for reader in readers:
        reader.leave()
