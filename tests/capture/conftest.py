"""Fixtures for the capture commands."""

import pytest

from tests.capture.machine import Machine


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Only the stand-ins are on PATH."""
    made = Machine(tmp_path)
    monkeypatch.setenv("PATH", str(made.bin))
    monkeypatch.chdir(made.home)
    return made
