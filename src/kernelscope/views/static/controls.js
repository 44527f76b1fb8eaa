// Inputs that each set one field of the state. `views/payloads.py` describes them.

import { h } from "./dom.js";

const SEGMENTS_UP_TO = 4;
const CONTROLS = { choice, entry, action };

export function control(spec, app) {
  const input = CONTROLS[spec.kind](spec, app);
  if (!spec.label || spec.kind === "action") return input;
  return h("div.control", { title: spec.help }, h("span.muted", {}, spec.label), input);
}

function choice({ field, label, value, options, reset, menu, buttons, more }, app) {
  const choose = (chosen) => app.go({ ...reset, [field]: chosen });
  if (menu || (!buttons && options.length > SEGMENTS_UP_TO)) return select(label || field, options, value, choose);
  const [first, rest] = buttons ? [options.slice(0, buttons), options.slice(buttons)] : [options, []];
  const segments = h(
    "div.segments",
    { role: "group", "aria-label": label || field },
    first.map(([key, text]) =>
      h("button", { "aria-pressed": String(key === value), onclick: () => choose(key) }, text),
    ),
  );
  if (!rest.length) return segments;
  const inMenu = rest.some(([key]) => key === value);
  const others = select(more, inMenu ? rest : [[value, more], ...rest], value, choose);
  others.classList.toggle("chosen", inMenu);
  return h("div.control", {}, segments, others);
}

// `key` tells it from others where its label can change.
export function select(label, options, value, choose, key) {
  return h(
    "select",
    { "aria-label": label, "data-key": key, onchange: (event) => choose(event.target.value) },
    options.map(([key, text]) => h("option", { value: key, selected: key === value }, text)),
  );
}

// With `append`, what is typed joins a semicolon-separated list instead of replacing the field.
function entry({ field, label, value, placeholder, suggestions, append, prefix, width }, app) {
  const id = suggestions.length ? `suggestions-${field}` : null;
  // Text that came back with the focus after a redraw raises no `change`, so Enter and leaving the box apply it too.
  const apply = () => {
    if (input.value === input.applied) return;
    input.applied = input.value;
    const typed = prefix + input.value.trim();
    app.go({ [field]: append ? [app.wanted[field], typed].filter(Boolean).join(";") : typed });
  };
  const events = { onchange: apply, onblur: apply, onkeydown: ({ key }) => key === "Enter" && apply() };
  const attributes = { value, placeholder, list: id, spellcheck: "false", style: { width } };
  const input = h("input", { ...attributes, ...events, type: "text", "aria-label": label || placeholder });
  input.applied = value;
  if (!id) return input;
  const list = h("datalist", { id });
  const offer = () => list.append(...suggestions.map(([key, text]) => h("option", { value: key }, text)));
  input.addEventListener("focus", offer, { once: true });
  return [input, list];
}

function action({ label, go, help }, app) {
  const shown = app.page;
  const onclick = () => app.goAfresh((page) => (page !== shown && actionOn(page, label)?.go) || go);
  return h("button.quiet", { title: help, onclick }, label);
}

function actionOn({ cards }, label) {
  const rows = cards.flatMap(({ blocks }) => blocks ?? []).filter(({ kind }) => kind === "buttons");
  return rows.flatMap(({ items }) => items).find((item) => item.kind === "action" && item.label === label);
}
