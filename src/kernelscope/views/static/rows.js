// Which rows of a table pass its search, and in what order. `views/paging.py` does the same for a table that is too
// long to send, and the two must agree.

import { valueAt } from "./cells.js";

const DIGITS_COMPARED = 20;

export function matchingRows({ columns }, rows, search = "") {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const texts = columns
    .flatMap((column) => [column.values, column.tips, column.saved?.[1]])
    .filter((found) => found?.levels);
  const hits = words.map((word) => texts.map(({ levels }) => levels.map((text) => text.toLowerCase().includes(word))));
  return rows.filter((row) => hits.every((hit) => texts.some(({ codes }, index) => hit[index][codes[row]])));
}

// Numbers come before text, and rows without a value last either way. Ties keep their order.
export function sortedRows({ columns }, rows, { sort, descending }) {
  const values = columns.find(({ title }) => title === sort)?.values;
  if (!values) return rows;
  const keyed = values.levels ? { ...values, levels: values.levels.map(sortKey) } : values.map(sortKey);
  const sign = descending ? -1 : 1;
  return rows.sort((first, second) => {
    const [a, b] = [valueAt(keyed, first), valueAt(keyed, second)];
    if (a == null || b == null) return (a == null) - (b == null);
    return sign * (typeof a === typeof b ? (a > b) - (a < b) : typeof a === "number" ? -1 : 1);
  });
}

// Whatever its case, and with layer_2 before layer_10.
function sortKey(value) {
  if (typeof value !== "string") return value;
  return value.toLowerCase().replace(/[0-9]+/g, (digits) => digits.padStart(DIGITS_COMPARED, "0"));
}
