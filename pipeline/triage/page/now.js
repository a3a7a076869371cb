// The view for whoever is on call: what is firing, by cluster, namespace and workload.
/* exported firingList */
"use strict";

/** @type {Record<string, Order<Firing>>} */
const FIRING_ORDERS = {
  newest: { name: "Newest first", by: (alert) => [Number(alert.is_ci), -millis(alert.last_seen)] },
  began: { name: "Latest to begin", by: (alert) => [-millis(alert.first_seen ?? alert.last_seen)] },
  count: { name: "Most matches", by: (alert) => [-alert.count] },
  place: { name: "Place", by: (alert) => [placeOf(alert).join("\n"), -millis(alert.last_seen)] },
};

/** @param {Firing} alert */
function placeOf({ cluster, namespace, name, is_ci }) {
  return [cluster, namespace, name ?? (is_ci ? "Tests" : "Unnamed source")].filter((part) => part !== null);
}

/** @param {Firing} alert */
function originOf(alert) {
  return alert.is_ci ? "CI" : "workloads";
}

/** @type {(scene: ListScene) => Listing} */
function firingList({ overview, route, period, isFound, limit }) {
  const found = overview.firing.filter(
    (alert) =>
      (!route.cluster || alert.cluster === route.cluster) &&
      (!route.namespace || alert.namespace === route.namespace) &&
      overlaps(period, alert) &&
      isFound([alert.id], () => []),
  );
  const chosen = found.filter((alert) => !route.origin || originOf(alert) === route.origin);
  /** @type {Map<string, Firing[]>} */
  const places = new Map();
  for (const alert of sortRows(chosen, FIRING_ORDERS, route).slice(0, limit)) {
    const key = [originOf(alert), ...placeOf(alert)].join("\n");
    places.set(key, [...(places.get(key) ?? []), alert]);
  }
  const leftOut = overview.firing_left_out;
  return {
    chips: chips(route, "origin", ["workloads", "CI"], found.map(originOf)),
    body: [
      ...(places.size > 0 ? [...places.values()].map(placeCard) : [nothingFits(route)]),
      leftOut > 0 && el("p", "note", `${counted(leftOut, "older alert")} firing too. Failures lists their groups.`),
    ],
    total: chosen.length,
    orders: orderNames(FIRING_ORDERS),
  };
}

/** @param {Firing[]} alerts */
function placeCard(alerts) {
  const parts = placeOf(alerts[0]);
  const outer = parts.slice(0, -1).map((part) => `${part} / `);
  const heading = el("h2", "", el("span", "", ...outer), parts.at(-1), alerts[0].is_ci && badge("CI", "plain"));
  return el("section", "list card firing", heading, ...alerts.map(firingRow));
}

/** @param {Firing} alert */
function firingRow(alert) {
  const { severity, last_seen, first_seen, count, instances, location } = alert;
  const tags = [
    el("code", "", alert.rule),
    ...knownTags(alert),
    alert.muted && badge("muted", "plain"),
    alert.is_consequence && badge("has a known cause", "plain"),
    instances.length > 0 && el("span", "cut", `${alert.is_ci ? "run" : "pod"} ${instances.join(", ")}`),
    (alert.test ?? location) && el("span", "cut", alert.test ?? location),
  ];
  const when = el(
    "div",
    "when",
    last_seen && !isSaved ? age(last_seen) : moment(last_seen),
    count > 1 && el("small", "", `${count.toLocaleString("en")} times since ${moment(first_seen)}`),
  );
  const row = el(
    "div",
    "row",
    el("div", "", badge(severity, severity === "error" ? "failed" : "flaky")),
    el("div", "what", link(alertAddress(alert), "title", alert.summary), el("div", "tags", ...tags)),
    Object.assign(when, { title: `${moment(last_seen)} UTC` }),
    el("div", "figure", webLink(alert.url, "Log")),
  );
  return keyed(row, alert.id);
}
