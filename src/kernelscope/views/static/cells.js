// How one value of a table column is drawn. `views/tables.py` describes the columns.

import { h, percent } from "./dom.js";
import { formatQuantity } from "./format.js";

const LONGEST = { name: 56, path: 24, long: 40, code: 70, wrap: 80 };
const MIX_CHARACTERS = 18;
const NAME_TAIL = 14;

// Text columns list each distinct string once.
export function valueAt(vector, row) {
  if (!vector) return null;
  return Array.isArray(vector) ? vector[row] : (vector.levels[vector.codes[row]] ?? null);
}

export function isNumeric(column) {
  return column.unit != null;
}

export function cellText(column, row) {
  const value = valueAt(column.values, row);
  return isNumeric(column) ? formatQuantity(value, valueAt(column.units, row) ?? column.unit) : (value ?? "");
}

export function cell(column, row) {
  if (column.parts) return h("td.mix", {}, mixBar(column, row));
  const value = valueAt(column.values, row);
  const text = cellText(column, row);
  const classes = [column.style, isNumeric(column) && "number", value == null && "absent", valueAt(column.tones, row)];
  const title = valueAt(column.tips, row) ?? (column.style === "wrap" || isNumeric(column) ? null : text);
  const content = [column.colours && value != null && swatch(valueAt(column.colours, row)), label(text, column, row)];
  const filled =
    column.bar &&
    value != null &&
    h("div.barred", {}, h("i", { style: { width: percent(value / column.bar) } }), content);
  return h("td", { class: classes.filter(Boolean).join(" "), title }, filled || content);
}

// Long kernel names differ at their ends, so what does not fit is cut from the middle. A pair keeps its arrow.
function label(text, { style, arrows }, row) {
  if (style !== "name" || text.length < 2 * NAME_TAIL) return h("bdi", {}, text);
  const characters = [...text];
  const arrow = valueAt(arrows, row) ?? -1;
  // A short name may have been cut once already. Cutting at the same place leaves one ellipsis.
  const cut = arrow >= 0 ? arrow : characters.lastIndexOf("…", -2) + 1 || -NAME_TAIL;
  return h(
    arrow >= 0 ? "span.halves.pair" : "span.halves",
    {},
    h("span", {}, characters.slice(0, cut).join("")),
    h("span", {}, characters.slice(cut).join("")),
  );
}

// Columns of free text share the room that the others leave, each by the length of its longest value.
export function shareWidths(columns) {
  const longest = ({ values }) => (values.levels ?? []).reduce((most, text) => Math.max(most, text.length), 8);
  const wanted = columns.map((column) =>
    column.parts ? MIX_CHARACTERS : column.style ? Math.min(longest(column), LONGEST[column.style]) : 0,
  );
  const total = wanted.reduce((sum, characters) => sum + characters, 0);
  return wanted.map((characters) => (characters ? percent(characters / total) : ""));
}

export function meter(fraction, colour) {
  return h("span.meter", {}, h("i", { style: { width: percent(fraction || 0), background: colour ?? "" } }));
}

export function swatch(colour) {
  return h("i.swatch", { style: { background: colour ?? "transparent" } });
}

function mixBar(column, row) {
  const held = column.parts.filter((part) => part.values[row] > 0.002);
  const segments = held.map((part) =>
    h("i", {
      title: `${part.label}: ${formatQuantity(part.values[row], "share")}`,
      style: { width: percent(part.values[row]), background: part.colour },
    }),
  );
  return h("div", {}, segments);
}
