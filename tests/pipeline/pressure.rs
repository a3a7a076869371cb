//! Bad days: hundreds of partitions, a dead cluster, and a record that is out to harm.

use serde_json::json;

use crate::support::logs::{CEL_RULE, Stream, cel_refusal};
use crate::support::pipeline::Logs;

fn test_pod() -> Stream {
    Stream { run: Some("1".into()), ..Stream::of_pod("e2e-0") }
}

/// A Ginkgo suite in which a spec fails with each of the messages.
fn suite(messages: &[String]) -> Vec<String> {
    let (rule, count) = ("-".repeat(30), messages.len());
    let mut log = format!("Running Suite: shop - /src\n=====\nWill run {count} of {count} specs\n");
    for (index, message) in messages.iter().enumerate() {
        log += &format!(
            "{rule}\n• [FAILED] [1.000 seconds]\nShop [It] sells item {index}\n/src/shop_test.go:31\n\n  [FAILED] {message}\n  \
             In [It] at: /src/shop_test.go:40 @ 06/16/26 17:41:00.000\n"
        );
    }
    log += &format!("{rule}\n\nSummarizing {count} Failures:\n");
    log.extend((0..count).map(|index| format!("  [FAIL] Shop [It] sells item {index}\n  /src/shop_test.go:40\n")));
    log += &format!("\nFAIL! -- 0 Passed | {count} Failed | 0 Pending | 0 Skipped\n");
    log.lines().map(|line| test_pod().record_at(60_000, line)).collect()
}

#[test]
#[ignore = "needs a broker"]
fn idle_partitions_take_no_room_from_a_long_report() {
    let logs = Logs::new();
    logs.grow_to(100);
    let mut records = suite(&[cel_refusal()]);
    let steps = (0..2000).map(|step| format!("  stocking shelf {step} of the shop"));
    let timeline = ["  Timeline >>".into()].into_iter().chain(steps).chain(["  << Timeline".into(), String::new()]);
    let message = records.iter().position(|record| record.contains("  [FAILED] ")).unwrap();
    records.splice(message..message, timeline.map(|line| test_pod().record_at(60_000, &line)));
    logs.sender.send_all(3, &records);
    let group = logs.group();
    // A hundredth of this is less than a five-hundredth of the default.
    let config = logs.write("config.yaml", "memory_mib: 16");
    let replica = group.start_with(&["--config", config.to_str().unwrap()]);
    group.drain_partitions([3]);
    group.wait_for(json!({"rule": CEL_RULE, "retry": true}));
    assert_eq!(replica.metric("evictions_total", ""), 0.0);
}

#[test]
#[ignore = "needs a broker"]
fn ten_thousand_failed_specs_end_as_in_scan() {
    let refused = r#"Get "https://10.0.0.1:6443/api/v1/pods": dial tcp 10.0.0.1:6443: connect: connection refused"#;
    let (logs, records) = (Logs::new(), suite(&vec![refused.to_owned(); 10_000]));
    logs.sender.send_all(0, &records);
    let group = logs.group();
    let alerts = group.assert_ends_with(&logs.scan(&records), &mut [group.start()]).live();
    let is_told = |alert: &&serde_json::Value| alert["rule"] == "apiserver.unreachable" && alert["status"] == "firing";
    assert_eq!(alerts.iter().filter(is_told).count(), 10_000);
}

#[test]
#[ignore = "needs a broker"]
fn two_thousand_tests_each_find_the_cause_that_comes_later_and_repeats() {
    let waits = (0..2000).map(|pod| format!("Timed out after 300.001s.\n  pod \"shop-{pod}/web-{pod}\" is not ready"));
    let (logs, mut records) = (Logs::new(), suite(&waits.collect::<Vec<_>>()));
    logs.sender.send_all(0, &records);
    let group = logs.group();
    let replica = group.start();
    group.drain();
    let back_offs: Vec<String> = (0..10_000)
        .map(|line| {
            let pod = line % 2000;
            let text = format!("Back-off restarting failed container app in pod web-{pod}_shop-{pod}(5d1e)");
            Stream::of_pod("kubelet").record_at(line / 2000 * 40_000, &text)
        })
        .collect();
    logs.sender.send_all(1, &back_offs);
    records.extend(back_offs);
    let alerts = group.assert_ends_with(&logs.scan(&records), &mut [replica]).live();
    assert_eq!(alerts.iter().filter(|alert| alert["test"].is_string() && alert["caused_by"].is_string()).count(), 2000);
}

#[test]
#[ignore = "needs a broker"]
fn secrets_that_look_like_the_mask_do_not_stop_their_partition() {
    let (logs, records) = (Logs::new(), suite(&["password=REDA password=CTED ".repeat(32)]));
    logs.sender.send_all(0, &records);
    let group = logs.group();
    let replica = group.start();
    group.drain();
    assert_eq!((group.alerts().len(), replica.metric("input_problems_total", "")), (1, 0.0));
}
