//! How what outlives a process is written, and how that of earlier releases is read.

mod format;
pub(crate) mod source;
pub(crate) mod version_1;

pub use format::{FormatError, StoredFormat};
