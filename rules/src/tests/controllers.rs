//! Reconcile failures and fatal exits, from a real controller's output and from stories.

use super::workloads::{error, logged_by};
use super::*;

/// When a work queue tries an object that never succeeds, in seconds.
const BACK_OFF: [u32; 13] = [0, 0, 0, 0, 0, 1, 5, 20, 82, 164, 328, 655, 1311];

fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/data/controllers/{name}.log", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn failure(seconds: u32, namespace: &str, name: &str) -> String {
    let fields = format!(r#"controller="cart" namespace="{namespace}" name="{name}""#);
    error(seconds, &format!(r#""Reconciler error" err="no Secret for {name}" {fields}"#))
}

fn failures(times: impl IntoIterator<Item = u32>, objects: &[(String, String)]) -> String {
    let of_all = |seconds| objects.iter().map(move |(namespace, name)| failure(seconds, namespace, name));
    times.into_iter().flat_map(of_all).collect()
}

fn blue() -> [(String, String); 1] {
    [("shop".into(), "blue".into())]
}

#[test]
fn under_every_logger_the_stuck_object_and_the_panic_are_one_alert_each_and_the_one_that_settles_none() {
    for logger in ["zap-json", "zap-console", "klog", "slog-text", "slog-json"] {
        let alerts = scan(&PACK, &[&recorded(&format!("reconcile-{logger}"))]).alerts;
        assert_eq!(
            brief(&alerts),
            ["controller.reconcile-stuck firing error x18", "go.panic firing error x1"],
            "{logger}"
        );
        let stuck = alerts.iter().find(|alert| alert.rule == "controller.reconcile-stuck").unwrap();
        let message = r#"reading the cart's keys: Secret "blue-keys" not found"#;
        let fields = ["controller", "namespace", "name", "message"].map(|name| &*stuck.fields[name]);
        assert_eq!(fields, ["cart", "shop", "blue", message], "{logger}");
        assert_eq!(stuck.summary, format!("Controller cart keeps failing to reconcile blue: {message}"));
    }
    assert_eq!(brief(&scan(&PACK, &[&recorded("queue-klog")]).alerts), ["controller.reconcile-stuck firing error x18"]);
}

#[test]
fn under_every_logger_three_restarts_are_one_alert_that_says_why() {
    let ways = [
        ("start", ["zap-json", "zap-console", "klog", "slog-text"], "controller.start-failed", "tls.crt: no such file"),
        ("fatal", ["zap-json", "zap-console", "klog", "logrus"], "process.fatal", "Cannot load prices: open /etc/cart"),
    ];
    for (way, loggers, rule, reason) in ways {
        for logger in loggers {
            let alerts = scan(&PACK, &[&recorded(&format!("{way}-{logger}"))]).alerts;
            assert_eq!(brief(&alerts), [format!("{rule} firing error x3")], "{logger}");
            assert!(alerts[0].summary.contains(reason), "{logger}: {}", alerts[0].summary);
        }
    }
}

#[test]
fn an_object_that_recovers_between_its_failures_is_not_stuck() {
    let blips = (0..12).flat_map(|blip| BACK_OFF[..7].iter().map(move |seconds| blip * 300 + seconds));
    assert!(scan(&PACK, &[&failures(blips, &blue())]).alerts.is_empty());
}

#[test]
fn one_failure_with_a_wrong_time_does_not_hide_a_stuck_object() {
    let wrong = r#"{"level":"error","ts":"1970-01-01T00:00:00Z","msg":"Reconciler error","controller":"cart","namespace":"shop","name":"blue"}"#;
    let log = [failures([0, 82, 164], &blue()), format!("{wrong}\n"), failures([328, 655], &blue())].concat();
    assert_eq!(brief(&scan(&PACK, &[&log]).alerts), ["controller.reconcile-stuck firing error x5"]);
}

#[test]
fn a_stuck_object_fires_through_the_longest_back_off_and_restarts_and_then_expires() {
    let (mut live, mut before) = (Live::new(&PACK), 0);
    for seconds in BACK_OFF.into_iter().chain([2311, 3311]) {
        live.wait(i64::from(seconds - std::mem::replace(&mut before, seconds)) * 1000);
        live.restart_correlator();
        live.send(&failure(seconds, "shop", "blue"));
        assert_eq!(live.published.is_empty(), seconds < 600);
    }
    assert!(live.published.iter().all(|alert| alert.status == Status::Firing));
    live.wait(26 * MINUTE);
    assert_eq!(live.brief(), ["controller.reconcile-stuck expired error x15"]);
}

#[test]
fn one_error_is_an_alert_for_each_of_a_few_namespaces_and_one_for_many() {
    for (namespaces, alerts, others) in
        [(1, 1, "and 299 other objects"), (3, 3, "and 99 other"), (50, 1, "and 299 other")]
    {
        let objects: Vec<_> = (0..300).map(|at| (format!("shop-{}", at % namespaces), format!("cart-{at}"))).collect();
        let found = scan(&PACK, &[&failures(BACK_OFF, &objects)]).alerts;
        assert_eq!(found.len(), alerts, "{:?}", brief(&found));
        assert!(found[0].summary.contains(others), "{}", found[0].summary);
    }
}

#[test]
fn a_failed_reconcile_is_the_cause_of_a_test_that_waited_for_its_object_and_of_no_other() {
    let controller = failures([0, 5, 20], &blue());
    for (waited_for, is_cause) in [("shop/blue", true), ("shop/green", false)] {
        let test = failed_spec("sells", &format!("Timed out after 30.001s.\n  {waited_for} is not ready"), 30);
        let alerts = scan(&PACK, &[&controller, &test]).alerts;
        assert_eq!(alerts.iter().find(|alert| alert.test.is_some()).unwrap().caused_by.is_some(), is_cause);
    }
}

#[test]
fn a_fatal_exit_is_the_cause_of_its_pods_crash_loop() {
    let pod = "cart-7d9f8b6c5d-x2k9p";
    let exit = logged_by("shop", pod, &error(0, "no region is set").replacen('E', "F", 1));
    let back_off = format!("CrashLoopBackOff: back-off 40s restarting failed container=main pod={pod}_shop(5d1e)");
    let alerts = scan(&PACK, &[&exit, &error(20, &back_off)]).alerts;
    assert_eq!(brief(&alerts), ["pod.crash-loop firing warning x1", "process.fatal firing error x1"]);
    assert_eq!(alerts[1].caused_by, Some(alerts[0].id));
}
