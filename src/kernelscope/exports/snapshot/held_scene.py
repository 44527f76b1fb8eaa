"""The scene of a snapshot's pages, several of which are made from the same cards."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

from kernelscope.views.scene import Scene
from kernelscope.views.screens import VIEWS
from kernelscope.views.state import Query, State
from kernelscope.views.view import Card


@dataclass(frozen=True)
class HeldScene(Scene):
    offline: bool = True
    built: dict[tuple[str, State, bool], list[Card]] = field(default_factory=dict, compare=False)

    def but(self, changes: Query) -> Self:
        return replace(self, state=self.state.but(changes))

    def cards(self, view: str) -> list[Card]:
        """Each is built once."""
        key = view, VIEWS[view].confine(self).state, self.brief
        if key not in self.built:
            self.built[key] = [replace(card, build=cache(card.blocks)) for card in VIEWS[view].cards(self)]
        return self.built[key]

    def card(self, view: str, card_id: str) -> Card:
        """Or the one card that says why the view has nothing to show."""
        cards = self.cards(view)
        return next((card for card in cards if card.id == card_id), cards[0])
