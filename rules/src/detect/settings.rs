//! How records are to be read.

use std::sync::Arc;

use flakewatch_parsers::{Decoder, FieldMapping, Format};
use jiff::tz::TimeZone;

use crate::{Baseline, Redactor};

#[derive(Clone, Debug)]
pub struct DetectorSettings {
    pub format: Format,
    pub mapping: Option<FieldMapping>,
    /// The zone of times that name none.
    pub zone: TimeZone,
    pub redactor: Redactor,
    /// What passing runs print.
    pub baseline: Option<Arc<Baseline>>,
    /// The job is known to have failed, so the end of each file may say why.
    pub explains_endings: bool,
}

impl DetectorSettings {
    pub(crate) fn decoder(&self) -> Decoder {
        Decoder::new(self.format, self.mapping.clone())
    }
}

impl Default for DetectorSettings {
    fn default() -> Self {
        DetectorSettings {
            format: Format::Auto,
            mapping: None,
            zone: TimeZone::UTC,
            redactor: Redactor::default(),
            baseline: None,
            explains_endings: false,
        }
    }
}
