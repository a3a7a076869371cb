//! Reloads rules, mutes and known issues on SIGHUP and when their files change.
//!
//! The files' texts are compared every second. Watching inodes instead would miss a ConfigMap's
//! update, which swaps a symlink further up and touches no file that we know.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use flakewatch_rules::{RuleFile, Setup};
use tracing::{error, info, warn};

use super::Service;
use crate::config::Config;

const POLL: Duration = Duration::from_secs(1);
/// A file that is being rewritten is empty for a moment, and an empty file is a valid one.
const SETTLE: Duration = Duration::from_millis(200);

/// The files' texts, or why they cannot be read.
type Texts = Result<Vec<RuleFile>, String>;

pub struct Reloader {
    config: Config,
    /// What was last tried, so that bad rules are reported once.
    tried: Texts,
}

impl Reloader {
    pub fn load(config: &Config) -> Result<(Reloader, Setup)> {
        let tried = Ok(config.setup_texts()?);
        Ok((Reloader { config: config.clone(), tried }, load_and_warn(config)?))
    }

    pub fn watch(mut self, requests: &Receiver<()>, service: &Service) {
        loop {
            let texts = match requests.recv_timeout(POLL) {
                Ok(()) => self.texts(),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => match self.texts() {
                    texts if texts == self.tried => continue,
                    texts => {
                        thread::sleep(SETTLE);
                        texts
                    }
                },
            };
            self.reload(texts, service);
        }
    }

    fn reload(&mut self, texts: Texts, service: &Service) {
        let loaded = self.config.reloaded().and_then(|config| load_and_warn(&config));
        if self.texts() != texts {
            // What was loaded may be half of an update. The next poll sees the rest.
            return;
        }
        self.tried = texts;
        let succeeded = loaded.is_ok();
        match loaded {
            Ok(setup) => {
                let count = setup.rules.iter().len();
                service.set_setup(setup);
                info!("reloaded: {count} rules are in force");
            }
            Err(error) => error!("cannot reload, so the old rules stay in force: {error:#}"),
        }
        service.0.metrics.reload_success.set(succeeded.into());
    }

    fn texts(&self) -> Texts {
        self.config.reloaded().and_then(|config| config.setup_texts()).map_err(|error| format!("{error:#}"))
    }
}

fn load_and_warn(config: &Config) -> Result<Setup> {
    let setup = config.setup()?;
    setup.rules.warnings().iter().for_each(|warning| warn!("{warning}"));
    Ok(setup)
}
