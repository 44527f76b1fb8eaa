// Where on each page the reader was: how far down, and on which element.

import { focusWithin, refocus } from "./focus.js";

const LONGEST_PRESS_MS = 400;

export class Position {
  constructor(element, main, grid) {
    Object.assign(this, { element, main, grid, left: new Map() });
    element.addEventListener("pointerdown", () => (this.release = released()), true);
  }

  // On a narrow screen the bars scroll away with the cards.
  get scroller() {
    return getComputedStyle(this.main).overflowY === "visible" ? this.element : this.main;
  }

  // Call it before the page of `place` is replaced.
  leave(place) {
    const top = this.scroller.scrollTop;
    this.left.set(place, { top, height: this.grid.offsetHeight, focus: focusWithin(this.grid) });
    return this.left.get(place);
  }

  // Slow cards come later, so until `settle` the page is held at the height that it had.
  scrollTo({ top, height } = { top: 0 }) {
    this.grid.style.minHeight = top ? `${height}px` : "";
    this.scroller.scrollTop = top;
  }

  settle() {
    this.grid.style.minHeight = "";
  }

  // Unless the reader has put it somewhere else since.
  returnFocus(place) {
    const focus = this.left.get(place)?.focus;
    if (focus && this.element.getRootNode().activeElement === this.main) refocus(this.grid, focus);
  }
}

// A click is lost if its button is replaced between the press and the release. An open menu reports no release.
function released() {
  return new Promise((resolve) => {
    window.addEventListener("pointerup", () => setTimeout(resolve), { once: true, capture: true });
    setTimeout(resolve, LONGEST_PRESS_MS);
  });
}
