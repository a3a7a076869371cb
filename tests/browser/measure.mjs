// Times the live page on a month of a large fleet. It is a benchmark: `tests/browser/run measure.mjs`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { writeCrowd } from "./fleet.mjs";
import { open, openTab, scan, scratch, serve, shows, write } from "./support.mjs";

const REPEATS = 5;
/** Half of the runs pass, and the others have one to eight failed tests. */
const SIZE = {
  runs: 10_000,
  jobs: 100,
  failuresOfRun: (/** @type {number} */ random) => Math.max(0, Math.ceil(16 * random - 8)),
};

test("10,000 runs of 100 jobs", async (t) => {
  const { url, kafka, child } = await serve(t, { flags: ["--config", write("ui.yaml", "memory_mib: 256")] });
  const logs = writeCrowd(join(scratch, "crowd"), SIZE);
  scan("--each", "--publish", "--format", "json", ...kafka, ...logs);
  const [page] = await open(t, url);
  await shows(page, ".tile:first-child small", /of 10,000 runs/);
  t.diagnostic((await page.locator(".tile small, #chips a:first-child").allTextContents()).join("; "));

  /** @type {(what: string, action: () => Promise<unknown>, before?: () => Promise<unknown>) => Promise<void>} */
  const time = async (what, action, before) => {
    const times = [];
    for (let repeat = 0; repeat < REPEATS; repeat++) {
      await before?.();
      const began = performance.now();
      await action();
      times.push(Math.round(performance.now() - began));
    }
    t.diagnostic(
      `${what}: median ${times.sort((left, right) => left - right)[REPEATS >> 1]} ms of ${times.join(", ")}`,
    );
  };
  const go = (/** @type {string} */ hash, /** @type {string} */ selector) => async () => {
    await page.evaluate((hash) => (location.hash = hash), hash);
    await page.waitForFunction((selector) => document.querySelector(selector), selector);
  };
  const [toNow, toJobs] = [go("view=now", ".firing"), go("view=jobs", ".jobs")];
  await time("load", () => page.reload().then(go("", ".groups")));
  await time("Now", toNow, toJobs);
  await time("Failures", go("", ".groups"), toJobs);
  await time("Tests", go("view=tests", ".tests"), toJobs);
  await time("Tests in a window", go("view=tests&window=dates&from=2026-03-20", ".tests"), toJobs);
  await time("Jobs", toJobs, toNow);
  await time("Runs", go("view=runs", ".runs"), toJobs);
  await time("a search that reads every alert", go("q=nowhere", ".empty"), toJobs);
  await openTab(page, "Tests");
  const worstTest = await page.locator(".row").first().getAttribute("href");
  await time("the worst test's page", go(`${worstTest}`, "h1"), toJobs);

  await page.goto("about:blank");
  const change = async () => {
    const version = async () => (await (await fetch(`${url}data/status`)).json()).version;
    const before = await version();
    scan("--publish", ...kafka, logs[0]);
    while ((await version()) === before) await page.waitForTimeout(50);
    await page.waitForTimeout(500);
  };
  const overview = async () => (await fetch(`${url}data/overview`)).arrayBuffer();
  await time("the server's work after a change", overview, change);
  t.diagnostic(`overview: ${((await overview()).byteLength / 1e6).toFixed(1)} MB`);
  t.diagnostic(`ui: ${/VmHWM.*/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))}`);
});
