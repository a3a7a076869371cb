//! More alerts and files than fit, and a reader that stops.

use std::process::Stdio;

use crate::harness::{LOG, Pod, jam};

const RECORDS: &str = r#"records_total{source="file"}"#;

#[test]
fn a_storm_beyond_the_memory_budget_announces_each_alert_and_ends_none() {
    let pod = Pod::new();
    pod.append(LOG, (0..30_000).map(|line| jam(line % 3000)).collect::<String>());
    pod.start(&[]).terminate();
    assert!(pod.read("stderr").contains("correlator_state"), "the storm is too small to fill the budget");
    let revisions = pod.revisions();
    assert!(revisions.iter().all(|alert| alert["status"] == "firing"));
    assert!(pod.jams().len() == 3000 && revisions.len() < 9000, "{} revisions", revisions.len());
}

#[test]
fn a_blocked_stdout_stops_neither_detection_nor_sigterm_and_the_next_start_prints_what_waited() {
    let pod = Pod::new();
    pod.append(LOG, (0..300).map(jam).collect::<String>());
    let sidecar = pod.spawn_printing_to(pod.command(&[]), Stdio::piped());
    for (widget, records) in [("next", 301.0), ("last", 302.0)] {
        sidecar.await_metric(RECORDS, records - 1.0);
        pod.append(LOG, jam(widget));
        sidecar.await_metric(RECORDS, records);
    }
    sidecar.terminate();
    pod.start(&[]).terminate();
    assert!(pod.jams().contains_key("next") && pod.jams().contains_key("last"));
}

#[test]
fn more_files_than_descriptors_are_all_read_once_also_after_a_rest() {
    let pod = Pod::new();
    (0..1500).for_each(|file| pod.append(&format!("logs/{file:04}.log"), "all is well\n"));
    let sidecar = pod.start(&[]);
    sidecar.await_metric(RECORDS, 1500.0);
    std::thread::sleep(std::time::Duration::from_secs(7));
    pod.append("logs/0000.log", jam("first"));
    pod.append("logs/1400.log", jam("rotated"));
    pod.rename("logs/1400.log", "logs/1400.log.1");
    pod.append("logs/1400.log", jam("new"));
    sidecar.await_metric(RECORDS, 1503.0);
    pod.append("logs/1499.log", jam("unended").trim_end());
    sidecar.terminate();
    pod.assert_jams(&[("first", 1), ("new", 1), ("rotated", 1), ("unended", 1)]);
}
