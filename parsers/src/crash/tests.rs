use crate::BlockKind;
use crate::tests::{crashes, recorded};

fn messages(log: &str) -> Vec<String> {
    crashes(log).into_iter().map(|crash| crash.message).collect()
}

#[test]
fn a_chain_of_python_exceptions_is_one_crash_with_the_last_ones_frames() {
    let [crash] = &crashes(&recorded("python-chained.log"))[..] else { panic!("one crash") };
    assert_eq!((crash.kind, &*crash.message), (BlockKind::PythonCrash, "ValueError: cart has no gears"));
    assert_eq!(crash.own_frames, ["c.py:load", "c.py:<module>"]);
}

#[test]
fn a_traceback_that_the_program_outlives_is_no_crash() {
    for name in ["python-logged.log", "python-printed.log", "python-thread.log", "java-pass.log"] {
        assert_eq!(messages(&recorded(name)), [""; 0], "{name}");
    }
}

#[test]
fn a_traceback_is_a_crash_before_a_failed_exit_or_a_restart() {
    let log = recorded("python-chained.log");
    let in_container: String =
        log.lines().chain(["starting"]).map(|line| format!("2024-03-01T10:00:00Z stderr F {line}\n")).collect();
    let in_compose: String = log.lines().map(|line| format!("web-1  | {line}\n")).collect();
    for log in [format!("{log}Reason: none\nmake: *** [docs] Error 1\n"), in_container, in_compose] {
        assert_eq!(messages(&log), ["ValueError: cart has no gears"], "{log}");
    }
}

#[test]
fn a_java_crash_has_its_own_frames_and_not_those_of_its_cause() {
    let [crash] = &crashes(&recorded("java-exception.log"))[..] else { panic!("one crash") };
    assert_eq!(crash.message, "java.lang.IllegalArgumentException: bad schema version");
    assert_eq!((crash.frames.len(), &crash.own_frames[..]), (1, &["Migrate.main".to_owned()][..]));
}

#[test]
fn a_rust_panic_is_the_same_with_or_without_a_backtrace_and_in_the_old_form() {
    let message = "the port must be a number: ParseIntError { kind: InvalidDigit }";
    let traced = crashes(&recorded("rust-panic.log")).remove(0);
    assert!(traced.frames.iter().any(|frame| frame.function == "shop::port"));
    let bare = format!("thread 'main' panicked at src/lib.rs:9:1:\n{message}\nstopping\n");
    let old = format!("thread 'main' panicked at '{message}', src/lib.rs:9:1\nstopping\n");
    for crash in [traced, crashes(&bare).remove(0), crashes(&old).remove(0)] {
        assert_eq!((&*crash.message, &crash.own_frames[..]), (message, &["lib.rs".to_owned()][..]));
    }
}
