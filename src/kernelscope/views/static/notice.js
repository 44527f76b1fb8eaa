// A line of text, which may have a command to copy and details to unfold.

import { h } from "./dom.js";

const CONFIRM_MS = 1500;

export function notice({ text, tone, advice, command, details = [] }) {
  const attributes = { class: tone, role: tone === "bad" && "alert" };
  if (!command && !details.length) return h("p.notice", attributes, text);
  const code = h("code", { title: command }, command);
  const items = details.map((line) => h("li", {}, line));
  return h(
    "div.notice.advice",
    { ...attributes, "data-command": command || null },
    h("p", {}, text, h("span.remedy", {}, ` ${advice}`)),
    command && h("div.remedy.command", {}, code, h("button.quiet", { onclick: (event) => copy(code, event) }, "Copy")),
    items.length > 0 && h("details", {}, h("summary", {}, "Details"), h("ul", {}, items)),
  );
}

// Slow cards arrive in any order, so the whole page is looked through after each.
export function hideRepeatedAdvice(cards) {
  const seen = new Set();
  for (const element of cards?.querySelectorAll("[data-command]") ?? []) {
    element.classList.toggle("repeated", seen.has(element.dataset.command));
    seen.add(element.dataset.command);
  }
}

// A page served over plain HTTP has no clipboard, but the command is then selected.
async function copy(code, { currentTarget: button }) {
  getSelection().selectAllChildren(code);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = "Copied";
  setTimeout(() => {
    button.textContent = "Copy";
  }, CONFIRM_MS);
}
