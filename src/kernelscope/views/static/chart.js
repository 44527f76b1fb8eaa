// Shows a HoloViews plot that Python rendered to a Bokeh document, themes it, and links it to the other views.

import { themeModels } from "./chart_theme.js";
import { h } from "./dom.js";

const PHONE_LABEL = 20; // characters

export class Chart {
  constructor(block, app) {
    Object.assign(this, { block, app });
    this.element = h("div.chart", { style: { minHeight: `${block.height}px` } });
    this.container = h("div.chart-scroller", {}, this.element);
  }

  // Bokeh measures its container, so this waits until the element is in the page.
  async mount() {
    this.document = Bokeh.require("document").Document.from_json(structuredClone(this.block.document));
    for (const source of this.models("ColumnDataSource")) {
      this.narrow(source);
      this.highlight(source);
    }
    for (const plot of this.models("Figure")) {
      plot.on_event("tap", (event) => this.follow(this.targetAt(event)));
      plot.on_event("mousemove", (event) => this.element.classList.toggle("link", Boolean(this.targetAt(event))));
    }
    for (const toolbar of this.models("Toolbar")) {
      toolbar.active_drag = toolbar.tools.find((tool) => tool.type === "BoxZoomTool") ?? toolbar.active_drag;
    }
    if (this.container.scrollWidth > this.container.clientWidth) this.fitToPhone();
    this.applyTheme();
    this.drawn = Bokeh.embed.add_document_standalone(this.document, this.element);
    this.views = await this.drawn;
    this.models("ColumnDataSource").forEach((source) => this.zoomToBar(source));
    this.element.chart = this;
  }

  // It scrolls sideways there, so a finger must not zoom it, and its labels must leave some marks in view.
  fitToPhone() {
    for (const toolbar of this.models("Toolbar")) toolbar.active_drag = null;
    for (const axis of this.models("Figure").flatMap(({ left }) => left)) {
      const labels = [...(axis.major_label_overrides ?? [])];
      if (labels.length) axis.major_label_overrides = new Map(labels.map(([at, text]) => [at, phoneLabel(text)]));
    }
  }

  async remove() {
    await this.drawn;
    this.document.clear();
    const position = Bokeh.documents.indexOf(this.document);
    if (position >= 0) Bokeh.documents.splice(position, 1);
  }

  models(...types) {
    return [...this.document.all_models].filter((model) => types.some((type) => model.type.endsWith(type)));
  }

  // A snapshot holds one chart of all launches, and each region keeps its own.
  narrow(source) {
    const launches = source.get_column("launch");
    if (!this.block.keep || !launches) return;
    const keep = new Set(this.block.keep);
    const kept = (values) => Array.from(values).filter((_, row) => keep.has(Number(launches[row])));
    source.data = Object.fromEntries(source.columns().map((name) => [name, kept(source.get_column(name))]));
  }

  // Likewise, each region zooms a chart that they share to its own bar.
  zoomToBar(source) {
    const { zoom, column } = this.block;
    const row =
      zoom == null || !source.get_column("left") ? -1 : Array.from(source.get_column(column) ?? []).indexOf(zoom);
    if (row < 0) return;
    const [start, end] = ["left", "right"].map((edge) => source.get_column(edge)[row]);
    for (const plot of this.models("Figure")) plot.x_range.setv({ start, end });
  }

  target(source, row) {
    const { column, targets } = this.block;
    const value = column && source.get_column(column)?.[row];
    return value != null && Object.hasOwn(targets, value) ? { ...this.block.go, ...targets[value] } : null;
  }

  highlight(source) {
    const field = this.block.chosen_by;
    const value = field && this.app.state[field];
    if (!value || !source.get_column(this.block.column)) return;
    const rows = Array.from({ length: source.length }, (_, row) => row);
    const chosen = rows.filter((row) => this.target(source, row)?.[field] === value);
    for (const renderer of this.models("GlyphRenderer").filter((found) => found.data_source === source)) {
      renderer.nonselection_glyph = null;
      if (renderer.glyph.type !== "Scatter") continue;
      const { x, y, size, marker, fill_color } = renderer.glyph;
      renderer.selection_glyph = new renderer.glyph.constructor({ x, y, size, marker, fill_color, line_width: 3 });
    }
    source.selected.indices = chosen;
  }

  targetAt({ sx, sy }) {
    for (const renderer of this.models("GlyphRenderer").reverse()) {
      if (!renderer.visible || !this.block.column || !renderer.data_source.get_column(this.block.column)) continue;
      const view = this.views?.find_one(renderer);
      const row = view?.glyph._hit_point && view.hit_test({ type: "point", sx, sy })?.indices.at(-1);
      const target = row != null && this.target(renderer.data_source, row);
      if (target) return target;
    }
    return null;
  }

  follow(target) {
    if (target) this.app.go(target);
  }

  applyTheme() {
    const style = getComputedStyle(this.element);
    const [text, muted, line, card] = ["text", "muted", "line", "card"].map((name) =>
      style.getPropertyValue(`--${name}`).trim(),
    );
    themeModels([...this.document.all_models], { text, muted, line, card });
    this.annotations ??= this.models("Text").filter(
      (glyph) => glyph.text_color?.value === this.block.annotation_colour,
    );
    this.annotations.forEach((glyph) => glyph.setv({ text_color: muted }));
    for (const { selection_glyph: glyph, data_source: source } of this.models("GlyphRenderer")) {
      if (source.selected.indices.length && glyph?.type === "Scatter") glyph.line_color = text;
    }
  }
}

function phoneLabel(text) {
  const long = typeof text === "string" && text.length > PHONE_LABEL;
  return long ? `${[...text].slice(0, PHONE_LABEL - 1).join("")}…` : text;
}
