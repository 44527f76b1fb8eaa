// Tables travel as numbers, so that they sort and download exactly. These print them as the command line does.

const TIME_UNITS = ["ns", "µs", "ms", "s"];
const PREFIXES = ["", "k", "M", "G", "T", "P"];
const SYMBOLS = { byte: "B", "byte/s": "B/s", "byte/block": "B/block", hz: "Hz", "FLOP/s": "FLOP/s", "OP/s": "OP/s" };

export function formatQuantity(value, unit) {
  if (value == null) return "n/a";
  if (typeof value === "string" || unit === "id") return String(value);
  if (unit.startsWith("+")) return (value > 0 ? "+" : "") + formatQuantity(value, unit.slice(1));
  if (unit === "%" || unit === "share") return `${(value * (unit === "share" ? 100 : 1)).toFixed(1)}%`;
  if (unit === "×") return `${value.toFixed(2)}×`;
  if (unit === "ns") return scaled(value, TIME_UNITS);
  if (Object.hasOwn(SYMBOLS, unit))
    return scaled(
      value,
      PREFIXES.map((prefix) => prefix + SYMBOLS[unit]),
    );
  const number = Math.abs(value) >= 1e6 ? scaled(value, PREFIXES).replace(" ", "") : digits(value);
  return `${number} ${unit}`.trimEnd();
}

// A moment, with the digits that tell it from one `step` later, in the unit that suits `largest`.
export function formatTime(time, step, largest = Math.abs(time)) {
  const unit = Math.max(0, Math.min(TIME_UNITS.length - 1, Math.floor(Math.log10(largest) / 3)));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
  return time ? `${(time / 1000 ** unit).toFixed(decimals)} ${TIME_UNITS[unit]}` : "0";
}

// A step between an axis's marks: 1, 2 or 5 times a power of ten.
export function roundStep(wanted) {
  const power = 10 ** Math.floor(Math.log10(wanted));
  return [1, 2, 5, 10].map((factor) => factor * power).find((found) => found >= wanted * 0.8);
}

// As a link holds it: START..END, in nanoseconds.
export function parseSpan(text) {
  const span = /^-?\d+\.\.-?\d+$/.test(text) && text.split("..").map(Number);
  return span && span[0] < span[1] ? span : null;
}

export function spanText(span) {
  return span.map(Math.round).join("..");
}

function scaled(value, units) {
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step < units.length - 1; step++) value /= 1000;
  return `${digits(value)} ${units[step]}`;
}

function digits(value) {
  const whole = Math.abs(value) >= 99.95 || Number.isInteger(value);
  return whole ? Math.round(value).toLocaleString("en-US") : value.toPrecision(3);
}

// Text that a spreadsheet would run as a formula gets a leading apostrophe.
export function csvLine(cells) {
  const quoted = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  return `${cells.map((cell) => (typeof cell === "string" ? quoted(cell) : (cell ?? ""))).join(",")}\n`;
}
