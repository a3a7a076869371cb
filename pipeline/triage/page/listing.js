// What the lists share: chips, sorting, headings, and the figures above them.
/* exported RUNS_IN_ROW, VERDICTS, tiles, chips, sortRows, orderNames, tableListing, nothingFits, titleOf, trendCell, lastSeenOrder */
"use strict";

const RUNS_IN_ROW = 30;
const VERDICTS = ["persistent", "new", "flaky", "routine", "gone"];

/** @type {Order<{standing: Standing}>} */
const lastSeenOrder = { name: "Last seen", by: ({ standing }) => [-millis(standing.last_seen)] };

/** @param {Overview} overview */
function tiles({ runs, groups, failures, unexplained }) {
  const finished = runs.filter((run) => run.name && run.result && run.result !== "unknown");
  const passed = finished.filter((run) => run.result === "passed").length;
  /** @type {(route: Partial<Route>, name: string, figure: string, note: string, tone?: string) => HTMLElement} */
  const tile = (route, name, figure, note, tone = "") =>
    link(address(route), "tile card", el("span", "", name), el("strong", tone, figure), el("small", "", note));
  /** @type {(verdict: Verdict, name: string, note: string) => HTMLElement} */
  const verdictTile = (verdict, name, note) => {
    const count = groups.filter((group) => group.verdict === verdict).length;
    return tile({ verdict }, name, count.toLocaleString("en"), note, count ? verdict : "");
  };
  return [
    tile(
      { view: "jobs" },
      "Runs passed",
      percent(passed, finished.length),
      finished.length ? `${passed.toLocaleString("en")} of ${counted(finished.length, "run")}` : "no run has a result",
    ),
    verdictTile("persistent", "Persistent", "hit every recent run of a job"),
    verdictTile("new", "New", "first seen in recent runs"),
    tile(
      { kind: "unexplained" },
      "Unexplained",
      percent(unexplained, failures),
      `${unexplained.toLocaleString("en")} of ${counted(failures, "failure")}`,
    ),
  ];
}

/**
 * A choice that nothing has is left out.
 * @type {(route: Route, key: FilterKey, choices: string[], values: (string | null)[]) => HTMLElement[]}
 */
function chips(route, key, choices, values) {
  return ["", ...choices].flatMap((choice) => {
    const count = choice ? values.filter((value) => value === choice).length : values.length;
    if (count === 0 && choice && route[key] !== choice) return [];
    const figure = el("small", "", count.toLocaleString("en"));
    const chip = keyed(link(address({ ...route, [key]: choice }), "", choice || "all", figure), `chip-${choice}`);
    return [Object.assign(chip, { ariaCurrent: String(route[key] === choice) })];
  });
}

/**
 * `route.sort` is the key of an order, after `-` to reverse it. Without one, the first order holds.
 * @type {<Row>(rows: Row[], orders: Record<string, Order<Row>>, route: Route) => Row[]}
 */
function sortRows(rows, orders, { sort }) {
  const key = sort.replace(/^-/, "");
  const { by } = Object.hasOwn(orders, key) ? orders[key] : Object.values(orders)[0];
  const ranked = rows.map((row) => ({ row, rank: by(row) }));
  ranked.sort((left, right) => {
    const at = left.rank.findIndex((value, at) => value !== right.rank[at]);
    return at < 0 ? 0 : (left.rank[at] < right.rank[at] ? -1 : 1) * (sort.startsWith("-") ? -1 : 1);
  });
  return ranked.map(({ row }) => row);
}

/** @type {(orders: Record<string, {name: string}>) => [string, string][]} */
function orderNames(orders) {
  return Object.entries(orders).map(([key, { name }]) => [key, name]);
}

/** @param {Route} route */
function nothingFits(route) {
  return emptyState("Nothing fits these filters", link(address({ view: route.view }), "", "Clear them"));
}

/**
 * A heading with the key of an order sorts by it, and at a second click reverses it.
 * @type {(route: Route, heading: string[]) => HTMLElement}
 */
function columnHeading(route, [text, key]) {
  if (!key) return el("span", "", text);
  const direction = route.sort === key ? "sorted" : route.sort === `-${key}` ? "sorted reversed" : "";
  return keyed(link(address({ ...route, sort: route.sort === key ? `-${key}` : key }), direction, text), `sort-${key}`);
}

/**
 * @template Row
 * @param {ListScene} scene
 * @param {Row[]} rows
 * @param {object} table
 * @param {string} table.className
 * @param {string[][]} table.headings
 * @param {Record<string, Order<Row>>} table.orders
 * @param {{key: FilterKey, choices: string[], of: (row: Row) => string | null}} table.chips
 * @param {(row: Row) => HTMLElement} table.draw
 * @returns {Listing}
 */
function tableListing({ route, limit }, rows, { className, headings, orders, chips: { key, choices, of }, draw }) {
  const chosen = rows.filter((row) => !route[key] || of(row) === route[key]);
  const head = el("div", "headings", ...headings.map((heading) => columnHeading(route, heading)));
  const drawn = sortRows(chosen, orders, route).slice(0, limit).map(draw);
  return {
    chips: chips(route, key, choices, rows.map(of)),
    body: [drawn.length ? el("div", `list card ${className}`, head, ...drawn) : nothingFits(route)],
    total: chosen.length,
    orders: orderNames(orders),
  };
}

/** @param {string} text */
function titleOf(text) {
  return Object.assign(el("div", "title", text), { title: text });
}

/**
 * The latest runs of the most telling job, with its name and where its break began.
 * @type {(scene: Scene, standing: Standing) => HTMLElement}
 */
function trendCell(scene, { jobs: [job, ...others] }) {
  if (!job) return el("div", "trend");
  const bad = breakOf(scene.overview, job)?.bad;
  const since = bad && (bad.commit ? shortCommit(bad.commit) : bad.time ? day(bad.time) : bad.name);
  const note = [runAt(scene.overview, job).job, others.length > 0 && `+${others.length}`, since && `since ${since}`];
  return el(
    "div",
    "trend",
    runStrip(scene, job, { length: RUNS_IN_ROW, tone: job.verdict }),
    el("small", "cut", note.filter(Boolean).join(" ")),
  );
}
