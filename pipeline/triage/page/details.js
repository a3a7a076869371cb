// The pages of one failure group and of one test.
/* exported groupPage, testPage, historyLink */
"use strict";

const RUNS_IN_DETAIL = 90;
const NAMES_SHOWN = 12;

/** @type {Record<Verdict, string>} */
const MEANINGS = {
  persistent: "It hit each of a job's latest runs that got this far. Treat it as broken: a retry is unlikely to help.",
  new: "It has only just appeared, so it is too early to call it a flake.",
  flaky: "It comes and goes.",
  routine: "Runs that did not fail have this warning too, so it is no sign of a break.",
  gone: "It has stayed away for longer than it used to.",
};

/** @param {Child[]} items */
function someOf(items) {
  const left = items.length - NAMES_SHOWN;
  const shown = items.slice(0, NAMES_SHOWN).map((item) => el("span", "", item));
  return items.length > 0 && el("div", "stack", ...shown, left > 0 && el("small", "", `and ${left} more`));
}

/**
 * Leads to a group, and says how often it was seen in all.
 * @type {(scene: Scene, group: Group) => HTMLElement}
 */
function historyLink({ overview }, group) {
  const standing = !isOneRun(overview) && standingOf({ overview, route: routeOf(""), period: null }, group);
  const text =
    standing && standing.verdict
      ? `${standing.verdict}, in ${standing.failed + standing.flaked} of ${counted(standing.seen, "run")}`
      : counted(group.alerts, "alert");
  return link(groupAddress(group), "", text);
}

/** @param {Run} run */
function commitOfRun(run) {
  const where = link(runAddress(run, run.name), "", `run ${run.name}`);
  return el("span", "", run.commit && el("code", "", run.commit), run.commit && " in ", where, `, ${moment(run.time)}`);
}

/** @type {(overview: Overview, standing: Standing) => [string, Child][]} */
function verdictFacts(overview, { verdict, jobs }) {
  if (!verdict || isOneRun(overview)) return [];
  const { good, bad } = breakOf(overview, jobs[0]) ?? {};
  const isSameCommit = good?.commit && good.commit === bad?.commit;
  const outside = isSameCommit ? " It had passed on the same commit, so look for a change outside the code." : "";
  return [
    ["Verdict", `${MEANINGS[verdict]}${outside}`],
    ["Last good", good && commitOfRun(good)],
    ["First bad", bad && commitOfRun(bad)],
  ];
}

/** @type {(scene: Scene, job: JobStory) => HTMLElement} */
function jobStoryRow(scene, job) {
  const { overview } = scene;
  const [first, bad] = [runAt(overview, job), breakOf(overview, job)?.bad];
  const notes = [first.pull_request && "pull requests", !job.counted && "not counted", bad && `since ${bad.name}`];
  const { seen, failed, flaked } = tally(scene, job.story, overview.series[job.series].start);
  const row = el(
    "div",
    "job",
    el("div", "", job.counted ? verdictBadge(job) : badge(job.verdict, "plain")),
    el("div", "what", titleOf(first.job ?? "Runs with no job"), el("small", "cut", notes.filter(Boolean).join(", "))),
    runStrip(scene, job, { length: RUNS_IN_DETAIL, tone: job.counted ? job.verdict : "workload", isLinked: true }),
    el("div", "figure", el("strong", "", `${failed + flaked}`), ` of ${seen}`),
  );
  return keyed(row, `job ${first.job} ${first.pull_request !== null}`);
}

/** @type {(scene: Scene, subject: Subject, standing: Standing) => Child} */
function trendSection(scene, subject, standing) {
  const { overview, route } = scene;
  const jobs = subject.jobs.filter((job) => !route.job || runAt(overview, job).job === route.job);
  if (jobs.length === 0 || isOneRun(overview)) return null;
  const seen = standing.jobs.reduce(
    (sum, job) => sum + tally(scene, job.story, overview.series[job.series].start).seen,
    0,
  );
  const others = standing.seen > seen ? `, and none of ${standing.seen - seen} in other jobs` : "";
  const figures = `${standing.failed + standing.flaked} of the ${counted(seen, "run")} that got this far${others}`;
  return section("Trend", figures, rateChart(scene, standing), ...jobs.map((job) => jobStoryRow(scene, job)));
}

/** @type {(selection: AlertSelection, textOf: (alert: Alert) => string) => HTMLElement} */
function occurrences({ alerts, linked, total }, textOf) {
  const entries = alerts.map((alert, at) => {
    const heading = [el("time", "", moment(alert.last_seen)), el("span", "title", textOf(alert)), placeLink(alert)];
    // Once the reader has one open, a newer one does not open above it.
    return alertEntry(alert, { heading, isOpen: at === 0 && unfolded.size === 0, linked, extra: [] });
  });
  const note =
    total > alerts.length ? `the latest ${alerts.length} of ${total}; a time window shows others` : `${total}`;
  return section("Occurrences", note, ...entries);
}

/** @param {Route} route */
function notSeenHere(route) {
  const everywhere = address({ ...route, job: "", window: "", from: "", to: "" });
  return emptyState("It was not seen in this job or time", link(everywhere, "", "Show all of its history"));
}

/** @type {(scene: Scene, group: Group, selection: AlertSelection) => {heading: Child[], body: Child[]}} */
function groupPage(scene, group, selection) {
  const { overview, route } = scene;
  const [standing, cause] = [standingOf(scene, group), causeOf(overview, group)];
  const verdict = standing && !isOneRun(overview) && verdictBadge(standing);
  const heading = [
    el("h1", "", standing?.text ?? group.summary),
    el("div", "tags lead", verdict, ...groupTags(overview, group)),
  ];
  if (!standing) return { heading, body: [notSeenHere(route)] };
  const tests = overview.tests.filter(({ fingerprints }) => fingerprints.includes(group.fingerprint));
  const about = facts([
    ...verdictFacts(overview, standing),
    ...guidance(group),
    ["Caused by", cause && link(groupAddress(cause), "", cause.summary)],
    ["Tests", someOf(tests.map((test) => link(testAddress(test), "", test.test)))],
    ["Workloads", someOf(group.workloads)],
    ["First seen", !route.job && group.first_seen && `${moment(group.first_seen)} UTC`],
    ["Last seen", standing.last_seen && `${moment(standing.last_seen)} UTC`],
    ["Fingerprint", el("code", "", group.fingerprint)],
    ["Write a rule", group.unexplained && el("code", "", "flakewatch rules draft LOG_OR_ALERT_JSON")],
  ]);
  const list = occurrences(selection, (alert) => alert.summary);
  return { heading, body: [el("section", "card panel", about), trendSection(scene, group, standing), list] };
}

/** @type {(scene: Scene, test: Test, selection: AlertSelection) => {heading: Child[], body: Child[]}} */
function testPage(scene, test, selection) {
  const { overview, route } = scene;
  const standing = standingOf(scene, test);
  const hasRates = standing && standing.seen > 0 && !isOneRun(overview);
  const tags = hasRates ? [verdictBadge(standing), ...testTags(overview, test, standing)] : knownTags(test);
  const heading = [el("h1", "", test.test), el("div", "tags lead", ...tags, el("span", "", test.suite))];
  if (!standing) return { heading, body: [notSeenHere(route)] };
  const commit = test.flaked_on_commit;
  const proof = commit
    ? el("span", "", "It failed and passed on ", el("code", "", commit))
    : "It has passed on a retry.";
  const groups = new Map(overview.groups.map((group) => [group.fingerprint, group]));
  const failures = test.fingerprints.flatMap((fingerprint) => groups.get(fingerprint) ?? []);
  const about = facts([
    ...verdictFacts(overview, standing),
    [standing.verdict === "persistent" ? "Earlier flake" : "Proven flake", test.proven_flake && proof],
    ["Failed", hasRates && rateFigure(standing.failed, standing.seen, "failed")],
    ["Passed on a retry", hasRates && rateFigure(standing.flaked, standing.seen, "flaky")],
    ...knownFacts(test),
    ["Its failures", someOf(failures.map((group) => link(groupAddress(group), "", group.summary)))],
  ]);
  const list = occurrences(selection, (alert) => alert.fields.message ?? alert.summary);
  return { heading, body: [el("section", "card panel", about), trendSection(scene, test, standing), list] };
}
