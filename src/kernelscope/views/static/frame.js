// What Python's frame says around the cards: tabs, breadcrumb, chips and notes. `views/frame.py` makes it.

import { h } from "./dom.js";
import { notice } from "./notice.js";

// Each under the question that it answers. A page with no tab of its own marks its parent's.
export function groupedTabs({ tabs, questions }, kernelTitle, app) {
  const titles = new Map(kernelTitle ? [...tabs, ["kernel", kernelTitle]] : tabs);
  const current = titles.has(app.state.view) ? app.state.view : app.navigation.parents[app.state.view];
  const tab = (view) => {
    const attributes = { class: `tab-${view}`, "aria-current": view === current && "page" };
    const title = view === "kernel" && kernelTitle;
    return h("button", { ...attributes, title, onclick: () => app.go({ view }) }, titles.get(view));
  };
  return questions.map(([question, views]) => {
    const offered = views.filter((view) => titles.has(view)).map(tab);
    const attributes = { role: "group", "aria-label": question };
    return offered.length > 0 && h("div.question", attributes, h("span", {}, question), h("div", {}, offered));
  });
}

export function crumbsAndChips({ crumbs, chips, extent }, app) {
  const crumb = ([text, go]) => h("button.crumb", { title: text, onclick: () => app.go(go) }, text);
  const chip = ([text, removal]) => {
    const onclick = () => app.goAfresh(({ frame }) => frame.chips.find(([words]) => words === text)?.[1]);
    return removal
      ? h("button.chip", { title: `Remove ${text}`, onclick }, text)
      : h("span.chip", { title: text }, text);
  };
  return [crumbs.map(crumb), chips.map(chip), h("span.muted", {}, extent)];
}

export function frameNotes({ notices, warnings, omissions }) {
  const warned = [`${warnings.length} warning${warnings.length > 1 ? "s" : ""}`, h("span.muted", {}, warnings[0])];
  return [
    notices.map(notice),
    foldedNotes("warning", warned, warnings),
    foldedNotes("omission", "What this snapshot leaves out", omissions),
  ];
}

function foldedNotes(kind, summary, texts) {
  const items = texts.map((text) => h("li", {}, text));
  return items.length > 0 && h("details.notice", { class: kind }, h("summary", {}, summary), h("ul", {}, items));
}
