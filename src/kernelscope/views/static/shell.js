// The page around the cards. It keeps the state, asks its host for each state's page, and draws the answer.
// A host answers `page(state)` and `card(state, id)`: Python when live, the file itself in a snapshot.

import { meter } from "./cells.js";
import { Card } from "./card.js";
import { control } from "./controls.js";
import { fill, h } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { crumbsAndChips, frameNotes, groupedTabs } from "./frame.js";
import { headerActions, preferredTheme, runMenus } from "./header.js";
import { History } from "./history.js";
import { Navigator } from "./navigation.js";
import { notice } from "./notice.js";
import { Position } from "./position.js";
import { Table } from "./table.js";
import { Uploads } from "./uploads.js";

// What a link can ask of the page, besides a state. `views/parameters.py` describes them.
const WINDOW = "window.timeline";
const REVEAL = "reveal.card";

export class App {
  constructor(host, { ownsPage }) {
    // `state` is that of the page on show. `wanted` is ahead of it while an answer is awaited.
    Object.assign(this, { host, ownsPage, state: {}, wanted: {}, cards: new Map(), visit: 0, tasks: 0 });
    this.history = new History(ownsPage);
    this.navigator = new Navigator();
    this.drawnFrom = new Map();
    this.element = h("div.app", { class: ownsPage && "whole-page" });
    this.element.app = this;
    this.uploads = host.upload && new Uploads(this);
    this.layOut();
    this.position = new Position(this.element, this.main, this.parts.grid);
    this.setTheme(preferredTheme());
    if (ownsPage) window.addEventListener("popstate", () => this.open(this.history.linkedState(), "replaceState"));
  }

  layOut() {
    const parts = {
      runs: h("div.runs"),
      tabs: h("nav.tabs", { "aria-label": "Views" }),
      status: h("div.status", { role: "status" }),
      filters: h("div.filters"),
      tree: h("div.regions"),
      crumbs: h("nav.crumbs", { "aria-label": "Breadcrumb" }),
      notes: h("div.notes"),
      grid: h("div.grid"),
    };
    const onclick = () => unfold.setAttribute("aria-expanded", unfold.getAttribute("aria-expanded") === "false");
    const unfold = h("button.unfold", { "aria-expanded": "false", onclick }, "Filters and regions");
    const top = h("header.top", {}, h("span.brand", {}, "kernelscope"), parts.runs, headerActions(this));
    const side = h("aside", {}, unfold, parts.filters, parts.tree);
    this.parts = { ...parts, top, side };
    this.main = h("main", { tabindex: -1 }, parts.crumbs, this.uploads?.failures, parts.notes, parts.grid);
    fill(this.element, top, parts.tabs, parts.status, side, this.main);
  }

  start(state) {
    const linked = this.history.linkedState();
    return this.open(linked.baseline ? linked : { ...state, ...linked }, "replaceState");
  }

  go({ [WINDOW]: window, [REVEAL]: reveal, ...changes }) {
    if (window) Object.assign(this.memory("timeline"), { window, asked: true });
    const state = this.navigator.next(this.state, this.wanted, changes, this.navigation);
    return this.open(state, "pushState", { reveal, toTop: Boolean(window) });
  }

  // For a change that was worked out from the page on show, such as a list without one item. While another page is
  // awaited it would undo what led there, so `changesOn` takes it from that page instead.
  async goAfresh(changesOn) {
    while (this.asking) await this.asking;
    const changes = changesOn(this.page);
    if (changes) await this.go(changes);
  }

  memory(key) {
    return this.history.memory(key);
  }

  record(method) {
    this.history.record(this.state, method);
  }

  open(state, historyMethod, arrival = {}) {
    const visit = ++this.visit;
    this.wanted = state;
    let answered;
    this.asking = new Promise((resolve) => (answered = resolve));
    const arrive = async () => {
      let drawing;
      try {
        const page = await this.host.page(state);
        await this.position.release;
        if (visit === this.visit) drawing = this.show(page, historyMethod, arrival);
      } finally {
        if (visit === this.visit) Object.assign(this, { wanted: this.state, asking: null });
        answered();
      }
      await drawing;
    };
    return this.whileBusy(this.reporting(arrive));
  }

  async show(page, historyMethod, { reveal, toTop }) {
    const { visit, position } = this;
    this.navigation = page.frame.navigation;
    const [from, to] = [this.state, page.state].map((state) => this.navigation.place.map((key) => state[key]).join());
    position.leave(from);
    const otherView = page.state.view !== this.state.view;
    // A kernel's or a pair's page opens at its top, unless it is Back that leads there.
    const returns = historyMethod !== "pushState" || (otherView && !(page.state.view in this.navigation.parents));
    Object.assign(this, { page, state: page.state });
    this.record(historyMethod);
    if (this.ownsPage) document.title = page.frame.title;
    const drawing = this.redrawing(() => {
      if (otherView) this.discardCards();
      this.drawFrame(page);
      return this.drawCards(page.cards);
    });
    position.scrollTo(!toTop && (from === to || returns) ? position.left.get(to) : undefined);
    const cardsShown = () => returns && position.returnFocus(to);
    cardsShown();
    this.cards.get(reveal)?.reveal();
    // One at a time, so that the next click never queues behind a page that the reader has left.
    const slow = page.cards.filter(({ blocks }) => !blocks).map(({ id }) => id);
    slow.sort((a, b) => (b === reveal) - (a === reveal));
    const ask = (id) =>
      id && this.host.card(page.state, id).catch(({ message }) => [{ kind: "notice", text: message, tone: "bad" }]);
    let answer = ask(slow[0]);
    for (const [at, id] of slow.entries()) {
      const blocks = await answer;
      if (visit !== this.visit) return;
      answer = ask(slow[at + 1]); // Python builds the next while this one is drawn
      drawing.push(this.redrawing(() => this.cards.get(id).show(blocks)));
      if (id === reveal) this.cards.get(id).reveal();
      cardsShown();
    }
    await Promise.all(drawing);
    if (visit !== this.visit) return;
    cardsShown();
    position.settle();
    this.record("replaceState"); // the tables have taken over what an older link said of them
  }

  redrawing(redraw) {
    return keepingFocus(this.element, this.main, redraw);
  }

  async whileBusy(work) {
    this.tasks++;
    this.element.setAttribute("aria-busy", "true");
    try {
      return await work;
    } finally {
      if (!--this.tasks) this.element.setAttribute("aria-busy", "false");
    }
  }

  async reporting(work) {
    try {
      await work();
    } catch (error) {
      this.parts.notes.prepend(notice({ text: error.message, tone: "bad" }));
      this.drawnFrom.delete(this.parts.notes);
      this.position.scrollTo();
    }
    this.progress(null);
  }

  progress(text, fraction) {
    fill(this.parts.status, text && h("div", {}, h("span", {}, text), fraction != null && meter(fraction)));
  }

  discardCards(keep = []) {
    for (const [id, card] of this.cards) {
      if (keep.includes(id)) continue;
      card.removeCharts();
      card.element.remove();
      this.cards.delete(id);
    }
  }

  // Gives a promise for each card that came with its blocks.
  drawCards(specs) {
    this.discardCards(specs.map(({ id }) => id));
    specs.forEach((spec, index) => {
      if (!this.cards.has(spec.id)) this.cards.set(spec.id, new Card(this));
      const card = this.cards.get(spec.id);
      card.describe(spec);
      const present = this.parts.grid.children[index];
      if (present !== card.element) this.parts.grid.insertBefore(card.element, present ?? null);
    });
    return specs.filter(({ blocks }) => blocks).map(({ id, blocks }) => this.cards.get(id).show(blocks));
  }

  drawFrame({ frame, state, kernel_title: kernelTitle }) {
    const { runs, tabs, filters, tree, crumbs, notes } = this.parts;
    this.drawIfChanged(runs, [frame.runs, state.baseline, state.candidate], () => runMenus(frame, this));
    this.drawIfChanged(notes, [frame.notices, frame.warnings, frame.omissions], () => frameNotes(frame));
    fill(tabs, groupedTabs(frame, kernelTitle, this));
    fill(crumbs, crumbsAndChips(frame, this));
    fill(
      filters,
      frame.filters.map((spec) => control(spec, this)),
    );
    let regions;
    this.drawIfChanged(tree, [frame.tree, frame.footnote, state.region], () => {
      regions = frame.tree && new Table(frame.tree, this, this.memory("tree"));
      return [regions?.element, h("p.muted", {}, frame.footnote)];
    });
    regions?.mount();
  }

  // An open menu or list of warnings stays open, and a long tree costs nothing.
  drawIfChanged(part, inputs, children) {
    const key = JSON.stringify(inputs);
    if (this.drawnFrom.get(part) !== key) fill(part, children());
    this.drawnFrom.set(part, key);
    for (const option of part.querySelectorAll("option[selected]")) option.selected = true;
  }

  setTheme(theme) {
    this.element.dataset.theme = theme;
    for (const card of this.cards.values()) card.charts.forEach((chart) => chart.applyTheme());
  }
}
