// The view for on call, and what a live update does to the reader.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { FIRST_RUN_MS, HOUR_MS, buildId, crashLog, suiteLog, writeFleet, writeRun } from "./fleet.mjs";
import { brokers, open, openTab, scan, scratch, serve, shows, start } from "./support.mjs";

const fleet = writeFleet(join(scratch, "fleet"));

test("crashes appear on top as their logs arrive, each under its own workload", async (t) => {
  const { url, name, kafka } = await serve(t);
  scan("--each", "--publish", ...kafka, ...fleet);
  const [page, assertNoFaults] = await open(t, `${url}#view=now`);
  // Of CI, only what each job's latest run has.
  await shows(page, ".firing h2", /^e2e-upgradeCI$/, /^e2e-kindCI$/);
  await page.getByLabel("Search").focus();

  const crashes = [
    crashLog({ cluster: "east", namespace: "shop", pod: "cart-5d8f7c9b6d-x7k2p" }, Date.now() - 3 * HOUR_MS),
    crashLog({ cluster: "east", namespace: "bank", pod: "ledger-0" }, Date.now() - 2 * HOUR_MS),
    crashLog({ cluster: "west", namespace: "shop", pod: "till-6c9d4b7f5c-9wq4z" }, Date.now() - 300_000),
  ];
  const produced = spawnSync("kcat", ["-P", "-b", brokers, "-t", `${name}.logs`, "-p", "0"], {
    input: crashes.join(""),
  });
  assert.equal(produced.status, 0, `${produced.stderr}`);
  start(t, "run", ...kafka, "--topic", `${name}.logs`, "--group", name, "--listen", "127.0.0.1:0");
  const places = [/^west \/ shop \/ till$/, /^east \/ bank \/ ledger$/, /^east \/ shop \/ cart$/];
  await shows(page, ".firing h2", ...places, /CI$/, /CI$/);
  await shows(page, ".firing:first-child .row", /pod till-6c9d4b7f5c-9wq4z\d+ min ago/);
  await shows(page, "#tabs .badge", /^3$/);
  assert.equal(await page.locator("#search:focus").count(), 1);

  await page.getByLabel("Time window").selectOption("1h");
  await shows(page, ".firing h2", places[0]);
  await page.getByLabel("Time window").selectOption("");
  await page.getByLabel("Cluster").selectOption("east");
  await page.getByLabel("Order").selectOption("place");
  await shows(page, ".firing h2", places[1], places[2]);
  await page.getByLabel("Search").fill("x7k2p");
  await shows(page, ".firing h2", places[2]);
  await page.locator(".row .title").click();
  await shows(page, ".evidence .key", /^panic: runtime error/);

  await openTab(page, "Failures");
  await shows(page, ".row:nth-child(-n+4)", /^firing.*shop\/till/, /^firing.*bank\/ledger/, /^firing.*shop\/cart/);
  await page.getByLabel("Search").fill("ledger-0");
  await shows(page, ".row", /bank\/ledger/);
  assertNoFaults();
});

test("a live update keeps the reader's place", async (t) => {
  const { url, kafka } = await serve(t);
  scan("--each", "--publish", ...kafka, ...fleet);
  const message = `the till roll ran out\n${"  and then some\n".repeat(60)}  at last`;
  const publish = (/** @type {number} */ run) => {
    const log = suiteLog(FIRST_RUN_MS + run * HOUR_MS, [{ test: "Till [It] prints a long receipt", message }]);
    scan("--publish", ...kafka, writeRun(scratch, { job: "e2e-kind", run, commit: "a1" }, log));
  };
  const [page, assertNoFaults] = await open(t, `${url}#view=runs`);
  await shows(page, "#chips a:first-child", /^all108$/);
  const title = await page.locator(".row .title").nth(30).innerText();
  const row = page.locator(".row", { hasText: title });
  await row.focus();
  const top = async (/** @type {typeof row} */ locator) => Math.round((await locator.boundingBox())?.y ?? NaN);
  const rowTop = await top(row);
  [1001, 1002].forEach(publish);
  await shows(page, "#chips a:first-child", /^all110$/);
  assert.ok(Math.abs((await top(row)) - rowTop) <= 1);
  await shows(page, ".row:focus .title", new RegExp(title));

  await openTab(page, "Tests");
  await page.setViewportSize({ width: 1280, height: 300 });
  await page.locator(".row", { hasText: "long receipt" }).click();
  const entry = page.locator(".alert", { hasText: buildId(1001) });
  await entry.locator("summary .title").click();
  const evidence = entry.locator(".evidence");
  const scrolled = await evidence.evaluate((box) => ((box.scrollTop = 40), box.scrollTop));
  const entryTop = await top(entry);
  publish(1003);
  await shows(page, "h2:has-text('Occurrences') small", /^3$/);
  assert.ok(Math.abs((await top(entry)) - entryTop) <= 1);
  assert.deepEqual([scrolled, await evidence.evaluate((box) => box.scrollTop)], [40, 40]);
  assertNoFaults();
});
