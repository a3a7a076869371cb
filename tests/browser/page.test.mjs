// What the saved and the live page must both do with a fleet's history.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { MARKUP, buildId, commitOf, writeFleet } from "./fleet.mjs";
import { binary, browser, open, openTab, saved, scan, scratch, serve, shows } from "./support.mjs";

/** @import {Page} from "playwright-core" */

const fleet = writeFleet(join(scratch, "fleet"));
const FIRST_TWO_ROWS = ".row:nth-child(-n+3)";

/** @type {Record<string, (page: Page) => Promise<void>>} */
const TOURS = {
  async "failures are ranked, filtered and opened, and log text stays text"(page) {
    await shows(page, ".tile small", /of 108 runs/, /./, /./, /^25 of 47 failures/);
    await shows(page, FIRST_TWO_ROWS, /^persistent.*cart was emptied.*12 of 72/, /^flaky.*CSI call.*11 of 72/);
    await page.getByLabel("Job").selectOption("e2e-upgrade");
    await page.locator("#chips a", { hasText: "gone" }).click();
    await shows(page, ".row", /rate limit.*5 of 36/, /review reads/, /cart was emptied.*after 3\.204s/);
    await page.getByLabel("Search").pressSequentially("storefront REVIEW");
    await shows(page, ".row", /review reads/);
    await page.reload();
    await shows(page, ".row", /review reads/);
    assert.equal(await page.getByLabel("Search").inputValue(), "storefront REVIEW");

    await page.locator(".row").click();
    await shows(page, "h1", /review reads/);
    assert.ok((await page.locator(".evidence .key").textContent())?.includes(MARKUP));
    assert.equal(await page.locator("main img, main script, main b:not(.bars b)").count(), 0);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save as JSON").click()]);
    const draft = spawnSync(binary, ["rules", "draft", await download.path()], { encoding: "utf8" });
    assert.match(draft.stdout, /^id: local\.review-reads/m, draft.stderr);
    await page.getByText("Back to the list").click();
    await page.getByLabel("Search").fill("no such words");
    await page.getByText("Clear them").click();

    await page.locator(".row", { hasText: "cart was emptied" }).click();
    await shows(
      page,
      ".job",
      new RegExp(`^persistente2e-kindsince ${buildId(28)}11 of 36$`),
      /^gonee2e-upgrade1 of 36$/,
    );
    await shows(
      page,
      "dt:text-is('Last good') + dd code, dt:text-is('First bad') + dd code",
      ...[25, 28].map((day) => new RegExp(commitOf(day))),
    );
    assert.equal(await page.locator(".job .strip .hit").count(), 12);
  },

  async "a chosen job has its own message and its own last time"(page) {
    const row = ".row:has-text('CSI call')";
    await shows(page, `${row} .when`, /^2026-04-04/);
    await page.getByLabel("Job").selectOption("e2e-kind");
    await shows(page, row, /e2e-kind4 of 36.*2026-04-01/);
    await page.locator(row).click();
    await shows(page, "summary .place", /e2e-kind/, /e2e-kind/, /e2e-kind/, /e2e-kind/);
    await openTab(page, "Tests");
    await page.getByLabel("Search").fill("keeps a cart");
    await shows(page, ".row .what > small", /after 35\.204s/);
    await page.getByLabel("Job").selectOption("e2e-upgrade");
    await shows(page, ".row .what > small", /after 3\.204s/);
  },

  async "a test has its rates, its commits and all its failures"(page) {
    await shows(page, ".row:has-text('shard east') .tags", /unexplainedSearch/, /its test is flaky/);
    await openTab(page, "Tests");
    const range = `good ${commitOf(25).slice(0, 8)}, bad ${commitOf(28).slice(0, 8)}`;
    await shows(page, ".row:has-text('keeps a cart')", new RegExp(`^persistent.*${range}.*11% 12 of 108`));
    await shows(
      page,
      ".row:has-text('elects a leader') .share",
      /^0% 0 of 108likely 0–4%$/,
      /^6% 7 of 108likely 3–13%$/,
    );
    await page.getByLabel("Kind").selectOption("proven");
    await page.getByLabel("Order").selectOption("name");
    await shows(
      page,
      ".row .title",
      /Checkout/,
      /Ledger/,
      /Storefront/,
      /Upgrade migrates/,
      /Upgrade pulls/,
      /Volumes moves/,
      /Volumes reports/,
    );
    await page.getByLabel("Kind").selectOption("");
    await page.locator(".row", { hasText: "balances its shards" }).click();
    await shows(page, ".lead .badge", /^flaky$/);
    await shows(page, "summary .title", /has 9 documents/, /has 6 documents/, /has 6 documents/);
  },

  async "jobs have their pass rates, and lead to their runs"(page) {
    await openTab(page, "Jobs");
    await shows(page, ".row", /^failede2e-kind.*19 of 36.*1 failure/, /e2e-storage.*24 of 36/, /e2e-upgrade.*27 of 36/);
    await page.locator(".row").nth(1).click();
    await shows(page, "#chips a", /^all36$/, /^failed12$/, /^passed24$/);
    await page.getByLabel("Search").fill(buildId(126));
    await shows(page, ".row", new RegExp(buildId(126)));
    await page.locator(".row").click();
    await shows(page, ".timeline summary", /CSI call/, /cannot be scheduled.*cause of 1/, /moves a database/);
    await shows(page, ".timeline .timeline summary", /moves a database/);
    assert.ok((await page.locator(".evidence mark").allTextContents()).includes("shop-4126"));
    const runsPage = `https://gitlab.test/shop/-/jobs/${buildId(126)}`;
    const links = await page.locator("a.out").evaluateAll((links) => links.map((link) => link.getAttribute("href")));
    assert.deepEqual(links, Array(4).fill(runsPage));
  },

  async "every list has a time window and can be sorted"(page) {
    await page.getByLabel("Time window").selectOption("dates");
    await page.getByLabel("First day").fill("2026-03-10");
    await page.getByLabel("Last day").fill("2026-03-11");
    await shows(page, ".row .figure", /^2 of 4/, /^2 of 2/);
    await page.getByRole("link", { name: "Failure", exact: true }).click();
    await shows(page, ".row", /rate limit/, /CSI call/);
    await page.getByRole("link", { name: "Failure" }).and(page.locator(".sorted")).click();
    await shows(page, ".row", /CSI call/, /rate limit/);
    await page.locator(".row").first().click();
    await shows(page, "summary time", /^2026-03-11/, /^2026-03-10/);
    await openTab(page, "Tests");
    await page.getByLabel("Order").selectOption("name");
    await shows(page, ".row", /Upgrade pulls.*2 of 6/, /Volumes reports.*2 of 6/);
    await openTab(page, "Jobs");
    await shows(page, ".row", /e2e-upgrade.*0 of 2/, /1 of 2/, /1 of 2/);
    await page.getByLabel("Order").selectOption("name");
    await shows(page, ".row .title", /kind/, /storage/, /upgrade/);
    await openTab(page, "Runs");
    await page.getByLabel("Order").selectOption("result");
    await shows(page, ".row .badge", ...Array(4).fill(/failed/), /passed/, /passed/);
  },

  async "the search finds evidence and sources, and an alert has an address"(page) {
    await page.getByLabel("Search").fill("node(s) had volume");
    await shows(page, ".row", /cannot be scheduled/);
    await page.getByLabel("Search").fill(`${commitOf(17)} setting up`);
    await shows(page, ".row", /CSI call/);
    await openTab(page, "Runs");
    await page.getByLabel("Search").fill("order 70033");
    await shows(page, ".row", new RegExp(buildId(233)));
    await page.locator(".row").click();
    await page.getByText("Link to it").click();
    await page.waitForURL(/#view=alert&id=[0-9a-f]{16}$/);
    await page.reload();
    await shows(page, ".evidence .key", /order 70033 lost/);
    assert.equal(await page.getByRole("link", { name: "Log" }).getAttribute("rel"), "noreferrer");
  },
};

test("the saved page is one file that can be explored", async (t) => {
  const url = saved("--each", ...fleet);
  for (const [name, tour] of Object.entries(TOURS)) {
    await t.test(name, async (t) => {
      const [page, assertNoFaults] = await open(t, url);
      await tour(page);
      assertNoFaults();
    });
  }
  const withoutScripts = await browser.newPage({ javaScriptEnabled: false });
  await withoutScripts.goto(url);
  assert.match(await withoutScripts.locator("#plain").innerText(), /persistent\s+12 of 72[^]*keeps a cart/);
});

test("the live page starts empty, fills, and can be explored", async (t) => {
  const { url, kafka } = await serve(t);
  const [page] = await open(t, url);
  await shows(page, ".empty h2", /No failures yet/);
  scan("--each", "--publish", ...kafka, ...fleet);
  await shows(page, ".tile small", /of 108 runs/, /./, /./, /of 47 failures/);
  for (const [name, tour] of Object.entries(TOURS)) {
    await t.test(name, async (t) => {
      const [page, assertNoFaults] = await open(t, url);
      await tour(page);
      assertNoFaults();
    });
  }
});
