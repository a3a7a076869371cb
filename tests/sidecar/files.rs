//! What happens to log files, one thing at a time.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use crate::harness::{LOG, PANIC_END, PANIC_START, Pod, eventually, jam};

const RECORDS: &str = r#"records_total{source="file"}"#;

#[test]
fn a_file_that_appears_later_belongs_to_the_sidecars_pod() {
    let pod = Pod::new();
    let mut command = pod.command(&[]);
    command.envs([("POD_NAME", "e2e-0"), ("POD_NAMESPACE", "ci"), ("NODE_NAME", "node-1")]);
    let sidecar = pod.spawn(command);
    sidecar.await_log("no file matches yet");
    pod.append(LOG, format!("hello\n{}", jam("a")));
    let source = &pod.await_jam("a")["source"];
    assert_eq!(
        [&source["pod"], &source["namespace"], &source["node"], &source["file"]],
        ["e2e-0", "ci", "node-1", LOG]
    );
    assert_eq!(source["line"], 2);
}

#[test]
fn kubelet_paths_name_the_pod_and_each_file_is_read_once() {
    let pod = Pod::new();
    let folder = format!("pods/shop_web-0_{}", "a".repeat(32));
    let line = |widget| format!("2026-03-01T10:00:00.000000000Z stderr F {}", jam(widget));
    pod.append(&format!("{folder}/app/0.log"), line("a"));
    pod.append(&format!("{folder}/flakewatch/0.log"), line("quoted-by-flakewatch"));
    fs::create_dir(pod.path("containers")).unwrap();
    symlink(
        pod.path(format!("{folder}/app/0.log")),
        pod.path(format!("containers/web-0_shop_app-{}.log", "b".repeat(64))),
    )
    .unwrap();
    let mut command = pod.command(&["--follow", "pods/*/*/*.log", "--follow", "containers/*.log"]);
    command.envs([("POD_NAME", "watcher"), ("POD_NAMESPACE", "tools")]);
    pod.spawn(command).terminate();
    pod.assert_jams(&[("a", 1)]);
    let source = &pod.await_jam("a")["source"];
    assert_eq!([&source["namespace"], &source["pod"], &source["container"]], ["shop", "web-0", "app"]);
}

#[test]
fn a_rotated_file_is_drained_and_not_read_again_though_the_glob_matches_it() {
    let pod = Pod::new();
    let mut old = pod.open(LOG);
    old.write_all(jam("before").as_bytes()).unwrap();
    let sidecar = pod.start(&["--follow", "logs/*"]);
    pod.await_jam("before");
    pod.rename(LOG, "logs/app.log.20260301-100000");
    pod.append(LOG, "");
    old.write_all(jam("late").as_bytes()).unwrap();
    pod.compress("logs/app.log.20260301-100000");
    pod.append(LOG, jam("after"));
    assert_eq!(pod.await_jam("after")["source"]["line"], 1);
    sidecar.terminate();
    pod.assert_jams(&[("after", 1), ("before", 1), ("late", 1)]);
}

#[test]
fn a_truncation_is_seen_though_the_file_has_grown_past_its_old_size() {
    let pod = Pod::new();
    pod.append(LOG, jam("old"));
    let sidecar = pod.start(&[]);
    pod.await_jam("old");
    pod.write(LOG, jam("new") + &jam("newer"));
    sidecar.terminate();
    pod.assert_jams(&[("new", 1), ("newer", 1), ("old", 1)]);
}

#[test]
fn lines_that_only_a_copy_holds_are_read_after_copytruncate() {
    let pod = Pod::new();
    pod.append(LOG, jam("read"));
    let sidecar = pod.start(&[]);
    pod.await_jam("read");
    sidecar.signal("STOP");
    pod.append(LOG, jam("copied"));
    fs::copy(pod.path(LOG), pod.path("logs/app.log.1")).unwrap();
    pod.write(LOG, jam("new"));
    sidecar.signal("CONT");
    sidecar.terminate();
    pod.assert_jams(&[("copied", 1), ("new", 1), ("read", 1)]);
}

#[test]
fn the_hole_that_a_truncation_leaves_swallows_no_line() {
    let pod = Pod::new();
    pod.append(LOG, jam("old"));
    let sidecar = pod.start(&[]);
    pod.await_jam("old");
    let log = pod.open(LOG);
    log.set_len(0).and_then(|()| log.set_len(5 << 20)).unwrap();
    pod.append(LOG, jam("new"));
    assert_eq!(pod.await_jam("new")["source"]["line"], 1);
    assert_eq!(sidecar.metric(r#"input_problems_total{reason="line_too_long"}"#), Some(0.0));
}

#[test]
fn a_deleted_file_is_read_to_its_end_and_forgotten() {
    let pod = Pod::new();
    let mut log = pod.open(LOG);
    log.write_all(jam("first").as_bytes()).unwrap();
    let _sidecar = pod.start(&[]);
    pod.await_jam("first");
    log.write_all(jam("last").trim_end().as_bytes()).unwrap();
    pod.remove(LOG);
    pod.await_jam("last");
    eventually("the file to leave the checkpoint", || {
        pod.read("state/checkpoint.json").contains(r#""files":[]"#).then_some(())
    });
}

#[test]
fn a_new_file_with_the_same_lines_is_news() {
    let pod = Pod::new();
    pod.append(LOG, jam("a"));
    let sidecar = pod.start(&[]);
    pod.await_jam("a");
    pod.remove(LOG);
    pod.append(LOG, jam("a"));
    sidecar.terminate();
    pod.assert_jams(&[("a", 2)]);
}

#[test]
fn a_huge_line_and_a_corrupt_archive_cost_only_themselves() {
    let pod = Pod::new();
    pod.append("logs/app.log.20260301-100000.gz", "this is not gzip");
    pod.append(LOG, [&vec![b'x'; 5 << 20][..], b"\n\xff\0\n", jam("a").as_bytes()].concat());
    let sidecar = pod.start(&[]);
    assert_eq!(pod.await_jam("a")["source"]["line"], 3);
    assert_eq!(sidecar.metric(r#"input_problems_total{reason="line_too_long"}"#), Some(1.0));
    assert_eq!(sidecar.metric(r#"input_problems_total{reason="unreadable_file"}"#), Some(1.0));
    drop(sidecar);
    pod.append(LOG, jam("b"));
    pod.start(&[]).terminate();
    pod.assert_jams(&[("a", 1), ("b", 1)]);
}

#[test]
fn sigterm_reads_a_last_failure_that_has_no_end() {
    let pod = Pod::new();
    let sidecar = pod.start(&[]);
    pod.append(LOG, format!("{}{PANIC_START}{}", "all is well\n".repeat(100_000), PANIC_END.trim_end()));
    sidecar.terminate();
    let alerts = pod.alerts("go.panic");
    assert!(alerts.len() == 1 && alerts[0]["evidence"].to_string().contains("turn.go:41"), "{alerts:?}");
}

#[test]
fn a_line_that_sigterm_cuts_in_two_is_matched_after_the_restart() {
    let (pod, line) = (Pod::new(), jam("a"));
    pod.append(LOG, format!("hello\n{}", &line[..20]));
    pod.start(&[]).terminate();
    pod.append(LOG, &line[20..]);
    pod.start(&[]).terminate();
    pod.assert_jams(&[("a", 1)]);
}

#[test]
fn a_block_survives_a_kill_and_a_rotation_in_its_middle() {
    let pod = Pod::new();
    pod.append(LOG, format!("hello\n{PANIC_START}"));
    let sidecar = pod.start(&[]);
    sidecar.await_metric(RECORDS, 4.0);
    eventually("a checkpoint", || pod.read("state/checkpoint.json").contains("segments").then_some(()));
    drop(sidecar);
    pod.rename(LOG, "logs/app.log.20260301-100000");
    pod.compress("logs/app.log.20260301-100000");
    pod.append(LOG, PANIC_END);
    pod.start(&[]).terminate();
    let mut alerts = pod.alerts("go.panic");
    alerts.retain(|alert| alert["status"] == "firing");
    assert!(alerts.len() == 1 && alerts[0]["evidence"].to_string().contains("turn.go:41"), "{alerts:?}");
    assert_eq!([&alerts[0]["count"], &alerts[0]["source"]["line"]], [1, 2]);
}

#[test]
fn a_silent_broker_holds_nothing_up_and_its_alerts_are_kept() {
    let (pod, broker) = (Pod::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let sidecar = pod.start(&["--brokers", &broker.local_addr().unwrap().to_string()]);
    pod.append(LOG, jam("a"));
    let id = pod.await_jam("a")["id"].clone();
    sidecar.terminate();
    let checkpoint: serde_json::Value = serde_json::from_str(&pod.read("state/checkpoint.json")).unwrap();
    assert_eq!(checkpoint["data"]["unsent"][0]["alert"]["id"], id);
}
