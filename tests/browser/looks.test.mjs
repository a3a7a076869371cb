// Every view in light and dark, on a desk and on a phone.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { FIRST_RUN_MS, HOUR_MS, buildId, crashLog, writeFleet } from "./fleet.mjs";
import { open, openTab, scan, scratch, screenshots, serve, shows, write } from "./support.mjs";

/** @import {Page} from "playwright-core" */

/** What WCAG asks of small text. */
const LEAST_CONTRAST = 4.5;
const SIZES = { desk: { width: 1280, height: 800 }, phone: { width: 375, height: 740 } };
const KNOWN_ISSUES = `known_issues:
  - {test: "Ledger elects*", url: "https://tracker.test/4711", owner: payments}
  - {rule: csi.unexpected-call, url: "https://tracker.test/4102", owner: storage, fixed: 2026-03-25}`;

/** @type {(page: Page, tab: string, text: string) => Promise<void>} */
async function openRow(page, tab, text) {
  await openTab(page, tab);
  await page.locator(".row", { hasText: text }).locator(".title").first().click();
  await page.locator("h1").waitFor();
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const VIEWS = {
  now: (page) => openTab(page, "Now"),
  failures: (page) => openTab(page, "Failures"),
  tests: (page) => openTab(page, "Tests"),
  jobs: (page) => openTab(page, "Jobs"),
  runs: (page) => openTab(page, "Runs"),
  group: (page) => openRow(page, "Failures", "CSI call"),
  test: (page) => openRow(page, "Tests", "keeps a cart"),
  run: (page) => openRow(page, "Runs", buildId(126)),
  alert: (page) => openRow(page, "Now", "ledger"),
};

/**
 * Runs in the browser. The texts whose colour stands out less than `least` from all that lies beneath them.
 * @param {number} least
 */
function faintTexts(least) {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  const luminance = (/** @type {string[]} */ layers) => {
    for (const colour of layers) Object.assign(canvas, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data]
      .map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  /** @type {(element: Element | null) => string[]} */
  const layersOf = (element) =>
    element ? [...layersOf(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const isFaint = (/** @type {Element} */ element) => {
    const [text, ground] = [[getComputedStyle(element).color], layersOf(element)].map(luminance);
    return element.textContent && Math.max(text / ground, ground / text) < least;
  };
  return [...document.querySelectorAll(".badge, small, a, .key")].filter(isFaint).map((element) => element.textContent);
}

/** Runs in the browser. The names that are cut off, or reach beyond the window. */
function cutNames() {
  const isCut = (/** @type {Element} */ element) =>
    element.scrollWidth > element.clientWidth + 1 || element.getBoundingClientRect().right > window.innerWidth;
  const names = document.querySelectorAll("html, h1, h2, nav, .title, .cut, .tags, .badge");
  return [...names].filter(isCut).map((element) => element.textContent?.slice(0, 80));
}

test("every view has enough contrast, and shows whole names on a phone", async (t) => {
  const { url, kafka } = await serve(t);
  const config = ["--config", write("known.yaml", KNOWN_ISSUES)];
  scan("--each", "--publish", ...config, ...kafka, ...writeFleet(join(scratch, "fleet")));
  const place = {
    cluster: "production-east",
    namespace: "payments",
    pod: "ledger-controller-manager-5d8f7c9b6d-x7k2p",
  };
  scan("--publish", ...kafka, write("crash.log", crashLog(place, FIRST_RUN_MS + 35.3 * 24 * HOUR_MS)));
  const [page, assertNoFaults] = await open(t, url);
  await shows(page, ".tile small", /of 108 runs/, /./, /./, /of 48 failures/);
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    for (const [view, go] of Object.entries(VIEWS)) {
      await go(page);
      await page.mouse.move(0, 0);
      if (size === "phone") assert.deepEqual(await page.evaluate(cutNames), [], view);
      for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
        await page.emulateMedia({ colorScheme });
        assert.deepEqual(await page.evaluate(faintTexts, LEAST_CONTRAST), [], `${view}, ${colorScheme}`);
        if (screenshots) await page.screenshot({ path: join(screenshots, `${view}-${size}-${colorScheme}.png`) });
      }
    }
  }
  assertNoFaults();
});
