//! Crashes, with one module for each language. Each gives a [`Crash`](crate::Crash).

pub(crate) mod go;

use crate::block::Grammar;

pub(crate) const CRASHES: &[&dyn Grammar] = &[&go::GoCrashes];
