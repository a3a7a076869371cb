// An alert's lines of log, with those that say why and the values that its rule found marked.
/* exported evidence, keyEvidence */
"use strict";

/** A shorter value, such as an index, would light up all over a line. */
const MIN_MARKED_LENGTH = 3;
const MAX_KEY_LENGTH = 400;
/** Enough of a message to know its line by. */
const MESSAGE_START_LENGTH = 60;
/** Every failed test has these, so marking them would draw the eye from what a rule found. */
const TEST_FIELDS = ["message", "location", "step", "phase"];
/** What runners print before a message: Ginkgo's status, Go's place, testify's heading, pytest's `E`. */
const LEAD_IN = /^(.*\[(FAILED|PANICKED|TIMEDOUT)\]|\S+\.go:\d+:|Error:|E(?= ))\s*/;
/** Lines of an assertion that are the same whatever went wrong. */
const FILLER =
  /^(Expected|Unexpected error:|occurred|Not equal:|Timed out after \S+|Failed after \S+|Expected success, but got an error:)$/;

/**
 * The line's text with each of `values` marked, the earlier in the list winning.
 * @type {(line: string, values: string[]) => Child[]}
 */
function marked(line, [value, ...rest]) {
  if (value === undefined || line === "") return [line];
  return line.split(value).flatMap((part, at) => [at > 0 && el("mark", "", value), ...marked(part, rest)]);
}

/** @param {string} text */
function squeezed(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * The lines over which a message was printed: the longest stretch that reads as a part of it.
 * @type {(lines: string[], message: string) => number[]}
 */
function linesOfMessage(lines, message) {
  /** @type {number[][]} */
  const stretches = [[]];
  lines.forEach((line, at) => {
    if (!line) return;
    const stretch = stretches[stretches.length - 1];
    if (message.includes([...stretch.slice(-1).map((before) => lines[before]), line].join(" "))) stretch.push(at);
    else stretches.push(message.includes(line) ? [at] : []);
  });
  const length = (/** @type {number[]} */ stretch) => stretch.reduce((sum, at) => sum + lines[at].length, 0);
  const longest = stretches.reduce((best, stretch) => (length(stretch) > length(best) ? stretch : best));
  return length(longest) > MIN_MARKED_LENGTH ? longest : [];
}

/**
 * For a message that sums its evidence up, as of a data race: the line with most of its words, or else the last.
 * @type {(lines: string[], message: string) => number}
 */
function likestLine(lines, message) {
  const words = [...new Set(message.toLowerCase().match(/[\w./-]{5,}/g))];
  const shared = (/** @type {string} */ line) => words.filter((word) => line.toLowerCase().includes(word)).join("");
  const scores = lines.map((line) => (line ? shared(line).length : -1));
  return scores.lastIndexOf(Math.max(...scores));
}

/**
 * A block's telling lines hold its message. Otherwise it is the last: the ones before are context.
 * @param {Alert} alert
 */
function keyLines({ evidence, fields }) {
  const message = squeezed(fields.message ?? "");
  if (!message) return [evidence.length - 1];
  const lines = evidence.map(squeezed);
  const whole = lines.findLastIndex((line) => line.includes(message.slice(0, MESSAGE_START_LENGTH)));
  if (whole >= 0) return [whole];
  const bare = lines.map((line) => line.replace(LEAD_IN, ""));
  const parts = linesOfMessage(bare, message);
  const telling = parts.filter((at) => !FILLER.test(bare[at]));
  return [telling, parts].find((found) => found.length > 0) ?? [likestLine(lines, message)];
}

/** @type {(alert: Alert, lines: string[], keys: number[]) => HTMLElement} */
function highlighted({ fields }, lines, keys) {
  const values = Object.entries(fields)
    .filter(([name, value]) => !TEST_FIELDS.includes(name) && value.length >= MIN_MARKED_LENGTH)
    .map(([, value]) => value)
    .sort((left, right) => right.length - left.length);
  const rows = lines.map((line, at) => el("div", keys.includes(at) ? "key" : "", ...marked(line || " ", values)));
  return el("div", "evidence", ...rows);
}

/** @param {Alert} alert */
function evidence(alert) {
  if (alert.evidence.length === 0) return el("p", "note", "No evidence is held for this alert.");
  return keyed(highlighted(alert, alert.evidence, keyLines(alert)), `evidence-${alert.id}`);
}

/**
 * What says why, on one line.
 * @param {Alert} alert
 */
function keyEvidence(alert) {
  const keys = keyLines(alert);
  const line = keys.length > 1 ? alert.fields.message : alert.evidence.at(keys[0])?.trim();
  return line && highlighted(alert, [line.length > MAX_KEY_LENGTH ? `${line.slice(0, MAX_KEY_LENGTH)}…` : line], [0]);
}
