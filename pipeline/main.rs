//! The `flakewatch` program: its commands, and how each ends.

mod config;
mod demo;
mod follow;
mod kafka;
mod lines;
mod live;
mod report;
mod rotation;
mod rule_tools;
mod run;
mod scan;
mod service;
mod tail;
mod triage;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::config::Config;

/// It serves librdkafka too. glibc's either keeps freed fetches resident, or maps and unmaps each.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
/// Long enough for the next fetch to reuse the last one's pages. The default, a second, costs up to 30 MiB.
const KEEP_FREED_MS: std::ffi::c_long = 25;

/// Bad usage, bad rules, or an input that could not be read.
const EXIT_TROUBLE: u8 = 2;

/// Finds failures and their causes in Kubernetes controller and test logs
#[derive(Parser)]
#[command(version, max_term_width = 120)]
struct Cli {
    /// YAML configuration. Flags beat FLAKEWATCH_* variables, which beat this file
    #[arg(long, global = true, env = "FLAKEWATCH_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Consume Kafka topics or follow files, and publish alerts and metrics
    Run(run::Args),
    /// Analyse files, folders or standard input
    Scan(scan::Args),
    /// Run the whole pipeline on an embedded broker
    Demo(demo::Args),
    /// Print the alerts topic
    Tail(tail::Args),
    /// Serve a live page of failures and their trends
    Ui(triage::UiArgs),
    /// List, check, test and write rules
    Rules(rule_tools::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEEP_FREED_MS);
    let cli = Cli::parse();
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false).init();
    match execute(cli) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            // There is nowhere left to report a failure to write this.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::from(EXIT_TROUBLE)
        }
    }
}

fn execute(cli: Cli) -> anyhow::Result<ExitCode> {
    let config = Config::load(cli.config.as_deref())?;
    match cli.command {
        Command::Run(args) => run::execute(args, config),
        Command::Scan(args) => scan::execute(args, config),
        Command::Demo(args) => demo::execute(args, config),
        Command::Tail(args) => tail::execute(args, config),
        Command::Ui(args) => triage::serve_ui(args, config),
        Command::Rules(args) => rule_tools::execute(args, config),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flakewatch", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
