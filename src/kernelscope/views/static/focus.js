// Keeps the keyboard's focus, and what was being typed, while the element that had it is drawn anew.

const FOCUSABLE = "button, input, select, summary, [tabindex]";

// What tells an element from its neighbours in any drawing of the page.
function focusName(element) {
  const label = element.dataset.key ?? element.getAttribute("aria-label") ?? element.textContent;
  return `${element.tagName} ${element.closest("[data-card]")?.dataset.card} ${label}`;
}

function namesakes(root, name) {
  const candidates = root.querySelectorAll(FOCUSABLE);
  return [...candidates].filter((found) => name.startsWith(found.tagName) && focusName(found) === name);
}

export function focusWithin(root) {
  const active = root.getRootNode().activeElement;
  if (!active || !root.contains(active)) return null;
  const name = focusName(active);
  return { name, position: namesakes(root, name).indexOf(active) };
}

export function refocus(root, { name, position }) {
  const found = namesakes(root, name);
  const heir = found[position] ?? found[0];
  heir?.focus({ preventScroll: true });
  return heir;
}

// `fallback` takes the focus if its holder is gone for good, so that Tab goes on from there.
export function keepingFocus(root, fallback, redraw) {
  const [active, focus] = [root.getRootNode().activeElement, focusWithin(root)];
  const { value, selectionStart, selectionEnd } = active ?? {};
  const applied = focus ? active.applied : undefined;
  // A box that is taken away loses the focus, which must not apply half of a word.
  if (applied !== undefined) active.applied = value;
  const result = redraw();
  if (applied !== undefined) active.applied = applied;
  if (!focus || root.getRootNode().activeElement === active) return result;
  const heir = refocus(root, focus);
  if (!heir) fallback.focus({ preventScroll: true });
  if (heir && applied !== undefined && applied !== value) heir.value = value;
  if (heir && selectionStart != null) heir.setSelectionRange(selectionStart, selectionEnd);
  return result;
}
