// One alert: its heading, and beneath that its evidence and facts. Also the page of one alert.
/* exported alertEntry, alertPage, facts, knownFacts, guidance, placeLink */
"use strict";

/**
 * What the reader opened or closed, so that a live update leaves it as it is.
 * @type {Map<string, boolean>}
 */
const unfolded = new Map();

/** @param {[string, Child][]} pairs */
function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return el("dl", "facts", ...known.flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)]));
}

/** @type {(known: Known) => [string, Child][]} */
function knownFacts({ known_issue, owner, fixed, regression }) {
  return [
    [regression ? "Regression of" : "Known issue", known_issue && outsideLink(known_issue)],
    ["Owner", owner],
    ["Fixed", fixed],
  ];
}

/** @type {(finding: Finding) => [string, Child][]} */
function guidance(finding) {
  const { advice, links } = finding;
  return [
    ["Advice", advice && el("span", "", ...withCode(advice))],
    ...knownFacts(finding),
    ["Links", links.length > 0 && el("div", "stack", ...links.map(outsideLink))],
  ];
}

/** @param {Alert} alert */
function alertLink(alert) {
  return link(alertAddress(alert), "", alert.summary);
}

/**
 * Leads to the alert's run, or to what its cluster logged outside any.
 * @param {Alert} alert
 */
function placeLink({ source }) {
  const { cluster, job, run, namespace, workload } = source;
  const outsideRuns = [cluster, workload && [namespace, workload].filter(Boolean).join("/")];
  const place = (job || run ? [job, run] : outsideRuns).filter(Boolean).join(" · ") || "Timeline";
  return Object.assign(link(runAddress(source, run), "cut place", place), { title: place });
}

/**
 * Offers the alert as a file, which `rules draft` reads.
 * @param {Alert} alert
 */
function saveButton(alert) {
  const button = keyed(el("button", "", "Save as JSON"), `save-${alert.id}`);
  button.addEventListener("click", () => {
    const href = `data:application/json,${encodeURIComponent(JSON.stringify(alert))}`;
    Object.assign(link(href, ""), { download: `alert-${alert.id}.json` }).click();
  });
  return button;
}

/** @param {Source} source */
function sourceText({ cluster, namespace, pod, container, node, file, line, topic, partition, offset }) {
  const places = [
    cluster,
    [namespace, pod, container].filter(Boolean).join("/"),
    node && `node ${node}`,
    file && (line ? `${file}:${line}` : file),
    topic && `${topic}, partition ${partition}, offset ${offset}`,
  ];
  return places.filter(Boolean).join(" · ");
}

/** @param {Alert} alert */
function alertTags(alert) {
  const state = alert.outcome && alert.outcome !== "failed" ? alert.outcome : alert.status;
  return [
    alert.count > 1 && badge(`×${alert.count.toLocaleString("en")}`, "plain"),
    alert.incomplete && badge("incomplete", "plain"),
    alert.muted && badge("muted", "plain"),
    state !== "firing" && state !== "expired" && badge(state, state === "flaked" ? "flaky" : "plain"),
    // Earlier releases gave an alert no link of its own.
    webLink(alert.url ?? alert.source.url, "Log"),
  ];
}

/** @type {(alert: Alert, linked: Alert[], extra: [string, Child][]) => HTMLElement} */
function alertBody(alert, linked, extra) {
  const [cause, successor] = [alert.caused_by, alert.superseded_by].map((id) =>
    linked.find((other) => other.id === id),
  );
  const suspects = linked.filter((other) => alert.related.includes(other.id));
  const fields = Object.entries(alert.fields).filter(([name]) => name !== "message");
  const fieldTags = fields.map(([name, value]) => el("code", "", el("span", "", `${name} `), value));
  const details = facts([
    ["Test", alert.test && link(testAddress(alert), "", alert.test)],
    ["Replaced by", successor && alertLink(successor)],
    ["Caused by", cause && alertLink(cause)],
    ["Near in time", suspects.length > 0 && el("div", "stack", ...suspects.map(alertLink))],
    ["Fields", fields.length > 0 && el("div", "fields", ...fieldTags)],
    ["Source", sourceText(alert.source)],
    ["Pods", alert.spread.pod?.filter(Boolean).join(", ")],
    ["Commit", alert.source.commit && el("code", "", alert.source.commit)],
    ["Muted", alert.mute_reason],
    ...extra,
    [
      "Alert",
      el("span", "actions", el("code", "", alert.id), link(alertAddress(alert), "", "Link to it"), saveButton(alert)),
    ],
  ]);
  return el("div", "body", evidence(alert), details);
}

/**
 * @param {Alert} alert
 * @param {{heading: Child[], isOpen: boolean, linked: Alert[], extra: [string, Child][]}} options
 */
function alertEntry(alert, { heading, isOpen, linked, extra }) {
  const summary = keyed(el("summary", "", ...heading, ...alertTags(alert)), alert.id);
  const entry = el("details", "alert", summary);
  entry.open = unfolded.get(alert.id) ?? isOpen;
  if (entry.open) {
    unfolded.set(alert.id, true);
    entry.append(alertBody(alert, linked, extra));
  }
  summary.addEventListener("click", (event) => {
    if (event.target instanceof HTMLAnchorElement) return;
    unfolded.set(alert.id, !entry.open);
    if (entry.childElementCount === 1) entry.append(alertBody(alert, linked, extra));
  });
  return entry;
}

/** @type {(scene: Scene, alert: Alert, linked: Alert[]) => {heading: Child[], body: Child[]}} */
function alertPage(scene, alert, linked) {
  const { first_seen, last_seen, severity, status } = alert;
  const group = scene.overview.groups.find(({ fingerprint }) => fingerprint === alert.fingerprint);
  const tags = [
    badge(severity, severity === "error" ? "failed" : "flaky"),
    (status === "firing" || status === "expired") && badge(status, "plain"),
    el("code", "", alert.rule),
    ...knownTags(alert),
    ...alertTags(alert),
  ];
  const times = new Set([first_seen, last_seen].filter(Boolean).map(moment));
  const body = alertBody(alert, linked, [
    ["Seen", times.size > 0 && `${[...times].join(" to ")} UTC`],
    [alert.source.run ? "Run" : "Around it", placeLink(alert)],
    ["History", group && historyLink(scene, group)],
    ...guidance(alert),
  ]);
  return {
    heading: [el("h1", "", alert.summary), el("div", "tags lead", ...tags)],
    body: [el("section", "card panel lone", body)],
  };
}

window.addEventListener("hashchange", () => unfolded.clear());
