// Gets the data: from the server, or from the page itself when it was saved by `scan`.
// What is picked here for the saved page, selection.rs picks for the live one.
/* exported isSaved, loadStatus, loadOverview, loadAlerts, loadMatches, isFailure, hasWords */
"use strict";

const ALERTS_OF_LIST = 50;
const ALERTS_OF_RUN = 300;
const REQUEST_TIMEOUT_MS = 30_000;

const isSaved = document.getElementById("saved-overview") !== null;
/** @type {Alert[] | undefined} */
let parsedAlerts;

/** Parsed when first needed: they are most of a saved page, and its lists need none. */
function savedAlerts() {
  return (parsedAlerts ??= /** @type {Alert[]} */ (JSON.parse(byId("saved-alerts").textContent ?? "")));
}

/** @type {(path: string, query?: Record<string, string>) => Promise<any>} */
async function fetchJson(path, query = {}) {
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const response = await fetch(`data/${path}?${parameters}`, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
  return response.json();
}

/** @returns {Promise<ReaderStatus>} */
function loadStatus() {
  return fetchJson("status");
}

/** @returns {Promise<Overview>} */
async function loadOverview() {
  return isSaved ? JSON.parse(byId("saved-overview").textContent ?? "") : fetchJson("overview");
}

/** @param {Alert} alert */
function isFailure(alert) {
  return alert.severity === "error" || alert.outcome !== null;
}

/** @param {Alert} alert */
function isHit(alert) {
  return alert.status !== "superseded" && alert.severity !== "info";
}

/** @param {Scene} scene */
function narrowingQuery({ route, period }) {
  const iso = (/** @type {number | undefined} */ ms) => (ms && Number.isFinite(ms) ? new Date(ms).toISOString() : "");
  return { job: route.job, from: iso(period?.from), to: iso(period?.to) };
}

/** @type {(scene: Scene, alert: Alert) => boolean} */
function isWithinNarrowing({ route, period }, alert) {
  return (!route.job || alert.source.job === route.job) && overlaps(period, alert);
}

/** @type {(route: Route, alert: Alert) => boolean} */
function isShownBy(route, alert) {
  if (route.view === "alert") return alert.id === route.id;
  if (!isHit(alert)) return false;
  if (route.view === "group") return alert.fingerprint === route.fingerprint;
  if (route.view === "test") return alert.test === route.test && (!alert.suite || alert.suite === route.suite);
  return isRunOf(route, alert.source, alert.source.run);
}

/**
 * The alerts of the one thing that the scene shows.
 * @type {(scene: Scene) => Promise<AlertSelection>}
 */
async function loadAlerts(scene) {
  const { view, fingerprint, test, suite, cluster, run, id } = scene.route;
  if (!isSaved)
    return fetchJson("alerts", { view, fingerprint, test, suite, cluster, run, id, ...narrowingQuery(scene) });
  const hits = savedAlerts().filter((alert) => isShownBy(scene.route, alert) && isWithinNarrowing(scene, alert));
  hits.sort(
    (left, right) =>
      Number(isFailure(right)) - Number(isFailure(left)) || millis(right.last_seen) - millis(left.last_seen),
  );
  const alerts = hits.slice(0, view === "run" ? ALERTS_OF_RUN : ALERTS_OF_LIST);
  const links = new Set(alerts.flatMap((alert) => [alert.caused_by, alert.superseded_by, ...alert.related]));
  return { total: hits.length, alerts, linked: savedAlerts().filter((alert) => links.has(alert.id)) };
}

/** @type {(query: string, texts: unknown[]) => boolean} */
function hasWords(query, texts) {
  const text = texts.join("\n").toLowerCase();
  const words = query.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word));
}

/** @type {Record<ListName, (alert: Alert) => string>} */
const ROW_KEYS = {
  now: (alert) => alert.id,
  failures: (alert) => alert.fingerprint,
  tests: (alert) => [alert.suite, alert.test].join("\n"),
  jobs: (alert) => alert.source.job ?? "",
  runs: (alert) => runKey(alert.source, alert.source.run),
};

/** @param {Alert} alert */
function searchedTexts({ id, summary, rule, test, suite, owner, known_issue, fields, evidence, source, spread }) {
  const sources = Object.entries(source).filter(([name, value]) => name !== "origin" && typeof value === "string");
  const values = [...Object.values(fields), ...sources.map(([, value]) => value), ...Object.values(spread).flat()];
  return [id, summary, rule, test, suite, owner, known_issue, ...evidence, ...values];
}

/**
 * The keys of the list's rows that have an alert with every word of the search.
 * @type {(scene: Scene, list: ListName) => Promise<Set<string>>}
 */
async function loadMatches(scene, list) {
  const { q } = scene.route;
  if (!isSaved) return new Set(await fetchJson("search", { q, list, ...narrowingQuery(scene) }));
  const alerts = savedAlerts().filter((alert) => isHit(alert) && isWithinNarrowing(scene, alert));
  return new Set(alerts.filter((alert) => hasWords(q, searchedTexts(alert))).map(ROW_KEYS[list]));
}
