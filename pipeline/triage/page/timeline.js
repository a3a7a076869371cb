// The page of one run, with its alerts in order of time.
/* exported runPage */
"use strict";

/** @type {(scene: Scene, run: Run, selection: AlertSelection) => {heading: Child[], body: Child[]}} */
function runPage(scene, run, selection) {
  const { alerts, total } = selection;
  const about = [
    run.job,
    run.cluster,
    run.pull_request && `pull request ${run.pull_request}`,
    run.time && `${moment(run.time)} UTC`,
    testCounts(run),
  ];
  const tags = [
    resultBadge(run),
    el("span", "", about.filter(Boolean).join(" · ")),
    run.commit && el("code", "", run.commit),
    webLink(run.url, "Open in CI"),
  ];
  const note =
    total > alerts.length
      ? `${alerts.length} of ${total} alerts, failures first`
      : "consequences are beneath their cause";
  const hasFailed = run.result === "failed" || run.result === "abandoned";
  const absence = hasFailed ? "The run did not pass, and no alert says why." : "No failure or warning was found in it.";
  return {
    heading: [el("h1", "", run.name ? `Run ${run.name}` : runName(run)), el("div", "tags lead", ...tags)],
    body: [
      run.unseen_failures > 0 &&
        el("p", "note", `The suite counted ${counted(run.unseen_failures, "failure")} that its log does not show.`),
      total > 0 ? section("Timeline", note, timeline(scene, run, selection)) : emptyState("No alerts", absence),
    ],
  };
}

/** @type {(scene: Scene, run: Run, selection: AlertSelection) => HTMLElement} */
function timeline(scene, run, { alerts, linked }) {
  const { overview } = scene;
  // A cause from outside the run, such as a controller's crash, belongs on its timeline.
  const causes = linked.filter((other) => alerts.some((alert) => alert.caused_by === other.id));
  const events = [...new Map([...alerts, ...causes].map((alert) => [alert.id, alert])).values()];
  const isTimeless = (/** @type {Alert} */ alert) => Number(alert.first_seen === null);
  events.sort(
    (left, right) => isTimeless(left) - isTimeless(right) || millis(left.first_seen) - millis(right.first_seen),
  );
  const times = events
    .flatMap((alert) => [alert.first_seen, alert.last_seen])
    .flatMap((time) => (time ? [Date.parse(time)] : []));
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const share = (/** @type {string} */ time) => (Date.parse(time) - start) / (end - start);
  const position = overview.runs.indexOf(run);
  const groups = new Map(overview.groups.map((group) => [group.fingerprint, group]));

  // Links name the root cause, so one level is enough. An alert whose cause has a cause stands alone.
  const roots = new Set(
    events.filter((alert) => !events.some((other) => other.id === alert.caused_by)).map((alert) => alert.id),
  );
  const isBeneath = (/** @type {Alert} */ alert) => roots.has(alert.caused_by ?? "");
  const effectsOf = (/** @type {Alert} */ cause) =>
    events.filter((alert) => isBeneath(alert) && alert.caused_by === cause.id);
  const tops = events.filter((alert) => !isBeneath(alert));

  /** @type {(alert: Alert) => HTMLElement} */
  const item = (alert) => {
    const { first_seen, last_seen, fingerprint } = alert;
    const [group, effects] = [groups.get(fingerprint), effectsOf(alert)];
    const inThisJob = group?.jobs.find((job) => {
      const { start, end } = overview.series[job.series];
      return start <= position && position < end;
    });
    const tone = isFailure(alert) ? "failed" : "flaky";
    const heading = [
      Object.assign(el("time", "", first_seen?.slice(11, 19) ?? "–"), { title: moment(first_seen) }),
      el(
        "span",
        "what",
        el("div", "title", alert.summary),
        el(
          "div",
          "tags",
          el("code", "", alert.rule),
          ...knownTags(alert),
          el("span", "cut", alert.test ?? alert.source.pod),
        ),
      ),
      effects.length > 0 && badge(`cause of ${effects.length}`, "new"),
      inThisJob && !isOneRun(overview) && verdictBadge(inThisJob),
    ];
    const entry = alertEntry(alert, {
      heading,
      isOpen: events.length === 1,
      linked,
      extra: [["History", group && historyLink(scene, group)], ...guidance(alert)],
    });
    if (first_seen && last_seen && end > start)
      entry.firstElementChild?.append(meter(share(first_seen), share(last_seen), tone));
    return el("li", tone, entry, keyEvidence(alert), effects.length > 0 && el("ol", "timeline", ...effects.map(item)));
  };
  return el("ol", "timeline", ...tops.map(item));
}
