//! Errors in YAML that people wrote: the place, the fault and a way forward.

use std::fmt;

use serde::de::DeserializeOwned;

use super::suggest::suggestion;

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub message: String,
    pub file: String,
    /// Line and column, from 1.
    pub place: Option<(usize, usize)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(file: &str, message: impl Into<String>) -> Self {
        Diagnostic { message: message.into(), file: file.to_owned(), place: None, help: None }
    }

    pub fn with_help(self, help: impl Into<Option<String>>) -> Self {
        Diagnostic { help: help.into(), ..self }
    }

    /// Points at the last of `trail`, each of which is sought in `yaml` after the one before.
    pub fn at(self, yaml: &str, trail: &[&str]) -> Self {
        // The YAML may escape quotes and backslashes, so only the text before the first of those is sought.
        let find = |from: usize, text: &str| {
            let plain = text.split(['"', '\'', '\\', '\n']).find(|piece| !piece.is_empty())?;
            yaml[from..].find(text).or_else(|| yaml[from..].find(plain)).map(|at| from + at)
        };
        let offset = trail.iter().fold(None, |found, text| find(found.unwrap_or(0), text).or(found));
        let place = offset.map(|offset| {
            let before = &yaml[..offset];
            (before.matches('\n').count() + 1, before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1)
        });
        Diagnostic { place, ..self }
    }

    fn from_yaml(file: &str, error: &serde_saphyr::Error) -> Self {
        let place = error.location().map(|place| (place.line() as usize, place.column() as usize));
        if let serde_saphyr::Error::InvalidScalar { ty, .. } = error.without_snippet() {
            return Diagnostic { place, ..Diagnostic::new(file, format!("this value must be {}", form_of(ty))) };
        }
        let text = error.without_snippet().to_string();
        let message = text.rsplit_once(" at line ").map_or(&*text, |(message, _)| message);
        let Some((fault, choices)) =
            message.split_once(", expected ").filter(|(fault, _)| fault.starts_with("unknown "))
        else {
            return Diagnostic { place, ..Diagnostic::new(file, message) };
        };
        let choices = choices.trim_start_matches("one of ").split([',', ' ']).map(|choice| choice.trim_matches('`'));
        let help = suggestion(fault.split('`').nth(1).unwrap_or(""), choices.filter(|word| !["", "or"].contains(word)));
        let fault = fault.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
        Diagnostic { place, ..Diagnostic::new(file, fault).with_help(help) }
    }
}

/// How to write a value of the type that the YAML reader names.
fn form_of(type_name: &str) -> &str {
    match type_name {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number such as 2000, in plain digits with no unit or quotes",
        _ => type_name,
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}\n  at {}", self.message, self.file)?;
        if let Some((line, column)) = self.place {
            write!(formatter, ":{line}:{column}")?;
        }
        self.help.iter().try_for_each(|help| write!(formatter, "\n  help: {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// Reads every document of `yaml`.
pub fn parse_yaml<T: DeserializeOwned>(file: &str, yaml: &str) -> Result<Vec<T>, Diagnostic> {
    let mut options = serde_saphyr::Options::default();
    // Otherwise the key `on` and the word `no` would be booleans.
    options.strict_booleans = true;
    serde_saphyr::from_multiple_with_options(yaml, options).map_err(|error| {
        let diagnostic = Diagnostic::from_yaml(file, &error);
        Diagnostic { help: left_by_pasting(yaml).or(diagnostic.help), ..diagnostic }
    })
}

/// What copying from a web page leaves behind. The YAML reader's own words for it mislead.
fn left_by_pasting(yaml: &str) -> Option<String> {
    yaml.lines().zip(1..).find_map(|(line, number)| {
        if line.starts_with("```") {
            return Some(format!("line {number} is a Markdown fence; remove it"));
        }
        let is_layout = line.trim_ascii_start().starts_with('\u{a0}')
            || [":\u{a0}", "-\u{a0}"].iter().any(|mark| line.contains(mark));
        is_layout.then(|| format!("line {number} has a no-break space (U+00A0); type a plain space there"))
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn what_pasting_left_behind_is_named() {
        let help = |yaml| parse_yaml::<BTreeMap<String, u32>>("a.yaml", yaml).unwrap_err().help.unwrap_or_default();
        assert!(help("```yaml\nsize: 1\n```\n").starts_with("line 1 is a Markdown fence"));
        assert!(help("size: 1\ncount:\u{a0}2\n").starts_with("line 2 has a no-break space"));
        assert_eq!(help("size: one\n"), "");
    }
}
