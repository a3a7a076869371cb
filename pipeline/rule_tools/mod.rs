//! `flakewatch rules`: tools for those who read and write rules.

mod explain;
mod list;
mod schema;
mod verify;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Subcommand;
use flakewatch_rules::{Rule, RuleSet, printable, suggestion};

use crate::config::{Config, RuleFlags};
use crate::{report, triage};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    rules: RuleFlags,
    #[command(subcommand)]
    tool: Tool,
}

#[derive(Subcommand)]
enum Tool {
    /// List the rules in force
    List {
        /// Markdown is the rule catalogue
        #[arg(long, value_enum, default_value_t = list::Format::Text)]
        format: list::Format,
    },
    /// Print the file that defines a rule
    Show { id: String },
    /// Report errors in the rules and the configuration, and patterns that slow matching down
    Check,
    /// Run the rules' examples: those of your own rules if there are any, else the built-in pack's
    Test {
        /// Only these rules
        #[arg(value_name = "ID", conflicts_with = "all")]
        ids: Vec<String>,
        /// Both your own rules and the built-in pack
        #[arg(long)]
        all: bool,
    },
    /// Show how each line is decoded, what matches it, and where the nearest patterns stop
    Explain {
        /// A file, folder or archive; `-` is standard input
        #[arg(default_value = "-")]
        path: PathBuf,
        /// Show every line. Otherwise, after the first 20, only lines that match are shown
        #[arg(long)]
        all: bool,
    },
    /// Write a rule for a failure that no rule explains
    Draft {
        /// A log, or a file of alerts as JSON; `-` is standard input
        path: PathBuf,
    },
    /// Print a JSON Schema, for editors and for readers of the alerts
    Schema { format: schema::Format },
}

pub fn execute(args: Args, mut config: Config) -> Result<ExitCode> {
    args.rules.apply(&mut config);
    let setup = config.setup()?;
    let mut out = report::stdout();
    let mut status = ExitCode::SUCCESS;
    match args.tool {
        Tool::List { format } => list::write(&mut out, &setup.rules, format)?,
        Tool::Show { id } => list::write_source(&mut out, find(&setup.rules, &id)?)?,
        Tool::Check => verify::check(&mut out, &config, &setup.rules)?,
        Tool::Test { ids, all } => {
            let chosen = match &*ids {
                [] if all => setup.rules.iter().collect(),
                [] => verify::own_or_built_in(&config, &setup.rules)?,
                ids => ids.iter().map(|id| find(&setup.rules, id)).collect::<Result<_>>()?,
            };
            status = verify::test(&mut out, &setup.rules, &chosen)?;
        }
        Tool::Explain { path, all } => explain::write(&mut out, &path, all, &config, &setup)?,
        Tool::Draft { path } => out.write_all(triage::draft(&path, &config, &setup)?.as_bytes())?,
        Tool::Schema { format } => schema::write(&mut out, format)?,
    }
    out.flush()?;
    Ok(status)
}

fn find<'a>(rules: &'a RuleSet, id: &str) -> Result<&'a Rule> {
    rules.get(id).ok_or_else(|| {
        let help = suggestion(id, rules.iter().map(|rule| &*rule.id));
        anyhow!(
            "there is no rule `{}`; {}",
            printable(id),
            help.as_deref().unwrap_or("`flakewatch rules list` names them all")
        )
    })
}
