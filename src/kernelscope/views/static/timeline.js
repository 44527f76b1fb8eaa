// The timeline: lanes of bars that zoom and pan in the browser. `views/payloads.py` describes the block.
// Python merges short bars where there are many, and is asked for the part in view whenever the merging would show.

import { swatch } from "./cells.js";
import { download, fill, fromBase64, h } from "./dom.js";
import { parseSpan, spanText } from "./format.js";
import { Bars } from "./timeline_bars.js";
import { GUTTER, layOut, RULER_HEIGHT } from "./timeline_layout.js";
import { paintable, Painter } from "./timeline_painter.js";
import { tip } from "./timeline_tip.js";

const NARROWEST_NS = 200;
const DRAG_FROM = 4; // pixels
const SLACK = 3; // pixels
const AT_REST_MS = 120;
const THEME_COLOURS = ["card", "line", "text", "muted", "hover", "accent", "chosen", "track", "bar"];
const HOW = "Ctrl+scroll zooms · drag pans · Shift+drag selects";
const KEYS = "W and S zoom, A and D pan, and 0 fits. A drag on the ruler selects in every run.";

export class Timeline {
  // `memory` outlives the timeline, so the part in view survives a selection or a visit to a kernel's page.
  constructor(block, app, memory) {
    Object.assign(this, { block, app, memory });
    this.runs = block.runs.map((run) => ({ ...run, styles: run.styles.map(paintable), whole: new Bars(run.bars) }));
    this.extent = around(this.runs.map(({ extent }) => extent));
    this.canvas = h("canvas", { tabindex: 0, role: "img", "aria-label": `Timeline. ${HOW}. ${KEYS}` });
    this.painter = new Painter(this.canvas);
    this.content = h("div", {}, this.canvas);
    this.scroller = h("div.lanes", { onscroll: () => this.scrolled() }, this.content);
    this.tooltip = h("div.tip", { hidden: true });
    this.element = h("div.timeline", {}, this.toolbar(), this.scroller, this.tooltip, this.legend());
    this.recall();
    this.listen();
  }

  // What the reader chose elsewhere, such as a region or a step, comes into view. A span that they dragged is there.
  recall() {
    const { memory, block } = this;
    const subject = JSON.stringify([this.runs.map(({ name }) => name), block.focus]);
    const moved = this.runs.filter(({ field, span }) => span && String(memory.spans?.[field]) !== String(span));
    const linked = parseSpan(memory.window);
    const unchanged = !memory.subject || (memory.subject === subject && !moved.length);
    const wanted = around(moved.length ? moved.map(({ span }) => span) : [block.focus]);
    this.window = this.bounded(...(linked && (unchanged || memory.asked) ? linked : padded(wanted)));
    if (memory.subject !== subject) Object.assign(memory, { subject, toggled: new Set(), scroll: 0 });
    memory.asked = false;
    memory.spans = Object.fromEntries(this.runs.map(({ field, span }) => [field, span]));
    if (memory.window) memory.window = spanText(this.window);
    this.app.record("replaceState");
  }

  mount() {
    this.element.timeline = this;
    this.readTheme();
    this.arrange();
    this.scroller.scrollTop = this.memory.scroll;
    this.observer = new ResizeObserver(() => this.arrange());
    this.observer.observe(this.scroller);
    return this.refine();
  }

  remove() {
    this.observer?.disconnect();
    clearTimeout(this.resting);
    this.removed = true;
  }

  applyTheme() {
    this.readTheme();
    this.redraw();
  }

  readTheme() {
    const style = getComputedStyle(this.element);
    this.colours = Object.fromEntries(THEME_COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
  }

  toolbar() {
    const button = (text, title, onclick) => h("button.quiet", { title, "aria-label": title, onclick }, text);
    const save = (run) =>
      this.app.reporting(async () => {
        this.app.progress("Writing the trace…");
        const { name, data } = await this.app.host.perfetto(this.app.state, run.side);
        download(name, "application/gzip", fromBase64(data));
      });
    const perfetto = (run) => {
      const what = this.runs.length > 1 ? run.side : "trace";
      const title = `Save the ${what}, as filtered, for ui.perfetto.dev`;
      return button(this.runs.length > 1 ? `Perfetto: ${what}` : "Save for Perfetto", title, () => save(run));
    };
    return h(
      "div.toolbar",
      {},
      button("+", "Zoom in", () => this.zoom(1 / 2)),
      button("−", "Zoom out", () => this.zoom(2)),
      button("Fit", "Show all GPU work", () => this.fit()),
      button("Select view", "Narrow every view to the time in view", () => this.select(this.runs, this.window)),
      h("span.note", { title: KEYS }, HOW),
      this.app.host.perfetto && this.runs.map(perfetto),
    );
  }

  legend() {
    const sections = new Map();
    for (const { section, label, colour } of this.runs.flatMap(({ styles }) => styles)) {
      if (section) sections.set(section, (sections.get(section) ?? new Map()).set(label, colour));
    }
    const entries = (colours) => [...colours].map(([label, colour]) => h("span", {}, swatch(colour), label));
    const section = ([title, colours]) => [h("span.muted", {}, title), h("div.legend", {}, entries(colours))];
    return h("div.legends", {}, [...sections].map(section));
  }

  arrange() {
    const { strips, height } = layOut(this.runs, this.memory.toggled);
    this.strips = strips;
    this.content.style.height = `${height + RULER_HEIGHT}px`;
    if (!this.scroller.clientWidth) return; // a notebook hides the cells that are out of sight
    this.painter.resize(this.scroller.clientWidth, this.scroller.clientHeight);
    this.paint();
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => this.paint());
  }

  paint() {
    this.frame = null;
    for (const run of this.runs) run.shown = run.detail?.covers(...this.window) ? run.detail : run.whole;
    if (this.painter.width) this.painter.paint({ ...this, scroll: this.scroller.scrollTop });
  }

  scrolled() {
    this.memory.scroll = this.scroller.scrollTop;
    this.hover(null);
  }

  bounded(from, to) {
    const [first, last] = padded(this.extent);
    const width = Math.max(NARROWEST_NS, Math.min(to - from, last - first));
    const start = Math.max(first, Math.min((from + to - width) / 2, last - width));
    return [start, start + width];
  }

  show(from, to) {
    this.window = this.bounded(from, to);
    this.memory.window = spanText(this.window);
    this.hover(null);
    clearTimeout(this.resting);
    this.resting = setTimeout(() => {
      this.app.record("replaceState");
      this.refine();
    }, AT_REST_MS);
  }

  fit() {
    this.show(...padded(around(this.runs.map(({ work }) => work))));
  }

  // The time at `centre` stays where it is.
  zoom(factor, centre = (this.window[0] + this.window[1]) / 2) {
    const [from, to] = this.window;
    const limited = Math.max(factor, NARROWEST_NS / (to - from));
    this.show(centre - (centre - from) * limited, centre + (to - centre) * limited);
  }

  pan(pixels, [from, to] = this.window) {
    const shift = (pixels * (to - from)) / this.painter.columns;
    this.show(from + shift, to + shift);
  }

  // Asks for the part in view and as much again on each side, one request at a time.
  async refine() {
    const [from, to] = this.window;
    const pixel = (to - from) / this.painter.columns;
    const isCoarse = ({ whole, detail }) => {
      const bars = detail?.covers(from, to) ? detail : whole;
      return bars.resolution > pixel && bars.window[1] - bars.window[0] > 4 * (to - from);
    };
    const run = this.app.host.bars && !this.refining && !this.removed && this.runs.find(isCoarse);
    if (!run) return;
    this.refining = true;
    const wanted = [Math.floor(2 * from - to), Math.ceil(2 * to - from)];
    try {
      run.detail = new Bars(await this.app.host.bars(this.app.state, run.side, wanted));
    } catch (error) {
      return this.app.reporting(() => Promise.reject(error));
    } finally {
      this.refining = false;
    }
    this.redraw();
    return this.refine();
  }

  select(runs, window) {
    const span = [Math.floor(window[0]), Math.ceil(window[1])];
    this.memory.window = spanText(this.window);
    for (const run of runs) this.memory.spans[run.field] = run.span = span;
    this.redraw();
    this.app.go(Object.fromEntries(runs.map(({ field }) => [field, spanText(span)])));
  }

  // What lies under the pointer.
  at({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const pixel = (this.window[1] - this.window[0]) / this.painter.columns;
    const [time, down] = [this.window[0] + (x - GUTTER) * pixel, y - RULER_HEIGHT + this.scroller.scrollTop];
    if (y < RULER_HEIGHT) return { x, y, time, onRuler: true };
    const run = this.runs.find(({ bottom }) => down < bottom) ?? this.runs.at(-1);
    const strip = this.strips.find((found) => found.y <= down && down < found.y + found.height);
    const bar = strip?.lane && x >= GUTTER ? run.shown.nearest(strip.row, time, SLACK * pixel) : -1;
    const toggles = (strip?.heading || x < GUTTER) && strip?.key;
    return { x, y, time, run, strip, bar, bars: run.shown, toggles };
  }

  hover(place) {
    this.hovered = place;
    this.tooltip.hidden = !(place?.bar >= 0);
    this.canvas.title = (place?.x < GUTTER && place.strip?.lane?.help) || "";
    this.canvas.style.cursor = place?.onRuler ? "col-resize" : place?.toggles || place?.bar >= 0 ? "pointer" : "";
    this.redraw();
    if (this.tooltip.hidden) return;
    fill(this.tooltip, tip(place, Boolean(this.app.host.bars)));
    const { offsetWidth: width, offsetHeight: height } = this.tooltip;
    const below = this.app.main.getBoundingClientRect().bottom - this.canvas.getBoundingClientRect().top - place.y;
    const left = place.x + 14 + width > this.painter.width ? Math.max(0, place.x - 14 - width) : place.x + 14;
    const top = this.scroller.offsetTop + place.y + (below < height + 20 ? -height - 12 : 16);
    Object.assign(this.tooltip.style, { left: `${left}px`, top: `${top}px` });
  }

  click({ toggles, run, bars, bar, time }, selecting) {
    if (toggles) {
      if (!this.memory.toggled.delete(toggles)) this.memory.toggled.add(toggles);
      return this.arrange();
    }
    if (!(bar >= 0)) return;
    const span = [bars.start[bar], bars.start[bar] + Math.max(1, bars.duration[bar])];
    if (selecting) return this.select([run], span);
    if (bars.merged[bar]) return this.zoom(1 / 8, time);
    if (bars.launch[bar] < 0) return this.show(...padded(span, 0.1));
    this.app.go({ ...run.go, kernel: bars.text("kernel", bar), launch: String(bars.launch[bar]) });
  }

  listen() {
    const on = (type, handle, options) => this.canvas.addEventListener(type, handle, options);
    let pressed = null;
    on("pointerdown", (event) => {
      if (event.button) return;
      this.canvas.setPointerCapture(event.pointerId);
      const place = this.at(event);
      pressed = { place, window: this.window, selecting: event.shiftKey || place.onRuler };
    });
    on("pointermove", (event) => {
      const place = this.at(event);
      if (!pressed) return this.hover(place);
      pressed.moved ||= Math.abs(place.x - pressed.place.x) >= DRAG_FROM;
      if (!pressed.moved) return;
      if (!pressed.selecting) return this.pan(pressed.place.x - place.x, pressed.window);
      const times = [pressed.place.time, place.time].map((time) => Math.max(time, this.window[0]));
      this.dragged = { runs: pressed.place.run ? [pressed.place.run] : this.runs, span: times.sort((a, b) => a - b) };
      this.hover(null);
    });
    const release = () => {
      [pressed, this.dragged] = [null, null];
      this.redraw();
    };
    on("pointerup", () => {
      if (this.dragged?.span[0] < this.dragged?.span[1]) this.select(this.dragged.runs, this.dragged.span);
      else if (pressed && !pressed.moved) this.click(pressed.place, pressed.selecting);
      release();
    });
    on("pointercancel", release);
    on("pointerleave", () => this.hover(null));
    on("mousedown", (event) => event.stopPropagation()); // JupyterLab would select cells on a Shift-click
    on("wheel", (event) => this.wheel(event), { passive: false });
    on("keydown", (event) => (event.key === "Escape" && pressed ? release() : this.key(event)));
  }

  // A plain turn of the wheel scrolls the page, as everywhere. A pinch arrives as one with Ctrl.
  wheel(event) {
    const [across, down] = [event.deltaX, event.deltaY].map((delta) => (event.deltaMode ? delta * 30 : delta));
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(Math.max(-50, Math.min(50, down)) / 120), this.at(event).time);
    } else if (event.shiftKey || Math.abs(across) > Math.abs(down)) this.pan(across || down);
    else return;
    event.preventDefault();
  }

  key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const stride = this.painter.columns / 10;
    const zoom = (factor) => {
      this.pointed = this.hovered?.x >= GUTTER ? this.hovered.time : this.pointed;
      const inView = this.window[0] <= this.pointed && this.pointed <= this.window[1];
      this.zoom(factor, inView ? this.pointed : undefined);
    };
    const actions = [
      [["w", "+", "="], () => zoom(1 / 1.4)],
      [["s", "-"], () => zoom(1.4)],
      [["a", "arrowleft"], () => this.pan(-stride)],
      [["d", "arrowright"], () => this.pan(stride)],
      [["0"], () => this.fit()],
    ];
    const [, act] = actions.find(([keys]) => keys.includes(event.key.toLowerCase())) ?? [];
    if (!act) return;
    act();
    event.preventDefault();
    event.stopPropagation(); // A and D also add and delete a notebook's cells
  }
}

function around(spans) {
  return [Math.min(...spans.map(([from]) => from)), Math.max(...spans.map(([, to]) => to))];
}

function padded([from, to], margin = 0.015) {
  return [from - (to - from) * margin, to + (to - from) * margin];
}
