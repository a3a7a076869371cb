use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::passage::MOST_LINES;
use super::*;

/// Lines that start with `$ ` or `+ ` are echoes, `!` marks a flagged line, and `=> ` a sign.
fn step(log: &str) -> Vec<OutputLine> {
    let line = |text: &str| OutputLine {
        text: text.trim_start_matches('!').trim_start_matches("=> ").to_owned(),
        is_echo: text.starts_with("$ ") || text.starts_with("+ "),
        is_flagged: text.starts_with('!'),
        is_sign: text.starts_with("=> "),
    };
    log.lines().map(line).collect()
}

fn shown_with(log: &str, baseline: Option<&Baseline>) -> Vec<String> {
    let step = step(log);
    explain(&step, baseline).unwrap().lines.iter().map(|&at| step[at].text.trim().to_owned()).collect()
}

fn shown(log: &str) -> Vec<String> {
    shown_with(log, None)
}

fn best(log: &str) -> String {
    let step = step(log);
    step[explain(&step, None).unwrap().best].text.trim().to_owned()
}

fn baseline_of(log: &str) -> Baseline {
    let mut baseline = Baseline::default();
    log.lines().for_each(|line| baseline.learn(line));
    baseline
}

#[test]
fn first_compiler_error_is_best() {
    let log = "   Compiling cart v0.1.0
error[E0425]: cannot find value `total` in this scope
 --> src/cart.rs:4:5

error[E0308]: mismatched types
 --> src/cart.rs:9:1

error: could not compile `cart` (lib) due to 2 previous errors
=> make: *** [Makefile:3: build] Error 101";
    assert_eq!(best(log), "error[E0425]: cannot find value `total` in this scope");
    assert_eq!(shown(log).len(), 6);
}

#[test]
fn diagnostic_needs_no_word_of_failure() {
    let log = "linting\ncart/sum.go:7:2: x declared twice\nlinted 4 files\n=> make: *** [lint] Error 1";
    assert_eq!(best(log), "cart/sum.go:7:2: x declared twice");
}

#[test]
fn python_exception_comes_with_its_frames() {
    let log = "loading prices
Traceback (most recent call last):
  File \"load.py\", line 9, in <module>
    main()
  File \"load.py\", line 4, in main
    return prices[tier]
           ~~~~~~^^^^^^
KeyError: 'gold'";
    assert_eq!(best(log), "KeyError: 'gold'");
    assert_eq!(shown(log), log.lines().skip(1).map(str::trim).collect::<Vec<_>>());
}

#[test]
fn go_panic_keeps_its_stack() {
    let log = "panic: no price for gold\n\ngoroutine 1 [running]:\nshop/cart.Sum({0x1f, 0x2})\n\t/src/sum.go:7 +0x1d
main.main()\n\t/src/main.go:3 +0x2a";
    assert_eq!(shown(log).len(), 6);
}

#[test]
fn heading_gives_way_to_its_message() {
    assert_eq!(best("thread 'main' panicked at src/main.rs:2:5:\nport is taken"), "port is taken");
}

#[test]
fn passes_after_a_failure_do_not_hide_it() {
    let passes: String = (0..300).map(|number| format!("ok  \tshop/part{number}\t0.1s\n")).collect();
    let log = format!("--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 4, want 5\n{passes}=> exit code 1");
    assert_eq!(shown(&log), ["--- FAIL: TestSum (0.00s)", "sum_test.go:9: got 4, want 5"]);
}

#[test]
fn tolerated_error_long_before_the_end_is_left_out() {
    let work: String = (0..200).map(|number| format!("wrote page {number}\n")).collect();
    let log = format!("error: cache is cold\n{work}fatal: branch pages is protected\n=> exit code 1");
    assert_eq!(shown(&log), ["fatal: branch pages is protected"]);
}

#[test]
fn names_flags_warnings_and_zero_counts_tell_of_no_failure() {
    for text in
        ["cc -Werror errors.c", "0 errors, Failures: 0", "warning: error handler is unused", "test fail_fast ... ok"]
    {
        assert!(Cue::of(&step(text)[0]) <= Cue::Plain, "{text}");
    }
}

#[test]
fn last_words_stand_in_for_an_error_message() {
    let log = "$ ./check-licences\nsee NOTICE\nleft-pad has a new licence\n=> exit code 3";
    assert_eq!(shown(log), ["see NOTICE", "left-pad has a new licence", "exit code 3"]);
    assert_eq!(best(log), "left-pad has a new licence");
}

#[test]
fn difference_is_shown_whole_under_the_complaint() {
    let changes: String = (0..9).map(|number| format!("-size: {number}\n")).collect();
    let log = format!("@@ -1,9 +0,0 @@\n{changes}manifests are out of date\n=> make: *** [verify] Error 1");
    assert_eq!(shown(&log).len(), 12);
    assert_eq!(best(&log), "manifests are out of date");
}

#[test]
fn sign_is_best_when_it_gives_the_reason_or_stands_alone() {
    let sign = "make: *** No rule to make target 'docs'.  Stop.";
    assert_eq!(best(&format!("entering the workspace\n=> {sign}")), sign);
    assert_eq!(best("$ false\n=> exit code 1"), "exit code 1");
}

#[test]
fn flagged_line_is_a_cause_whatever_its_words() {
    assert_eq!(
        best("!Label the pull request first\nsome tests failed\n=> exit code 1"),
        "Label the pull request first"
    );
}

#[test]
fn script_and_its_settings_are_never_shown() {
    let header = "+ Run ./deploy\n+ echo 'error: no token'\nshell: /bin/bash -e {0}\nenv:\n  ON_ERROR: fail\n";
    for group_end in ["", "##[endgroup]\n"] {
        assert_eq!(shown(&format!("{header}{group_end}=> exit code 1")), ["exit code 1"]);
    }
    let in_browser = "Run ./deploy\n  shell: /bin/bash -e {0}\n  env:\n    ON_ERROR: fail\n=> exit code 1";
    assert_eq!(shown(in_browser), ["exit code 1"]);
    assert_eq!(explain(&step("$ echo error\n\n"), None), None);
}

#[test]
fn baseline_removes_errors_that_a_passing_run_prints() {
    let baseline = baseline_of("error: cache 17 is cold");
    let log = "error: cache 52 is cold\nerror: no price for gold";
    assert_eq!(shown(log).len(), 2);
    assert_eq!(shown_with(log, Some(&baseline)), ["error: no price for gold"]);
}

#[test]
fn baseline_ignores_numbers_but_tells_none_from_some() {
    let baseline = baseline_of("took 1.5s on  node-7\n12 passed, 0 failed");
    assert!(baseline.knows("  took 20ms on node-31"));
    assert!(baseline.knows("13 passed, 0 failed"));
    assert!(!baseline.knows("10 passed, 2 failed"));
}

#[test]
fn flood_of_errors_is_cut_to_its_start() {
    let log: String = (0..500).map(|number| format!("cart.c:{number}:1: error: stray token\n")).collect();
    assert!((50..=MOST_LINES).contains(&shown(&log).len()));
    assert_eq!(best(&log), "cart.c:0:1: error: stray token");
}

fn any_line() -> impl Strategy<Value = OutputLine> {
    let text = "( |  |error:|FAIL|at |File \"|ok|cannot|a.go:1:2:|@@|é|❌|0|:|\\)|[a-z]{3}){0,6}";
    (text, 0..8_u8).prop_map(|(text, kind)| OutputLine {
        text,
        is_echo: kind == 0,
        is_flagged: kind == 1,
        is_sign: kind == 2,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_output_gets_a_bounded_explanation_in_order(step in prop::collection::vec(any_line(), 0..250)) {
        let is_output = |line: &OutputLine| !line.is_echo && !line.text.trim().is_empty();
        let explanation = explain(&step, None);
        prop_assert_eq!(explanation.is_some(), step.iter().any(is_output));
        if let Some(Explanation { lines, best }) = explanation {
            prop_assert!(lines.len() <= MOST_LINES && lines.contains(&best));
            prop_assert!(lines.is_sorted_by(|one, next| one < next));
            prop_assert!(lines.iter().all(|&at| is_output(&step[at])));
        }
    }
}
