//! Secrets as Go prints them.

use super::*;

/// The output of fmt, encoding/json, sigs.k8s.io/yaml, spew, go-cmp, Gomega and testify for a Secret and for a
/// configuration, with the made-up [`VALUES`].
const RECORDED: &str = include_str!("go-output.txt");
const VALUES: [&str; 2] = ["Zq7xK2mVw9Lp4Rt8", "Yb3nH5cJd1Fs6Gu0"];

/// Every four bytes in a row of each value, in each spelling.
fn traces() -> Vec<String> {
    let mut traces = vec!["WnE3eEsy".to_owned()];
    for piece in VALUES.iter().flat_map(|value| value.as_bytes().windows(4)) {
        let spelled =
            |spell: fn(&u8) -> String, between: &str| piece.iter().map(spell).collect::<Vec<_>>().join(between);
        traces.push(String::from_utf8_lossy(piece).into_owned());
        traces.extend([" ", ", "].map(|between| spelled(u8::to_string, between)));
        traces.extend([" ", ", "].map(|between| spelled(|byte| format!("{byte:#x}"), between)));
        traces.extend([" ", ""].map(|between| spelled(|byte| format!("{byte:x}"), between)));
    }
    traces
}

#[track_caller]
fn assert_no_trace(print: impl Fn(&str) -> String) {
    let traces = traces();
    let has_trace = |text: &str| traces.iter().any(|trace| text.contains(trace));
    let mut leaks = Vec::new();
    for sample in RECORDED.split("\n====\n") {
        assert!(has_trace(sample), "no secret in {sample}");
        // Without the search for repeats, each value must be found where it stands.
        let text = print(sample);
        let masked = mask(&text, Redactor::default().marked_secrets(text.as_bytes()));
        leaks.extend(has_trace(&masked).then(|| masked.into_owned()));
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n====\n"));
}

#[test]
fn no_trace_is_left_in_recorded_output() {
    assert_no_trace(str::to_owned);
}

#[test]
fn no_trace_is_left_when_the_output_is_part_of_a_failure() {
    assert_no_trace(|sample| format!("  [FAILED] the widget differs: {}", sample.replace('\n', "\n      ")));
}

#[test]
fn no_trace_is_left_when_the_output_is_escaped_into_one_line() {
    assert_no_trace(|sample| format!("\"Sync failed\" err={}", serde_json::Value::from(sample)));
}

#[test]
fn no_trace_is_left_when_go_cmp_pads_with_no_break_spaces() {
    assert_no_trace(|sample| sample.replace("\n  \t", "\n\u{a0}\u{a0}\t").replace(" \t", "\u{a0}\t"));
}

#[test]
fn a_diff_keeps_its_shape_and_its_other_fields() {
    let diff = "  \tToken: bytes.Join({\n- \t\t{},\n+ \t\t{},\n  \t}, \"\"),\n- \tPort: 80,\n+ \tPort: 1,";
    assert_removed("\"ab3dEf6hIj9lMn2p\"", &[diff]);
}

#[test]
fn the_data_of_a_secret_is_removed_and_that_of_a_config_map_is_not() {
    let manifests = "data:\n  url: {}\n  notes: |\n    {}\nkind: Secret\n---\ndata:\n  url: db.test\nkind: ConfigMap";
    assert_removed("anything", &[manifests]);
}

#[test]
fn a_value_is_removed_under_its_name() {
    let forms = [
        "password: |\n  {}\n  {}\nuser: me",
        "token: >-\n  {}\nuser: me",
        "  password:\n    {}\n  user: me",
        "Password:\n{}\nUser: me",
        "X-Api-Key:\n- {}\nAccept:\n- text/plain",
        "I0102 10:00:00.1 a.go:7] password: |\nI0102 10:00:00.2 a.go:7]   {}\nI0102 10:00:00.3 a.go:7] user: me",
        "Args: [\n  \"--password\",\n  \"{}\",\n  \"--user\",\n]",
        "helm registry login \\\n  --password \\\n  {}",
        "err=\"\npassword=\"\n{}\n\"\n\"",
    ];
    assert_removed("hunter2", &forms);
}

#[test]
fn bytes_are_removed_if_they_spell_a_secret() {
    let hex = |text: &str| text.bytes().map(|byte| format!("{byte:02x}")).collect::<String>();
    assert_removed(&hex("user=me password=hunter2"), &["sent {} twice"]);
    assert_removed(&format!("{}:{}", hex("password"), hex("hunter2")), &["map[{}]"]);
    for harmless in [hex("user=me and no more"), format!("{:?}", b"user=me and no more")] {
        assert_eq!(clean(&harmless), harmless);
    }
}

#[test]
fn a_name_in_earlier_lines_marks_a_value_and_is_not_returned() {
    let cases = [
        ("- name: DB_PASSWORD", "  value: {}\nnext"),
        ("password: |\n  first row", "  {}\nnext"),
        ("kind: Secret\ndata:", "  url: {}\nnext"),
        ("password=hunter2", "login with {} failed"),
        ("expected -----BEGIN RSA PRIVATE KEY-----", "no secret here"),
    ];
    for (earlier, shown) in cases {
        let cleaned = Redactor::default().clean_lines_after(&lines(earlier), &lines(&shown.replace("{}", "hunter2")));
        assert_eq!(cleaned, lines(&shown.replace("{}", MASK)));
    }
}

#[test]
fn no_trace_is_left_in_a_message_that_was_joined_into_one_line_and_cut() {
    let traces = traces();
    for sample in RECORDED.split("\n====\n") {
        let joined = sample.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let cut_at = |end: usize| (end.to_string(), joined[..joined.floor_char_boundary(end)].to_owned());
        let mut fields: Fields = (0..joined.len() + 50).step_by(50).map(cut_at).collect();
        Redactor::default().clean_fields(&mut fields, sample);
        for message in fields.values() {
            assert!(!traces.iter().any(|trace| message.contains(trace)), "{message}");
        }
    }
}
