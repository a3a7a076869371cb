//! What passing runs print.

use std::hash::{BuildHasher, Hasher};

use flakewatch_parsers::{Envelope, Line, Sink};
use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::detect::history::shown;
use crate::event::Finding;
use crate::language::common::add_pod_and_namespace;
use crate::language::fields::fields_from;
use crate::{DetectorSettings, Fields, mask, stable_hash};

/// About 18 MB. Later lines stay unknown, so they may be shown though a passing run has them too.
const MOST_SHAPES: usize = 1_000_000;

/// The lines of passing runs, less what varies from run to run.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    shapes: HashSet<u64>,
}

impl Baseline {
    /// Takes whole lines of a passing run's log.
    pub fn learn_from(&mut self, settings: &DetectorSettings, lines: &[u8]) {
        let mut decoder = settings.decoder();
        lines.split(|&byte| byte == b'\n').for_each(|line| decoder.decode(line, &Envelope::default(), self));
    }

    pub(super) fn learn(&mut self, line: &str) {
        if self.shapes.len() < MOST_SHAPES {
            self.shapes.insert(shape(line));
        }
    }

    pub(crate) fn knows(&self, line: &str) -> bool {
        self.shapes.contains(&shape(line))
    }

    /// Notes in each finding whether passing runs log its message as an error too.
    pub(crate) fn mark_errors(&self, findings: &mut [Finding]) {
        for finding in findings {
            finding.in_baseline = error_shape(&finding.fields).map(|shape| self.shapes.contains(&shape));
        }
    }
}

impl Sink for Baseline {
    fn line(&mut self, _envelope: &Envelope<'_>, line: &Line<'_>) {
        self.learn(shown(line));
        if let Some(message) = line.logged_message().filter(|_| self.shapes.len() < MOST_SHAPES) {
            let mut fields = fields_from([("message", &*message)]);
            add_pod_and_namespace(&mut fields, line, false);
            self.shapes.extend(error_shape(&fields));
        }
    }
}

fn error_shape(fields: &Fields) -> Option<u64> {
    Some(stable_hash([&*mask::masked("message", fields)?]))
}

/// A hash of `line` that ignores its spacing and its words with digits: times, counts, versions and ids.
/// A plain zero is kept, because "0 failed" and "2 failed" say different things.
pub(super) fn shape(line: &str) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for word in line.split_ascii_whitespace() {
        let varies = word.bytes().any(|byte| byte.is_ascii_digit()) && word.trim_end_matches([',', ';', '.']) != "0";
        hasher.write(if varies { b"*" } else { word.as_bytes() });
        hasher.write_u8(b' ');
    }
    hasher.finish()
}
