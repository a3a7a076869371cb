use crate::BlockKind;
use crate::tests::{crashes, recorded};

const FRAMES: &str = "\n\ngoroutine 7 [running]:\nexample.com/a.Pick.func1()\n\t/src/a.go:9 +0x1\nexample.com/a.Sync()\n\t/src/a.go:20 +0x1\n";

#[test]
fn a_panic_has_its_message_and_its_own_frames() {
    let crash = crashes(&recorded("gotest-panic.log")).remove(0);
    assert_eq!(crash.message, "runtime error: invalid memory address or nil pointer dereference");
    assert_eq!(crash.own_frames, ["example.com/widget-operator/pkg/quota.TestOwnerOf"]);
    assert!(crash.is_complete);
}

#[test]
fn a_trace_that_is_cut_short_is_not_complete() {
    let log = recorded("gotest-panic.log");
    assert!(!crashes(&log[..log.find("testing.tRunner(0x").unwrap()])[0].is_complete);
}

#[test]
fn a_race_is_named_after_its_first_access() {
    let crash = crashes(&recorded("gotest-race.log")).remove(0);
    assert_eq!(crash.kind, BlockKind::DataRace);
    assert_eq!(crash.message, "data race in example.com/widget-operator/pkg/quota.TestCacheConcurrent.func1");
}

#[test]
fn a_crash_has_the_same_own_frames_however_it_was_caught() {
    let handlers = "x/vendor/k8s.io/apimachinery/pkg/util/runtime.HandleCrash()\nexample.com/a.guard()\npanic({0x1})\n";
    let caught = FRAMES.replace("]:\n", &format!("]:\n{handlers}")).replace("func1", "func2");
    for trace in [FRAMES, &caught] {
        assert_eq!(
            crashes(&format!("panic: no gears{trace}"))[0].own_frames,
            ["example.com/a.Pick", "example.com/a.Sync"]
        );
    }
}

#[test]
fn a_crash_that_was_escaped_into_one_line_is_read_like_any() {
    let plain = format!("panic: no gears{FRAMES}done\n");
    let escaped = format!("{}\n", serde_json::json!({"msg": "the child died", "output": plain}));
    assert_eq!(crashes(&escaped), crashes(&plain));
    assert_eq!(crashes(&plain).len(), 1);
}

#[test]
fn words_that_other_tools_use_need_a_trace() {
    assert_eq!(crashes("a.c:1:10: fatal error: b.h: No such file or directory\ncompilation terminated.\n"), []);
    assert_eq!(crashes(&format!("fatal error: something new{FRAMES}"))[0].kind, BlockKind::FatalError);
}
