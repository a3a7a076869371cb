//! An error's text with what varies from one line to the next masked, so that its repeats can be grouped.
//!
//! This masks more than a fingerprint does: an error that is split by its numbers or names looks new each time.

use crate::Fields;

/// What a rule writes before a field's name to get its masked text.
pub(crate) const PREFIX: &str = "masked.";
/// Long errors end in dumps, whose shape varies too.
const MAX_WORDS: usize = 40;
const MAX_TEXT_BYTES: usize = 1024;
/// The fields that name the object that a line is about.
const NAME_FIELDS: [&str; 3] = ["namespace", "name", "pod"];

/// The words of the field `name`, with `*` for each run of quoted texts, paths, words with digits and the object's names.
pub(crate) fn masked(name: &str, fields: &Fields) -> Option<String> {
    let text = fields.get(name)?;
    let names = NAME_FIELDS.map(|field| fields.get(field).map(String::as_str));
    let is_own_name = |part: &str| names.contains(&Some(part));
    let varies = |word: &str| {
        word.contains(|mark: char| matches!(mark, '0'..='9' | '/' | '*'))
            || is_own_name(word)
            || word.split(['-', '.']).any(is_own_name)
    };
    let mut words: Vec<&str> = Vec::new();
    let mut rest = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    while words.len() < MAX_WORDS {
        rest = rest.trim_start_matches(is_separator);
        let Some(first) = rest.chars().next() else { break };
        let quoted = rest.strip_prefix(['"', '\'', '`']).and_then(|inside| inside.find(first));
        let end = quoted.map(|length| length + 2).or_else(|| rest.find(is_separator)).unwrap_or(rest.len());
        let word = if quoted.is_some() || varies(&rest[..end]) { "*" } else { &rest[..end] };
        if word != "*" || words.last() != Some(&"*") {
            words.push(word);
        }
        rest = &rest[end..];
    }
    Some(words.join(" "))
}

fn is_separator(mark: char) -> bool {
    mark.is_whitespace() || matches!(mark, ',' | ':' | ';' | '=' | '(' | ')' | '[' | ']' | '{' | '}' | '<' | '>')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::fields::fields_from;

    #[test]
    fn numbers_names_paths_and_quotes_are_masked() {
        let cases = [
            ("cannot refresh repo-74: attempt 3 was cut short", "cannot refresh * attempt * was cut short"),
            (r#"Get "https://a.test/b c": dial tcp 10.0.0.1:443: it's down"#, "Get * dial tcp * it's down"),
            ("no Secret blue-tls for blue in [shop], see /etc/keys", "no Secret * for * in * see *"),
            ("an \"open quote é", "an \"open quote é"),
        ];
        for (text, expected) in cases {
            let fields = fields_from([("message", text), ("namespace", "shop"), ("name", "blue")]);
            assert_eq!(masked("message", &fields).unwrap(), expected);
        }
    }
}
