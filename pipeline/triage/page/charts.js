// Draws trends. The charts are rows of plain boxes, so they take their colours from the style sheet.
/* exported runStrip, activityChart, rateChart, meter, rateFigure */
"use strict";

const MAX_RATE_BARS = 60;

/** @type {Record<string, {className: string, meaning: string}>} */
const SYMBOLS = {
  x: { className: "hit", meaning: "hit" },
  f: { className: "hit flaked", meaning: "passed on a retry" },
  ".": { className: "", meaning: "not hit" },
  "-": { className: "unreached", meaning: "did not get this far" },
};

/** @type {(element: HTMLElement, label: string) => HTMLElement} */
function asImage(element, label) {
  return Object.assign(element, { role: "img", ariaLabel: label, title: label });
}

/**
 * A mark for each of the last `length` runs of a series in the window: tall where it was hit.
 * @param {Scene} scene
 * @param {{series: number, story: Story}} job
 * @param {{length: number, tone: string, isLinked?: boolean, hit?: string}} options
 */
function runStrip({ overview, period }, job, { length, tone, isLinked, hit = "Hit" }) {
  const symbols = symbolsOf(job.story);
  const marks = [];
  for (let at = symbols.length - 1; at >= 0 && marks.length < length; at--) {
    const [run, { className, meaning }] = [runAt(overview, job, at), SYMBOLS[symbols[at]]];
    if (!isIn(period, run.time)) continue;
    const label = `${runName(run)}, ${moment(run.time)}: ${meaning}`;
    // The list of occurrences leads to the same runs, without a hundred stops for the Tab key.
    const linked = () =>
      Object.assign(link(runAddress(run, run.name), className), { title: label, ariaLabel: label, tabIndex: -1 });
    marks.unshift(isLinked ? linked() : el("i", className));
  }
  const strip = el("div", `strip ${tone}`, ...marks);
  const hits = strip.querySelectorAll(".hit").length;
  return isLinked ? strip : asImage(strip, `${hit} ${hits} of the last ${counted(marks.length, "run")}`);
}

/** @param {number[]} counts */
function activityChart(counts) {
  const most = Math.max(...counts);
  const bars = counts.map((count) => {
    const bar = el("i", count ? "hit" : "");
    if (count) bar.style.height = `${30 + (70 * count) / most}%`;
    return bar;
  });
  return asImage(el("div", "strip workload", ...bars), "Alerts from the first to the last");
}

/**
 * The share of runs hit, by day or by as many days as make the chart fit. Null when it would add nothing to the strips.
 * @type {(scene: Scene, standing: Standing) => HTMLElement | null}
 */
function rateChart({ overview, period }, { jobs, verdict }) {
  const runs = jobs.flatMap((job) =>
    [...symbolsOf(job.story)].flatMap((symbol, at) => {
      const { time } = runAt(overview, job, at);
      const isCounted = time && symbol !== "-" && isIn(period, time);
      return isCounted ? [{ day: Math.floor(millis(time) / DAY_MS), isHit: symbol !== "." }] : [];
    }),
  );
  const first = runs.reduce((least, run) => Math.min(least, run.day), Infinity);
  const last = runs.reduce((most, run) => Math.max(most, run.day), -Infinity);
  if (!(last > first)) return null;

  const step = Math.ceil((last - first + 1) / MAX_RATE_BARS);
  const buckets = Array.from({ length: Math.floor((last - first) / step) + 1 }, () => ({ hit: 0, seen: 0 }));
  for (const run of runs) {
    const bucket = buckets[Math.floor((run.day - first) / step)];
    bucket.seen += 1;
    bucket.hit += Number(run.isHit);
  }
  if (buckets.every(({ seen }) => seen <= 1)) return null;
  const dateOf = (/** @type {number} */ days) => day(new Date(days * DAY_MS).toISOString());
  const bars = buckets.map(({ hit, seen }, at) => {
    const fill = el("b");
    fill.style.height = hit ? `max(2px, ${(100 * hit) / seen}%)` : "0";
    const title = `${dateOf(first + at * step)}: ${hit} of ${counted(seen, "run")}`;
    return Object.assign(el("i", seen ? "seen" : "", fill), { title });
  });
  const caption = `Share of runs hit, ${step === 1 ? "each day" : `every ${step} days`}`;
  return el(
    "figure",
    `rate ${verdict}`,
    el("div", "scale", el("span", "", "100%"), el("span", "", "50%"), el("span", "", "0")),
    asImage(el("div", "bars", ...bars), caption),
    el("figcaption", "", el("span", "", dateOf(first)), el("span", "", caption), el("span", "", dateOf(last))),
  );
}

/**
 * A track that is filled between two shares of its length.
 * @type {(from: number, to: number, tone: string) => HTMLElement}
 */
function meter(from, to, tone) {
  const fill = el("i");
  fill.style.marginLeft = `min(${100 * from}%, 100% - 4px)`;
  fill.style.width = `max(4px, ${100 * (to - from)}%)`;
  return el("div", `meter ${tone}`, fill);
}

/**
 * A share of runs, above the interval in which the true rate is likely to lie.
 * @type {(part: number, whole: number, tone: string) => HTMLElement}
 */
function rateFigure(part, whole, tone) {
  if (whole === 0) return el("div", "share", "–");
  const { low, high } = interval(part, whole);
  const range = `${Math.floor(100 * low)}–${Math.ceil(100 * high)}%`;
  return el(
    "div",
    part ? "share" : "share none",
    el("div", "", el("strong", "", percent(part, whole)), el("small", "", ` ${part} of ${whole}`)),
    asImage(meter(low, high, part ? tone : "plain"), `95% interval: ${range}`),
    el("small", "", `likely ${range}`),
  );
}
