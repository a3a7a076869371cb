// The live page's server, and a large history.
import assert from "node:assert/strict";
import { once } from "node:events";
import { get } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { writeCrowd } from "./fleet.mjs";
import { open, openTab, scan, scratch, serve, shows } from "./support.mjs";

test("the server only reads, and only for this machine's names", async (t) => {
  const { url } = await serve(t);
  assert.match((await fetch(url)).headers.get("content-security-policy") ?? "", /^default-src 'none'/);
  assert.equal((await fetch(`${url}data/overview`, { method: "POST" })).status, 405);
  assert.equal((await fetch(`${url}data/alerts?view=group&fingerprint=none`)).status, 400);
  const [response] = await once(get(`${url}data/overview`, { headers: { host: "other.test" } }), "response");
  response.resume();
  assert.equal(response.statusCode, 403);
});

test("the page says when its server is away, and recovers", async (t) => {
  const { url, name, child } = await serve(t);
  const [page] = await open(t, url);
  await shows(page, "#status", /^Live$/);
  child.kill("SIGTERM");
  assert.deepEqual(await once(child, "exit"), [0, null]);
  await shows(page, "#status", /^Disconnected$/);
  await serve(t, { name, listen: new URL(url).host });
  await shows(page, "#status", /^Live$/);
});

test("10,000 alerts are all counted, and drawn a screenful at a time", async (t) => {
  const { url, kafka } = await serve(t);
  const crowd = writeCrowd(join(scratch, "crowd"), { runs: 500, jobs: 10, failuresOfRun: () => 20 });
  scan("--each", "--publish", "--format", "json", ...kafka, ...crowd);
  const [page, assertNoFaults] = await open(t, url);
  await shows(page, ".tile small", /of 500 runs/, /./, /./, /of 10,000 failures/);
  assert.equal(await page.locator(".row").count(), 50);
  await page.getByText("Show more").click();
  await page.locator(".row").nth(99).waitFor();
  assert.equal(await page.locator(".row").count(), 100);
  await openTab(page, "Tests");
  assert.equal(await page.locator(".row").count(), 50);
  await page.locator(".row").first().click();
  await shows(page, "h2 small", /of the 500 runs/, /^the latest 50 of/);
  assert.equal(await page.locator(".alert").count(), 50);
  assertNoFaults();
});
