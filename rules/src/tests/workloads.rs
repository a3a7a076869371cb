//! Errors that no rule knows, and keeping tenants apart.

use super::*;

const OLD_POD: &str = "cart-7d9f8b6c5d-x2k9p";
const NEW_POD: &str = "cart-5c8d7f9b4c-m4q7z";
const HOUR: u32 = 3600;

/// klog's line at error level, `seconds` after ten o'clock.
pub fn error(seconds: u32, text: &str) -> String {
    format!(
        "E0301 {:02}:{:02}:{:02}.000000       1 cart.go:9] {text}\n",
        10 + seconds / HOUR,
        seconds / 60 % 60,
        seconds % 60
    )
}

pub fn logged_by(namespace: &str, pod: &str, log: &str) -> String {
    shipped(log, pod, None).replace(r#""namespace_name":"ci""#, &format!(r#""namespace_name":"{namespace}""#))
}

/// Ten lines a minute apart, which differ in a number.
fn repeated(from: u32, text: &str) -> String {
    (0..10).map(|minute| error(from + minute * 60, &format!("cart {minute} {text}"))).collect()
}

fn old_pod() -> String {
    logged_by("shop", OLD_POD, &repeated(0, "is slow to load"))
}

fn new_pod(from: u32) -> String {
    logged_by("shop", NEW_POD, &(repeated(from, "is slow to load") + &repeated(from, "has an unknown currency")))
}

#[test]
fn an_error_that_comes_with_a_rollout_is_one_warning_whichever_pod_is_read_first() {
    let (old, new) = (old_pod(), new_pod(2 * HOUR));
    for logs in [[&*old, &new], [&new, &old]] {
        let alerts = scan(&PACK, &logs).alerts;
        assert_eq!(brief(&alerts), ["log.new-error firing warning x10"]);
        let summary = "cart logs a new error after a rollout replaced its pods: cart 0 has an unknown currency";
        assert_eq!(alerts[0].summary, summary);
    }
}

#[test]
fn what_was_learnt_survives_a_restart_and_outlives_the_alerts() {
    let mut live = Live::new(&PACK);
    live.send(&old_pod());
    live.wait(180 * MINUTE);
    live.restart_correlator();
    live.send(&new_pod(3 * HOUR));
    live.wait(MINUTE);
    assert_eq!(live.brief(), ["log.new-error firing warning x10"]);
}

#[test]
fn a_workload_that_had_logged_no_error_is_known_too() {
    let healthy = logged_by("shop", OLD_POD, &error(0, "started").replacen('E', "I", 1));
    assert_eq!(scan(&PACK, &[&healthy, &new_pod(2 * HOUR)]).alerts.len(), 2);
}

#[test]
fn a_young_workload_a_lone_error_and_a_ci_run_are_no_news() {
    let once = logged_by("shop", NEW_POD, &error(2 * HOUR, "the till is open"));
    let in_ci = shipped(&(repeated(0, "is slow") + &repeated(2 * HOUR, "has no gears")), OLD_POD, Some("7"));
    for log in [new_pod(HOUR / 2), once, in_ci] {
        assert_eq!(brief(&scan(&PACK, &[&old_pod(), &log]).alerts), [""; 0]);
    }
}

#[test]
fn with_a_baseline_the_errors_of_passing_runs_are_what_is_known() {
    let mut baseline = Baseline::default();
    baseline.learn_from(&DetectorSettings::default(), old_pod().as_bytes());
    let settings = DetectorSettings { baseline: Some(Arc::new(baseline)), ..DetectorSettings::default() };
    let (mut scanner, mut detector) = (Scanner::new(PACK.clone(), settings), file_detector("a.log"));
    detector.push_lines(&mut scanner, new_pod(0).as_bytes());
    let alerts = correlate(&PACK, detector.take_events(), false).alerts;
    assert_eq!(brief(&alerts), ["log.new-error firing warning x10"]);
    assert!(alerts[0].summary.ends_with("unknown currency"));
}

#[test]
fn a_storm_of_new_errors_is_three_alerts_that_count_the_rest() {
    let kinds = ('a'..='z').map(|letter| repeated(2 * HOUR, &format!("lacks {letter} and {letter}{letter}")));
    let alerts = scan(&PACK, &[&old_pod(), &logged_by("shop", OLD_POD, &kinds.collect::<String>())]).alerts;
    assert_eq!(brief(&alerts), ["log.new-error firing warning x10"; 3]);
    assert_eq!(alerts.iter().filter(|alert| alert.summary.contains("and 23 other new errors")).count(), 1);
}

#[test]
fn an_unknown_error_is_a_suspect_for_a_test_that_fails_near_it_and_never_its_cause() {
    for (seconds, suspects) in [(9 * 60 + 20, 1), (30 * 60, 0)] {
        let alerts = scan(&PACK, &[&old_pod(), &failed_spec("sells", "no stock", seconds)]).alerts;
        let test = alerts.iter().find(|alert| alert.test.is_some()).unwrap();
        assert_eq!((test.related.len(), test.caused_by), (suspects, None));
    }
}

#[test]
fn a_mute_covers_an_alert_only_if_it_covers_all_of_its_namespaces() {
    let mute = "{source: {namespace: 'sandbox-*'}, reason: play, until: 2099-01-01}";
    let policy = Policy::new(vec![serde_saphyr::from_str(mute).unwrap()], Vec::new()).unwrap();
    let muted = |log: &str, namespaces: [&str; 2]| {
        let setup = Setup { rules: PACK.clone(), policy: policy.clone() };
        let mut correlator = BatchCorrelator::new(&setup, settings());
        correlator.push_all(events(&PACK, "pods.log", &namespaces.map(|name| logged_by(name, OLD_POD, log)).concat()));
        let alerts = correlator.finish(JobEnd::Unknown, false, Default::default()).alerts;
        alerts.iter().map(|alert| alert.muted).collect::<Vec<_>>()
    };
    assert_eq!(muted(&[CRASH_START, "exit status 2\n"].concat(), ["sandbox-1", "prod"]), [true, false]);
    let of_cluster = error(0, "etcdserver: mvcc: database space exceeded");
    assert_eq!(muted(&of_cluster, ["sandbox-1", "prod"]), [false]);
    assert_eq!(muted(&of_cluster, ["sandbox-1", "sandbox-2"]), [true]);
}
