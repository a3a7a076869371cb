// Invented CI history for the page to show: Ginkgo logs from the pods of GitLab jobs, the same every time.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const MARKUP = "</script><img src=x onerror=document.title=1><b>bold</b>";
const RUNS_OF_A_JOB = 36;
export const FIRST_RUN_MS = Date.UTC(2026, 2, 2, 3);
export const HOUR_MS = 3_600_000;

/** @typedef {{test: string, message?: string, before?: string, flaked?: boolean}} Failure */

/** @param {number} run */
export function buildId(run) {
  return `${710_000 + run}`;
}

/** @param {number} day */
export function commitOf(day) {
  return createHash("sha1").update(`${day}`).digest("hex");
}

/**
 * A suffix such as Kubernetes generates.
 * @param {number} seed
 */
function suffix(seed) {
  const bytes = createHash("sha256").update(`${seed}`).digest().subarray(0, 5);
  return Array.from(bytes, (byte) => "bcdfghjklmnpqrstvwxz2456789"[byte % 27]).join("");
}

/** @param {string} test */
function flakeReport(test) {
  return `------------------------------
↺ [FLAKEY TEST - TOOK 2 ATTEMPTS TO PASS] [4.004 seconds]
${test.replace(" [It]", "")}
/src/e2e/shop_test.go:31
------------------------------
`;
}

/**
 * @param {number} startMs
 * @param {Failure[]} failures
 */
export function suiteLog(startMs, failures) {
  const iso = (/** @type {number} */ minutes) => new Date(startMs + minutes * 60_000).toISOString();
  const ginkgo = (/** @type {number} */ minutes) => iso(minutes).replace(/^..(..)-(..)-(..)T(.*)Z$/, "$2/$3/$1 $4");
  const blocks = failures.map(({ test, message, before, flaked }, at) => {
    const place = `/src/e2e/shop_test.go:${40 + test.length} @ ${ginkgo(4 * at + 5)}`;
    if (flaked) return flakeReport(test);
    return `${before ? `${iso(4 * at + 2)} ${before}\n` : ""}------------------------------
• [FAILED] [60.004 seconds]
${test}
/src/e2e/shop_test.go:31

  Timeline >>
  STEP: Setting up the shop @ ${ginkgo(4 * at + 4)}
  [FAILED] in [It] - ${place}
  << Timeline

  [FAILED] ${message}
  In [It] at: ${place}
------------------------------
`;
  });
  const failed = failures.filter(({ flaked }) => !flaked).length;
  return `${iso(0)} starting the suite
Running Suite: Shop e2e - /src/e2e
==================================
Random Seed: 7

Will run 120 of 120 specs
${blocks.join("")}
Ran 120 of 120 Specs in 1412.113 seconds
${failed ? "FAIL!" : "SUCCESS!"} -- ${120 - failed} Passed | ${failed} Failed | ${failures.length - failed} Flaked | 0 Pending | 0 Skipped
`;
}

/** @type {(job: string, run: number) => Failure[]} */
function failuresOf(job, run) {
  const [pod, namespace] = [`cart-${suffix(run)}${suffix(run + 1)}-${suffix(run + 2)}`, `shop-${4100 + run}`];
  const isIn = (/** @type {string} */ name, /** @type {number[]} */ runs) => job === name && runs.includes(run);
  return [
    (isIn("e2e-kind", [4, 13, 21]) || isIn("e2e-upgrade", [3]) || (job === "e2e-kind" && run >= 28)) && {
      test: "Checkout [It] keeps a cart across a rollout",
      message: `cart was emptied when pod ${pod} restarted after ${run}.204s`,
    },
    (isIn("e2e-kind", [2, 9, 17, 30]) || isIn("e2e-storage", [1, 7, 8, 15, 22, 26, 33])) && {
      test: "Volumes [It] reports its capacity",
      message: "Unexpected CSI call 0: expected CreateVolume (0), got DeleteVolume (0)",
    },
    isIn("e2e-storage", [5, 11, 19, 24, 26, 34]) && {
      test: "Volumes [It] moves a database to another node",
      before: `"Unable to schedule pod; no fit; waiting" pod="${namespace}/${pod}" err="0/3 nodes are available: 3 node(s) had volume node affinity conflict."`,
      message: `Timed out after 120.001s.\n  pod ${namespace}/${pod} is not ready`,
    },
    isIn("e2e-upgrade", [8, 9, 11, 12, 14]) && {
      test: "Upgrade [It] pulls the previous release",
      message: 'Failed to pull image "shop/cart:1.4": toomanyrequests: Rate exceeded',
    },
    isIn("e2e-upgrade", [33, 35]) && {
      test: "Upgrade [It] migrates open orders",
      message: `order ${70_000 + run} lost its delivery address in namespace ${namespace}`,
    },
    isIn("e2e-kind", [1, 16, 24]) && {
      test: "Search [It] balances its shards",
      message: `shard east has ${5 + (run % 5)} documents, want at most 4`,
    },
    isIn("e2e-storage", [3, 6, 12, 13, 20, 28, 31]) && {
      test: "Ledger [It] elects a leader",
      flaked: true,
    },
    isIn("e2e-upgrade", [20]) && { test: "Storefront [It] escapes a review", message: `review reads ${MARKUP}` },
  ].filter((failure) => failure !== false);
}

/**
 * `log` as Fluent Bit ships it.
 * @type {(log: string, kubernetes: object, outer?: object) => string}
 */
function shipped(log, kubernetes, outer) {
  const lines = log.trimEnd().split("\n");
  return lines.map((line) => `${JSON.stringify({ log: line, _p: "F", ...outer, kubernetes })}\n`).join("");
}

/**
 * Writes the log of a GitLab job's pod, and returns its path.
 * @type {(root: string, run: {job: string, run: number, commit: string}, log: string) => string}
 */
export function writeRun(root, { job, run, commit }, log) {
  const annotations = {
    "job.runner.gitlab.com/name": job,
    "job.runner.gitlab.com/id": buildId(run),
    "job.runner.gitlab.com/sha": commit,
    "job.runner.gitlab.com/url": `https://gitlab.test/shop/-/jobs/${buildId(run)}`,
  };
  mkdirSync(root, { recursive: true });
  const path = join(root, `${buildId(run)}.jsonl`);
  writeFileSync(path, shipped(log, { pod_name: `runner-${suffix(run)}`, annotations }));
  return path;
}

/**
 * A controller's crash, with the same message whichever it is.
 * @type {(place: {cluster: string, namespace: string, pod: string}, timeMs: number) => string}
 */
export function crashLog({ cluster, namespace, pod }, timeMs) {
  const name = pod.split("-")[0];
  const log = `Starting workers
panic: runtime error: invalid memory address or nil pointer dereference

goroutine 7 [running]:
shop.test/${name}.(*Reconciler).Reconcile(0xc0001)
\t/src/${name}/reconciler.go:41 +0x25
main.main()
\t/src/main.go:9 +0x2c`;
  return shipped(
    log,
    { namespace_name: namespace, pod_name: pod, container_name: "manager" },
    { cluster, time: new Date(timeMs) },
  );
}

/**
 * Three jobs with one failure of each verdict among them. Returns the runs' logs.
 * @param {string} root
 */
export function writeFleet(root) {
  return ["e2e-kind", "e2e-storage", "e2e-upgrade"].flatMap((job, at) =>
    Array.from({ length: RUNS_OF_A_JOB }, (_, day) => {
      const log = suiteLog(FIRST_RUN_MS + (24 * day + at) * HOUR_MS, failuresOf(job, day));
      // Nothing is merged over a weekend.
      const commit = commitOf(day - Math.max(0, (day % 7) - 4));
      return writeRun(root, { job, run: 100 * at + day, commit }, log);
    }),
  );
}

/**
 * Runs of many jobs, in which some failures are frequent and most are rare. `failuresOfRun` gives their number.
 * @type {(root: string, size: {runs: number, jobs: number, failuresOfRun: (random: number) => number}) => string[]}
 */
export function writeCrowd(root, { runs, jobs, failuresOfRun }) {
  const nouns = "cart order coupon invoice parcel review refund basket ledger ticket wallet courier".split(" ");
  const verbs = "lost doubled skipped reordered rejected truncated mislabelled delayed".split(" ");
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  return Array.from({ length: runs }, (_, run) => {
    const [kinds, wanted] = [new Set(), failuresOfRun(random())];
    while (kinds.size < wanted) kinds.add(Math.floor(12 * 12 * 8 * random() ** 4));
    const failures = [...kinds].map((kind) => {
      const [one, other, verb] = [nouns[kind % 12], nouns[Math.floor(kind / 12) % 12], verbs[Math.floor(kind / 144)]];
      return {
        test: `Shop [It] has no ${other} ${verb} by the ${one} service`,
        message: `the ${one} service ${verb} the ${other} in namespace shop-${4100 + run}`,
      };
    });
    const log = suiteLog(FIRST_RUN_MS + (run / runs) * 30 * 24 * HOUR_MS, failures);
    return writeRun(root, { job: `e2e-${run % jobs}`, run, commit: commitOf(Math.floor(run / jobs / 2)) }, log);
  });
}
