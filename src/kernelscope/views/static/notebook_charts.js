// Makes the charts of `ks.plot` follow JupyterLab's theme, in a notebook that is running or only reopened.

import { themeModels } from "./chart_theme.js";

// As `plots/style.py` tags them. Other charts in the notebook are their author's to style.
const OURS = "kernelscope";
const LAB_COLOURS = {
  text: "--jp-ui-font-color1",
  muted: "--jp-ui-font-color2",
  line: "--jp-border-color2",
  card: "--jp-layout-color0",
};

const themed = new WeakMap();

function themeCharts() {
  const style = getComputedStyle(document.body);
  const entries = Object.entries(LAB_COLOURS).map(([name, variable]) => [
    name,
    style.getPropertyValue(variable).trim(),
  ]);
  if (entries.some(([, colour]) => !colour)) return;
  const theme = entries.join();
  for (const drawn of window.Bokeh?.documents ?? []) {
    const inCell = drawn.roots().some((root) => window.Bokeh.index[root.id]?.el.closest(".jp-OutputArea"));
    if (!inCell || themed.get(drawn) === theme + drawn.all_models.size) continue;
    themed.set(drawn, theme + drawn.all_models.size);
    for (const figure of [...drawn.all_models].filter(({ tags }) => tags?.includes(OURS))) {
      themeModels([...figure.references()], Object.fromEntries(entries));
    }
  }
}

// No event tells of a chart that a cell has drawn, or of a theme whose style sheet has arrived.
clearInterval(window.kernelscopeTheming);
window.kernelscopeTheming = setInterval(themeCharts, 250);
