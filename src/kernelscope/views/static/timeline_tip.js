// What the timeline says of the bar under the pointer.

import { swatch } from "./cells.js";
import { h } from "./dom.js";
import { formatQuantity, formatTime } from "./format.js";

export function tip({ strip, bars, bar }, live) {
  const styleOf = (at) => strip.run.styles[bars.style[at]];
  const time = (value) => formatQuantity(value, "ns");
  const when = `at ${formatTime(bars.start[bar], Math.max(1, bars.duration[bar] / 10))}`;
  if (bars.merged[bar]) {
    const parts = bars.mergedWith(strip.row, bar);
    const count = parts.reduce((sum, at) => sum + bars.merged[at], 0).toLocaleString("en-US");
    const part = (at) => `${styleOf(at).label}: ${bars.merged[at].toLocaleString("en-US")} in ${time(bars.busy[at])}`;
    return [
      h("strong", {}, `${count} merged`),
      h("div", {}, `${time(bars.duration[bar])} ${when}`),
      parts.filter((at) => styleOf(at).label).map((at) => h("div", {}, swatch(styleOf(at).colour), part(at))),
      h("div.muted", {}, live ? "Click to zoom in." : "The live dashboard shows each of them."),
    ];
  }
  const [title, name, note] = ["title", "name", "note"].map((field) => bars.text(field, bar));
  const { label, colour, faded } = styleOf(bar);
  return [
    h("strong", {}, title),
    h("div", {}, h("b", {}, time(bars.duration[bar])), ` ${when}`),
    label !== "" && label !== title && h("div", {}, swatch(colour), label, faded && " · outside the filters"),
    note && h("div.lines", {}, note),
    name && name !== title && h("code.muted", {}, name),
    h("div.muted", {}, bars.launch[bar] >= 0 ? "Click to open its page." : "Click to zoom, Shift-click to select."),
  ];
}
