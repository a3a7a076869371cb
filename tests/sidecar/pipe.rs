//! `--follow -`. The deploy suite pipes the real kubectl and stern into it.

use std::io::Write;
use std::process::{ChildStdin, Stdio};

use serde_json::json;

use crate::harness::{LOG, PANIC_END, PANIC_START, Pod, Sidecar, eventually, jam};

const SUITE_START: &str = "Running Suite: shop - /src\n=====\nWill run 9 of 9 specs\n";

fn start<'a>(pod: &'a Pod, arguments: &[&str]) -> (Sidecar<'a>, ChildStdin) {
    let mut command = pod.command(&[&["--follow", "-"], arguments].concat());
    command.stdin(Stdio::piped());
    let mut sidecar = pod.spawn(command);
    let pipe = sidecar.take_stdin();
    (sidecar, pipe)
}

fn read_to_end(pod: &Pod, arguments: &[&str], text: &str) {
    let (mut sidecar, mut pipe) = start(pod, arguments);
    pipe.write_all(text.as_bytes()).unwrap();
    drop(pipe);
    assert_eq!(sidecar.wait().code(), Some(0));
}

#[test]
fn alerts_come_while_the_pipe_is_open_and_its_end_is_the_logs() {
    let pod = Pod::new();
    let (mut sidecar, mut pipe) = start(&pod, &[]);
    write!(pipe, "{}{PANIC_START}{PANIC_END}", jam("a")).unwrap();
    assert_eq!(pod.await_jam("a")["source"]["file"], "(stdin)");
    eventually("the open crash", || pod.alerts("go.panic").pop());
    write!(pipe, "{SUITE_START}{}{}", jam("a").repeat(50_000), jam("last").trim_end()).unwrap();
    drop(pipe);
    assert_eq!(sidecar.wait().code(), Some(0));
    pod.assert_jams(&[("a", 50_001), ("last", 1)]);
    assert_eq!(pod.alerts("ci.run-abandoned").len(), 1);
}

#[test]
fn an_interruption_abandons_no_suite() {
    let pod = Pod::new();
    let (sidecar, mut pipe) = start(&pod, &[]);
    write!(pipe, "{}{SUITE_START}", jam("a")).unwrap();
    pod.await_jam("a");
    sidecar.await_metric("records_total{source=\"file\"}", 4.0);
    sidecar.terminate();
    assert_eq!(pod.revisions().len(), 1);
}

#[test]
fn files_are_followed_on_after_the_pipe_has_ended() {
    let pod = Pod::new();
    let (sidecar, mut pipe) = start(&pod, &["logs/*.log"]);
    pipe.write_all(jam("piped").as_bytes()).unwrap();
    drop(pipe);
    pod.await_jam("piped");
    pod.append(LOG, jam("filed"));
    pod.await_jam("filed");
    sidecar.terminate();
}

#[test]
fn text_is_for_people_and_obeys_nothing_in_the_log() {
    let pod = Pod::new();
    read_to_end(&pod, &["--format", "text"], &jam("##[stop]"));
    let text = pod.read("stdout");
    assert!(text.starts_with("error[widgets.jammed]: Widget ") && text.contains("(stdin):1"), "{text}");
    assert!(!text.contains("##[") && !text.contains('\x1b'), "{text}");
}

#[test]
fn sterns_names_are_told_from_words() {
    for (start, labels) in [
        ("web-7d9f8b6c5d-x2k9p app ", json!([null, "web-7d9f8b6c5d-x2k9p", "app"])),
        ("shop till-0 app ", json!(["shop", "till-0", "app"])),
        ("2026-12-01 note ", json!([null, null, null])),
        ("starting up\nNow\ntill-0 said ", json!([null, null, null])),
    ] {
        let pod = Pod::new();
        read_to_end(&pod, &[], &format!("{start}{}", jam("a")));
        let source = &pod.await_jam("a")["source"];
        assert_eq!(json!([source["namespace"], source["pod"], source["container"]]), labels, "{start}");
    }
}
