// The page of one failure group, and the timeline of one run.
/* exported groupPage, runPage */
"use strict";

const RUNS_IN_DETAIL = 90;
const NAMES_SHOWN = 12;

/** @type {Record<Verdict, string>} */
const MEANINGS = {
  persistent: "It hit each of a job's latest runs. Treat it as broken: a retry is unlikely to help.",
  new: "It has only just appeared, so it is too early to call it a flake.",
  flaky: "It comes and goes.",
  gone: "It has stayed away for longer than it used to.",
};

/** @type {(title: string, note: string, ...children: Child[]) => HTMLElement} */
function section(title, note, ...children) {
  return el("section", "card panel", el("h2", "", title, note && el("small", "", note)), ...children);
}

/** @param {string[]} names */
function someOf(names) {
  const left = names.length - NAMES_SHOWN;
  const shown = names.slice(0, NAMES_SHOWN).map((name) => el("span", "", name));
  return names.length > 0 && el("div", "stack", ...shown, left > 0 && el("small", "", `and ${left} more`));
}

/** @type {(overview: Overview, group: Group) => HTMLElement[]} */
function jobRows(overview, group) {
  return group.jobs.map((job, at) => {
    const notes = [
      job.pull_requests && "pull requests",
      !job.counted && "not counted",
      job.since && `since ${job.since}`,
    ];
    return el(
      "div",
      "job",
      el("div", "", job.counted ? verdictBadge(job) : badge(`${job.verdict}`, "plain")),
      el(
        "div",
        "what",
        el("div", "title", job.job ?? "Runs with no job"),
        el("small", "cut", notes.filter(Boolean).join(", ")),
      ),
      runStrip(overview, group.hits[at], {
        length: RUNS_IN_DETAIL,
        tone: job.counted ? `${job.verdict}` : "workload",
        isLinked: true,
      }),
      el("div", "figure", el("strong", "", `${job.runs_hit}`), ` of ${job.runs_seen}`),
    );
  });
}

/** @type {(overview: Overview, group: Group, selection: AlertSelection) => Child[]} */
function groupPage(overview, group, { alerts, linked, total }) {
  const cause = causeOf(overview, group);
  const verdict =
    group.verdict && `${MEANINGS[group.verdict]}${group.since ? ` The streak began with run ${group.since}.` : ""}`;
  const about = facts([
    ["Verdict", verdict],
    ...guidance(group),
    ["Caused by", cause && link(address({ view: "group", fingerprint: cause.fingerprint }), "", cause.summary)],
    ["Tests", someOf(group.tests)],
    ["Workloads", someOf(group.workloads)],
    ["Seen", group.first_seen && `${moment(group.first_seen)} to ${moment(group.last_seen)} UTC`],
    ["Fingerprint", el("code", "", group.fingerprint)],
    ["Write a rule", group.unexplained && el("code", "", "flakewatch rules draft LOG_OR_ALERT_JSON")],
  ]);
  const entries = alerts.map((alert, at) => {
    const { cluster, job, run, namespace, workload } = alert.source;
    const outsideRuns = [cluster, workload && [namespace, workload].filter(Boolean).join("/")];
    const place = (job || run ? [job, run] : outsideRuns).filter(Boolean).join(" · ") || "Timeline";
    const heading = [
      el("time", "", moment(alert.last_seen)),
      el("span", "title", alert.summary),
      link(runAddress(alert.source, run), "cut place", place),
    ];
    return alertEntry(alert, { heading, isOpen: at === 0, linked, extra: [] });
  });
  return [
    el("h1", "", group.summary),
    el("div", "tags lead", verdictBadge(group), ...groupTags(group)),
    el("section", "card panel", about),
    group.jobs.length > 0 &&
      section(
        "Trend",
        `${group.runs_hit} of ${counted(group.runs_seen, "run")}`,
        rateChart(overview, group),
        ...jobRows(overview, group),
      ),
    section("Occurrences", total > alerts.length ? `the latest ${alerts.length} of ${total}` : `${total}`, ...entries),
  ];
}

/** @type {(overview: Overview, run: Run, selection: AlertSelection) => Child[]} */
function runPage(overview, run, selection) {
  const { alerts, total } = selection;
  const about = [
    run.job,
    run.cluster,
    run.pull_request && `pull request ${run.pull_request}`,
    run.time && `${moment(run.time)} UTC`,
    testCounts(run),
  ];
  const note =
    total > alerts.length
      ? `${alerts.length} of ${total} alerts, failures first`
      : "consequences are beneath their cause";
  return [
    el("h1", "", run.name ? `Run ${run.name}` : runName(run)),
    el("div", "tags lead", resultBadge(run), el("span", "", about.filter(Boolean).join(" · "))),
    run.unseen_failures > 0 &&
      el("p", "note", `The suite counted ${counted(run.unseen_failures, "failure")} that its log does not show.`),
    total > 0
      ? section("Timeline", note, timeline(overview, selection))
      : emptyState("No alerts", "No failure or warning was found in this run."),
  ];
}

/** @type {(overview: Overview, selection: AlertSelection) => HTMLElement} */
function timeline(overview, { alerts, linked }) {
  // A cause from outside the run, such as a controller's crash, belongs on its timeline.
  const causes = linked.filter((other) => alerts.some((alert) => alert.caused_by === other.id));
  const events = [...new Map([...alerts, ...causes].map((alert) => [alert.id, alert])).values()];
  const isTimeless = (/** @type {Alert} */ alert) => Number(alert.first_seen === null);
  events.sort((left, right) => isTimeless(left) - isTimeless(right) || newestFirst(right.first_seen, left.first_seen));
  const times = events
    .flatMap((alert) => [alert.first_seen, alert.last_seen])
    .flatMap((time) => (time ? [Date.parse(time)] : []));
  const [start, end] = [Math.min(...times), Math.max(...times)];
  const share = (/** @type {string} */ time) => (Date.parse(time) - start) / (end - start);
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
    const tone = isFailure(alert) ? "failed" : "flaky";
    const heading = [
      Object.assign(el("time", "", first_seen?.slice(11, 19) ?? "–"), { title: moment(first_seen) }),
      el(
        "span",
        "what",
        el("div", "title", alert.summary),
        el("div", "tags", el("code", "", alert.rule), el("span", "cut", alert.test)),
      ),
      effects.length > 0 && badge(`cause of ${effects.length}`, "new"),
      group?.verdict && verdictBadge(group),
    ];
    const history =
      group &&
      link(
        address({ view: "group", fingerprint }),
        "",
        group.verdict ? `${group.runs_hit} of ${counted(group.runs_seen, "run")}` : counted(group.alerts, "alert"),
      );
    const entry = alertEntry(alert, {
      heading,
      isOpen: events.length === 1,
      linked,
      extra: [["History", history], ...guidance(alert)],
    });
    if (first_seen && last_seen && end > start)
      entry.firstElementChild?.append(meter(share(first_seen), share(last_seen), tone));
    return el("li", tone, entry, keyEvidence(alert), effects.length > 0 && el("ol", "timeline", ...effects.map(item)));
  };
  return el("ol", "timeline", ...tops.map(item));
}
