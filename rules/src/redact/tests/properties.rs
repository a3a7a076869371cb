//! What holds for any text.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const SECRET: &str = "Zq7madeUp4Tests9Xk2Wv";
const SETTINGS: &[&str] = &[
    "password={}",
    "SECRET={}",
    "--set a.secret={}",
    "--token {}",
    r#""client_secret":"{}""#,
    r#"\"apiKey\": [\"{}\"]"#,
    r#"Password: (string) (len=21) "{}""#,
    r#""password": []uint8("{}")"#,
    "password: |\n    {}",
    "Name: \"DB_PASSWORD\",\n- Value: \"{}\"",
    "Authorization: Bearer {}",
    "https://me:{}@a.test",
];
/// What the searches look for, so that random text is full of their starts and ends.
const PIECES: &str = "password§token§secret§data§stringData§kind: Secret§--password§API_KEY§Value§Cookie§=§:§: § §  §\t§\n§\
    \n  §\n- §\\n§\\§\"§'§`§\"\"\"§[§]§{§}§(§)§<§>§|§,§;§&§é§\u{a0}§\r§REDA§CTED§[REDACTED]§x§hunter2§12 §0x5a, §(string)§\
    []uint8§map[string][]uint8§<string>§00000000  5a 71§' failed to satisfy matcher.§---\n§/";

fn noise() -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES.split('§').collect::<Vec<_>>()), 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_planted_secret_never_survives(before in noise(), setting in select(SETTINGS), after in noise()) {
        let text = format!("{before} {} {after}", setting.replace("{}", SECRET));
        let redactor = Redactor::default();
        let mut fields = Fields::from([("whole".into(), text.clone()), ("part".into(), SECRET[2..].into())]);
        redactor.clean_fields(&mut fields, &text);
        for cleaned in fields.into_values().chain([redactor.clean(&text, 1 << 20), clean(&text)]) {
            prop_assert!(!cleaned.contains(&SECRET[2..]), "{cleaned}");
        }
    }

    #[test]
    fn each_byte_is_masked_at_most_once(text in noise(), repeats in 1..20_usize) {
        let text = text.repeat(repeats);
        let spans = Redactor::default().secrets(&text);
        prop_assert!(spans.len() <= 2 * text.len());
        // Masks never touch, so at most every other byte becomes one.
        prop_assert!(mask(&text, spans).len() <= text.len().div_ceil(2) * (MASK.len() + 1));
    }
}

#[test]
fn secrets_that_are_parts_of_the_mask_are_masked_once() {
    let text = "password=REDA password=CTED ".repeat(32);
    let mut fields = Fields::from([("message".to_owned(), text.clone())]);
    Redactor::default().clean_fields(&mut fields, &text);
    assert_eq!(fields["message"], "password=[REDACTED] ".repeat(64));
}
