//! Prints alerts on stdout, one JSON object a line.

use std::io::{self, Write};

use anyhow::Result;
use flakewatch_rules::{Alert, Output};

use super::checkpoint::Checkpoint;
use super::edges::Sink;

#[derive(Default)]
pub struct Printer {
    unprinted: Vec<Alert>,
}

impl Sink for Printer {
    fn queue(&mut self, output: &Output) {
        self.unprinted.extend(output.alerts.iter().map(|published| published.alert.clone()));
    }

    fn send(&mut self) -> Result<bool> {
        if self.unprinted.is_empty() {
            return Ok(false);
        }
        let mut stdout = io::stdout().lock();
        for alert in std::mem::take(&mut self.unprinted) {
            // One write a line, so that a kill leaves no half of one.
            let mut line = serde_json::to_vec(&alert)?;
            line.push(b'\n');
            stdout.write_all(&line)?;
        }
        stdout.flush()?;
        Ok(true)
    }

    fn save(&self, checkpoint: &mut Checkpoint) {
        checkpoint.unprinted = self.unprinted.clone();
    }

    fn resume(&mut self, checkpoint: &mut Checkpoint) {
        self.unprinted = std::mem::take(&mut checkpoint.unprinted);
    }
}
