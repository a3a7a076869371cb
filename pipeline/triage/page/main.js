// Shows what the address names, and keeps it up to date.
"use strict";

const ROWS_AT_A_TIME = 50;
const POLL_MS = 1000;
/** After an update, the page rests for this many times as long as the update took. */
const REST_FACTOR = 4;
/** Ages and windows move with the clock, although the data stays. */
const REDRAW_MS = 30_000;
/** A search reads every alert, so it waits for a pause in the typing. */
const TYPING_PAUSE_MS = 120;

/** @type {Record<ListName, {draw: (scene: ListScene) => Listing, rows: (overview: Overview) => unknown[]}>} */
const LISTINGS = {
  now: { draw: firingList, rows: (overview) => overview.firing },
  failures: { draw: groupList, rows: (overview) => overview.groups },
  tests: { draw: testList, rows: (overview) => overview.tests },
  jobs: { draw: jobList, rows: (overview) => overview.series },
  runs: { draw: runList, rows: (overview) => overview.runs },
};

const state = {
  /** @type {Overview | null} */
  overview: null,
  version: NaN,
  isCaughtUp: isSaved,
  /** Why what is shown may be out of date. */
  problem: "",
  /** Where "Back" leads from the page of one thing, with the rows and the scroll position that it had. */
  list: { address: "#", rows: ROWS_AT_A_TIME, scroll: 0 },
  isListShown: false,
  /** Counts calls of `show`, so that a slow answer for an earlier address is dropped. */
  turn: 0,
  shownAt: 0,
};

/** @type {(overview: Overview, list: ListName) => HTMLElement} */
function nothingYet({ groups }, list) {
  if (state.problem) return emptyState("Nothing is known", "The alerts cannot be read at the moment.");
  if (!state.isCaughtUp) return emptyState("Reading from Kafka", "Failures will appear here as they are read.");
  if (list === "now" && groups.length > 0) {
    const latest = groups.reduce((latest, group) =>
      millis(group.last_seen) > millis(latest.last_seen) ? group : latest,
    );
    return emptyState("No alert is firing", `The last was seen at ${moment(latest.last_seen)} UTC.`);
  }
  if (list === "tests" && groups.length > 0)
    return emptyState("No failed test was found", link("#", "", "Other failures or warnings"), " were.");
  const things = { now: "alerts", failures: "failures", tests: "failed tests", jobs: "jobs", runs: "runs" }[list];
  if (isSaved) return emptyState(`No ${things}`, "None was found in these logs.");
  const [run, publish] = ["flakewatch run", "flakewatch scan --publish"].map((command) => el("code", "", command));
  return emptyState(`No ${things} yet`, "They appear here as ", run, " or ", publish, " publishes them.");
}

/** @param {number} left */
function moreButton(left) {
  const button = keyed(el("button", "", `Show more (${left.toLocaleString("en")} left)`), "more");
  button.addEventListener("click", () => {
    state.list.rows += ROWS_AT_A_TIME;
    void show();
  });
  return button;
}

/**
 * Fetches what a list needs, and returns what draws it.
 * @type {(scene: Scene, list: ListName) => Promise<() => void>}
 */
async function prepareList(scene, list) {
  const { overview, route } = scene;
  const matches = route.q.trim() ? await loadMatches(scene, list) : null;
  /** @type {ListScene["isFound"]} */
  const isFound = (keys, texts) => !matches || keys.some((key) => matches.has(key)) || hasWords(route.q, texts());
  return () => {
    const listing = LISTINGS[list].draw({ ...scene, isFound, limit: state.list.rows });
    const [isEmpty, left] = [LISTINGS[list].rows(overview).length === 0, listing.total - state.list.rows];
    const forgotten = overview.forgotten_through;
    const note = forgotten && `History up to ${moment(forgotten)} UTC was dropped to stay within memory_mib.`;
    showFilters(scene, listing);
    byId("filters").hidden = isEmpty;
    byId("tiles").hidden = list !== "failures" || isOneRun(overview);
    update(byId("tiles"), list === "failures" ? tiles(overview) : []);
    update(byId("heading"), []);
    const body = isEmpty ? [nothingYet(overview, list)] : listing.body;
    update(byId("view"), [...body, left > 0 && moreButton(left), note && el("p", "note", note)]);
    document.title = list === "failures" ? "flakewatch" : `${LISTS[list].name} · flakewatch`;
  };
}

/** @type {(scene: Scene) => Promise<{heading: Child[], body: Child[]} | null | undefined>} */
async function detailPage(scene) {
  const { groups, tests, runs } = scene.overview;
  const { route } = scene;
  if (route.view === "group") {
    const group = groups.find(({ fingerprint }) => fingerprint === route.fingerprint);
    return group && groupPage(scene, group, await loadAlerts(scene));
  }
  if (route.view === "test") {
    const named = tests.filter(({ test }) => test === route.test);
    // An alert may lack the suite that the test's other alerts name.
    const test = named.find(({ suite }) => (suite ?? "") === route.suite) ?? (route.suite ? undefined : named.at(0));
    return test && testPage(scene, test, await loadAlerts({ ...scene, route: { ...route, suite: test.suite ?? "" } }));
  }
  if (route.view === "run") {
    const run = runs.find((run) => isRunOf(route, run, run.name));
    return run && runPage(scene, run, await loadAlerts(scene));
  }
  const selection = /^[0-9a-f]{16}$/.test(route.id) ? await loadAlerts(scene) : null;
  return selection?.total ? alertPage(scene, selection.alerts[0], selection.linked) : null;
}

/** @type {(scene: Scene) => Promise<() => void>} */
async function prepareDetail(scene) {
  const [page, { view }] = [await detailPage(scene), scene.route];
  const absence = state.isCaughtUp
    ? emptyState(`No such ${view}`, "It may be older than the history that is held, or its run was published again.")
    : nothingYet(scene.overview, "failures");
  return () => {
    showFilters(scene, null);
    byId("filters").hidden = !page || (view !== "group" && view !== "test") || isOneRun(scene.overview);
    byId("tiles").hidden = true;
    update(byId("heading"), [link(state.list.address, "back", "← Back to the list"), ...(page?.heading ?? [])]);
    update(byId("view"), page?.body ?? [absence]);
    document.title = `${document.querySelector("h1")?.textContent ?? "Not found"} · flakewatch`;
  };
}

/**
 * `scroll` is where to scroll to. Without it, the reader's place is kept.
 * @param {number} [scroll]
 */
async function show(scroll) {
  const [{ overview }, route, turn] = [state, routeOf(location.hash), ++state.turn];
  if (!overview) return;
  if (route.q && scroll !== undefined) await new Promise((resume) => setTimeout(resume, TYPING_PAUSE_MS));
  if (turn !== state.turn) return;
  const [scene, list] = [{ overview, route, period: periodOf(overview, route) }, listOf(route)];
  const draw = await (list ? prepareList(scene, list) : prepareDetail(scene)).catch(
    (error) => () => update(byId("view"), [emptyState("This could not be loaded", `${error}`)]),
  );
  if (turn !== state.turn) return;
  showTabs(scene);
  if (scroll === undefined) {
    keepingPlace(draw);
  } else {
    draw();
    window.scrollTo(0, scroll);
  }
  Object.assign(state, { isListShown: list !== null, shownAt: performance.now() });
}

function navigate() {
  const route = routeOf(location.hash);
  if (listOf(route) && address(route) !== state.list.address) {
    state.list = { address: address(route), rows: ROWS_AT_A_TIME, scroll: 0 };
  }
  state.isListShown = false;
  return show(listOf(route) ? state.list.scroll : 0);
}

/** @param {Partial<Route>} change */
function filter(change) {
  history.replaceState(null, "", address({ ...routeOf(location.hash), ...change }));
  void navigate();
}

/** @type {(text: string, tone: string, notice?: string | null) => void} */
function setStatus(text, tone, notice) {
  byId("status").className = tone;
  update(byId("status"), [text]);
  byId("notice").hidden = !notice;
  update(byId("notice"), [notice]);
}

async function poll() {
  const began = performance.now();
  try {
    const { version, caught_up, problem } = await loadStatus();
    // Redrawing would take away text that the reader is about to copy.
    const isSelecting = document.getSelection()?.isCollapsed === false;
    const isStale = version !== state.version || caught_up !== state.isCaughtUp || (problem ?? "") !== state.problem;
    if (!isSelecting && (isStale || began - state.shownAt > REDRAW_MS)) {
      const overview = isStale ? await loadOverview() : state.overview;
      Object.assign(state, { overview, version, isCaughtUp: caught_up, problem: problem ?? "" });
      await show();
    }
    if (problem) setStatus("Kafka is not being read", "failed", `What is shown may be out of date: ${problem}`);
    else if (isStale && isSelecting) setStatus("Paused while text is selected", "flaky");
    else setStatus(caught_up ? "Live" : "Catching up", caught_up ? "passed" : "flaky");
  } catch (error) {
    state.version = NaN;
    setStatus("Disconnected", "failed", `flakewatch does not answer, so what is shown may be out of date. (${error})`);
  }
  setTimeout(poll, Math.min(10 * POLL_MS, POLL_MS + REST_FACTOR * (performance.now() - began)));
}

async function start() {
  document.getElementById("plain")?.remove();
  history.scrollRestoration = "manual";
  window.addEventListener("hashchange", navigate);
  window.addEventListener("scroll", () => {
    if (state.isListShown && listOf(routeOf(location.hash))) state.list.scroll = window.scrollY;
  });
  watchFilters(filter);
  if (isSaved) {
    state.overview = await loadOverview();
    setStatus("Saved report", "workload");
    // One run has no trends, so its timeline is what there is to see.
    const [only, ...others] = state.overview.runs;
    if (only && others.length === 0 && !location.href.includes("#"))
      history.replaceState(null, "", runAddress(only, only.name));
  } else {
    void poll();
  }
  await navigate();
}

void start();
