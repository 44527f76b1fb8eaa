// The memory diagram, as `plots/memory_layout.py` lays it out. Its text wraps, so it fits any width.

import { h } from "./dom.js";

export function diagram({ title, boxes, arrows }) {
  return h(
    "figure.diagram",
    {},
    h("figcaption", {}, title),
    h("div.area", {}, boxes.map(diagramBox), arrows.map(diagramArrow)),
  );
}

function diagramBox({ left, bottom, right, top, name, text, colour, tips }) {
  const style = { left: `${left}%`, right: `${100 - right}%`, ...upright(bottom, top), color: colour };
  return h("div.unit", { title: tips, style }, h("strong", {}, name), text && h("span", {}, text));
}

function diagramArrow({ x, bottom, top, reads, width, head, text, colour, tips }) {
  const style = { [reads ? "right" : "left"]: `${reads ? 100 - x : x}%`, ...upright(bottom, top), color: colour };
  return h(
    reads ? "div.way.reads" : "div.way",
    { title: tips, style },
    h(
      "div.pointer",
      {},
      h("i", { style: { width: `${width}px` } }),
      h("i", { style: { width: `${head}px`, height: `${head}px` } }),
    ),
    h(
      "div.figures",
      {},
      text.split("\n").map((line) => h("span", {}, line)),
    ),
  );
}

function upright(bottom, top) {
  return { bottom: `${bottom}%`, height: `${top - bottom}%` };
}
