// The page around the cards: runs, tabs, filters, region tree, breadcrumb, theme and history.
// A host answers `page(state)` and `card(state, id)`: Python when live, the file itself in a snapshot.

import { meter, swatch } from "./cells.js";
import { Card } from "./card.js";
import { notice } from "./notice.js";
import { control, select } from "./controls.js";
import { download, fill, h } from "./dom.js";
import { Table } from "./table.js";

const THEME_KEY = "kernelscope-theme";
const WINDOW = "window.timeline";

export class App {
  constructor(host, { ownsPage }) {
    Object.assign(this, { host, ownsPage, state: {}, cards: new Map(), memories: new Map(), visit: 0 });
    this.parts = {
      top: h("header.top"),
      tabs: h("nav.tabs", { "aria-label": "Views" }),
      status: h("div.status", { role: "status" }),
      side: h("aside"),
      crumbs: h("nav.crumbs", { "aria-label": "Breadcrumb" }),
      notes: h("div.notes"),
      grid: h("div.grid"),
    };
    const { top, tabs, status, side, crumbs, notes, grid } = this.parts;
    this.main = h("main", {}, crumbs, notes, grid);
    this.element = h("div.app", { class: ownsPage && "whole-page" }, top, tabs, status, side, this.main);
    this.setTheme(preferredTheme());
    if (ownsPage) window.addEventListener("popstate", () => this.open(stateInUrl(), "replaceState"));
  }

  start(state) {
    const linked = this.ownsPage ? stateInUrl() : {};
    if (this.ownsPage) this.restoreTables(new URLSearchParams(location.search));
    return this.open(linked.baseline ? linked : { ...state, ...linked }, "replaceState");
  }

  // The page of one kernel or pair has nothing to narrow, so a filter leads on to the list that it came from.
  go(changes) {
    const { filters, after_filter, parents } = this.navigation;
    const narrows = filters.some((field) => field in changes);
    const onward = narrows ? { ...after_filter, view: parents[this.state.view] ?? this.state.view } : {};
    const { [WINDOW]: window, ...rest } = changes;
    if (window) {
      Object.assign(this.memory("timeline"), { window, asked: true });
      this.main.scrollTop = 0;
    }
    return this.open({ ...this.state, ...onward, ...rest }, "pushState");
  }

  memory(key) {
    if (!this.memories.has(key)) this.memories.set(key, {});
    return this.memories.get(key);
  }

  async open(state, historyMethod) {
    const visit = ++this.visit;
    this.element.setAttribute("aria-busy", "true");
    await this.reporting(async () => {
      const page = await this.host.page(state);
      if (visit !== this.visit) return;
      this.navigation = page.frame.navigation;
      const moved = this.navigation.place.some((field) => page.state[field] !== this.state[field]);
      if (page.state.view !== this.state.view) this.discardCards();
      this.state = page.state;
      this.record(historyMethod);
      if (this.ownsPage) document.title = page.frame.title;
      this.drawFrame(page.frame, page.kernel_title);
      if (moved) this.main.scrollTop = 0;
      await this.drawCards(page.cards, visit);
    });
    if (visit === this.visit) this.element.setAttribute("aria-busy", "false");
  }

  async reporting(work) {
    try {
      await work();
    } catch (error) {
      this.parts.notes.prepend(notice({ text: error.message, tone: "bad" }));
      this.main.scrollTop = 0;
    }
    this.progress(null);
  }

  progress(text, fraction) {
    fill(this.parts.status, text && h("div", {}, h("span", {}, text), fraction != null && meter(fraction)));
  }

  // Sorting, searching and zooming happen in the browser, so the link carries them beside the state.
  record(method) {
    if (!this.ownsPage) return;
    const tables = [...this.memories].flatMap(([table, { sort, descending, search, window }]) => [
      [`sort.${table}`, sort && `${descending ? "-" : "+"}${sort}`],
      [`search.${table}`, search],
      [`window.${table}`, window],
    ]);
    const query = `?${new URLSearchParams([...Object.entries(this.state), ...tables.filter(([, value]) => value)])}`;
    if (query !== location.search) history[method](null, "", query);
  }

  restoreTables(linked) {
    for (const [key, value] of linked) {
      const [, field, table] = /^(sort|search|window)\.(.+)/.exec(key) ?? [];
      if (field === "search" || field === "window") this.memory(table)[field] = value;
      if (field === "sort") Object.assign(this.memory(table), { sort: value.slice(1), descending: value[0] === "-" });
    }
  }

  discardCards(keep = []) {
    for (const [id, card] of this.cards) {
      if (keep.includes(id)) continue;
      card.removeCharts();
      card.element.remove();
      this.cards.delete(id);
    }
  }

  async drawCards(specs, visit) {
    this.discardCards(specs.map(({ id }) => id));
    specs.forEach((spec, index) => {
      if (!this.cards.has(spec.id)) this.cards.set(spec.id, new Card(this));
      const card = this.cards.get(spec.id);
      card.describe(spec);
      const present = this.parts.grid.children[index];
      if (present !== card.element) this.parts.grid.insertBefore(card.element, present ?? null);
    });
    const drawing = specs.filter(({ blocks }) => blocks).map(({ id, blocks }) => this.cards.get(id).show(blocks));
    // One at a time, so that the next click never queues behind a page that the reader has left.
    for (const { id } of specs.filter(({ blocks }) => !blocks)) {
      const blocks = await this.host
        .card(this.state, id)
        .catch(({ message }) => [{ kind: "notice", text: message, tone: "bad" }]);
      if (visit !== this.visit) return;
      drawing.push(this.cards.get(id).show(blocks));
    }
    await Promise.all(drawing);
  }

  drawFrame(frame, kernelTitle) {
    const { top, tabs, side, crumbs, notes } = this.parts;
    fill(top, h("span.brand", {}, "kernelscope"), this.runPickers(frame), h("div.actions", {}, this.actions()));
    fill(tabs, this.tabs(kernelTitle ? [...frame.tabs, ["kernel", kernelTitle]] : frame.tabs));
    fill(
      side,
      frame.filters.map((spec) => control(spec, this)),
      frame.tree && new Table(frame.tree, this, this.memory("tree")).element,
      h("p.muted", {}, frame.footnote),
    );
    fill(crumbs, this.crumbs(frame), h("span.muted", {}, frame.extent));
    fill(notes, frame.notices.map(notice), folded(frame.warnings, "warning"), folded(frame.omissions, "omission"));
  }

  // A page with no tab of its own marks its parent's.
  tabs(tabs) {
    const shown = this.state.view;
    const current = tabs.some(([view]) => view === shown) ? shown : this.navigation.parents[shown];
    return tabs.map(([view, title]) =>
      h(
        "button",
        { class: `tab-${view}`, "aria-current": view === current && "page", onclick: () => this.go({ view }) },
        title,
      ),
    );
  }

  crumbs(frame) {
    const steps = frame.crumbs.map(([text, go]) =>
      h("button.crumb", { title: text, onclick: () => this.go(go) }, text),
    );
    const chips = frame.chips.map(([text, go]) =>
      go ? h("button.chip", { title: "Remove", onclick: () => this.go(go) }, text) : h("span.chip", {}, text),
    );
    return [steps, chips];
  }

  runPickers({ runs, colours }) {
    const { baseline, candidate = "" } = this.state;
    const { after_pick, after_swap } = this.navigation;
    const picker = (field, label, options, value) =>
      h(
        "label.run",
        {},
        candidate && swatch(colours[field]),
        h("span.muted", {}, label),
        runs.length
          ? select(label, options, value, (name) => this.go({ ...after_pick, [field]: name }))
          : h("strong", {}, value),
      );
    const options = runs.map((run) => [run, run]);
    const swap = () => this.go({ ...after_swap, baseline: candidate, candidate: baseline });
    return [
      picker("baseline", candidate ? "Baseline" : "Report", options, baseline),
      candidate && runs.length > 0 && h("button.quiet", { onclick: swap }, "Swap"),
      (candidate || runs.length > 1) &&
        picker("candidate", candidate ? "Candidate" : "Compare with", [["", "none"], ...options], candidate),
    ];
  }

  actions() {
    const other = () => (this.element.dataset.theme === "dark" ? "light" : "dark");
    const toggle = () => {
      this.setTheme(other());
      storage()?.setItem(THEME_KEY, this.element.dataset.theme);
    };
    return [
      this.host.upload && this.uploadButton(),
      this.host.snapshot && this.snapshotMenu(),
      h("button.quiet.theme", { onclick: toggle, title: "Light or dark", "aria-label": "Light or dark" }),
    ];
  }

  uploadButton() {
    const input = h("input", {
      type: "file",
      multiple: true,
      hidden: true,
      onchange: () => this.upload([...input.files]),
    });
    const title = "Upload one report, or two to compare. You can also drop files on the page.";
    return [input, h("button.quiet", { title, onclick: () => input.click() }, "Open…")];
  }

  upload(files) {
    return this.reporting(async () => {
      const names = [];
      for (const file of files) names.push(await this.host.upload(file));
      if (names.length) await this.open({ baseline: names[0], candidate: names[1] ?? "" }, "pushState");
    });
  }

  snapshotMenu() {
    const save = (source) =>
      this.reporting(async () => {
        menu.open = false;
        this.progress("Writing the snapshot…");
        const { name, html } = await this.host.snapshot(this.state, source);
        download(name, "text/html", html);
      });
    const menu = h(
      "details.menu",
      {},
      h("summary", { title: "One HTML file of this view and its filters, which opens offline" }, "Snapshot"),
      h(
        "div",
        {},
        h("button", { onclick: () => save(false) }, "Save without source text"),
        h("button", { onclick: () => save(true) }, "Save with source text and SASS"),
      ),
    );
    return menu;
  }

  setTheme(theme) {
    this.element.dataset.theme = theme;
    for (const card of this.cards.values()) card.charts.forEach((chart) => chart.applyTheme());
  }
}

function folded(texts, noun) {
  if (!texts.length) return null;
  const title =
    noun === "omission" ? "What this snapshot leaves out" : `${texts.length} ${noun}${texts.length > 1 ? "s" : ""}`;
  const summary = h("summary", {}, title, noun === "warning" && h("span.muted", {}, texts[0]));
  return h(
    "details.notice",
    { class: noun },
    summary,
    h(
      "ul",
      {},
      texts.map((text) => h("li", {}, text)),
    ),
  );
}

function stateInUrl() {
  return Object.fromEntries([...new URLSearchParams(location.search)].filter(([key]) => !key.includes(".")));
}

// Sandboxed previews, as in mail clients, throw on any access to storage. The theme is then not remembered.
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

function preferredTheme() {
  const lab = document.body.dataset.jpThemeLight;
  if (lab) return lab === "true" ? "light" : "dark";
  return storage()?.getItem(THEME_KEY) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
}
