// Two listings of code next to each other, row by row. `views/parts/pair_code.py` aligns them.

import { swatch, valueAt } from "./cells.js";
import { h, percent } from "./dom.js";
import { formatQuantity } from "./format.js";

const TOKEN = /\w+|\s+|./g;
const PIXELS_ABOVE_HOTTEST = 100;
const [LEAST_SHARE_SHOWN, COLD_BELOW] = [0.0005, 0.01];
const [SHORTEST_FOLD, ROWS_AROUND_FOLD] = [12, 2];

export function listing({ changes, sides, is_sass: isSass }) {
  const rows = Array.from(changes.codes.keys());
  const heat = rows.map((row) => Math.max(...sides.map(({ shares }) => valueAt(shares, row) ?? 0)));
  const most = Math.max(...heat);
  const has = (field) => sides.some((side) => rows.some((row) => valueAt(side[field], row) != null));
  const shown = { executed: has("executed"), shares: has("shares"), most };
  const line = (row) => {
    const change = valueAt(changes, row);
    const texts = sides.map((side) => (valueAt(side.texts, row) ?? "").trimStart());
    const drawn = !isSass && change === "changed" ? markedEdits(texts) : texts;
    const cells = sides.map((side, at) => listedCells(side, at ? "after" : "before", row, drawn[at], shown));
    return h("tr", { class: change }, cells);
  };
  const lines = rows.map(line);
  const headings = sides.map((side) => listedHeadings(side, shown));
  const body = h("tbody", {}, lines);
  if (isSass && most >= COLD_BELOW) for (const cold of coldStretches(heat)) foldRows(cold, lines, sides);
  const scroller = h("div.scroller.listing", {}, h("table", {}, h("thead", {}, h("tr", {}, headings)), body));
  ["--before", "--after"].forEach((tint, at) => scroller.style.setProperty(tint, sides[at].colour));
  requestAnimationFrame(() => revealRow(scroller, lines[heat.indexOf(most)]));
  return scroller;
}

function coldStretches(heat) {
  const stretches = [[]];
  heat.forEach((share, row) => (share < COLD_BELOW ? stretches.at(-1).push(row) : stretches.push([])));
  return stretches
    .filter((rows) => rows.length >= SHORTEST_FOLD)
    .map((rows) => rows.slice(ROWS_AROUND_FOLD, -ROWS_AROUND_FOLD));
}

// One row that says what each side has there, and that a click opens.
function foldRows(rows, lines, sides) {
  const folded = rows.map((row) => lines[row]);
  const onclick = () => fold.replaceWith(...folded);
  const summary = (side) => {
    const own = rows.filter((row) => valueAt(side.places, row) != null);
    const share = own.reduce((sum, row) => sum + (valueAt(side.shares, row) ?? 0), 0);
    const text = `⋯ ${own.length} more${share ? `, with ${formatQuantity(share, "share")} of the samples` : ""}`;
    const colspan = folded[0].childElementCount / sides.length;
    return h("td", { colspan }, own.length > 0 && h("button", { onclick, title: "Show them" }, text));
  };
  const fold = h("tr.fold", {}, sides.map(summary));
  folded[0].before(fold);
  for (const line of folded) line.remove();
}

function revealRow(scroller, line) {
  if (line.offsetTop + line.offsetHeight > scroller.clientHeight)
    scroller.scrollTop = line.offsetTop - scroller.querySelector("thead").offsetHeight - PIXELS_ABOVE_HOTTEST;
}

function listedHeadings({ title, note, colour }, shown) {
  return [
    h("th.side", { colspan: 2, title: note }, swatch(colour), h("strong", {}, title), " ", note),
    shown.executed && h("th.number", { title: "How often a warp ran its instructions" }, "Executed"),
    shown.shares && h("th.number", { title: "Its share of the kernel's samples, coloured by top stall" }, "Samples"),
  ];
}

function listedCells(side, which, row, text, shown) {
  const [place, executed, share] = [side.places, side.executed, side.shares].map((values) => valueAt(values, row));
  const file = valueAt(side.files, row);
  const kind = place == null ? "blank" : which;
  const style = { width: percent(share / shown.most || 0), background: valueAt(side.colours, row) ?? "" };
  const bar =
    share >= LEAST_SHARE_SHOWN && h("div.barred", {}, h("i", { style }), h("bdi", {}, formatQuantity(share, "share")));
  // Half of the indentation, since each side has only half of the page. Wrapped lines hang below it.
  const indent = (valueAt(side.texts, row) ?? "").replaceAll("\t", "    ").search(/\S|$/) / 2;
  return [
    h("td.place", { class: kind }, place),
    h(
      "td.text",
      { class: kind, style: { paddingLeft: `${indent + 3}ch` } },
      file && h("span.muted", {}, `${file} `),
      text,
    ),
    shown.executed && h("td.number", { class: kind }, executed == null ? "" : formatQuantity(executed, "")),
    shown.shares && h("td.number", { class: kind, title: valueAt(side.tips, row) }, bar),
  ];
}

// What lies between the start and the end that both lines share, unless that is most of them.
function markedEdits(texts) {
  const [before, after] = texts.map((text) => text.match(TOKEN) ?? []);
  const shortest = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shortest && before[start] === after[start]) start++;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  if (4 * (start + end) < shortest) return texts;
  return [before, after].map((tokens) => [
    tokens.slice(0, start).join(""),
    h("mark", {}, tokens.slice(start, tokens.length - end).join("")),
    tokens.slice(tokens.length - end).join(""),
  ]);
}
