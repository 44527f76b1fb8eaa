// The bar at the top: the menus of reports, and the buttons that open, save and change the theme.

import { swatch } from "./cells.js";
import { select } from "./controls.js";
import { download, h } from "./dom.js";
import { storage } from "./history.js";

const THEME_KEY = "kernelscope-theme";

export function headerActions(app) {
  const toggle = () => {
    app.setTheme(app.element.dataset.theme === "dark" ? "light" : "dark");
    storage()?.setItem(THEME_KEY, app.element.dataset.theme);
  };
  return h(
    "div.actions",
    {},
    app.uploads?.button(),
    app.host.snapshot && snapshotMenu(app),
    h("button.quiet.theme", { onclick: toggle, title: "Light or dark", "aria-label": "Light or dark" }),
  );
}

export function runMenus({ runs, colours }, app) {
  const { baseline, candidate = "" } = app.state;
  const menu = (field, label, value, ...first) => {
    const gone = value && !runs.includes(value) ? [[value, `${value} (gone)`]] : [];
    const options = [...first, ...gone, ...runs.map((run) => [run, run])];
    const pick = (run) => app.go({ ...app.navigation.after_pick, [field]: run });
    return h(
      "label.run",
      {},
      candidate && swatch(colours[field]),
      h("span.muted", {}, label),
      runs.length ? select(label, options, value, pick, field) : h("strong", { title: value }, value),
    );
  };
  const swapped = ({ state, frame }) =>
    state.candidate && { ...frame.navigation.after_swap, baseline: state.candidate, candidate: state.baseline };
  return [
    menu("baseline", candidate ? "Baseline" : "Report", baseline),
    candidate && runs.length > 0 && h("button.quiet", { onclick: () => app.goAfresh(swapped) }, "Swap"),
    (candidate || runs.length > 1) &&
      menu("candidate", candidate ? "Candidate" : "Compare with", candidate, ["", "none"]),
  ];
}

function snapshotMenu(app) {
  const save = (source) =>
    app.reporting(async () => {
      menu.open = false;
      app.progress("Writing the snapshot…");
      const { name, html } = await app.host.snapshot(app.wanted, source);
      download(name, "text/html", html);
    });
  const menu = h(
    "details.menu",
    {},
    h("summary", { title: "One HTML file of this view and its filters, which opens offline" }, "Snapshot"),
    h(
      "div",
      {},
      h("button", { onclick: () => save(false) }, "Save without source text"),
      h("button", { onclick: () => save(true) }, "Save with source text and SASS"),
    ),
  );
  return menu;
}

export function preferredTheme() {
  const lab = document.body.dataset.jpThemeLight;
  if (lab) return lab === "true" ? "light" : "dark";
  return storage()?.getItem(THEME_KEY) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
}
