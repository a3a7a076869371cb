// The tabs, and the bar of filters beneath them.
/* exported showTabs, showFilters, watchFilters */
"use strict";

/** @type {Record<ListName, {name: string, search: string, menus: string[]}>} */
const LISTS = {
  now: { name: "Now", search: "Search pods, messages, evidence", menus: ["cluster", "namespace"] },
  failures: { name: "Failures", search: "Search messages, evidence, sources", menus: ["job", "kind"] },
  tests: { name: "Tests", search: "Search tests, messages, evidence", menus: ["job", "kind"] },
  jobs: { name: "Jobs", search: "Search jobs and their alerts", menus: [] },
  runs: { name: "Runs", search: "Search runs, commits, alerts", menus: ["job"] },
};
/** @type {Record<string, ListName>} */
const TAB_OF_DETAIL = { group: "failures", test: "tests", run: "runs" };
/** @type {(keyof Route)[]} */
const MENUS = ["cluster", "namespace", "job", "kind", "window", "sort"];

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(id));
}

/** @param {Scene} scene */
function showTabs({ overview, route }) {
  const current = listOf(route) ?? TAB_OF_DETAIL[route.view];
  const errors = overview.firing.filter((alert) => !alert.is_ci && alert.severity === "error").length;
  const count = Object.assign(badge(`${errors}`, "failed"), { title: `${counted(errors, "error")} in workloads` });
  const tabs = Object.entries(LISTS).map(([list, { name, menus }]) => {
    const narrowing = { ...narrowingOf(route), ...(menus.includes("job") ? {} : { job: "" }) };
    // What is firing must not hide behind a window that was chosen for another list.
    const href = address({ view: list === "failures" ? "" : list, ...(list === "now" ? {} : narrowing) });
    const tab = keyed(link(href, "", name, list === "now" && errors > 0 && count), `tab-${list}`);
    return Object.assign(tab, { ariaCurrent: String(list === current) });
  });
  update(byId("tabs"), tabs);
}

/**
 * Each value is its own name. The chosen one stays, even if nothing has it any more.
 * @type {(all: string, chosen: string, values: (string | null)[]) => string[][]}
 */
function choicesOf(all, chosen, values) {
  const names = [...new Set([chosen, ...values])].flatMap((value) => value || []).sort();
  return names.length > 0 ? [["", all], ...names.map((name) => [name, name])] : [];
}

/** @type {(scene: Scene, orders: [string, string][]) => Record<string, () => string[][]>} */
function menuChoices({ overview: { runs, firing }, route }, orders) {
  const windows = WINDOWS.map(({ key, name }) => [key, isSaved ? `${name} of the report` : name]);
  const reversed = orders
    .filter(([key]) => route.sort === `-${key}`)
    .map(([, name]) => [route.sort, `${name}, reversed`]);
  return {
    cluster: () =>
      choicesOf(
        "All clusters",
        route.cluster,
        firing.map((alert) => alert.cluster),
      ),
    namespace: () =>
      choicesOf(
        "All namespaces",
        route.namespace,
        firing.map((alert) => alert.namespace),
      ),
    job: () =>
      choicesOf(
        "All jobs",
        route.job,
        runs.map((run) => run.job),
      ),
    kind: () => [["", "All kinds"], ...orderNames(route.view === "tests" ? TEST_KINDS : GROUP_KINDS)],
    window: () => [["", "All time"], ...windows, ["dates", "Between two days"]],
    sort: () => [...orders, ...reversed],
  };
}

/**
 * `listing` is null on the page of a group or a test, which has only a job and a window.
 * @type {(scene: Scene, listing: Listing | null) => void}
 */
function showFilters(scene, listing) {
  const [{ route }, list] = [scene, listOf(scene.route)];
  const shown = list ? [...LISTS[list].menus, "window", "sort"] : ["job", "window"];
  const choices = menuChoices(scene, listing?.orders ?? []);
  for (const key of MENUS) {
    const [menu, options] = [field(key), shown.includes(key) ? choices[key]() : []];
    update(
      menu,
      options.map(([value, name]) => new Option(name, value)),
    );
    const value = options.some(([value]) => value === route[key]) ? route[key] : (options.at(0)?.[0] ?? "");
    if (menu.value !== value) menu.value = value;
    menu.hidden = options.length === 0;
  }
  // A date that is half typed has no value yet, and setting one would wipe it.
  for (const [id, value] of Object.entries({ search: route.q, from: route.from, to: route.to })) {
    if (field(id).value !== value) field(id).value = value;
  }
  field("from").hidden = field("to").hidden = route.window !== "dates";
  Object.assign(field("search"), { hidden: !list, placeholder: list ? LISTS[list].search : "" });
  byId("chips").hidden = !listing;
  update(byId("chips"), listing?.chips ?? []);
}

/** @param {(change: Partial<Route>) => void} filter */
function watchFilters(filter) {
  field("search").addEventListener("input", () => filter({ q: field("search").value }));
  for (const key of [...MENUS, "from", "to"]) {
    field(key).addEventListener("change", () => filter({ [key]: field(key).value }));
  }
}
