//! What one thread needs to detect, whichever input it reads.

use std::sync::Arc;

use flakewatch_parsers::Decoder;

use super::index::Index;
use super::select::{Hit, Selection, Selector};
use super::settings::DetectorSettings;
use crate::RuleSet;

/// The compiled rules, which clones share, and one thread's scratch state.
#[derive(Clone)]
pub struct Scanner {
    pub(super) index: Arc<Index>,
    pub(super) settings: Arc<DetectorSettings>,
    pub(super) selector: Selector,
    /// For the line at hand.
    pub(super) selection: Selection,
    pub(super) decoder: Decoder,
    /// Decodes earlier records while `decoder` is busy with the one at hand.
    pub(super) late_decoder: Decoder,
}

/// Where the anchors are in a chunk of lines. It depends on no other chunk.
pub struct Found {
    pub(super) hits: Vec<Hit>,
    pub(super) steps: Vec<usize>,
}

impl Scanner {
    pub fn new(rules: Arc<RuleSet>, settings: DetectorSettings) -> Scanner {
        let (index, prefilter) = Index::build(rules);
        Scanner {
            index: Arc::new(index),
            selector: Selector::new(prefilter),
            selection: Selection::default(),
            decoder: settings.decoder(),
            late_decoder: settings.decoder(),
            settings: Arc::new(settings),
        }
    }

    pub fn search(&mut self, chunk: &[u8]) -> Found {
        let mut steps = Vec::new();
        self.selector.find_hits(&self.index, chunk, chunk.len(), &mut steps);
        Found { hits: std::mem::take(&mut self.selector.hits), steps }
    }

    pub fn set_rules(&mut self, rules: Arc<RuleSet>) {
        if !Arc::ptr_eq(&rules, &self.index.rules) {
            let (index, prefilter) = Index::build(rules);
            (self.index, self.selector) = (Arc::new(index), Selector::new(prefilter));
        }
    }
}
