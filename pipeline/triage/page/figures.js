// Counts runs within the chosen job and time window. Verdicts rest on all runs, and come with the data.
/* exported DAY_MS, WINDOWS, periodOf, isIn, overlaps, runAt, symbolsOf, tally, standingOf, interval, isOneRun */
"use strict";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** Of the normal distribution, for 95%. The same as in rate.rs. */
const QUANTILE = 1.96;

const WINDOWS = [
  { key: "1h", name: "Last hour", ms: HOUR_MS },
  { key: "24h", name: "Last 24 hours", ms: DAY_MS },
  { key: "7d", name: "Last 7 days", ms: 7 * DAY_MS },
  { key: "30d", name: "Last 30 days", ms: 30 * DAY_MS },
];

/**
 * A saved page's windows end with the last thing in it, so that it reads the same on any day.
 * @type {(overview: Overview, route: Route) => Period | null}
 */
function periodOf({ runs, groups }, { window, from, to }) {
  if (window === "dates") return { from: Date.parse(from) || -Infinity, to: Date.parse(to) + DAY_MS || Infinity };
  const length = WINDOWS.find(({ key }) => key === window)?.ms;
  if (!length) return null;
  const times = () => [...runs.map((run) => run.time), ...groups.map((group) => group.last_seen)];
  const end = isSaved ? times().reduce((last, time) => Math.max(last, millis(time)), 0) : Date.now();
  return { from: end - length, to: Infinity };
}

/** @type {(period: Period | null, seen: Seen) => boolean} */
function overlaps(period, { first_seen, last_seen }) {
  return !period || (!!last_seen && millis(last_seen) >= period.from && millis(first_seen ?? last_seen) < period.to);
}

/** @type {(period: Period | null, time: string | null) => boolean} */
function isIn(period, time) {
  return overlaps(period, { first_seen: time, last_seen: time });
}

/**
 * One run has no trends.
 * @param {Overview} overview
 */
function isOneRun({ series }) {
  return isSaved && series.length === 1 && series[0].end - series[0].start === 1;
}

/** @type {(overview: Overview, job: {series: number}, position?: number) => Run} */
function runAt({ runs, series }, job, position = 0) {
  return runs[series[job.series].start + position];
}

/**
 * One symbol for each run.
 * @param {Story} story
 */
function symbolsOf(story) {
  return story.replace(/(\d+)(\D)/g, (_, count, symbol) => symbol.repeat(Number(count)));
}

/**
 * For each position among all runs, how many of those before it are in the scene's window.
 * @type {WeakMap<Scene, number[]>}
 */
const runsInWindowBefore = new WeakMap();

/** @param {Scene} scene */
function windowCounts(scene) {
  let counts = runsInWindowBefore.get(scene);
  if (!counts) {
    let count = 0;
    counts = [0, ...scene.overview.runs.map((run) => (count += Number(isIn(scene.period, run.time))))];
    runsInWindowBefore.set(scene, counts);
  }
  return counts;
}

/**
 * Adds to `sum` the runs of a story that are in the window. It begins at `start` among all runs.
 * @type {(scene: Scene, story: Story, start: number, sum?: Tally) => Tally}
 */
function tally(scene, story, start, sum = { seen: 0, failed: 0, flaked: 0 }) {
  const before = windowCounts(scene);
  let at = start;
  for (const [, repeats, symbol] of story.matchAll(/(\d*)(\D)/g)) {
    const end = at + Number(repeats || 1);
    const count = before[end] - before[at];
    if (symbol !== "-") sum.seen += count;
    if (symbol === "x") sum.failed += count;
    if (symbol === "f") sum.flaked += count;
    at = end;
  }
  return sum;
}

/**
 * Null if it was not seen in the chosen job and window.
 * @type {(scene: Scene, subject: Subject) => Standing | null}
 */
function standingOf(scene, subject) {
  const { overview, route, period } = scene;
  const chosen = route.job ? subject.jobs.find((job) => runAt(overview, job).job === route.job) : undefined;
  if (route.job && !chosen) return null;
  const jobs = chosen ? [chosen] : subject.jobs.filter((job) => job.counted);
  const sum = { seen: 0, failed: 0, flaked: 0 };
  for (const job of jobs) tally(scene, job.story, overview.series[job.series].start, sum);
  if (!chosen && subject.elsewhere !== undefined) tally(scene, overview.passes[subject.elsewhere], 0, sum);
  const { verdict, last_seen } = chosen ?? subject;
  const isSeen = jobs.length > 0 ? sum.failed + sum.flaked > 0 || isIn(period, last_seen) : overlaps(period, subject);
  return isSeen ? { ...sum, jobs, verdict, last_seen, text: chosen?.text } : null;
}

/**
 * Wilson's interval for a share of runs.
 * @type {(part: number, whole: number) => {low: number, high: number}}
 */
function interval(part, whole) {
  if (whole === 0) return { low: 0, high: 1 };
  const square = QUANTILE ** 2;
  const middle = (part + square / 2) / (whole + square);
  const radius = (QUANTILE * Math.sqrt(part * (1 - part / whole) + square / 4)) / (whole + square);
  return { low: part === 0 ? 0 : middle - radius, high: part === whole ? 1 : middle + radius };
}
