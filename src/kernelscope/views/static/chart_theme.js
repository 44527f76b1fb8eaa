// Colours a Bokeh chart's axes, legends and grid for the page that it is on.

export function themeModels(models, { text, muted, line, card }) {
  const ofType = (type) => models.filter((model) => model.type.endsWith(type));
  const set = (type, values) => ofType(type).forEach((model) => model.setv(values));
  set("Figure", { background_fill_color: null, border_fill_color: null, outline_line_color: null });
  set("Axis", {
    axis_label_text_color: muted,
    axis_label_text_font_style: "normal",
    major_label_text_color: text,
    axis_line_color: line,
    major_tick_line_color: line,
    minor_tick_line_color: null,
  });
  set("Legend", { label_text_color: text, title_text_color: muted, background_fill_color: card });
  set("Legend", { border_line_color: null, inactive_fill_color: card });
  set("ColorBar", { major_label_text_color: text, title_text_color: muted, background_fill_color: null });
  set("Title", { text_color: muted, text_font_style: "normal" });
  // Bokeh names Helvetica alone, for which Firefox falls back on a serif.
  for (const model of models) {
    const fonts = Object.keys(model.properties).filter((name) => name.endsWith("text_font"));
    for (const name of fonts.filter((found) => (model[found]?.value ?? model[found]) === "helvetica")) {
      model[name] = "helvetica, sans-serif";
    }
  }
  set("Toolbar", { logo: null });
  for (const grid of ofType("Grid").filter((found) => found.grid_line_color)) {
    grid.setv({ grid_line_color: line, grid_line_alpha: 0.7 });
  }
}
