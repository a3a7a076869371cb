use crate::tests::{failed, failures, recorded};

#[test]
fn bats_names_the_command_that_failed_in_comments_or_in_yaml() {
    for name in ["bats.log", "bats-tap13.log"] {
        let log = recorded(name);
        assert_eq!((failed(&log).len(), &*failed(&log)[0]), (2, "scales up: `check' failed"), "{name}");
        let first = failures(&log).remove(0);
        assert_eq!((first.suite.as_deref(), first.location.as_deref()), (Some("c.bats"), Some("c.bats:5")));
    }
}

#[test]
fn a_parent_that_failed_with_its_subtests_and_a_todo_are_no_failures() {
    let failed = failed(&recorded("node-tap.log"));
    assert_eq!(failed[..2], ["adds up: Expected values to be strictly equal: 4 !== 5", "loads #1: no gears"]);
    assert_eq!(failed[3..], ["hangs: test timed out after 50ms"]);
}
