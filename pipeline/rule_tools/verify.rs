//! `rules check` and `rules test`.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use anyhow::{Result, bail};
use flakewatch_rules::{Rule, RuleSet, test_examples};

use crate::config::Config;
use crate::report::counted;

const FAILURE: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// The rules that the caller is working on.
pub fn own_or_built_in<'a>(config: &Config, rules: &'a RuleSet) -> Result<Vec<&'a Rule>> {
    let chosen: Vec<&Rule> = rules.iter().filter(|rule| rule.built_in == config.rules.paths.is_empty()).collect();
    if chosen.is_empty() && !config.rules.paths.is_empty() {
        let paths: Vec<String> = config.rules.paths.iter().map(|path| path.display().to_string()).collect();
        bail!("there are no rules in {}; in a folder, only .yaml and .yml files are read", paths.join(", "));
    }
    Ok(chosen)
}

/// Errors in the rules have stopped the command before this, when they were loaded.
pub fn check(out: &mut impl Write, config: &Config, rules: &RuleSet) -> Result<()> {
    config.topic_labels()?;
    config.detector_settings()?;
    config.correlator_settings()?;
    let chosen = own_or_built_in(config, rules)?;
    let mut warnings = rules.warnings();
    warnings.retain(|warning| chosen.iter().any(|rule| rule.file.name == warning.file));
    for warning in &warnings {
        writeln!(out, "{WARNING}warning:{WARNING:#} {warning}\n")?;
    }
    let own = rules.iter().filter(|rule| !rule.built_in).count();
    let (all, warnings) = (counted(rules.iter().len() as u64, "rule"), counted(warnings.len() as u64, "warning"));
    Ok(writeln!(out, "{all}, {own} of them yours: no errors, {warnings}.")?)
}

pub fn test(out: &mut impl Write, rules: &Arc<RuleSet>, chosen: &[&Rule]) -> Result<ExitCode> {
    let (mut examples, mut failed) = (0, 0);
    for rule in chosen {
        let (run, failures) = test_examples(rules, rule);
        if run == 0 {
            writeln!(
                out,
                "{WARNING}warning:{WARNING:#} rule `{}` has no examples\n  at {}\n",
                rule.id, rule.file.name
            )?;
        }
        for failure in &failures {
            writeln!(out, "{FAILURE}failed:{FAILURE:#} {failure}\n")?;
        }
        examples += run as u64;
        failed += failures.len();
    }
    writeln!(out, "{} of {}: {failed} failed.", counted(examples, "example"), counted(chosen.len() as u64, "rule"))?;
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
