// Replaces what is shown without moving the reader: the focus, the scroll position and scrolled evidence all stay.
/* exported update, keepingPlace */
"use strict";

/** @param {Element | null} element */
function keyOf(element) {
  return element?.getAttribute("data-key") ?? element?.getAttribute("href");
}

/**
 * Leaves `parent` alone if nothing changed.
 * @type {(parent: HTMLElement, children: Child[]) => void}
 */
function update(parent, children) {
  const fresh = [...el("div", "", ...children).childNodes];
  if (fresh.length === parent.childNodes.length && fresh.every((node, at) => node.isEqualNode(parent.childNodes[at])))
    return;
  const focused = parent.contains(document.activeElement) && keyOf(document.activeElement);
  const boxes = () => [...parent.querySelectorAll(".evidence[data-key]")];
  const scrolled = new Map(boxes().map((box) => [keyOf(box), box.scrollTop]));
  parent.replaceChildren(...fresh);
  for (const box of boxes()) box.scrollTop = scrolled.get(keyOf(box)) ?? 0;
  const again =
    focused && [...parent.querySelectorAll("a, summary, button")].find((element) => keyOf(element) === focused);
  if (again instanceof HTMLElement) again.focus({ preventScroll: true });
}

/** Where each row and entry is, from the top of the window. */
function places() {
  const elements = [...byId("view").querySelectorAll(".row, .job, summary, .evidence[data-key]")];
  return new Map(elements.map((element) => [keyOf(element), element.getBoundingClientRect()]));
}

/**
 * Calls `draw`, and scrolls so that what was in sight stays where it was. At the top of the page, news comes into sight.
 * @param {() => void} draw
 */
function keepingPlace(draw) {
  const inSight = [...places()].filter(([, { top, bottom }]) => bottom > 0 && top < window.innerHeight);
  const wasAtTop = window.scrollY === 0;
  draw();
  if (wasAtTop) return;
  const after = places();
  const shifts = inSight.flatMap(([key, before]) => {
    const place = after.get(key);
    return place ? [place.top - before.top] : [];
  });
  // One row may have changed its rank, so the page follows the median.
  shifts.sort((left, right) => left - right);
  window.scrollBy(0, shifts.at(shifts.length >> 1) ?? 0);
}
