"""Every name, argument, flag and column of the first release is still there."""

import pytest

from tests.released import surface
from tests.released.documents import RELEASED


def lost(listing):
    today = set(listing())
    released = (RELEASED / f"{listing.__name__}.txt").read_text(encoding="utf-8").splitlines()
    assert released
    return [fact for fact in released if fact not in today]


@pytest.mark.parametrize("listing", [surface.names, surface.commands])
def test_names_and_commands_are_kept(listing):
    assert lost(listing) == []


@pytest.mark.usefixtures("ncu_report")
def test_columns_and_their_types_are_kept():
    assert lost(surface.columns) == []
