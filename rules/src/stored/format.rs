//! The wrapper of all stored JSON: `{"version": 1, "data": …}`.

use std::{fmt, io};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Stored data that this release cannot read.
#[derive(Debug, PartialEq)]
pub enum FormatError {
    Newer { what: &'static str, found: u32, known: u32 },
    Corrupt { what: &'static str, reason: String },
}

impl fmt::Display for FormatError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FormatError::Newer { what, found, known } => write!(
                formatter,
                "the {what} has format version {found}, and this flakewatch reads up to version {known}: \
                 run the newer release that wrote it"
            ),
            FormatError::Corrupt { what, reason } => write!(formatter, "the {what} is unreadable: {reason}"),
        }
    }
}

impl std::error::Error for FormatError {}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

/// One kind of stored data, and the version in which this release writes it.
pub struct StoredFormat {
    what: &'static str,
    version: u32,
}

impl StoredFormat {
    /// `what` names it in errors.
    pub const fn new(what: &'static str, version: u32) -> StoredFormat {
        StoredFormat { what, version }
    }

    pub fn encode(&self, data: &impl Serialize) -> Vec<u8> {
        serde_json::to_vec(&Versioned { version: self.version, data }).expect("stored types have only string keys")
    }

    /// Writes it piece by piece, for data that is large.
    pub fn write(&self, writer: impl io::Write, data: &impl Serialize) -> io::Result<()> {
        Ok(serde_json::to_writer(writer, &Versioned { version: self.version, data })?)
    }

    /// For data whose shape has never changed.
    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, FormatError> {
        self.decode_or_migrate(bytes, |_| Some(()))
    }

    /// `migrate` gives data of an earlier version today's shape, or `None` if it is not what that version wrote.
    pub(crate) fn decode_or_migrate<T: DeserializeOwned>(
        &self,
        bytes: &[u8],
        migrate: fn(&mut Value) -> Option<()>,
    ) -> Result<T, FormatError> {
        let corrupt = |error: serde_json::Error| self.corrupt(error.to_string());
        // Checked at once, which is faster than string by string.
        let text = str::from_utf8(bytes).map_err(|error| self.corrupt(error.to_string()))?;
        let (found, read) = match serde_json::from_str::<Versioned<T>>(text) {
            Ok(Versioned { version, data }) => (version, Ok(data)),
            Err(error) => {
                (serde_json::from_slice::<Versioned<IgnoredAny>>(bytes).map_err(corrupt)?.version, Err(error))
            }
        };
        if found > self.version {
            return Err(FormatError::Newer { what: self.what, found, known: self.version });
        }
        if found == self.version {
            return read.map_err(corrupt);
        }
        let mut data = serde_json::from_slice::<Versioned<Value>>(bytes).map_err(corrupt)?.data;
        migrate(&mut data).ok_or_else(|| self.corrupt(format!("it is not of version {found}")))?;
        serde_json::from_value(data).map_err(corrupt)
    }

    pub(crate) fn corrupt(&self, reason: String) -> FormatError {
        FormatError::Corrupt { what: self.what, reason }
    }
}
