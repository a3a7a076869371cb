// The list of failure groups.
/* exported GROUP_KINDS, groupList */
"use strict";

/** @typedef {{group: Group, standing: Standing}} GroupRow */

/** @type {Record<string, {name: string, has: (group: Group) => boolean}>} */
const GROUP_KINDS = {
  error: { name: "Errors", has: (group) => group.severity === "error" },
  warning: { name: "Warnings", has: (group) => group.severity === "warning" },
  unexplained: { name: "Unexplained", has: (group) => group.unexplained },
  known: { name: "Known issues", has: (group) => group.known_issue !== null },
  regression: { name: "Regressions", has: (group) => group.regression },
};

/**
 * A workload that fails now comes first, and what no longer fails anything comes last.
 * @param {GroupRow} row
 */
function urgency({ group, standing: { verdict } }) {
  if (group.is_firing && group.severity === "error") return 0;
  if (verdict === "gone") return 3;
  return verdict === "routine" || (!verdict && !group.is_firing) ? 2 : 1;
}

/** @type {Record<string, Order<GroupRow>>} */
const GROUP_ORDERS = {
  urgent: {
    name: "Most urgent",
    by: (row) => [urgency(row), -row.standing.failed - row.standing.flaked, -millis(row.standing.last_seen)],
  },
  hits: { name: "Runs hit", by: ({ standing }) => [-standing.failed - standing.flaked] },
  last: lastSeenOrder,
  first: { name: "Latest to appear", by: ({ group }) => [-millis(group.first_seen)] },
  verdict: { name: "Verdict", by: ({ standing }) => [VERDICTS.indexOf(standing.verdict ?? "")] },
  name: { name: "Name", by: ({ group, standing }) => [(standing.text ?? group.summary).toLowerCase()] },
};

/** @type {(scene: ListScene) => Listing} */
function groupList(scene) {
  const { overview, route, isFound } = scene;
  const isOfKind = Object.hasOwn(GROUP_KINDS, route.kind) ? GROUP_KINDS[route.kind].has : () => true;
  const rows = overview.groups.flatMap((group) => {
    const { summary, rule, fingerprint, owner, known_issue, tests, workloads } = group;
    const texts = () => [summary, rule, fingerprint, owner, known_issue, ...tests, ...workloads];
    const standing = isOfKind(group) && isFound([fingerprint], texts) && standingOf(scene, group);
    return standing ? [{ group, standing }] : [];
  });
  return tableListing(scene, rows, {
    className: "groups",
    headings: [
      ["Verdict", "verdict"],
      ["Failure", "name"],
      ["Latest runs"],
      ["Runs hit", "hits"],
      ["Last seen, UTC", "last"],
    ],
    orders: GROUP_ORDERS,
    chips: { key: "verdict", choices: VERDICTS, of: ({ standing }) => standing.verdict },
    draw: (row) => groupRow(scene, row),
  });
}

/**
 * A test whose message varies has several groups, and each of them alone would mislead.
 * @type {(overview: Overview, row: GroupRow) => Child}
 */
function testVerdictTag({ tests }, { group, standing }) {
  if (group.tests.length !== 1 || (standing.verdict !== "gone" && standing.verdict !== "new")) return null;
  const test = tests.find(({ fingerprints }) => fingerprints.includes(group.fingerprint));
  const verdict = test?.jobs.find((job) => job.series === standing.jobs[0].series)?.verdict;
  return (verdict === "flaky" || verdict === "persistent") && badge(`its test is ${verdict}`, `plain ${verdict}`);
}

/** @type {(scene: Scene, row: GroupRow) => HTMLElement} */
function groupRow(scene, row) {
  const [{ overview, route }, { group, standing }] = [scene, row];
  const [test, ...others] = group.tests;
  const cause = causeOf(overview, group);
  const hint = cause ? `Caused by: ${cause.summary}` : !group.unexplained && !group.known_issue && group.advice;
  const [hits, isInRuns] = [standing.failed + standing.flaked, standing.jobs.length > 0];
  const tags = [
    ...groupTags(overview, group),
    testVerdictTag(overview, row),
    test && el("span", "cut", test),
    others.length > 0 && el("span", "", `+${others.length}`),
  ];
  const hasTrend = isInRuns && !isOneRun(overview);
  const severity = badge(group.severity, group.severity === "error" ? "failed" : "flaky");
  const outsideRuns = group.is_firing ? badge("firing", group.severity === "error" ? "failed" : "flaky") : null;
  return link(
    groupAddress(group, narrowingOf(route)),
    "row",
    el("div", "", hasTrend ? verdictBadge(standing) : isInRuns ? severity : (outsideRuns ?? verdictBadge(standing))),
    el(
      "div",
      "what",
      titleOf(standing.text ?? group.summary),
      el("div", "tags", ...tags),
      hint && el("small", "cut hint", ...withCode(hint)),
    ),
    hasTrend
      ? trendCell(scene, standing)
      : el("div", "trend", group.activity.length > 0 && activityChart(group.activity)),
    hasTrend
      ? el(
          "div",
          "figure",
          el("strong", "", `${hits}`),
          ` of ${standing.seen}`,
          el("small", "", percent(hits, standing.seen)),
        )
      : el("div", "figure", counted(group.alerts, "alert")),
    el("div", "when", moment(standing.last_seen)),
  );
}
