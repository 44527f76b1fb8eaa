// A launch's activity, as `plots/activity_layout.py` lays it out. A click in the legend hides a line.

import { swatch } from "./cells.js";
import { fill, h, percent } from "./dom.js";
import { formatQuantity, formatTime, roundStep } from "./format.js";

const PERCENT_MARKS = [0, 25, 50, 75, 100];
const TIME_MARKS = 5;

export function activity({ duration_ns: duration, shaded, shade, lines }) {
  const strokes = lines.map((line) => activityStroke(line, duration));
  const across = (time) => percent(time / duration);
  const step = roundStep(duration / TIME_MARKS);
  const times = Array.from({ length: Math.floor(duration / step) + 1 }, (_, at) => at * step);
  const reading = h("div.reading", { hidden: true });
  const read = ({ clientX }) => {
    const { left, width } = area.getBoundingClientRect();
    const time = (duration * (clientX - left)) / width;
    const shown = lines.filter((_, at) => !strokes[at].classList.contains("off"));
    reading.hidden = !shown.length;
    if (reading.hidden) return;
    const sampled = shown[0].times_ns[nearestSample(shown[0], time)];
    reading.style.left = across(sampled);
    reading.classList.toggle("late", sampled > duration / 2);
    fill(reading, activityReading(shown, sampled));
  };
  const area = h(
    "div.area",
    { onpointermove: read, onpointerdown: read, onmouseleave: () => (reading.hidden = true) },
    PERCENT_MARKS.map((mark) => h("div.level", { style: { bottom: `${mark}%` } }, h("span", {}, `${mark}%`))),
    times.map((time) => h("span.moment", { style: { left: across(time) } }, formatTime(time, step, duration))),
    shaded.map(([start, end]) =>
      h("div.edge", { style: { left: across(start), width: across(end - start), background: shade } }),
    ),
    svgElement("svg", { viewBox: "0 0 1 100", preserveAspectRatio: "none" }, strokes),
    reading,
  );
  const entry = ({ name, colour }, at) => {
    const onclick = ({ currentTarget }) =>
      currentTarget.setAttribute("aria-pressed", !strokes[at].classList.toggle("off"));
    return h("button", { "aria-pressed": "true", onclick }, swatch(colour), name);
  };
  return h(
    "figure.activity",
    {},
    h("div.legend", {}, lines.map(entry)),
    area,
    h("figcaption", {}, "% of peak, by the time since the launch began"),
  );
}

function activityStroke({ colour, width, times_ns: times, percents }, duration) {
  const points = times.map((time, at) => `${time / duration},${100 - percents[at]}`).join(" ");
  return svgElement("polyline", { points, stroke: colour, "stroke-width": width });
}

function activityReading(lines, time) {
  const row = (line) => {
    const value = formatQuantity(line.percents[nearestSample(line, time)], "%");
    return h("div", {}, swatch(line.colour), line.name, h("strong", {}, value));
  };
  return h("div", {}, h("div.muted", {}, `At ${formatQuantity(time, "ns")}`), lines.map(row));
}

function nearestSample({ times_ns: times }, time) {
  const distances = times.map((own) => Math.abs(own - time));
  return distances.indexOf(Math.min(...distances));
}

function svgElement(name, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return fill(element, children);
}
