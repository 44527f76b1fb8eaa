// Draws the timeline on a canvas. A frame costs one pass over the bars in view, and one over the pixels.

import { formatQuantity, formatTime, roundStep } from "./format.js";
import { GUTTER, RULER_HEIGHT } from "./timeline_layout.js";

const OWN_RECTANGLE_FROM = 2; // pixels; narrower bars share their column
const LABEL_FROM = 26;
const TICK_SPACING = 110;
const FADED = 0.16;
const FAINTEST = 0.45; // however little of a pixel's time is work, it must show
const MOST_TIES = 200;
const SANS = 'system-ui, -apple-system, "Segoe UI", Roboto, Arial, sans-serif';

export class Painter {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    this.narrow = document.createElement("canvas");
    this.widths = new Map();
  }

  resize(width, height) {
    Object.assign(this, { width, height, columns: Math.max(1, width - GUTTER) });
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.canvas.style, { width: `${width}px`, height: `${height}px` });
    Object.assign(this.narrow, { width: this.columns, height });
    this.image = new ImageData(this.columns, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.totals = new Float32Array(this.columns);
    this.shares = [];
  }

  x(time) {
    return GUTTER + (time - this.from) * this.scale;
  }

  paint({ strips, runs, window: [from, to], scroll, hovered, dragged, colours }) {
    const { pen, width, height } = this;
    Object.assign(this, { from, to, colours, scale: this.columns / (to - from), top: RULER_HEIGHT - scroll });
    const shown = strips.filter(({ y, height: own }) => this.top + y + own > RULER_HEIGHT && this.top + y < height);
    pen.setTransform(this.canvas.width / width, 0, 0, this.canvas.height / height, 0, 0);
    pen.textBaseline = "middle";
    pen.font = `11px ${SANS}`;
    this.box(colours.card, 0, 0, width, height);
    const ticks = this.ticks();
    for (const { x } of ticks) this.box(colours.hover, x, RULER_HEIGHT, 1, height);
    const selected = runs.flatMap((run) => this.area(run, dragged?.runs.includes(run) ? dragged.span : run.span));
    for (const { left, right, top, tall } of selected) this.box(colours.chosen, left, top, right - left, tall);
    this.pixels.fill(0);
    for (const strip of shown.filter(({ lane }) => lane)) this.row(strip);
    this.narrow.getContext("2d").putImageData(this.image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.narrow, GUTTER, 0);
    this.box(colours.card, 0, 0, GUTTER, height);
    for (const strip of shown) this.label(strip, runs.length > 1);
    if (hovered?.bar >= 0) this.outline(hovered, strips);
    for (const area of selected) this.edges(area);
    this.ruler(ticks, runs);
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  write(colour, text, x, y) {
    this.pen.fillStyle = colour;
    this.pen.fillText(text, x, y);
  }

  row({ run, row, lane, y, height }) {
    const { from, to, scale, columns } = this;
    const { start, duration, style, merged, busy } = run.shown;
    const [first, end] = run.shown.between(row, from, to);
    const used = new Set();
    for (let bar = first; bar < end; bar++) {
      const left = Math.max(0, (start[bar] - from) * scale);
      const right = Math.min(columns, (start[bar] + duration[bar] - from) * scale);
      if (right < left) continue;
      if (!merged[bar] && duration[bar] * scale >= OWN_RECTANGLE_FROM) {
        this.rectangle(run, bar, GUTTER + left, this.top + y, right - left, height - 1);
        continue;
      }
      const shares = (this.shares[style[bar]] ??= new Float32Array(columns));
      const density = merged[bar] ? busy[bar] / (duration[bar] || 1) : 1;
      used.add(style[bar]);
      for (let column = Math.floor(left), last = Math.max(column + 1, right); column < last; column++) {
        shares[column] += density * (Math.min(right, column + 1) - Math.max(left, column)) + 1e-9;
      }
    }
    const styles = [...used].sort((a, b) => a - b);
    if (styles.length) this.stack(run, styles, Math.round(this.top + y), height - 1, lane.kind === "idle");
  }

  // A column's colours share its height as they share its time. Less work is paler, and less idle time is lower.
  stack(run, styles, top, height, byHeight) {
    const { pixels, columns, totals } = this;
    const parts = styles.map((style) => this.shares[style]);
    totals.fill(0);
    for (const shares of parts) for (let column = 0; column < columns; column++) totals[column] += shares[column];
    for (let column = 0; column < columns; column++) {
      const total = totals[column];
      if (!total) continue;
      const filled = byHeight ? Math.max(1, height * Math.min(1, total)) : height;
      const opacity = byHeight ? 1 : FAINTEST + (1 - FAINTEST) * Math.min(1, total);
      for (let part = 0, sum = 0, y = top + height - 1; part < parts.length; part++) {
        sum += parts[part][column];
        const { rgb, faded } = run.styles[styles[part]];
        const pixel = rgb | ((255 * opacity * (faded ? FADED : 1)) << 24);
        for (const last = top + height - Math.round((filled * sum) / total); y >= last; y--) {
          pixels[y * columns + column] = pixel; // a typed array ignores what lies above or below the canvas
        }
      }
    }
    for (const shares of parts) shares.fill(0);
  }

  rectangle(run, bar, x, y, width, height) {
    const { colour, ink, faded } = run.styles[run.shown.style[bar]];
    this.pen.globalAlpha = faded ? FADED : 1;
    this.box(colour, x, y, width > 5 ? width - 1 : width, height);
    this.pen.globalAlpha = 1;
    if (width < LABEL_FROM || height < 11) return;
    const text = this.fitted(run.shown.text("title", bar), width - 8);
    this.write(faded ? this.colours.muted : ink, text, x + 4, y + height / 2 + 0.5);
  }

  // Measuring text is slow, so each character is measured once.
  fitted(text, room) {
    let [kept, used] = [0, 0];
    for (let at = 0; at < text.length; at++) {
      if (!this.widths.has(text[at])) this.widths.set(text[at], this.pen.measureText(text[at]).width);
      used += this.widths.get(text[at]);
      if (used > room) return kept > 3 ? `${text.slice(0, kept)}…` : "";
      if (used <= room - 9) kept = at + 1;
    }
    return text;
  }

  // The bar under the pointer, and a line from each host call to the work that it asked for.
  outline({ strip, bar, bars }, strips) {
    const { pen } = this;
    const clamped = (time) => Math.max(GUTTER, Math.min(this.width + 1, this.x(time)));
    const frame = ({ y, height }, at) => {
      const [left, right] = [clamped(bars.start[at]), clamped(bars.start[at] + bars.duration[at])];
      pen.rect(left, this.top + y, Math.max(1, right - left), height - 1);
      return [left, this.top + y + height / 2];
    };
    pen.beginPath();
    const origin = frame(strip, bar);
    for (const tied of bars.tiedTo(bar).slice(0, MOST_TIES)) {
      const other = strips.find(({ run, row }) => run === strip.run && row === tied.row);
      if (!other || (other.lane.kind === "calls") === (strip.lane.kind === "calls")) continue;
      pen.moveTo(...frame(other, tied.bar));
      pen.lineTo(...origin);
    }
    pen.strokeStyle = this.colours.text;
    pen.stroke();
  }

  label({ run, heading, label, minor, key, open, y, height }, stacked) {
    const { text, muted, hover } = this.colours;
    const middle = this.top + y + height / 2;
    if (heading) {
      this.box(hover, 0, this.top + y, this.width, height);
      this.pen.font = `600 12px ${SANS}`;
      this.write(text, heading, 22, middle + 0.5);
      this.pen.font = `11px ${SANS}`;
    } else this.write(minor ? muted : text, this.fitted(label, GUTTER - 26), 22, middle);
    if (key && !minor) this.write(muted, open ? "▾" : "▸", 9, middle);
    if (stacked) this.box(run.colour, 0, this.top + y - 3, 3, height + 6);
  }

  // What is in view of a run's selected span: one area, or none.
  area(run, span) {
    if (!span) return [];
    const [left, right] = span.map((time) => Math.max(GUTTER - 1, Math.min(this.width, this.x(time))));
    const top = Math.max(RULER_HEIGHT, this.top + run.top);
    const tall = this.top + run.bottom - top;
    return tall > 0 && right >= GUTTER && left < this.width ? [{ left, right, top, tall, span }] : [];
  }

  edges({ left, right, top, tall, span }) {
    const { accent, card } = this.colours;
    for (const x of [left, right].filter((edge) => edge >= GUTTER)) this.box(accent, x, top, 1, tall);
    const text = formatQuantity(span[1] - span[0], "ns");
    const width = this.pen.measureText(text).width + 10;
    const x = Math.max(GUTTER, Math.min(this.width - width, (left + right - width) / 2));
    this.box(accent, x, top + 3, width, 16);
    this.write(card, text, x + 5, top + 11.5);
  }

  ticks() {
    const step = roundStep(Math.max(1, TICK_SPACING / this.scale));
    const largest = Math.max(Math.abs(this.from), Math.abs(this.to));
    const ticks = [];
    for (let time = Math.ceil(this.from / step) * step; time < this.to; time += step) {
      ticks.push({ x: Math.round(this.x(time)), text: formatTime(time, step, largest) });
    }
    return ticks;
  }

  // Along its top, a thin bar says which part of the whole is in view.
  ruler(ticks, runs) {
    const { card, line, muted, bar, track } = this.colours;
    this.box(card, 0, 0, this.width, RULER_HEIGHT);
    this.box(line, 0, RULER_HEIGHT - 1, this.width, 1);
    this.write(muted, `${formatQuantity(this.to - this.from, "ns")} in view`, 9, RULER_HEIGHT / 2 + 2);
    for (const { x, text } of ticks) {
      this.box(line, x, 8, 1, RULER_HEIGHT - 8);
      this.write(muted, text, x + 4, RULER_HEIGHT / 2 + 2);
    }
    const [first, last] = [
      Math.min(...runs.map((run) => run.extent[0])),
      Math.max(...runs.map((run) => run.extent[1])),
    ];
    const along = (time) => GUTTER + this.columns * Math.max(0, Math.min(1, (time - first) / (last - first || 1)));
    this.box(track, GUTTER, 0, this.columns, 3);
    this.box(bar, along(this.from), 0, Math.max(3, along(this.to) - along(this.from)), 3);
  }
}

// A style with what drawing needs: its colour as a pixel, and a colour for text that reads on it.
export function paintable(style) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(style.colour.slice(at, at + 2), 16));
  const ink = 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#10141a" : "#ffffff";
  return { ...style, ink, rgb: red | (green << 8) | (blue << 16) };
}
