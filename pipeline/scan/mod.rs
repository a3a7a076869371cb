//! `flakewatch scan`: saved logs in, a report and an exit status out.

mod ahead;
mod analyse;
mod detect;
mod document;
mod from_topic;
mod inputs;
mod notices;
mod ordered;
mod plain;
mod progress;
mod publish;
mod runs;
mod sniff;
mod unpack;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use flakewatch_rules::{JobEnd, Report, Setup, Span};

use self::analyse::{Options, analyse};
pub use self::plain::read_lines;
use crate::EXIT_TROUBLE;
use crate::config::{Config, KafkaFlags, LabelFlags, RuleFlags, StartFrom};
use crate::report::{self, Findings};
use crate::triage::{self, TrendFormat, TrendsBy};

const EXIT_FAILURE_FOUND: u8 = 1;
/// `EX_TEMPFAIL` of sysexits.h.
const EXIT_RETRY: u8 = 75;
/// Beyond this the disk or the one correlator sets the pace, and more threads only cost memory.
const MAX_DEFAULT_THREADS: usize = 8;

const EXIT_STATUS_HELP: &str = "Exit status:
  0   no error alert is firing
  1   at least one is
  2   bad usage, bad rules, an input that could not be read to its end, or a possible error dropped for lack of memory
  75  with --retry-gate: every error is known to be transient, and they account for every sign of failure";

#[derive(clap::Args)]
#[command(after_help = EXIT_STATUS_HELP)]
pub struct Args {
    /// Files, folders and archives; `-` or none is standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also report info matches and superseded alerts
    #[arg(long)]
    all: bool,
    /// Treat every PATH as a run of its own
    #[arg(long)]
    each: bool,
    /// Print each failure's trend over the runs: new, flaky, persistent or gone
    #[arg(long, requires = "each")]
    trends: bool,
    /// What a row of --trends stands for
    #[arg(long, value_enum, default_value_t, requires = "trends")]
    by: TrendsBy,
    /// Exit with 75, not 1, if a retry is likely to pass
    #[arg(long)]
    retry_gate: bool,
    /// How the job ended: unless N is 0 at least one error fires, and with 0 none does
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    exit_status: Option<i64>,
    /// The log of a passing run of the same job, whose lines explain no failure (repeatable)
    #[arg(long, value_name = "PATH")]
    baseline: Vec<PathBuf>,
    /// Threads to read with [default: the number of cores, at most 8]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    #[command(flatten)]
    rules: RuleFlags,
    #[command(flatten)]
    labels: LabelFlags,
    /// Read these log topics in place of files, joining no group and writing nothing; `*` is a wildcard
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        conflicts_with_all = ["paths", "each", "publish"],
        help_heading = "Kafka"
    )]
    from_topic: Vec<String>,
    /// With --from-topic: begin this long ago, such as 24h [default: at the oldest record]
    #[arg(long, value_name = "DURATION", requires = "from_topic", help_heading = "Kafka")]
    since: Option<Span>,
    /// Also send the alerts and run results to Kafka
    #[arg(long, help_heading = "Kafka")]
    publish: bool,
    /// Replace all that was published for this run, and not only what came from the same paths
    #[arg(long, requires = "publish", help_heading = "Kafka")]
    replace: bool,
    #[command(flatten, next_help_heading = "Kafka")]
    kafka: KafkaFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

pub fn execute(args: Args, mut config: Config) -> Result<ExitCode> {
    args.rules.apply(&mut config);
    args.labels.apply(&mut config);
    args.kafka.apply(&mut config)?;
    if args.publish && config.kafka.brokers.is_none() {
        bail!("--publish needs --brokers HOSTS");
    }
    let mut paths = args.paths;
    if paths.is_empty() && args.from_topic.is_empty() {
        if io::stdin().is_terminal() {
            bail!("there is nothing to scan: name a file or folder, or pipe a log in");
        }
        paths.push("-".into());
    }
    if paths.iter().chain(&args.baseline).filter(|path| inputs::is_stdin(path)).count() > 1 {
        bail!("standard input can be read only once, and `-` is given more often");
    }
    let threads = match args.threads {
        Some(threads) => threads.get(),
        None => std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_DEFAULT_THREADS)),
    };
    let setup = config.setup()?;
    let job_end = match args.exit_status {
        None => JobEnd::Unknown,
        Some(0) => JobEnd::Passed,
        Some(_) => JobEnd::Failed,
    };
    let options = Options { all: args.all, each: args.each, threads, job_end, baseline: &args.baseline, watcher: None };
    let mut findings = if args.from_topic.is_empty() {
        analyse(&paths, &config, &setup, options)?
    } else {
        let from = args.since.map_or(StartFrom::Oldest, StartFrom::Ago);
        from_topic::analyse(&args.from_topic, from, &config, &setup, &options)?
    };

    if findings.coverage.bytes == 0 && findings.coverage.unread == 0 {
        notices::say("note: the input holds no log text");
    }

    if args.each {
        runs::note_lone_folder(&paths, &findings);
    }
    runs::date_regressions(&mut findings, &setup.policy);

    // A reader that has seen enough does not turn a failed run into a passed one.
    match print(&findings, &paths, args.format, args.trends.then_some(args.by)) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => return Err(error).context("cannot write the report"),
        _ => {}
    }
    if args.publish {
        publish::publish(&config.kafka, &findings, &paths, args.replace).context("cannot publish")?;
    }
    Ok(ExitCode::from(exit_status(&findings, args.retry_gate)))
}

fn print(findings: &Findings, paths: &[PathBuf], format: Format, trends: Option<TrendsBy>) -> io::Result<()> {
    let mut out = report::stdout();
    let write_trends = |out: &mut _, by, format| {
        let (alerts, runs) = runs::for_triage(findings, paths);
        triage::write_trends(out, &alerts, &runs, by, format)
    };
    match (format, trends) {
        (Format::Text, None) => report::write_findings(&mut out, findings)?,
        (Format::Json, None) => report::write_json(&mut out, findings)?,
        (Format::Markdown, None) => report::write_markdown(&mut out, findings)?,
        (Format::Text, Some(by)) => write_trends(&mut out, by, TrendFormat::Text)?,
        (Format::Json, Some(by)) => write_trends(&mut out, by, TrendFormat::Json)?,
        (Format::Markdown, Some(by)) => write_trends(&mut out, by, TrendFormat::Markdown)?,
        (Format::Html, _) => {
            let (alerts, runs) = runs::for_triage(findings, paths);
            triage::write_html(&mut out, &alerts, &runs)?;
        }
    }
    out.flush()
}

fn exit_status(findings: &Findings, retry_gate: bool) -> u8 {
    if findings.coverage.unread > 0 || findings.reports().any(|report| report.losses.possible_errors > 0) {
        EXIT_TROUBLE
    } else if !findings.reports().any(Report::has_errors) {
        0
    } else if retry_gate && findings.is_worth_retrying() {
        EXIT_RETRY
    } else {
        EXIT_FAILURE_FOUND
    }
}

/// Analyses `paths` together. Fails if one cannot be read to its end.
pub fn analyse_paths(paths: &[PathBuf], config: &Config, setup: &Setup) -> Result<Report> {
    only_report(analyse(paths, config, setup, Options::default())?)
}

/// Every alert of `path`, `info` and superseded ones too. `each` sees the text on the way, as for [`read_lines`].
pub fn analyse_watching(path: &Path, config: &Config, setup: &Setup, each: detect::Watcher<'_>) -> Result<Report> {
    only_report(analyse(
        &[path.to_owned()],
        config,
        setup,
        Options { all: true, watcher: Some(each), ..Options::default() },
    )?)
}

fn only_report(mut findings: Findings) -> Result<Report> {
    if findings.coverage.unread > 0 {
        bail!("the input could not be read to its end");
    }
    Ok(findings.analyses.pop().context("there is nothing to read")?.report)
}
