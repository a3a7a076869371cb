// The list of tests that have failed or flaked.
/* exported TEST_KINDS, testList */
"use strict";

/** @typedef {{test: Test, standing: Standing}} TestRow */

/** @type {Record<string, {name: string, has: (test: Test) => boolean}>} */
const TEST_KINDS = {
  proven: { name: "Proven flakes", has: (test) => test.proven_flake },
  unowned: { name: "No known issue", has: (test) => test.known_issue === null },
  known: { name: "Known issues", has: (test) => test.known_issue !== null },
  regression: { name: "Regressions", has: (test) => test.regression },
};

/**
 * Rates are ranked by the low end of their interval, so that 1 of 1 does not lead.
 * @type {(part: number, standing: Standing) => number}
 */
function worstFirst(part, { seen }) {
  return -interval(part, seen).low;
}

/** @type {Record<string, Order<TestRow>>} */
const TEST_ORDERS = {
  worst: {
    name: "Worst first",
    by: ({ standing }) => [
      Number(standing.verdict === "gone"),
      worstFirst(standing.failed + standing.flaked, standing),
    ],
  },
  flakiest: {
    name: "Flakiest",
    by: ({ standing }) => [
      Number(standing.verdict !== "flaky"),
      worstFirst(standing.failed + standing.flaked, standing),
    ],
  },
  failed: { name: "Failure rate", by: ({ standing }) => [worstFirst(standing.failed, standing)] },
  flaked: { name: "Flake rate", by: ({ standing }) => [worstFirst(standing.flaked, standing)] },
  last: lastSeenOrder,
  verdict: { name: "Verdict", by: ({ standing }) => [VERDICTS.indexOf(standing.verdict ?? "")] },
  name: { name: "Name", by: ({ test }) => [test.test.toLowerCase()] },
};

/** @type {(scene: ListScene) => Listing} */
function testList(scene) {
  const { overview, route, isFound } = scene;
  const isOfKind = Object.hasOwn(TEST_KINDS, route.kind) ? TEST_KINDS[route.kind].has : () => true;
  const rows = overview.tests.flatMap((test) => {
    const keys = [test.suite, null].map((suite) => [suite, test.test].join("\n"));
    const texts = () => [test.test, test.suite, test.owner, test.known_issue, ...test.fingerprints];
    const standing = isOfKind(test) && isFound(keys, texts) && standingOf(scene, test);
    return standing ? [{ test, standing }] : [];
  });
  return tableListing(scene, rows, {
    className: "tests",
    headings: [
      ["Verdict", "verdict"],
      ["Test", "name"],
      ["Latest runs"],
      ["Failed", "failed"],
      ["Passed on a retry", "flaked"],
      ["Last seen, UTC", "last"],
    ],
    orders: TEST_ORDERS,
    chips: { key: "verdict", choices: VERDICTS, of: ({ standing }) => standing.verdict },
    draw: (row) => testRow(scene, row),
  });
}

/** @type {(scene: Scene, row: TestRow) => HTMLElement} */
function testRow(scene, { test, standing }) {
  const { overview, route } = scene;
  const { failed, flaked, seen } = standing;
  const { good, bad } = breakOf(overview, standing.jobs[0]) ?? {};
  const hasRange = good?.commit && bad?.commit && good.commit !== bad.commit;
  const tags = [
    ...testTags(overview, test, standing),
    hasRange && el("code", "", `good ${shortCommit(`${good.commit}`)}, bad ${shortCommit(`${bad.commit}`)}`),
    test.fingerprints.length > 1 && el("span", "", `${test.fingerprints.length} messages`),
    test.suite && el("span", "cut", test.suite),
  ];
  const isAlone = isOneRun(overview);
  /** @type {(name: string, part: number, tone: string) => HTMLElement} */
  const rate = (name, part, tone) =>
    el("div", "named", !isAlone && el("small", "name", name), !isAlone && rateFigure(part, seen, tone));
  return link(
    testAddress(test, narrowingOf(route)),
    "row",
    el("div", "", isAlone ? badge(failed ? "failed" : "flaked", failed ? "failed" : "flaky") : verdictBadge(standing)),
    el(
      "div",
      "what",
      titleOf(test.test),
      el("div", "tags", ...tags),
      el("small", "cut", standing.text ?? test.message),
    ),
    isAlone ? el("div", "trend") : trendCell(scene, standing),
    rate("Failed", failed, "failed"),
    rate("Passed on a retry", flaked, "flaky"),
    el("div", "when", moment(standing.last_seen)),
  );
}
