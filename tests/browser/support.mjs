// Runs the program and the browser for the tests, which tests/browser/run starts.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import {Page} from "playwright-core" */
/** @import {TestContext} from "node:test" */

const DEADLINE_MS = 120_000;
export const {
  FLAKEWATCH_TEST_BINARY: binary = "",
  FLAKEWATCH_TEST_BROKERS: brokers = "",
  FLAKEWATCH_TEST_CHROMIUM: executablePath,
  FLAKEWATCH_TEST_SCREENSHOTS: screenshots,
} = process.env;

export const scratch = mkdtempSync(join(tmpdir(), "flakewatch-browser-"));
export const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** @param {string[]} args */
export function scan(...args) {
  const { status, stdout, stderr } = spawnSync(binary, ["scan", ...args], { maxBuffer: 1 << 30 });
  assert.ok(status === 0 || status === 1, `scan ended with ${status}: ${stderr}`);
  return stdout;
}

/**
 * Writes a file in the scratch folder, and returns its path.
 * @type {(name: string, content: string | Buffer) => string}
 */
export function write(name, content) {
  writeFileSync(join(scratch, name), content);
  return join(scratch, name);
}

/**
 * The address of the page that `scan` saves.
 * @param {string[]} args
 */
export function saved(...args) {
  return pathToFileURL(write(`${randomUUID()}.html`, scan("--format", "html", ...args))).href;
}

/**
 * Starts a command that runs until the test ends.
 * @type {(t: TestContext, ...args: string[]) => import("node:child_process").ChildProcessWithoutNullStreams}
 */
export function start(t, ...args) {
  const child = spawn(binary, args);
  child.stdout.resume();
  child.stderr.on("data", (text) => / INFO /.test(`${text}`) || t.diagnostic(`${args[0]}: ${text}`.trim()));
  t.after(() => child.kill("SIGKILL"));
  return child;
}

/**
 * `flakewatch ui` on topics of its own.
 * @type {(t: TestContext, options?: {name?: string, listen?: string, flags?: string[]}) => Promise<{url: string, name: string, kafka: string[], child: import("node:child_process").ChildProcess}>}
 */
export function serve(t, { name = `browser-${randomUUID()}`, listen = "127.0.0.1:0", flags = [] } = {}) {
  const kafka = ["--brokers", brokers, "--alerts-topic", `${name}.alerts`];
  const child = start(t, "ui", ...kafka, "--listen", listen, ...flags);
  let log = "";
  return new Promise((resolve, reject) => {
    child.on("exit", () => reject(new Error(`ui ended: ${log}`)));
    child.stderr.on("data", (text) => {
      const url = /http:\/\/127\.0\.0\.1:\d+\//.exec((log += text))?.[0];
      if (url) resolve({ url, name, kafka, child });
    });
  });
}

/**
 * Opens `url`. The returned function fails if the page threw, broke its policy or asked for anything elsewhere.
 * @type {(t: TestContext, url: string) => Promise<[Page, () => void]>}
 */
export async function open(t, url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  t.after(() => page.close());
  page.setDefaultTimeout(DEADLINE_MS);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url.split("#")[0]) || faults.push(request.url()));
  await page.goto(url);
  return [page, () => assert.deepEqual(faults, [])];
}

/**
 * Waits until the elements at `selector` are as many as `patterns`, and fit them in order.
 * @type {(page: Page, selector: string, ...patterns: RegExp[]) => Promise<void>}
 */
export async function shows(page, selector, ...patterns) {
  const deadline = Date.now() + DEADLINE_MS;
  for (;;) {
    const texts = await page.locator(selector).allTextContents();
    if (texts.length === patterns.length && patterns.every((pattern, at) => pattern.test(texts[at]))) return;
    assert.ok(Date.now() < deadline, `${selector} should be ${patterns.join(", ")} and is ${JSON.stringify(texts)}`);
    await page.waitForTimeout(50);
  }
}

/** @type {(page: Page, name: string) => Promise<void>} */
export async function openTab(page, name) {
  const tab = page.locator("#tabs a", { hasText: name });
  await tab.click();
  await tab.and(page.locator("[aria-current=true]")).waitFor();
  await page.locator(".back").waitFor({ state: "detached" });
}
