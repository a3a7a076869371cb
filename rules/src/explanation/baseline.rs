//! What passing runs print.

use std::hash::{BuildHasher, Hasher};

use flakewatch_parsers::{Envelope, Line, Sink};
use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::DetectorSettings;
use crate::detect::history::shown;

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
}

impl Sink for Baseline {
    fn line(&mut self, _envelope: &Envelope<'_>, line: &Line<'_>) {
        self.learn(shown(line));
    }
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
