// Ordinary situations in which the page could say the wrong thing.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { FIRST_RUN_MS, HOUR_MS, commitOf, suiteLog, writeRun } from "./fleet.mjs";
import { binary, brokers, open, openTab, saved, scan, scratch, serve, shows, write } from "./support.mjs";

const BROKEN = { test: "Till [It] pays", message: "the wallet is upside down" };
const RATE_LIMIT = 'Failed to pull image "shop/cart:1.4": toomanyrequests: Rate exceeded';
const GO_FAILURE =
  "--- FAIL: TestTill (0.02s)\n    till_test.go:31: the drawer is stuck\nFAIL\nFAIL\tshop/till\t0.03s\n";
const GO_PASS = "ok  \tshop/till\t0.03s\n";

/**
 * Writes a job's runs, an hour apart.
 * @type {(job: string, logs: ((startMs: number) => string)[]) => string[]}
 */
function writeRuns(job, logs) {
  return logs.map((log, run) =>
    writeRun(join(scratch, job), { job, run, commit: commitOf(run) }, log(FIRST_RUN_MS + run * HOUR_MS)),
  );
}

/** @type {(kafka: string[], run: string, ...args: string[]) => void} */
function publish(kafka, run, ...args) {
  scan("--publish", ...kafka, "--label", `job=unit,run=${run}`, ...args);
}

test("a run that failed before its tests leaves a break a break", async (t) => {
  const broken = (/** @type {number} */ ms) => suiteLog(ms, [BROKEN]);
  const noCheckout = () => "fatal: could not read from remote\n##[error]Process completed with exit code 128.\n";
  const logs = writeRuns("early", [(ms) => suiteLog(ms, []), broken, broken, broken, noCheckout, broken]);
  const [page] = await open(t, saved("--each", ...logs));
  await shows(page, ".row", /^persistent.*upside down.*4 of 5/, /^new.*Step failed/);
  assert.equal(await page.locator(".row").first().locator(".strip .unreached").count(), 1);
});

test("a warning in passing runs is not called broken", async (t) => {
  const warned = (/** @type {number} */ ms) => `${new Date(ms).toISOString()} ${RATE_LIMIT}\n${suiteLog(ms, [])}`;
  const [page] = await open(t, saved("--each", ...writeRuns("warned", Array(5).fill(warned))));
  await shows(page, ".tile strong", /^100%$/, /^0$/, /^0$/, /^–$/);
  await page.locator(".row", { hasText: /^routine/ }).click();
  await shows(page, "dt:text-is('Verdict') + dd", /no sign of a break/);
});

test("the report of one run has its name, one year, no trends, and marks the lines that say why", async (t) => {
  const unequal = "Expected\n      <string>: tin\n  to equal\n      <string>: bronze";
  const early = `Mar  2 02:59:00.000: INFO: ${RATE_LIMIT}\n${"waiting\n".repeat(40)}`;
  const log = write("one.log", early + suiteLog(Date.UTC(2021, 2, 2, 3), [{ ...BROKEN, message: unequal }]));
  const [page, assertNoFaults] = await open(t, saved(log));
  await shows(page, "h1", /^Run .*one\.log$/);
  await shows(page, ".timeline summary", /^02:59:00.*rate limit/, /^03:05:00.*Till pays/);
  await shows(
    page,
    ".timeline > li > .evidence",
    /Rate exceeded/,
    /^Expected <string>: tin to equal <string>: bronze$/,
  );
  await page.locator(".timeline summary .title").last().click();
  await shows(page, ".body .key", /<string>: tin/, /to equal/, /<string>: bronze/);
  await openTab(page, "Failures");
  await shows(page, ".row", /^error.*1 alert2021-03-02/, /^warning.*1 alert2021-03-02/);
  assert.doesNotMatch(await page.locator("main").innerText(), /of 1\b|Unnamed/);
  assertNoFaults();
});

test("the marked line says why, also where the message only sums the evidence up", async (t) => {
  const race = `WARNING: DATA RACE
Write at 0x00c0001a2008 by goroutine 9:
  shop.test/till.(*Drawer).Open()
      /src/till/drawer.go:21 +0x44

Previous read at 0x00c0001a2008 by goroutine 8:
  shop.test/till.(*Drawer).Count()
      /src/till/drawer.go:30 +0x3a`;
  const rule = "=".repeat(18);
  const [page] = await open(t, saved(write("race.log", [rule, race, rule, ""].join("\n"))));
  await shows(page, ".body .key", /till\.\(\*Drawer\)\.(Open|Count)/);
});

test("a log that is published again replaces its result, and another log of the run adds to it", async (t) => {
  const { url, kafka } = await serve(t);
  const [page] = await open(t, `${url}#view=runs`);
  publish(kafka, "7", write("unit.log", GO_FAILURE));
  publish(kafka, "7", write("e2e.log", suiteLog(FIRST_RUN_MS, [])));
  await shows(page, ".row", /^failed7unit1 failed, 120 passed1 failure/);
  publish(kafka, "7", write("unit.log", GO_PASS));
  await shows(page, ".row", /^passed7unit120 passed–/);
  await openTab(page, "Failures");
  await shows(page, ".empty h2", /No failures/);

  await openTab(page, "Runs");
  const pipe = ["scan", "--publish", ...kafka, "--label", "job=unit,run=7"];
  const statuses = [GO_FAILURE, suiteLog(FIRST_RUN_MS, [])].map((input) => spawnSync(binary, pipe, { input }).status);
  assert.deepEqual(statuses, [1, 0]);
  await shows(page, ".row", /^failed7unit1 failed, 240 passed1 failure/);
  publish(kafka, "7", "--replace", write("all.log", GO_PASS));
  await shows(page, ".row", /^passed7unit––/);
});

test("runs with no log time are in the order in which they were published", async (t) => {
  const { url, kafka } = await serve(t);
  const commits = ["f00ba12", "e1e1e1e", "d4d4d4d", "0a1b2c3", "4d5e6f7"];
  commits.forEach((commit, at) => publish(kafka, commit, write("timeless.log", at < 3 ? GO_FAILURE : GO_PASS)));
  // Publishing one again does not make it the latest.
  publish(kafka, commits[0], write("timeless.log", `${GO_FAILURE}ok  \tshop/cart\t0.01s\n`));
  publish(kafka, "9c0ffee", write("timeless.log", GO_PASS));
  const [page] = await open(t, `${url}#view=runs`);
  await shows(page, ".row .title", ...[...commits, "9c0ffee"].reverse().map((commit) => new RegExp(commit)));
  await openTab(page, "Failures");
  await shows(page, ".row", /^flaky.*3 of 6/);
});

test("a known issue shows its owner and fixed date everywhere, whoever configured it", async (t) => {
  const name = `browser-${randomUUID()}`;
  const kafka = ["--brokers", brokers, "--alerts-topic", `${name}.alerts`];
  const theirs = `known_issues: [{test: "Till pays", url: "https://tracker.test/1", owner: tills, fixed: 2026-03-01}]`;
  publish(kafka, "1", "--config", write("ci.yaml", theirs), write("known.log", suiteLog(FIRST_RUN_MS, [BROKEN])));
  // An alert with no time of its own, which was published before its fix and is read after it.
  publish(kafka, "2", write("old.log", GO_FAILURE));
  const fixed = new Date().toISOString();
  const ours = `known_issues: [{test: TestTill, url: "https://tracker.test/2", owner: cellar, fixed: "${fixed}"}]`;
  const { url } = await serve(t, { name, flags: ["--config", write("ui.yaml", ours)] });

  const [page] = await open(t, url);
  const regression = /regression · tills · fixed 2026-03-01/;
  await shows(page, ".row", new RegExp(`known issue · cellar · fixed ${fixed.slice(0, 10)}`), regression);
  await shows(page, ".tile:last-child small", /^0 of 2 failures/);
  await openTab(page, "Now");
  await shows(page, ".row", /known issue · cellar · fixed/);
  await openTab(page, "Tests");
  await shows(page, ".row:has-text('Till pays')", regression);
  await page.locator(".row", { hasText: "Till pays" }).click();
  await shows(page, "dt:is(:text-is('Owner'), :text-is('Fixed')) + dd", /^tills$/, /^2026-03-01$/);
  await page.locator("summary .place").click();
  await shows(page, ".timeline summary", regression);
});

test("an alert that rests on a part of its log says so", async (t) => {
  const { url, name } = await serve(t);
  const alert = { ...JSON.parse(`${scan("--format", "json", write("part.log", GO_FAILURE))}`), incomplete: true };
  const produced = spawnSync("kcat", ["-P", "-b", brokers, "-t", `${name}.alerts`], { input: JSON.stringify(alert) });
  assert.equal(produced.status, 0, `${produced.stderr}`);
  const [page] = await open(t, `${url}#view=alert&id=${alert.id}`);
  await shows(page, ".lead .badge", /error/, /firing/, /incomplete/);
});

test("only a web address becomes a link to a log", async (t) => {
  const templates = `log_urls: [{url: "https://logs.test/{run}"}]`;
  const log = write("linked.log", GO_FAILURE);
  const linked = saved("--config", write("links.yaml", templates), "--label", "run=a b,url=javascript:alert(1)", log);
  const [page, assertNoFaults] = await open(t, linked);
  await shows(page, "a.out", /^Log$/);
  assert.equal(await page.locator("a.out").getAttribute("href"), "https://logs.test/a%20b");

  // Anyone who can write an alert chooses its link.
  const forged = readFileSync(new URL(linked), "utf8").replaceAll("https://logs.test/a%20b", "javascript:alert(1)");
  const [other] = await open(t, `file://${write("forged.html", forged)}`);
  await shows(other, ".timeline summary", /TestTill/);
  assert.equal(await other.locator("a.out, a[href^=javascript]").count(), 0);
  assertNoFaults();
});
