// A titled card of blocks. `views/payloads.py` describes them.

import { activity } from "./activity.js";
import { meter, swatch } from "./cells.js";
import { Chart } from "./chart.js";
import { control } from "./controls.js";
import { diagram } from "./diagram.js";
import { fill, h } from "./dom.js";
import { listing } from "./listing.js";
import { hideRepeatedAdvice, notice } from "./notice.js";
import { PagedTable } from "./paged_table.js";
import { Table } from "./table.js";
import { Timeline } from "./timeline.js";

const LONG_STAT = 24; // characters
const BLOCKS = {
  stats,
  facts,
  remarks,
  notice,
  legend,
  name,
  shares,
  stack,
  buttons,
  table,
  listing,
  chart,
  diagram,
  activity,
  timeline,
};

export class Card {
  constructor(app) {
    this.app = app;
    this.charts = [];
    this.header = h("header");
    this.body = h("div.body");
    this.element = h("section.card", {}, this.header, this.body);
  }

  // A slow card comes without blocks. It keeps what it showed, dimmed, until they arrive.
  describe(spec) {
    this.id = spec.id;
    this.element.dataset.card = spec.id;
    this.element.style.setProperty("--span", spec.span);
    this.element.classList.toggle("quarter", spec.span === 3);
    this.element.classList.toggle("bare", !spec.title);
    this.element.classList.add("waiting");
    this.body.style.minHeight = this.body.hasChildNodes() ? "" : "120px";
    fill(
      this.header,
      h("h2", {}, spec.title),
      h("span.note", { title: spec.note }, spec.note),
      h(
        "div.controls",
        {},
        spec.controls.map((found) => control(found, this.app)),
      ),
    );
  }

  async show(blocks) {
    this.removeCharts();
    Object.assign(this, { blocks, tables: [] });
    this.element.style.display = blocks.length ? "" : "none";
    fill(
      this.body,
      blocks.map((block, index) => this.draw(block, index)),
    );
    this.body.style.minHeight = "";
    hideRepeatedAdvice(this.element.parentElement);
    await Promise.all([...this.tables, ...this.charts].map((part) => part.mount()));
    this.element.classList.remove("waiting");
  }

  reveal() {
    this.element.scrollIntoView({ block: "nearest" });
  }

  removeCharts() {
    for (const chart of this.charts.splice(0)) chart.remove();
  }

  draw(block, index) {
    return BLOCKS[block.kind](block, this.app, this, index);
  }

  addChart(chart) {
    this.charts.push(chart);
    return chart.container ?? chart.element;
  }
}

function table(block, app, card, index) {
  const { state } = app;
  const memory = app.history.tableMemory(state.view, card.id, card.blocks, index);
  const ask = (query) => app.host.rows(state, card.id, block.paged.table, query);
  card.tables.push(block.paged ? new PagedTable(block, app, memory, ask) : new Table(block, app, memory));
  return card.tables.at(-1).element;
}

function chart(block, app, card) {
  return card.addChart(new Chart(block, app));
}

function timeline(block, app, card) {
  return card.addChart(new Timeline(block, app, app.memory(card.id)));
}

function stats({ items }, app) {
  const tile = ({ label, value, detail, tone, colour, help, go }) =>
    h(
      go ? "button.stat" : "div.stat",
      { title: help, class: value.length > LONG_STAT && "long", onclick: go && (() => app.go(go)) },
      h("span.muted", {}, colour && swatch(colour), label),
      h("strong", { class: tone, title: help ?? value }, value),
      h("span.muted", { title: help ?? detail }, detail),
    );
  return h("div.stats", {}, items.map(tile));
}

function facts({ items }, app) {
  const isChosen = (go) => Object.keys(go).every((field) => field.includes(".") || go[field] === app.state[field]);
  const link = (go, label) => ({
    class: isChosen(go) ? "link chosen" : "link",
    tabindex: 0,
    "data-key": label,
    onclick: () => app.go(go),
    onkeydown: ({ key }) => key === "Enter" && app.go(go),
  });
  const line = ({ label, value, absent, help, fraction, colour, go }) =>
    h(
      "div",
      { title: help, ...(go && link(go, label)) },
      h("dt", {}, label),
      h("dd", { class: absent && "absent" }, fraction != null && meter(fraction, colour), h("span", {}, value)),
    );
  return h("dl.facts", {}, items.map(line));
}

function remarks({ items, height }, app) {
  const remark = ({ title, subject, badge, tone, text, help, go }) =>
    h(
      go ? "button.remark" : "div.remark",
      { title: help, onclick: go && (() => app.go(go)) },
      h("div", {}, h("strong", {}, title), h("code", {}, subject), h("span", { class: tone ?? "muted" }, badge)),
      h("p", {}, text),
    );
  return h("div.remarks", { style: { maxHeight: height } }, items.map(remark));
}

function legend({ items }) {
  return h(
    "div.legend",
    {},
    items.map(([label, colour]) => h("span", {}, swatch(colour), label)),
  );
}

function name({ title, text }) {
  return h("div.name", {}, h("h1", {}, title), text !== title && h("code", { title: text }, text));
}

function shares({ text, items }, app) {
  const link = ({ help, go }) => ({ title: help, class: go && "link", onclick: go && (() => app.go(go)) });
  const part = (item) => h("i", { ...link(item), style: { flexGrow: item.fraction * 100, background: item.colour } });
  const entry = (item) =>
    h(item.go ? "button" : "span", link(item), swatch(item.colour), item.label, h("strong", {}, item.value));
  return h(
    "div.shares",
    {},
    h("p", {}, text),
    h("div.whole", {}, items.map(part)),
    h("div.legend", {}, items.map(entry)),
  );
}

// The user's own frames stand out, and each run of a framework's frames is folded away between them.
function stack({ items }) {
  const line = (frame) =>
    h("div.frame", { class: frame.own && "own" }, h("span", {}, frame.function), h("span", {}, frame.place));
  const runs = [];
  for (const frame of items) {
    if (runs.at(-1)?.[0].own === frame.own) runs.at(-1).push(frame);
    else runs.push([frame]);
  }
  const run = (frames) =>
    frames[0].own || frames.length === 1 || runs.length === 1
      ? frames.map(line)
      : h("details", {}, h("summary", {}, `${frames.length} frames of frameworks`), frames.map(line));
  return h("div.stack", {}, runs.map(run));
}

function buttons({ items, form }, app) {
  return h(
    form ? "div.form" : "div.controls.wrapping",
    {},
    items.map((found) => control(found, app)),
  );
}
