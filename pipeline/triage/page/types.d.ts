// The data that the page is given. Rust's side is in ../trends.rs, ../runs.rs, ../server.rs and mod.rs.

type Verdict = "persistent" | "new" | "flaky" | "gone";
type Severity = "error" | "warning" | "info";
type Child = Node | string | null | undefined | false;

interface Overview {
  failures: number;
  unexplained: number;
  runs: Run[];
  /** The parts of `runs` that are judged together, each oldest first. */
  series: { start: number; end: number }[];
  groups: Group[];
  forgotten_through: string | null;
}

interface Run {
  cluster: string | null;
  job: string | null;
  name: string | null;
  pull_request: string | null;
  time: string | null;
  result: "passed" | "failed" | "abandoned" | "unknown" | null;
  passed: number;
  failed: number;
  flaked: number;
  unseen_failures: number;
  failures: number;
  warnings: number;
}

interface Figures {
  runs_hit: number;
  runs_seen: number;
  verdict: Verdict | null;
  since: string | null;
}

interface JobTrend extends Figures {
  job: string | null;
  pull_requests: boolean;
  counted: boolean;
}

/** What alerts and groups share. */
interface Finding {
  fingerprint: string;
  rule: string;
  severity: Severity;
  summary: string;
  first_seen: string | null;
  last_seen: string | null;
  retry: boolean;
  advice: string | null;
  links: string[];
  known_issue: string | null;
  owner: string | null;
  regression: boolean;
}

interface Group extends Finding, Figures {
  unexplained: boolean;
  alerts: number;
  tests: string[];
  jobs: JobTrend[];
  /** A fingerprint. */
  caused_by: string | null;
  /** For each of `jobs`, its series and the positions hit. */
  hits: [number, number[]][];
  activity: number[];
  places: string[];
  workloads: string[];
}

interface Alert extends Finding {
  id: string;
  status: "firing" | "resolved" | "expired" | "superseded";
  fields: Record<string, string>;
  test: string | null;
  outcome: "failed" | "flaked" | "skipped" | null;
  count: number;
  source: Source;
  evidence: string[];
  caused_by: string | null;
  related: string[];
  muted: boolean;
}

interface Source {
  cluster: string | null;
  job: string | null;
  run: string | null;
  namespace: string | null;
  workload: string | null;
  pod: string | null;
  container: string | null;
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

/** What the address after `#` says. An absent key is the empty string. */
type Route = Record<"view" | "q" | "verdict" | "result" | "kind" | "job" | "fingerprint" | "cluster" | "run", string>;
