//! Crashes, with one module for each language. Each gives a [`Crash`](crate::Crash).

pub(crate) mod go;
pub(crate) mod java;
mod python;
pub(crate) mod rust;
#[cfg(test)]
mod tests;

use crate::block::{BlockKind, Crash, Grammar};

pub(crate) const CRASHES: &[&dyn Grammar] =
    &[&go::GoCrashes, &python::PythonCrashes, &java::JavaCrashes, &rust::RustPanics];

/// Whether the line before `crash` shows that the program caught the error and logged it.
pub fn was_logged(crash: &Crash, line_before: &str) -> bool {
    crash.kind == BlockKind::PythonCrash && python::is_error_record(line_before)
}
