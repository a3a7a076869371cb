// The two lists, of failure groups and of runs, and the figures above them.
/* exported tiles, groupList, runList, causeOf, groupTags, verdictBadge, resultBadge, testCounts, emptyState */
"use strict";

const RUNS_IN_ROW = 30;
const VERDICTS = ["persistent", "new", "flaky", "gone"];
const RESULTS = ["failed", "abandoned", "unknown", "passed"];

/** @typedef {{chips: HTMLElement[], body: HTMLElement, total: number}} Listing */

/** @type {Record<string, (group: Group) => boolean>} */
const KINDS = {
  error: (group) => group.severity === "error",
  warning: (group) => group.severity === "warning",
  unexplained: (group) => group.unexplained,
  known: (group) => group.known_issue !== null,
  regression: (group) => group.regression,
};

/** @param {Overview} overview */
function tiles({ runs, groups, failures, unexplained }) {
  const finished = runs.filter((run) => run.result && run.result !== "unknown");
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
      { view: "runs" },
      "Runs passed",
      percent(passed, finished.length),
      `${passed.toLocaleString("en")} of ${counted(finished.length, "run")}`,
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
 * Every word of the query must be somewhere in the texts.
 * @type {(query: string) => (texts: () => (string | null)[]) => boolean}
 */
function searcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (texts) => {
    const text = words.length ? texts().join("\n").toLowerCase() : "";
    return words.every((word) => text.includes(word));
  };
}

/** @type {(route: Route, key: "verdict" | "result", choices: string[], values: (string | null)[]) => HTMLElement[]} */
function chips(route, key, choices, values) {
  return ["", ...choices].map((choice) => {
    const count = choice ? values.filter((value) => value === choice).length : values.length;
    const chip = link(
      address({ ...route, [key]: choice }),
      "",
      choice || "all",
      el("small", "", count.toLocaleString("en")),
    );
    chip.dataset.key = `chip-${choice}`;
    return Object.assign(chip, { ariaCurrent: String(route[key] === choice) });
  });
}

/** @type {(title: string, ...hint: Child[]) => HTMLElement} */
function emptyState(title, ...hint) {
  return el("div", "empty card", el("h2", "", title), el("p", "", ...hint));
}

/** @param {Route} route */
function nothingFits(route) {
  return emptyState("Nothing fits these filters", link(address({ view: route.view }), "", "Clear them"));
}

/** @type {(className: string, headings: string[], rows: HTMLElement[]) => HTMLElement} */
function table(className, headings, rows) {
  return el(
    "div",
    `list card ${className}`,
    el("div", "headings", ...headings.map((text) => el("span", "", text))),
    ...rows,
  );
}

/**
 * With a job chosen, a group's figures are those of that job.
 * @type {(overview: Overview, route: Route, limit: number) => Listing}
 */
function groupList(overview, route, limit) {
  const isFound = searcher(route.q);
  const isOfKind = Object.hasOwn(KINDS, route.kind) ? KINDS[route.kind] : () => true;
  const entries = overview.groups.flatMap((group) => {
    const { summary, rule, fingerprint, owner, known_issue, tests, places, jobs } = group;
    const at = route.job ? jobs.findIndex((job) => job.job === route.job) : 0;
    const texts = () => [
      summary,
      rule,
      fingerprint,
      owner,
      known_issue,
      ...tests,
      ...places,
      ...group.workloads,
      ...jobs.map((job) => job.job),
    ];
    return at >= 0 && isOfKind(group) && isFound(texts) ? [{ group, at, figures: route.job ? jobs[at] : group }] : [];
  });
  const shown = entries.filter(({ figures }) => !route.verdict || figures.verdict === route.verdict);
  shown.sort((left, right) => right.figures.runs_hit - left.figures.runs_hit);
  const rows = shown.slice(0, limit).map(({ group, at, figures }) => groupRow(overview, group, at, figures));
  const headings = ["Verdict", "Failure", "Latest runs", "Runs hit", "Last seen, UTC"];
  return {
    chips: chips(
      route,
      "verdict",
      VERDICTS,
      entries.map(({ figures }) => figures.verdict),
    ),
    body: rows.length ? table("groups", headings, rows) : nothingFits(route),
    total: shown.length,
  };
}

/** @param {Figures} figures */
function verdictBadge({ verdict }) {
  return verdict ? badge(verdict) : badge("no run", "workload");
}

/** @type {(overview: Overview, group: Group) => Group | undefined} */
function causeOf({ groups }, { caused_by }) {
  return caused_by ? groups.find(({ fingerprint }) => fingerprint === caused_by) : undefined;
}

/** @param {Group} group */
function groupTags(group) {
  const [workload, ...others] = group.workloads;
  return [
    el("code", "", group.rule),
    workload && badge(others.length > 0 ? `${workload} +${others.length}` : workload, "plain"),
    group.severity === "warning" && badge("warning", "plain"),
    group.unexplained && badge("unexplained", "plain"),
    group.retry && group.verdict !== "persistent" && badge("worth a retry", "plain"),
    group.regression ? badge("regression", "persistent") : group.known_issue && badge("known issue", "plain"),
    group.jobs.length > 0 && group.jobs.every((job) => job.pull_requests) && badge("pull requests only", "plain"),
  ];
}

/** @type {(overview: Overview, group: Group, at: number, figures: Figures) => HTMLElement} */
function groupRow(overview, group, at, figures) {
  const [test, ...others] = group.tests;
  const job = group.jobs.at(at);
  const { start = 0, end = 0 } = job ? overview.series[group.hits[at][0]] : {};
  const since = job?.since && (overview.runs.slice(start, end).find((run) => run.name === job.since)?.time ?? null);
  const otherJobs = figures === job ? 0 : group.jobs.filter((job) => job.counted).length - 1;
  const note = [job?.job, otherJobs > 0 && `+${otherJobs}`, job?.since && `since ${since ? day(since) : job.since}`];
  const cause = causeOf(overview, group);
  const hint = cause ? `Caused by: ${cause.summary}` : !group.unexplained && group.advice;
  return link(
    address({ view: "group", fingerprint: group.fingerprint }),
    "row",
    el("div", "", verdictBadge(figures)),
    el(
      "div",
      "what",
      Object.assign(el("div", "title", group.summary), { title: group.summary }),
      el(
        "div",
        "tags",
        ...groupTags(group),
        test && el("span", "cut", test),
        others.length > 0 && el("span", "", `+${others.length}`),
      ),
      hint && el("small", "cut", ...withCode(hint)),
    ),
    el(
      "div",
      "trend",
      job
        ? runStrip(overview, group.hits[at], { length: RUNS_IN_ROW, tone: `${job.verdict}` })
        : activityChart(group.activity),
      el("small", "cut", job ? note.filter(Boolean).join(" ") : group.activity.length > 0 && "alerts over time"),
    ),
    job
      ? el(
          "div",
          "figure",
          el("strong", "", `${figures.runs_hit}`),
          ` of ${figures.runs_seen}`,
          el("small", "", percent(figures.runs_hit, figures.runs_seen)),
        )
      : el("div", "figure", "–", el("small", "", counted(group.alerts, "alert"))),
    el("div", "when", moment(group.last_seen)),
  );
}

/** @param {Run} run */
function resultBadge({ result, name }) {
  return result ? badge(result) : badge(name ? "no result" : "no run", "workload");
}

/** @param {Run} run */
function testCounts({ passed, failed, flaked }) {
  const counts = Object.entries({ failed, flaked, passed }).filter(([, count]) => count > 0);
  return counts.map(([name, count]) => `${count} ${name}`).join(", ");
}

/** @type {(overview: Overview, route: Route, limit: number) => Listing} */
function runList(overview, route, limit) {
  const isFound = searcher(route.q);
  const runs = overview.runs.filter(
    (run) =>
      (!route.job || run.job === route.job) && isFound(() => [runName(run), run.job, run.cluster, run.pull_request]),
  );
  const shown = runs.filter((run) => !route.result || run.result === route.result).reverse();
  shown.sort((left, right) => newestFirst(left.time, right.time));
  const rows = shown.slice(0, limit).map((run) => {
    const place = [run.job, run.cluster, run.pull_request && `pull request ${run.pull_request}`]
      .filter(Boolean)
      .join(" · ");
    const alerts = [run.failures && counted(run.failures, "failure"), run.warnings && counted(run.warnings, "warning")];
    return link(
      runAddress(run, run.name),
      "row",
      el("div", "", resultBadge(run)),
      el("div", "what", el("div", "title", runName(run)), el("div", "tags", el("span", "cut", place))),
      el("div", "trend", testCounts(run) || "–"),
      el("div", "figure", alerts.filter(Boolean).join(", ") || "–"),
      el("div", "when", moment(run.time)),
    );
  });
  return {
    chips: chips(
      route,
      "result",
      RESULTS,
      runs.map((run) => run.result),
    ),
    body: rows.length ? table("runs", ["Result", "Run", "Tests", "Alerts", "Started, UTC"], rows) : nothingFits(route),
    total: shown.length,
  };
}
