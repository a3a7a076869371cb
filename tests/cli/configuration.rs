//! The configuration file, variables and flags.

use crate::support::{FLAKE, Folder, finish};

#[test]
fn flags_beat_variables_which_beat_the_file() {
    let folder = Folder::new();
    folder.write("config.yaml", "labels: {cluster: file, job: file}");
    let labels = |flags: &str, variable: Option<&str>| {
        let mut command = folder.command(&format!("scan --format json {flags}"));
        command.env("FLAKEWATCH_CONFIG", "config.yaml").envs(variable.map(|value| ("FLAKEWATCH_LABEL", value)));
        let scan = finish(&mut command, FLAKE.as_bytes());
        [scan.column("/source/cluster"), scan.column("/source/job")].concat()
    };
    assert_eq!(labels("", None), ["file", "file"]);
    assert_eq!(labels("", Some("job=variable")), ["file", "variable"]);
    assert_eq!(labels("--label job=flag", Some("job=variable")), ["file", "flag"]);
    assert_eq!(labels("", Some("job=e2e (linux, 1.30),cluster=a")), ["a", "e2e (linux, 1.30)"]);
}

#[test]
fn the_commit_and_the_runs_page_reach_the_alert_whole() {
    let url = format!("https://ci.test/runs?id=7,attempt=2&trace={}", "a".repeat(300));
    let scan = Folder::new().pipe(&format!("scan --format json --label url={url},commit=4d5e6f7"), FLAKE);
    assert_eq!([scan.column("/source/url"), scan.column("/source/commit")].concat(), [&url, "4d5e6f7"]);
}

#[test]
fn a_mistake_is_reported_with_its_place_and_a_way_forward() {
    let folder = Folder::new();
    for (yaml, place, help) in [
        ("kafka:\n  brokrs: a:1\n", "config.yaml:2:3", "did you mean `brokers`?"),
        ("scope: [clustr]\n", "config.yaml:1:9", "did you mean `cluster`?"),
        ("labels:\n  jobb: a\n", "config.yaml:2:3", "did you mean `job`?"),
        ("rules:\n  disable: [csi.unexpected-cal]\n", "config.yaml:2:13", "did you mean `csi.unexpected-call`?"),
        ("input: {timezone: Mars/Olympus}\n", "config.yaml:1:19", "Europe/Berlin"),
        ("redact: ['ticket-(']\n", "config.yaml:1:11", "unclosed group"),
        ("kafka: {start_from: soon}\n", "config.yaml:1", "oldest, now or a duration"),
        ("mutes: [{reason: noisy, until: 2030-01-01}]\n", "config.yaml:1", "a mute needs"),
        ("mutes: [{id: 9f2c41d07be3a655, reason: a, until: 03/04/2030}]\n", "config.yaml:1:50", "such as 2027-03-31"),
        ("memory_mib: 1,024\n", "config.yaml:1:13", "a whole number such as 2000"),
        ("memory_mib: 256Mi\n", "config.yaml:1:13", "no unit"),
        ("log_urls: [{url: 'https://a/{podd}'}]\n", "config.yaml:1:29", "did you mean `pod`?"),
        ("log_urls: [{url: 'javascript:{pod}'}]\n", "config.yaml:1:19", "must start with https://"),
    ] {
        folder.write("config.yaml", yaml);
        for command in ["scan", "rules check"] {
            let outcome = folder.run(&format!("{command} --config config.yaml"));
            outcome.assert_complains(2, &[place]);
            outcome.assert_complains(2, &[help]);
        }
    }
    folder.run("scan --config absent.yaml").assert_complains(2, &["absent.yaml"]);
}

#[test]
fn an_alert_leads_to_its_log_or_else_to_its_runs_page() {
    let folder = Folder::new();
    folder.write("config.yaml", "log_urls: [{url: 'https://prow.example/log?job={job}&id={run}'}]");
    let scan = |flags: &str| folder.pipe(&format!("scan --config config.yaml {flags}"), FLAKE);
    let url = |labels: &str| scan(&format!("--format json --label {labels}")).column("/url").concat();
    assert_eq!(url("job=a&b,run=7,url=https://ci.example/7"), "https://prow.example/log?job=a%26b&id=7");
    assert_eq!(url("run=7,url=https://ci.example/7"), "https://ci.example/7");
    assert_eq!(url("run=7,url=javascript:alert(1)"), "null");
    for format in ["text", "markdown"] {
        scan(&format!("--format {format} --label job=e2e,run=7"))
            .assert_prints(1, &["https://prow.example/log?job=e2e&id=7"]);
    }
}

#[test]
fn settings_change_what_is_found() {
    let mapped = format!(r#"{{"event":{{"text":"{}"}},"who":"web-0"}}"#, FLAKE.trim_end());
    let timed = format!("2026/05/01 03:00:00 {FLAKE}");
    let cases: [(&str, &str, &str, &[&str]); 7] = [
        ("# nothing yet\n", FLAKE, "/severity", &["error"]),
        ("rules: {disable: [csi.*]}", FLAKE, "/severity", &[]),
        ("rules: {adjust: {csi.unexpected-call: {severity: warning}}}", FLAKE, "/severity", &["warning"]),
        ("rules: {paths: [widgets.yaml]}", "failed to sync widget a: b", "/rule", &["widgets.sync-failed"]),
        ("redact: ['Delete(Volume)']", FLAKE, "/fields/got", &["Delete[REDACTED]"]),
        ("input: {fields: {message: event.text, pod: who}}", &mapped, "/source/pod", &["web-0"]),
        ("input: {timezone: Asia/Tokyo}", &timed, "/first_seen", &["2026-04-30T18:00:00.000Z"]),
    ];
    let folder = Folder::new();
    for (yaml, log, pointer, expected) in cases {
        folder.write("config.yaml", yaml);
        let scan = folder.pipe("scan --format json --config config.yaml", log);
        assert_eq!(scan.stderr, "", "{yaml}");
        assert_eq!(scan.column(pointer), expected, "{yaml}");
    }
}
