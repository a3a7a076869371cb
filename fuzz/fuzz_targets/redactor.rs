//! Cleaned text is printable and within its limit, and no text around a secret keeps it from being removed.
#![no_main]

use flakewatch_rules::{Redactor, printable, varying_spans};

const SECRET: &str = "Zq7madeUp4Fuzzing9Xk2Wv";
const SETTINGS: &[(&str, &str)] = &[
    ("Authorization: Bearer ", ""),
    ("password=", ""),
    ("\"client_secret\":\"", "\""),
    ("https://user:", "@example.com"),
    ("--token ", ""),
    ("ghp_", ""),
    ("SECRET=", ""),
    ("--set a.secret=", ""),
    ("\"X-Api-Key\": [\"", "\"]"),
    ("\"password\": []uint8(\"", "\")"),
    ("Password: (string) (len=23) \"", "\""),
    ("password: |\n    ", ""),
    ("Name: \"DB_PASSWORD\",\n- Value: \"", "\""),
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (redactor, text) = (Redactor::default(), String::from_utf8_lossy(input));
    let limit = 16 + input.len() % 200;
    let cleaned = redactor.clean(&text, limit);
    assert!(cleaned.len() <= limit + '…'.len_utf8(), "{} bytes for a limit of {limit}", cleaned.len());
    assert_eq!(printable(&cleaned), cleaned);
    assert!(varying_spans(&text).into_iter().all(|span| text.get(span).is_some()));

    // The fuzzer learns the secret from comparisons, and a bare copy of it is no leak.
    if !text.contains(SECRET) {
        let (before, after) = SETTINGS[input.len() % SETTINGS.len()];
        let cleaned = redactor.clean(&format!("{text} {before}{SECRET}{after} {text}"), 1 << 20);
        assert!(!cleaned.contains(SECRET), "{cleaned}");
    }
});
