// The small labels that several views put on runs, groups, tests and alerts.
/* exported verdictBadge, resultBadge, runName, testCounts, knownTags, groupTags, testTags, causeOf, shortCommit, breakOf */
"use strict";

/** @param {{verdict: Verdict | null}} subject */
function verdictBadge({ verdict }) {
  return verdict ? badge(verdict) : badge("no run", "workload");
}

/** @param {Run} run */
function resultBadge({ result, name }) {
  return result ? badge(result) : badge(name ? "no result" : "no run", "workload");
}

/** @param {Run} run */
function runName(run) {
  return run.name ?? (run.result ? "Runs with no name" : "Outside any run");
}

/** @param {Run} run */
function testCounts({ passed, failed, flaked }) {
  const counts = Object.entries({ failed, flaked, passed }).filter(([, count]) => count > 0);
  return counts.map(([name, count]) => `${count} ${name}`).join(", ");
}

/** @param {Known} known */
function knownTags({ known_issue, owner, fixed, regression }) {
  if (!known_issue) return [];
  const parts = [regression ? "regression" : "known issue", owner, fixed && `fixed ${day(fixed)}`];
  const tag = badge(parts.filter(Boolean).join(" · "), regression ? "plain persistent" : "plain");
  return [Object.assign(tag, { title: known_issue })];
}

/** @type {(overview: Overview, subject: Subject) => Child} */
function pullRequestTag(overview, { jobs }) {
  const isOnlyThere = jobs.length > 0 && jobs.every((job) => runAt(overview, job).pull_request);
  return isOnlyThere && badge("pull requests only", "plain");
}

/** @type {(overview: Overview, group: Group) => Child[]} */
function groupTags(overview, group) {
  const [workload, ...others] = group.workloads;
  return [
    el("code", "", group.rule),
    ...knownTags(group),
    workload && badge(others.length > 0 ? `${workload} +${others.length}` : workload, "plain"),
    group.severity === "warning" && badge("warning", "plain"),
    group.unexplained && badge("unexplained", "plain"),
    group.retry && group.verdict !== "persistent" && group.verdict !== "routine" && badge("worth a retry", "plain"),
    pullRequestTag(overview, group),
  ];
}

/** @type {(overview: Overview, test: Test, standing: Standing) => Child[]} */
function testTags(overview, test, { verdict }) {
  // A test that used to flake and is now broken must not invite a retry.
  const isFlake = test.proven_flake && verdict !== "persistent";
  return [isFlake && badge("proven flake", "plain flaky"), ...knownTags(test), pullRequestTag(overview, test)];
}

/** @type {(overview: Overview, group: Group) => Group | undefined} */
function causeOf({ groups }, { caused_by }) {
  return caused_by ? groups.find(({ fingerprint }) => fingerprint === caused_by) : undefined;
}

/** @param {string} commit */
function shortCommit(commit) {
  return /^[0-9a-f]{12,}$/i.test(commit) ? commit.slice(0, 8) : commit;
}

/**
 * The first run of a job's break, and the last good one. The run before a pull request's is another change.
 * @type {(overview: Overview, job: JobStory | undefined) => {bad: Run, good?: Run} | null}
 */
function breakOf(overview, job) {
  if (job?.since === undefined) return null;
  const bad = runAt(overview, job, job.since);
  return {
    bad,
    good: job.last_good === undefined || bad.pull_request ? undefined : runAt(overview, job, job.last_good),
  };
}
