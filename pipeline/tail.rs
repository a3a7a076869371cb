//! `flakewatch tail`: prints the revisions of alerts as they are published.

use std::collections::HashMap;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use flakewatch_rules::{Alert, Id, Severity, Span, Wildcards};

use crate::config::{Config, KafkaFlags, StartFrom};
use crate::kafka::{AlertReader, Item};
use crate::report::AlertFormat;

const WAIT: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
#[command(group(ArgGroup::new("past").args(["from_beginning", "since", "latest"]).multiple(true)))]
pub struct Args {
    #[command(flatten)]
    kafka: KafkaFlags,
    /// Begin with the oldest alert, not with the next one
    #[arg(long)]
    from_beginning: bool,
    /// Begin with what was published this long ago, such as 2h
    #[arg(long, value_name = "DURATION", conflicts_with = "from_beginning")]
    since: Option<Span>,
    /// Exit after what the topic holds now
    #[arg(long, requires = "past")]
    no_follow: bool,
    /// Print only the last revision of each alert that the topic holds now, and exit
    #[arg(long)]
    latest: bool,
    /// How to print each alert
    #[arg(long, value_enum, default_value_t = AlertFormat::Text)]
    format: AlertFormat,
    #[command(flatten, next_help_heading = "Filters")]
    filter: Filter,
}

#[derive(clap::Args)]
struct Filter {
    /// Only alerts that are at least this grave
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = severities())]
    severity: Option<Severity>,
    /// Only alerts of these rules; `*` is a wildcard
    #[arg(long = "rule", value_name = "GLOB", value_delimiter = ',')]
    rules: Vec<String>,
    /// Only alerts from or about these namespaces; `*` is a wildcard
    #[arg(long = "namespace", short, value_name = "GLOB", value_delimiter = ',')]
    namespaces: Vec<String>,
}

fn severities() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(["error", "warning", "info"])
        .try_map(|name| serde_json::from_value(name.to_ascii_lowercase().into()))
}

impl Filter {
    fn passes(&self, alert: &Alert) -> bool {
        let mut namespaces = alert.spread.values("namespace", &alert.source);
        namespaces.extend(alert.fields.get("namespace").map(String::as_str));
        self.severity.is_none_or(|least| alert.severity >= least)
            && allows(&self.rules, &[&alert.rule])
            && allows(&self.namespaces, &namespaces)
    }
}

fn allows(globs: &[String], names: &[&str]) -> bool {
    let fits = |glob: &String, name: &str| match name.strip_suffix('*') {
        // An alert of many namespaces gives only their common start, and may be of any that begins so.
        Some(start) => {
            let wanted = glob.split('*').next().unwrap_or_default();
            wanted.starts_with(start) || (glob.contains('*') && start.starts_with(wanted))
        }
        None => !name.is_empty() && Wildcards::new(glob).matches(name),
    };
    globs.is_empty() || globs.iter().any(|glob| names.iter().any(|name| fits(glob, name)))
}

pub fn execute(args: Args, mut config: Config) -> Result<ExitCode> {
    args.kafka.apply(&mut config)?;
    let from = match args.since {
        Some(span) => StartFrom::Ago(span),
        None if args.from_beginning || args.latest => StartFrom::Oldest,
        None => StartFrom::Now,
    };
    let mut reader = AlertReader::new(&config.kafka, from, false)?;
    let print = |alert: &Alert| std::io::stdout().write_all(&args.format.render(alert)?);
    if args.latest {
        latest(&mut reader, &args.filter, config.memory_bytes())?.iter().try_for_each(print)?;
        return Ok(ExitCode::SUCCESS);
    }
    while !(args.no_follow && reader.is_caught_up()) {
        if let Some(Item::Alert(alert)) = reader.next(WAIT)?
            && args.filter.passes(&alert)
        {
            print(&alert)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The alerts whose last revision passes, in the order of those revisions.
fn latest(reader: &mut AlertReader, filter: &Filter, budget_bytes: usize) -> Result<Vec<Alert>> {
    struct Kept {
        place: u64,
        bytes: usize,
        alert: Box<Alert>,
    }
    let (mut kept, mut total_bytes, mut place) = (HashMap::<Id, Kept>::new(), 0, 0);
    while !reader.is_caught_up() {
        let Some(Item::Alert(alert)) = reader.next(WAIT)? else { continue };
        total_bytes -= kept.remove(&alert.id).map_or(0, |earlier| earlier.bytes);
        if filter.passes(&alert) {
            let bytes = size_of::<Alert>() + serde_json::to_vec(&alert)?.len();
            (total_bytes, place) = (total_bytes + bytes, place + 1);
            kept.insert(alert.id, Kept { place, bytes, alert });
        }
        ensure!(
            total_bytes <= budget_bytes,
            "the alerts do not fit in memory_mib; narrow them with --since or a filter"
        );
    }
    let mut kept: Vec<Kept> = kept.into_values().collect();
    kept.sort_unstable_by_key(|kept| kept.place);
    Ok(kept.into_iter().map(|kept| *kept.alert).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alert_of_many_namespaces_is_not_hidden_from_any_of_them() {
        let allows = |glob: &str, name| allows(&[glob.to_owned()], &[name]);
        assert!(allows("shop-7", "shop-*") && allows("sh*", "shop-*") && allows("till", "*"));
        assert!(!allows("till", "shop-*") && !allows("sh", "shop-*") && !allows("*", ""));
    }
}
