// A table or tree that sorts, searches and downloads in the browser, and draws rows only as they scroll into view.

import { cell, isNumeric, shareWidths, valueAt } from "./cells.js";
import { download, fill, h } from "./dom.js";
import { csvLine } from "./format.js";
import { matchingRows, sortedRows } from "./rows.js";

const ROWS_AT_A_TIME = 60;
const TREE_OPEN_UP_TO = 30;

export class Table {
  // `memory` outlives the table, so sorting, searching and scrolling survive a visit to another view.
  constructor(block, app, memory) {
    Object.assign(this, { block, app, memory });
    memory.opened ??= new Map();
    memory.scrolls ??= new Map(); // by the number of rows, so that Back from a region finds its own
    this.held = Array.from({ length: block.rows }, (_, row) => row);
    this.head = h("tr");
    this.body = h("tbody");
    this.count = h("span.muted");
    this.scroller = h(
      "div.scroller",
      { style: { maxHeight: block.height }, onscroll: () => this.scrolled() },
      h("table", { class: block.depths && "tree" }, h("thead", {}, this.head), this.body),
    );
    this.element = h("div.table", {}, block.download && this.toolbar(), this.scroller);
  }

  get total() {
    return this.held.length;
  }

  // Call it once the element is in the page.
  mount() {
    if (this.block.depths) this.revealChosen();
    this.refresh(this.memory.scrolls.get(this.total)?.drawn);
    this.restoreScroll();
  }

  rearrange(changes) {
    Object.assign(this.memory, changes);
    this.scroller.scrollTop = 0;
    this.app.redrawing(() => this.refresh());
    this.app.record("replaceState");
  }

  toolbar() {
    const oninput = (event) => this.rearrange({ search: event.target.value });
    return h(
      "div.toolbar",
      {},
      h("input", { type: "search", placeholder: "Search", "aria-label": "Search", value: this.memory.search, oninput }),
      this.count,
      h("button.quiet", { title: "Download these rows, in base units", onclick: () => this.save() }, "CSV"),
    );
  }

  refresh(count = 0) {
    const asTree = this.block.depths && !this.memory.search;
    this.rows = asTree ? this.treeRows() : sortedRows(this.block, this.matching(), this.memory);
    this.drawHead(this.rows.length);
    fill(
      this.body,
      this.rows.slice(0, Math.max(ROWS_AT_A_TIME, count)).map((row) => this.line(row)),
    );
  }

  matching() {
    return matchingRows(this.block, this.held, this.block.download ? this.memory.search : "");
  }

  drawHead(matching) {
    const widths = shareWidths(this.block.columns);
    fill(
      this.head,
      this.block.columns.map((column, index) => this.heading(column, widths[index])),
    );
    const [some, all] = [matching, this.total].map((count) => count.toLocaleString("en-US"));
    fill(this.count, some === all ? `${all} row${all === "1" ? "" : "s"}` : `${some} of ${all} rows`);
  }

  heading(column, width) {
    const active = this.memory.sort === column.title;
    const onclick = () => {
      const again = this.memory.sort === column.title;
      this.rearrange({ sort: column.title, descending: again ? !this.memory.descending : isNumeric(column) });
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

  drawMore() {
    const drawn = this.body.childElementCount;
    this.body.append(...this.rows.slice(drawn, drawn + ROWS_AT_A_TIME).map((row) => this.line(row)));
  }

  scrolled() {
    const { scrollTop: top, scrollLeft: left, scrollHeight, clientHeight } = this.scroller;
    if (!clientHeight) return; // a table that is hidden or taken away falls back to its top
    if (scrollHeight - top < 2 * clientHeight) this.drawMore();
    this.memory.scrolls.set(this.total, { top, left, drawn: top ? this.body.childElementCount : 0 });
  }

  restoreScroll() {
    const { top, left } = this.memory.scrolls.get(this.total) ?? {};
    if (top || left) this.scroller.scrollTo({ top, left });
  }

  target(row, { links, go }) {
    const entries = Object.entries(links).map(([key, vector]) => [key, valueAt(vector, row)]);
    if (entries.every(([, value]) => value == null)) return null;
    return { ...go, ...Object.fromEntries(entries.map(([key, value]) => [key, String(value ?? "")])) };
  }

  isChosen(row, { chosen_by: key, chosen_among: among, links } = this.block) {
    if (among) return valueAt(among, row).split("\n").includes(this.app.state[key]);
    return Boolean(key) && String(valueAt(links[key], row)) === (this.app.state[key] ?? "");
  }

  line(row, block = this.block) {
    const cells = block.columns.map((column) => cell(column, row));
    if (block.depths) cells[0].prepend(this.twisty(row));
    const target = this.target(row, block);
    if (!target) return h("tr", {}, cells);
    const onclick = () => this.app.go(target);
    const onkeydown = (event) => event.key === "Enter" && event.target === event.currentTarget && onclick();
    const chosen = this.isChosen(row, block) && "chosen";
    const key = Object.keys(block.links).map((field) => target[field]);
    return h("tr.link", { class: chosen, tabindex: 0, "data-key": key.join(), onclick, onkeydown }, cells);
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
      this.app.redrawing(() => this.refresh(this.body.childElementCount + ROWS_AT_A_TIME));
    };
    const named = { "aria-label": "Expand", "data-key": `twisty ${this.nodeKey(row)}` };
    return h("button.twisty", { style, onclick, ...named, "aria-expanded": String(this.isOpen(row)) });
  }

  save() {
    const { block } = this;
    const text = csvHeading(block) + csvRows(block, block.depths ? this.matching() : this.rows);
    download(`${block.download}.csv`, "text/csv", text);
  }
}

function csvFields({ columns, warnings, rows }) {
  const fields = columns.flatMap((column) => [
    ...(column.parts?.map((part) => [`${column.title}: ${part.label}`, part.values]) ?? [
      column.saved ?? [column.key, column.values],
    ]),
    ...(column.tips ? [[column.tips_key, column.tips]] : []),
    ...(column.units ? [[`${column.key}_unit`, column.units]] : []),
  ]);
  fields.push(...columns.filter(({ saved }) => saved).map(({ key, values }) => [key, values]));
  return warnings ? [...fields, ["warnings", Array(rows).fill(warnings)]] : fields;
}

export function csvHeading(block) {
  return csvLine(csvFields(block).map(([name]) => name));
}

export function csvRows(block, rows) {
  const fields = csvFields(block);
  return rows.map((row) => csvLine(fields.map(([, data]) => valueAt(data, row)))).join("");
}
