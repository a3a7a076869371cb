// Makes elements, links and small pieces of text. Strings only ever become text nodes.
/* exported el, byId, link, outsideLink, webLink, keyed, badge, withCode, counted, percent, moment, day, age, millis, section, emptyState */
"use strict";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
function el(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @type {(href: string, className: string, ...children: Child[]) => HTMLAnchorElement} */
function link(href, className, ...children) {
  return Object.assign(el("a", className, ...children), { href });
}

/**
 * Anyone who can write to the alerts topic chooses these, so only web addresses become links.
 * @type {(url: string | null, text: string, className?: string) => HTMLElement | null}
 */
function webLink(url, text, className = "out") {
  if (!url || !/^https?:\/\//i.test(url)) return null;
  return Object.assign(link(url, className, text), { rel: "noreferrer", target: "_blank", title: url });
}

/** @param {string} url */
function outsideLink(url) {
  return webLink(url, url.replace(/^https?:\/\//i, ""), "") ?? el("span", "", url);
}

/**
 * By its key, a redraw knows an element again.
 * @type {<Kind extends HTMLElement>(element: Kind, key: string) => Kind}
 */
function keyed(element, key) {
  element.dataset.key = key;
  return element;
}

/** @type {(title: string, note: string, ...children: Child[]) => HTMLElement} */
function section(title, note, ...children) {
  return el("section", "card panel", el("h2", "", title, note && el("small", "", note)), ...children);
}

/** @type {(title: string, ...hint: Child[]) => HTMLElement} */
function emptyState(title, ...hint) {
  return el("div", "empty card", el("h2", "", title), el("p", "", ...hint));
}

/** @type {(text: string, tone?: string) => HTMLElement} */
function badge(text, tone = text) {
  return el("span", `badge ${tone}`, text);
}

/**
 * Advice puts names in backticks.
 * @param {string} text
 */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", "", part) : part));
}

/** @type {(count: number, noun: string) => string} */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {(part: number, whole: number) => string} */
function percent(part, whole) {
  if (whole === 0) return "–";
  const rounded = Math.round((100 * part) / whole);
  if (rounded === 0 && part > 0) return "<1%";
  return rounded === 100 && part < whole ? ">99%" : `${rounded}%`;
}

/** @param {string} time */
function day(time) {
  return time.slice(0, 10);
}

/**
 * Times stay in UTC, as the logs beside them are.
 * @param {string | null} time
 */
function moment(time) {
  return time ? `${day(time)} ${time.slice(11, 16)}` : "–";
}

/**
 * An unknown time sorts as the oldest.
 * @param {string | null} time
 */
function millis(time) {
  return time ? Date.parse(time) : 0;
}

/** @param {string} time */
function age(time) {
  const minutes = Math.floor((Date.now() - millis(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} hours ago` : `${Math.floor(minutes / 1440)} days ago`;
}
