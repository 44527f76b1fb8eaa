"""The samples under `panel serve`, and tabs on them."""

import pytest

from tests.browsing import Reader, serving_script


@pytest.fixture(scope="session")
def url():
    with serving_script("dashboard/app.py") as printed:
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
