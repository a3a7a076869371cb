// The data that the page is given. Rust's side is in overview.rs, ../runs.rs, ../selection.rs and ../server.rs.

type Verdict = "persistent" | "new" | "flaky" | "routine" | "gone";
type Severity = "error" | "warning" | "info";
type Child = Node | string | null | undefined | false;
/** A symbol for each run, after its number if it repeats: `x` hit, `f` flaked, `.` clear, `-` not reached. */
type Story = string;

interface Overview {
  failures: number;
  unexplained: number;
  runs: Run[];
  /** The parts of `runs` that are judged together, each oldest first. */
  series: { start: number; end: number }[];
  groups: Group[];
  tests: Test[];
  /** Stories over all of `runs`. */
  passes: Story[];
  firing: Firing[];
  firing_left_out: number;
  forgotten_through: string | null;
}

interface Run {
  cluster: string | null;
  job: string | null;
  name: string | null;
  pull_request: string | null;
  commit: string | null;
  url: string | null;
  time: string | null;
  result: "passed" | "failed" | "abandoned" | "unknown" | null;
  passed: number;
  failed: number;
  flaked: number;
  unseen_failures: number;
  failures: number;
  warnings: number;
}

interface JobStory {
  series: number;
  story: Story;
  verdict: Verdict;
  counted: boolean;
  last_seen: string | null;
  /** Positions in the series. */
  since?: number;
  last_good?: number;
  /** What its latest alert in this job says, if that differs from the latest in any. */
  text?: string;
}

interface Known {
  known_issue: string | null;
  owner: string | null;
  fixed: string | null;
  regression: boolean;
}

interface Seen {
  first_seen: string | null;
  last_seen: string | null;
}

/** What groups and tests share. */
interface Subject extends Known, Seen {
  verdict: Verdict | null;
  /** The most telling first. */
  jobs: JobStory[];
  /** A test's index into `passes`: its runs in the jobs where it never failed. */
  elsewhere?: number;
}

/** What alerts and groups share. */
interface Finding extends Known, Seen {
  fingerprint: string;
  rule: string;
  severity: Severity;
  summary: string;
  retry: boolean;
  advice: string | null;
  links: string[];
}

interface Group extends Finding, Subject {
  unexplained: boolean;
  alerts: number;
  tests: string[];
  /** A fingerprint. */
  caused_by: string | null;
  activity: number[];
  workloads: string[];
  is_firing: boolean;
}

interface Test extends Subject {
  test: string;
  suite: string | null;
  message: string;
  proven_flake: boolean;
  flaked_on_commit: string | null;
  fingerprints: string[];
}

interface Firing extends Known, Seen {
  id: string;
  severity: Severity;
  rule: string;
  summary: string;
  test: string | null;
  location: string | null;
  count: number;
  is_ci: boolean;
  is_consequence: boolean;
  muted: boolean;
  cluster: string | null;
  namespace: string | null;
  name: string | null;
  instances: string[];
  url: string | null;
}

interface Alert extends Finding {
  id: string;
  status: "firing" | "resolved" | "expired" | "superseded";
  fields: Record<string, string>;
  test: string | null;
  suite: string | null;
  outcome: "failed" | "flaked" | "skipped" | null;
  count: number;
  url: string | null;
  source: Source;
  spread: Record<string, string[]>;
  evidence: string[];
  caused_by: string | null;
  related: string[];
  superseded_by: string | null;
  incomplete: boolean;
  muted: boolean;
  mute_reason: string | null;
}

interface Source {
  cluster: string | null;
  job: string | null;
  run: string | null;
  commit: string | null;
  url: string | null;
  namespace: string | null;
  workload: string | null;
  pod: string | null;
  container: string | null;
  node: string | null;
  file: string | null;
  line: number | null;
  topic: string | null;
  partition: number | null;
  offset: number | null;
}

interface AlertSelection {
  total: number;
  alerts: Alert[];
  linked: Alert[];
}

interface ReaderStatus {
  version: number;
  caught_up: boolean;
  problem: string | null;
}

// What follows is the page's own.

type ListName = "now" | "failures" | "tests" | "jobs" | "runs";
type FilterKey = "q" | "verdict" | "result" | "origin" | "kind" | "namespace" | "window" | "from" | "to" | "sort";
type PlaceKey = "view" | "cluster" | "job" | "run" | "fingerprint" | "test" | "suite" | "id";
/** What the address after `#` says. An absent key is the empty string. */
type Route = Record<FilterKey | PlaceKey, string>;

/** In milliseconds since the epoch, up to but not including `to`. */
type Period = { from: number; to: number };

/** What a view is drawn from. */
interface Scene {
  overview: Overview;
  route: Route;
  /** The time window, if one is chosen. */
  period: Period | null;
}

interface ListScene extends Scene {
  /** Whether the search finds a row, by its own texts or under one of its keys among the alerts. */
  isFound: (keys: string[], texts: () => (string | null | undefined)[]) => boolean;
  limit: number;
}

/** Runs, by what they say of a failure or a test. */
type Tally = { seen: number; failed: number; flaked: number };

/** A group or a test, as the chosen job and time window show it. */
interface Standing extends Tally {
  jobs: JobStory[];
  verdict: Verdict | null;
  last_seen: string | null;
  /** What its latest alert in the chosen job says, if that differs. */
  text?: string;
}

/** A way to sort a list. The least value comes first. */
type Order<Row> = { name: string; by: (row: Row) => (number | string)[] };

interface Listing {
  chips: HTMLElement[];
  body: Child[];
  total: number;
  /** The ways to sort it, by key and name. The first is the default. */
  orders: [string, string][];
}
