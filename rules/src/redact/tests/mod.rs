mod forms;
mod go;
mod properties;

use super::*;

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

fn clean(text: &str) -> String {
    Redactor::default().clean_lines(&lines(text)).join("\n")
}

/// Each form has `{}` where the secret stands.
#[track_caller]
fn assert_removed(secret: &str, forms: &[&str]) {
    for form in forms {
        assert_eq!(clean(&form.replace("{}", secret)), form.replace("{}", MASK));
    }
}

#[test]
fn a_field_that_lost_its_context_is_still_cleaned() {
    let mut fields = Fields::from([("value".to_owned(), "hunter2!".to_owned()), ("id".to_owned(), "x-77".to_owned())]);
    Redactor::new(&[r"x-(\d+)".into()]).unwrap().clean_fields(&mut fields, "x-77 --password=hunter2!");
    assert_eq!(fields.into_values().collect::<Vec<_>>(), ["x-[REDACTED]", MASK]);
}

#[test]
fn a_keys_line_is_removed_after_a_loggers_header_and_a_long_name_is_not() {
    let body = &"AbCdEfGh12".repeat(7)[..64];
    let lines = [format!("I0102 10:00:00.000000 1 dump.go:7] {body}"), format!("=== RUN {}", "TestAllOfIt".repeat(6))];
    assert_eq!(Redactor::default().clean_lines(&lines), [MASK, &lines[1]]);
}

#[test]
fn a_key_cut_off_from_its_header_is_removed() {
    let lines =
        ["AbCdEfGh12".repeat(7)[..64].to_owned(), "Zm9v".into(), "-----END PRIVATE KEY-----".into(), "a\x07b".into()];
    assert_eq!(Redactor::default().clean_lines(&lines), [MASK, MASK, "-----END PRIVATE KEY-----", "a\u{fffd}b"]);
}
