//! A matcher's regex, built when a line first needs it.
//!
//! Unicode's classes take most of a millisecond each to build, which is as long as a megabyte takes to scan. On ASCII text
//! the pack's regexes match the same without them.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

#[derive(Debug)]
pub(crate) struct LazyRegex {
    pub source: String,
    for_ascii: OnceLock<Option<Regex>>,
    for_any: OnceLock<Result<Regex, regex::Error>>,
}

impl LazyRegex {
    pub fn new(source: &str) -> LazyRegex {
        LazyRegex { source: source.to_owned(), for_ascii: OnceLock::new(), for_any: OnceLock::new() }
    }

    /// Builds it whole. From then on, that serves for all text.
    pub fn whole(&self) -> &Result<Regex, regex::Error> {
        self.for_any.get_or_init(|| Regex::new(&self.source))
    }

    pub fn for_text(&self, text: &str) -> Option<&Regex> {
        if self.for_any.get().is_none()
            && text.is_ascii()
            && let Some(regex) =
                self.for_ascii.get_or_init(|| RegexBuilder::new(&self.source).unicode(false).build().ok())
        {
            return Some(regex);
        }
        self.whole().as_ref().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_past_ascii_is_matched_by_its_characters_whatever_came_before() {
        for source in [r"^(\w+) .$", r"^([^é\s]+) .$"] {
            let regex = LazyRegex::new(source);
            for text in ["oven 1", "größe ✓", "oven 2"] {
                let found = regex.for_text(text).unwrap().captures(text.as_bytes()).unwrap();
                assert_eq!(&found[1], text.split(' ').next().unwrap().as_bytes());
            }
        }
    }
}
