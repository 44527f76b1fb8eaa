// A table or tree that sorts, searches and downloads in the browser, and draws rows only as they scroll into view.

import { cell, isNumeric, shareWidths, valueAt } from "./cells.js";
import { download, fill, h } from "./dom.js";
import { csvLine } from "./format.js";

const ROWS_AT_A_TIME = 60;
const TREE_OPEN_UP_TO = 30;

export class Table {
  // `memory` outlives the table, so sorting, searching and scrolling survive a visit to another view.
  constructor(block, app, memory) {
    Object.assign(this, { block, app, memory });
    memory.opened ??= new Map();
    // A snapshot holds one table of all launches, and each region keeps its own.
    const rows = Array.from({ length: block.rows }, (_, row) => row);
    this.held = block.keep ? rows.filter((row) => block.keep.has(valueAt(block.links.launch, row))) : rows;
    this.head = h("tr");
    this.body = h("tbody");
    this.count = h("span.muted");
    this.scroller = h(
      "div.scroller",
      { style: { maxHeight: block.height }, onscroll: () => this.scrolled() },
      h("table", { class: block.depths && "tree" }, h("thead", {}, this.head), this.body),
    );
    this.element = h("div.table", {}, block.download && this.toolbar(), this.scroller);
    if (block.depths) this.revealChosen();
    this.refresh();
    requestAnimationFrame(() => this.restoreScroll());
  }

  toolbar() {
    const oninput = (event) => {
      this.memory.search = event.target.value;
      this.refresh();
      this.app.record("replaceState");
    };
    return h(
      "div.toolbar",
      {},
      h("input", { type: "search", placeholder: "Search", "aria-label": "Search", value: this.memory.search, oninput }),
      this.count,
      h("button.quiet", { title: "Download these rows, in base units", onclick: () => this.save() }, "CSV"),
    );
  }

  refresh() {
    this.rows = this.block.depths && !this.memory.search ? this.treeRows() : this.sorted(this.matching());
    const widths = shareWidths(this.block.columns);
    fill(
      this.head,
      this.block.columns.map((column, index) => this.heading(column, widths[index])),
    );
    const total = this.held.length.toLocaleString("en-US");
    const all = this.rows.length === this.held.length;
    fill(this.count, all ? `${total} row${total === "1" ? "" : "s"}` : `${this.rows.length} of ${total} rows`);
    const drawn = this.body.childElementCount;
    fill(this.body);
    this.drawUpTo(Math.max(ROWS_AT_A_TIME, this.block.depths ? drawn + ROWS_AT_A_TIME : 0));
  }

  matching() {
    const words = (this.memory.search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const texts = this.block.columns
      .flatMap((column) => [column.values, column.tips, column.saved?.[1]])
      .filter((found) => found?.levels);
    const hits = words.map((word) =>
      texts.map(({ levels }) => levels.map((text) => text.toLowerCase().includes(word))),
    );
    return this.held.filter((row) => hits.every((hit) => texts.some(({ codes }, index) => hit[index][codes[row]])));
  }

  sorted(rows) {
    const column = this.block.columns.find(({ title }) => title === this.memory.sort);
    if (!column?.values) return rows;
    const sign = this.memory.descending ? -1 : 1;
    const collator = new Intl.Collator("en", { numeric: true });
    return rows.sort((first, second) => {
      const [a, b] = [valueAt(column.values, first), valueAt(column.values, second)];
      if (a == null || b == null) return (a == null) - (b == null);
      return sign * (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
    });
  }

  heading(column, width) {
    const active = this.memory.sort === column.title;
    const onclick = () => {
      this.memory.descending = active ? !this.memory.descending : isNumeric(column);
      this.memory.sort = column.title;
      this.refresh();
      this.app.record("replaceState");
    };
    const attributes = {
      class: [isNumeric(column) && "number", column.style].filter(Boolean).join(" "),
      title: column.help,
      style: { width },
      "aria-sort": active && (this.memory.descending ? "descending" : "ascending"),
    };
    const sortable = column.values && !this.block.depths;
    return h("th", attributes, sortable ? h("button", { onclick }, column.title) : column.title);
  }

  drawUpTo(count) {
    this.body.append(...this.rows.slice(this.body.childElementCount, count).map((row) => this.line(row)));
  }

  scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    this.memory.scroll = { top: scrollTop, rows: this.block.rows };
    if (scrollHeight - scrollTop < 2 * clientHeight) this.drawUpTo(this.body.childElementCount + ROWS_AT_A_TIME);
  }

  restoreScroll() {
    if (this.memory.scroll?.rows !== this.block.rows) return;
    this.drawUpTo(ROWS_AT_A_TIME + this.memory.scroll.top / 20);
    this.scroller.scrollTop = this.memory.scroll.top;
  }

  target(row) {
    const entries = Object.entries(this.block.links).map(([key, vector]) => [key, valueAt(vector, row)]);
    if (entries.every(([, value]) => value == null)) return null;
    return { ...this.block.go, ...Object.fromEntries(entries.map(([key, value]) => [key, String(value ?? "")])) };
  }

  isChosen(row) {
    const key = this.block.chosen_by;
    if (this.block.chosen_among) return valueAt(this.block.chosen_among, row).split("\n").includes(this.app.state[key]);
    return Boolean(key) && String(valueAt(this.block.links[key], row)) === (this.app.state[key] ?? "");
  }

  line(row) {
    const cells = this.block.columns.map((column) => cell(column, row));
    if (this.block.depths) cells[0].prepend(this.twisty(row));
    const target = this.target(row);
    if (!target) return h("tr", {}, cells);
    const follow = () => this.app.go(target);
    const onkeydown = (event) => event.key === "Enter" && event.target === event.currentTarget && follow();
    return h("tr.link", { class: this.isChosen(row) && "chosen", tabindex: 0, onclick: follow, onkeydown }, cells);
  }

  nodeKey(row) {
    return valueAt(this.block.links[this.block.chosen_by], row);
  }

  isOpen(row) {
    const byDefault = this.block.depths[row] === 0 || this.block.rows <= TREE_OPEN_UP_TO;
    return this.memory.opened.get(this.nodeKey(row)) ?? byDefault;
  }

  revealChosen() {
    const { depths } = this.block;
    let row = depths.findIndex((_, index) => this.isChosen(index));
    for (let depth = depths[row] + 1; row >= 0; row--) {
      if (depths[row] >= depth) continue;
      depth = depths[row];
      this.memory.opened.set(this.nodeKey(row), true);
    }
  }

  treeRows() {
    const rows = [];
    let closedAt = Infinity;
    this.block.depths.forEach((depth, row) => {
      if (depth > closedAt) return;
      closedAt = this.isOpen(row) ? Infinity : depth;
      rows.push(row);
    });
    return rows;
  }

  twisty(row) {
    const { depths } = this.block;
    const style = { marginLeft: `${depths[row] * 12}px` };
    if (!(depths[row + 1] > depths[row])) return h("span.twisty", { style });
    const onclick = (event) => {
      event.stopPropagation();
      this.memory.opened.set(this.nodeKey(row), !this.isOpen(row));
      this.refresh();
    };
    return h("button.twisty", { style, onclick, "aria-label": "Expand", "aria-expanded": String(this.isOpen(row)) });
  }

  save() {
    const fields = this.block.columns.flatMap((column) => [
      ...(column.parts?.map((part) => [`${column.title}: ${part.label}`, part.values]) ?? [
        column.saved ?? [column.key, column.values],
      ]),
      ...(column.tips ? [[column.tips_key, column.tips]] : []),
      ...(column.units ? [[`${column.key}_unit`, column.units]] : []),
    ]);
    fields.push(...this.block.columns.filter(({ saved }) => saved).map(({ key, values }) => [key, values]));
    const rows = this.block.depths ? this.matching() : this.rows;
    const lines = [fields.map(([name]) => name), ...rows.map((row) => fields.map(([, data]) => valueAt(data, row)))];
    download(`${this.block.download}.csv`, "text/csv", lines.map(csvLine).join(""));
  }
}
