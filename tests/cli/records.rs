//! Records as shippers, runtimes and kubectl really give them.

use std::fs;

use serde_json::{Value, json};

use crate::support::Folder;

const NO_SPACE: (&str, &str) = ("etcdserver: mvcc: database sp", "ace exceeded");
const NO_SPACE_RULE: &str = "etcd.space-exceeded";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// More lines than are decoded at the start of a file whatever they hold.
fn padding() -> String {
    "all is well\n".repeat(100)
}

fn fluent_bit(tag: &str, text: &str) -> Value {
    json!({"stream": "stderr", "_p": tag, "log": text, "kubernetes": {"pod_name": "kiln-0"}})
}

#[test]
fn a_line_that_fluent_bit_joined_is_whole_though_it_says_partial() {
    // CRI-O also cuts a short line that was written in two steps.
    for joined in ["x".repeat(20_000), "waiting... done".to_owned()] {
        let records = [fluent_bit("P", &joined), fluent_bit("F", "panic: kiln cracked")];
        let scan = Folder::new().pipe("scan --format json", padding() + &lines(&records));
        assert_eq!(scan.column("/summary"), ["Go panic: kiln cracked"]);
    }
}

#[test]
fn a_piece_that_fluent_bit_could_not_join_is_joined() {
    let (start, end) = NO_SPACE;
    let records = [fluent_bit("P", &format!("{start:>16384}")), fluent_bit("F", end)];
    let scan = Folder::new().pipe("scan --format json", padding() + &lines(&records));
    assert_eq!(scan.column("/rule"), [NO_SPACE_RULE]);
}

#[test]
fn journalds_pieces_are_joined_within_their_container_and_channel() {
    let (start, end) = NO_SPACE;
    let docker =
        |id, priority, text| json!({"MESSAGE": text, "_COMM": "dockerd", "CONTAINER_ID": id, "PRIORITY": priority});
    let mut first = docker("a", "3", start);
    first["CONTAINER_PARTIAL_MESSAGE"] = "true".into();
    let of_docker = [first, docker("b", "3", "another container"), docker("a", "6", "stdout"), docker("a", "3", end)];
    let of_unit = [json!({"MESSAGE": start, "_LINE_BREAK": "line-max"}), json!({"MESSAGE": end})];
    for records in [&of_docker[..], &of_unit] {
        let scan = Folder::new().pipe("scan --format json", padding() + &lines(records));
        assert_eq!(scan.column("/rule"), [NO_SPACE_RULE], "{records:?}");
    }
}

#[test]
fn a_line_and_a_crash_go_on_across_rotations() {
    let (folder, (start, end)) = (Folder::new(), NO_SPACE);
    let cri = |tag: &str, text: &str| format!("2026-03-01T10:00:00.000000000Z stderr {tag} {text}\n");
    let log = format!("pods/shop_kiln-0_{}/main/0.log", "a".repeat(32));
    let [oldest, older] = ["20260301-095900", "20260301-100000"].map(|time| format!("{log}.{time}"));
    folder.write(&oldest, cri("F", "started") + &cri("P", start));
    folder.write(&older, cri("F", end) + &cri("F", "panic: kiln cracked") + &cri("F", ""));
    let trace = ["goroutine 1 [running]:", "main.fire()", "\t/src/main.go:12 +0x1d"];
    folder.write(&log, trace.map(|text| cri("F", text)).concat());
    for arguments in ["pods".to_owned(), format!("--threads 1 {log} {older} {oldest}")] {
        let scan = folder.scan(&arguments);
        assert_eq!(scan.column("/rule"), [NO_SPACE_RULE, "go.panic"]);
        assert_eq!(scan.column("/source/file"), [older.as_str(); 2]);
        assert_eq!(scan.column("/source/line"), ["1", "2"]);
        assert!(scan.column("/evidence")[1].contains("main.fire()"), "{scan:?}");
    }
}

#[test]
fn files_that_are_only_numbered_are_logs_of_their_own() {
    let (folder, (start, end)) = (Folder::new(), NO_SPACE);
    folder.write("runs/build.2", format!("2026-03-01T10:00:00Z stderr P {start}\n"));
    folder.write("runs/build.1", format!("2026-03-01T10:00:00Z stderr F {end}\n"));
    assert_eq!(folder.scan("runs").stdout, "");
}

#[test]
fn an_array_gives_what_its_records_give() {
    let crash = ["panic: kiln cracked", "", "goroutine 1 [running]:", "main.fire()", "\t/src/main.go:12 +0x1d"];
    let records: Vec<Value> = crash.iter().map(|text| fluent_bit("F", text)).collect();
    let found = |input: String| {
        let scan = Folder::new().pipe("scan --format json", input);
        assert_eq!(scan.stderr, "");
        ["/fingerprint", "/source/pod", "/evidence"].map(|pointer| scan.column(pointer))
    };
    let (expected, array) = (found(lines(&records)), Value::from(records));
    assert_eq!(expected[1], ["kiln-0"]);
    // The last is as Kafka has it: one record among others.
    for input in [array.to_string(), format!("{array:#}"), format!("{}{array}\n", padding())] {
        assert_eq!(found(input), expected);
    }
}

#[test]
fn an_array_may_be_longer_than_any_line() {
    let mut records = vec![fluent_bit("F", &"x".repeat(1000)); 5000];
    records.push(fluent_bit("F", "panic: kiln cracked"));
    let scan = Folder::new().pipe("scan --format json", Value::from(records).to_string());
    assert_eq!((scan.column("/source/pod"), scan.stderr.as_str()), (vec!["kiln-0".to_owned()], ""));
}

#[test]
fn events_give_the_same_alerts_however_they_were_printed() {
    let (folder, mut samples) = (Folder::new(), 0);
    for sample in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/events")).unwrap() {
        let path = sample.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        folder.write(name, fs::read(&path).unwrap());
        let scan = folder.scan(&format!("--all {name}"));
        let mut alerts = scan.rows();
        alerts.sort_by_key(|alert| alert["rule"].to_string());
        let found: Vec<Value> = alerts.iter().map(|alert| json!([alert["rule"], alert["fields"]])).collect();
        let pod = json!({"namespace": "shop", "pod": "migrate-bgptq", "resource": "cpu"});
        let job = json!({"namespace": "shop", "job": "migrate"});
        let expected = [json!(["job.backoff-limit", job]), json!(["scheduler.insufficient-resources", pod])];
        assert_eq!((found.as_slice(), scan.stderr.as_str()), (&expected[..], ""), "{name}");
        // A table has no times. Without the types of its notices, kubectl's watch shows a deletion as a repeat.
        if !name.ends_with(".txt") && name != "kubectl-watch.json" {
            assert_eq!(scan.column("/count"), ["1", "1"], "{name}");
            assert_eq!(alerts[1]["first_seen"], "2026-12-29T20:57:19.802Z", "{name}");
        }
        let pasted = format!("$ kubectl get events\n```\n{}```\n", fs::read_to_string(&path).unwrap());
        assert_eq!(folder.pipe("scan --all --format json", pasted).column("/fields"), scan.column("/fields"), "{name}");
        samples += 1;
    }
    assert!(samples > 10);
}
