// The address after `#` holds the view and its filters, so a link shows others what the reader sees.
/* exported routeOf, address, listOf, narrowingOf, runAddress, groupAddress, testAddress, alertAddress, runKey, isRunOf */
"use strict";

/** @type {Route} */
const BLANK_ROUTE = {
  ...{ view: "", cluster: "", job: "", run: "", fingerprint: "", test: "", suite: "", id: "" },
  ...{ q: "", verdict: "", result: "", origin: "", kind: "", namespace: "", window: "", from: "", to: "", sort: "" },
};
const DETAIL_VIEWS = ["group", "test", "run", "alert"];

/** @type {(hash: string) => Route} */
function routeOf(hash) {
  return { ...BLANK_ROUTE, ...Object.fromEntries(new URLSearchParams(hash.slice(1))) };
}

/** @param {Partial<Route>} route */
function address(route) {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`;
}

/**
 * Null for the page of one thing.
 * @type {(route: Route) => ListName | null}
 */
function listOf({ view }) {
  if (DETAIL_VIEWS.includes(view)) return null;
  return view === "now" || view === "tests" || view === "jobs" || view === "runs" ? view : "failures";
}

/**
 * The job and the time window, which the reader takes along from view to view.
 * @type {(route: Route) => Partial<Route>}
 */
function narrowingOf({ view, job, window, from, to }) {
  return { job: view === "run" ? "" : job, window, from, to };
}

/** @type {(place: {cluster: string | null, job: string | null}, name: string | null) => string} */
function runAddress({ cluster, job }, name) {
  return address({ view: "run", cluster: cluster ?? "", job: job ?? "", run: name ?? "" });
}

/** @type {(group: {fingerprint: string}, narrowing?: Partial<Route>) => string} */
function groupAddress({ fingerprint }, narrowing = {}) {
  return address({ view: "group", fingerprint, ...narrowing });
}

/** @type {(test: {test: string | null, suite: string | null}, narrowing?: Partial<Route>) => string} */
function testAddress({ test, suite }, narrowing = {}) {
  return address({ view: "test", test: test ?? "", suite: suite ?? "", ...narrowing });
}

/** @param {{id: string}} alert */
function alertAddress({ id }) {
  return address({ view: "alert", id });
}

/** @type {(place: {cluster: string | null, job: string | null}, name: string | null) => string} */
function runKey({ cluster, job }, name) {
  return [cluster, job, name].join("\n");
}

/** @type {(route: Route, place: {cluster: string | null, job: string | null}, name: string | null) => boolean} */
function isRunOf(route, place, name) {
  return runKey(place, name) === runKey(route, route.run);
}
