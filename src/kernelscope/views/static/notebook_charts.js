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
const pen = document.createElement("canvas").getContext("2d");

// A chart in a Panel layout sends its colours to Python, which reads only the canonical forms.
function canonical(colour) {
  pen.fillStyle = colour;
  return pen.fillStyle;
}

function themeCharts() {
  const style = getComputedStyle(document.body);
  const colours = Object.entries(LAB_COLOURS).map(([name, variable]) => [name, style.getPropertyValue(variable)]);
  if (colours.some(([, colour]) => !colour)) return;
  const theme = colours.join();
  const inCell = (drawn) => drawn.roots().some(({ id }) => Bokeh.index[id]?.el.closest(".jp-OutputArea"));
  for (const drawn of window.Bokeh?.documents?.filter(inCell) ?? []) {
    for (const model of drawn.all_models) {
      if (!model.tags?.includes(OURS) || themed.get(model) === theme) continue;
      themed.set(model, theme);
      themeModels([...model.references()], Object.fromEntries(colours.map(([name, css]) => [name, canonical(css)])));
    }
  }
}

// No event tells of a chart that a cell has drawn, or of a theme whose style sheet has arrived.
clearInterval(window.kernelscopeTheming);
window.kernelscopeTheming = setInterval(themeCharts, 250);
