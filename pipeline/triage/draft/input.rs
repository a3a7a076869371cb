//! What a rule is drafted from. It is read several times, so a pipe is kept in memory.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flakewatch_rules::{Alert, Scanner, Setup, analyse};

use crate::config::Config;
use crate::scan;

const MAX_HELD_BYTES: u64 = 64 << 20;

pub enum Input {
    /// Anything that `scan` reads.
    Path(PathBuf),
    Piped(Vec<u8>),
    Alerts(Vec<Alert>),
}

impl Input {
    pub fn open(path: &Path) -> Result<Input> {
        if path.is_dir() {
            return Ok(Input::Path(path.into()));
        }
        let unreadable = || format!("cannot read {}", path.display());
        let is_stdin = path == Path::new("-");
        let reader: Box<dyn Read> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(path).with_context(unreadable)?) };
        let mut reader = BufReader::new(reader.take(MAX_HELD_BYTES));
        if !is_stdin && path.is_file() {
            return Ok(alerts_in(reader)?.map_or(Input::Path(path.into()), Input::Alerts));
        }
        let mut log = Vec::new();
        reader.read_to_end(&mut log).with_context(unreadable)?;
        ensure!(
            (log.len() as u64) < MAX_HELD_BYTES,
            "a pipe may hold {} MiB; save the log as a file",
            MAX_HELD_BYTES >> 20
        );
        Ok(alerts_in(&*log)?.map_or(Input::Piped(log), Input::Alerts))
    }

    /// An alert's evidence may have lost the lines that name its test.
    pub fn is_whole_log(&self) -> bool {
        !matches!(self, Input::Alerts(_))
    }

    pub fn alerts(&self, config: &Config, setup: &Setup) -> Result<Vec<Alert>> {
        match self {
            Input::Alerts(alerts) => Ok(alerts.clone()),
            _ => self.replay(config, setup),
        }
    }

    /// What the rules of `setup` find in the log, or in the alerts' evidence.
    pub fn replay(&self, config: &Config, setup: &Setup) -> Result<Vec<Alert>> {
        let (mut scanner, labels) =
            (Scanner::new(setup.rules.clone(), config.detector_settings()?), config.source_labels()?);
        let mut alerts_of = |log: &[u8]| analyse(setup, &mut scanner, "-", labels.clone(), log, false).alerts;
        match self {
            Input::Path(path) => Ok(scan::analyse_paths(std::slice::from_ref(path), config, setup)?.alerts),
            Input::Piped(log) => Ok(alerts_of(log)),
            Input::Alerts(alerts) => {
                Ok(alerts.iter().flat_map(|alert| alerts_of(alert.evidence.join("\n").as_bytes())).collect())
            }
        }
    }
}

/// The newest revisions of the alerts in `reader`, or None if it does not start with an alert.
fn alerts_in(reader: impl Read) -> Result<Option<Vec<Alert>>> {
    let mut values = serde_json::Deserializer::from_reader(reader).into_iter::<Alert>();
    let Some(Ok(first)) = values.next() else { return Ok(None) };
    let alerts = [Ok(first)].into_iter().chain(values).collect::<Result<Vec<_>, _>>();
    let alerts = alerts.context("the input starts with an alert and goes on with something else")?;
    Ok(Some(crate::triage::trends::newest(&alerts, |alert| (alert.id, alert.revision)).into_iter().cloned().collect()))
}
