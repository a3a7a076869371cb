// The lists of jobs and of runs.
/* exported jobList, runList */
"use strict";

const RESULTS = ["failed", "abandoned", "unknown", "passed"];

/** @typedef {{series: number, latest: Run, passed: number, finished: number, broken: number}} JobRow */

/** @type {Record<string, Order<JobRow>>} */
const JOB_ORDERS = {
  // By the high end of the interval, so that 0 of 1 does not lead.
  rate: { name: "Lowest pass rate", by: ({ passed, finished }) => [interval(passed, finished).high, -finished] },
  broken: { name: "Persistent failures", by: ({ broken }) => [-broken] },
  last: { name: "Last run", by: ({ latest }) => [-millis(latest.time)] },
  result: { name: "Last result", by: ({ latest }) => [RESULTS.indexOf(latest.result ?? "")] },
  name: { name: "Name", by: ({ latest }) => [latest.job?.toLowerCase() ?? ""] },
};

/** @type {Record<string, Order<{run: Run, at: number}>>} */
const RUN_ORDERS = {
  time: { name: "Newest first", by: ({ run, at }) => [-millis(run.time), -at] },
  failures: { name: "Most failures", by: ({ run }) => [-run.failures, -run.warnings] },
  result: { name: "Result", by: ({ run }) => [RESULTS.indexOf(run.result ?? ""), -millis(run.time)] },
  job: { name: "Job", by: ({ run, at }) => [run.job?.toLowerCase() ?? "", -at] },
};

/**
 * A run with no result, or an unknown one, is neither a pass nor a failure.
 * @param {Run} run
 */
function resultSymbol({ result }) {
  return result === "passed" ? "." : result === "failed" || result === "abandoned" ? "x" : "-";
}

/** @type {(scene: ListScene) => Listing} */
function jobList(scene) {
  const { overview, period, isFound } = scene;
  const broken = overview.series.map(() => 0);
  for (const job of overview.groups.flatMap((group) => group.jobs))
    broken[job.series] += Number(job.verdict === "persistent");
  const rows = overview.series.flatMap(({ start, end }, series) => {
    const runs = overview.runs.slice(start, end).filter((run) => isIn(period, run.time));
    const [latest, symbols] = [runs.at(-1), runs.map(resultSymbol)];
    if (!latest || !isFound([latest.job ?? ""], () => [latest.job, latest.cluster])) return [];
    const [passed, failed] = [".", "x"].map((wanted) => symbols.filter((symbol) => symbol === wanted).length);
    return [{ series, latest, passed, finished: passed + failed, broken: broken[series] }];
  });
  return tableListing(scene, rows, {
    className: "jobs",
    headings: [
      ["Last result", "result"],
      ["Job", "name"],
      ["Latest runs"],
      ["Passed", "rate"],
      ["Persistent", "broken"],
      ["Last run, UTC", "last"],
    ],
    orders: JOB_ORDERS,
    chips: { key: "result", choices: RESULTS, of: ({ latest }) => latest.result },
    draw: (row) => jobRow(scene, row),
  });
}

/** @type {(scene: Scene, row: JobRow) => HTMLElement} */
function jobRow(scene, { series, latest, passed, finished, broken }) {
  const { start, end } = scene.overview.series[series];
  const story = scene.overview.runs.slice(start, end).map(resultSymbol).join("");
  const row = link(
    address({ ...narrowingOf(scene.route), view: "runs", job: latest.job ?? "" }),
    "row",
    el("div", "", resultBadge(latest)),
    el(
      "div",
      "what",
      titleOf(latest.job ?? "Runs with no job"),
      latest.pull_request && el("small", "", "pull requests"),
    ),
    el("div", "trend", runStrip(scene, { series, story }, { length: RUNS_IN_ROW, tone: "failed", hit: "Failed" })),
    el("div", "named", el("small", "name", "Passed"), rateFigure(passed, finished, "passed")),
    el("div", "figure", broken > 0 && badge(counted(broken, "failure"), "persistent")),
    el("div", "when", moment(latest.time)),
  );
  return keyed(row, `job ${latest.job} ${latest.pull_request !== null}`);
}

/** @type {(scene: ListScene) => Listing} */
function runList(scene) {
  const { overview, route, period, isFound } = scene;
  const rows = overview.runs.flatMap((run, at) => {
    const texts = () => [runName(run), run.job, run.cluster, run.pull_request, run.commit];
    const fits = (!route.job || run.job === route.job) && isIn(period, run.time);
    return fits && isFound([runKey(run, run.name)], texts) ? [{ run, at }] : [];
  });
  return tableListing(scene, rows, {
    className: "runs",
    headings: [["Result", "result"], ["Run", "job"], ["Tests"], ["Alerts", "failures"], ["Started, UTC", "time"]],
    orders: RUN_ORDERS,
    chips: { key: "result", choices: RESULTS, of: ({ run }) => run.result },
    draw: ({ run }) => runRow(run),
  });
}

/** @param {Run} run */
function runRow(run) {
  const place = [run.job, run.cluster, run.pull_request && `pull request ${run.pull_request}`].filter(Boolean);
  const tags = [
    place.length > 0 && el("span", "cut", place.join(" · ")),
    run.commit && el("code", "", shortCommit(run.commit)),
  ];
  const alerts = [run.failures && counted(run.failures, "failure"), run.warnings && counted(run.warnings, "warning")];
  return link(
    runAddress(run, run.name),
    "row",
    el("div", "", resultBadge(run)),
    el("div", "what", titleOf(runName(run)), el("div", "tags", ...tags)),
    el("div", "trend", testCounts(run) || "–"),
    el("div", "figure", alerts.filter(Boolean).join(", ") || "–"),
    el("div", "when", moment(run.time)),
  );
}
