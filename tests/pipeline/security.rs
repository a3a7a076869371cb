//! TLS, SASL and ACLs.

use std::process::Command;

use serde_json::json;

use crate::support::logs::{CEL_RULE, cel_refusal};
use crate::support::pipeline::{Group, Logs};
use crate::support::process::{Process, flakewatch};
use crate::support::{data, wait_until};

fn with_tls(group: &Group<'_>, listener: &str, protocol: &str) -> Command {
    let broker = &group.logs.broker;
    let mut command = group.command_at(broker.setting(listener));
    command.env("FLAKEWATCH_X_SECURITY_PROTOCOL", protocol).env("FLAKEWATCH_X_SSL_CA_LOCATION", broker.setting("CA"));
    command
}

fn with_password(group: &Group<'_>, mechanism: &str, user: &str, password: &str) -> Command {
    let mut command = with_tls(group, "SASL_BROKERS", "SASL_SSL");
    command.args(["-X", &format!("sasl.mechanism={mechanism}"), "-X", &format!("sasl.username={user}")]);
    command.env("FLAKEWATCH_X_SASL_PASSWORD", password);
    command
}

fn with_token(group: &Group<'_>, file: &str) -> Command {
    let config = group.logs.write("oauth.yaml", &json!({"kafka": {"oauth_token_file": file}}).to_string());
    let mut command = with_tls(group, "SASL_BROKERS", "SASL_SSL");
    command.args(["-X", "sasl.mechanism=OAUTHBEARER", "--config"]).arg(config);
    command
}

/// A line must pass both stages, and `secret` must show nowhere, even with the client's debug log on.
fn assert_works(group: &Group<'_>, command: &mut Command, secret: &str) {
    group.logs.sender.send_all(0, [cel_refusal()]);
    let mut replica = Process::spawn(command.args(["-X", "debug=security,broker,conf"]));
    replica.wait_until_ready();
    group.wait_for(json!({"rule": CEL_RULE}));
    let metrics = replica.metrics();
    replica.stop();
    assert!(!(metrics + &replica.stderr() + &replica.stdout()).contains(secret), "the secret was printed");
}

#[test]
#[ignore = "needs a broker"]
fn mutual_tls_works() {
    let logs = Logs::new();
    let (group, key) = (logs.group(), logs.broker.setting("CLIENT_KEY"));
    let config = json!({"kafka": {
        "properties": {"ssl.certificate.location": logs.broker.setting("CLIENT_CERT")},
        "property_files": {"ssl.key.pem": key},
    }});
    let mut command = with_tls(&group, "SSL_BROKERS", "SSL");
    command.arg("--config").arg(logs.write("config.yaml", &config.to_string()));
    assert_works(&group, &mut command, std::fs::read_to_string(key).unwrap().lines().nth(2).unwrap());
}

#[test]
#[ignore = "needs a broker"]
fn plain_works_with_the_password_in_a_variable() {
    let logs = Logs::new();
    let (group, user, password) = (logs.group(), logs.broker.setting("USER"), logs.broker.setting("PASSWORD"));
    assert_works(&group, &mut with_password(&group, "PLAIN", user, password), password);
}

#[test]
#[ignore = "needs a broker"]
fn scram_works_with_the_password_in_a_file() {
    let logs = Logs::new();
    let (group, password) = (logs.group(), logs.broker.setting("PASSWORD"));
    let config = json!({"kafka": {
        "properties": {"sasl.mechanism": "SCRAM-SHA-512", "sasl.username": logs.broker.setting("USER")},
        "property_files": {"sasl.password": logs.write("password", &format!("{password}\n"))},
    }});
    let mut command = with_tls(&group, "SASL_BROKERS", "SASL_SSL");
    command.arg("--config").arg(logs.write("config.yaml", &config.to_string()));
    assert_works(&group, &mut command, password);
}

#[test]
#[ignore = "needs a broker"]
fn oauthbearer_works_with_a_token_file() {
    let logs = Logs::new();
    let (group, file) = (logs.group(), logs.broker.setting("TOKEN_FILE"));
    assert_works(&group, &mut with_token(&group, file), &std::fs::read_to_string(file).unwrap());
}

#[test]
#[ignore = "needs a broker"]
fn wrong_credentials_get_a_plain_message_without_the_secret() {
    let logs = Logs::new();
    let (group, user, secret) = (logs.group(), logs.broker.setting("USER"), "not-the-right-one");
    let mut untrusted = with_password(&group, "PLAIN", user, secret);
    untrusted.env_remove("FLAKEWATCH_X_SSL_CA_LOCATION");
    let attempts = [
        (with_password(&group, "PLAIN", user, secret), "authentication"),
        (with_password(&group, "SCRAM-SHA-512", user, secret), "authentication"),
        (with_token(&group, logs.write("token", secret).to_str().unwrap()), "authentication"),
        (untrusted, "certificate"),
        (with_tls(&group, "SSL_BROKERS", "SSL"), "ssl"),
        (group.command_at(logs.broker.setting("SSL_BROKERS")), "ssl"),
    ];
    for (mut process, word) in attempts.map(|(mut command, word)| (Process::spawn(&mut command), word)) {
        let message = process.refusal();
        assert!(message.to_lowercase().contains(word), "no word of {word}: {message}");
        assert!(!process.stderr().contains(secret), "{}", process.stderr());
    }
}

/// Grants the rights of docs/kafka.md, "Least ACLs", a few at a time.
#[test]
#[ignore = "needs a broker"]
fn a_missing_right_is_named_and_the_documented_ones_suffice() {
    let logs = Logs::new();
    let (group, broker) = (logs.group(), &logs.broker);
    let (name, user, password) = (&group.name, broker.setting("LIMITED_USER"), broker.setting("LIMITED_PASSWORD"));
    let grant = |rights: String| broker.change_rights(&format!("--add --allow-principal User:{user} {rights}"));
    let command = || with_password(&group, "SCRAM-SHA-512", user, password);
    let assert_names = |words: &[&str]| {
        let message = Process::spawn(&mut command()).refusal();
        assert!(words.iter().all(|word| message.contains(word)), "no word of {words:?}: {message}");
    };

    assert_names(&[&logs.topic, "Describe"]);
    let (internal, results) = (
        format!("--topic {name}.matches --topic {name}.state --topic {name}.bookmarks"),
        format!("--topic {name}.alerts --topic {name}.alerts.runs"),
    );
    grant(format!("--operation Read --topic {} {internal} --group {name} --group {name}.correlate", logs.topic));
    grant(format!("--operation Write {internal} {results}"));
    assert_names(&[&group.alerts_topic, "Create"]);
    grant(format!("--operation Create {internal} {results}"));
    assert_names(&["ransactional", name, "Write"]);
    grant(format!("--operation Write --transactional-id {name}. --resource-pattern-type prefixed"));
    assert_works(&group, &mut command(), password);

    // Loading the state needs rights that the first start did not use.
    logs.sender.send_all(0, [cel_refusal()]);
    let mut replica = Process::spawn(&mut command());
    group.wait_for(json!({"rule": CEL_RULE, "count": 2}));
    replica.stop();

    let client = |verb: &str| {
        let mut command = flakewatch();
        command.args([verb, "--brokers", broker.setting("SASL_BROKERS"), "--alerts-topic", &group.alerts_topic]);
        command
            .env("FLAKEWATCH_X_SECURITY_PROTOCOL", "SASL_SSL")
            .env("FLAKEWATCH_X_SSL_CA_LOCATION", broker.setting("CA"));
        command.env("FLAKEWATCH_X_SASL_MECHANISM", "PLAIN").env("FLAKEWATCH_X_SASL_USERNAME", user);
        command.env("FLAKEWATCH_X_SASL_PASSWORD", password);
        command
    };
    // It needs no right to any group.
    let mut scan = Process::spawn(client("scan").args(["--from-topic", &logs.topic]));
    scan.wait();
    assert!(scan.stdout().contains(CEL_RULE) && scan.stderr().is_empty(), "{}", scan.stderr());
    let mut scan = Process::spawn(client("scan").arg("--publish").arg(data("scenarios/csi-scale-job/logs")));
    assert_eq!(scan.wait().code(), Some(1));
    grant(format!("--operation Read --topic {}", group.alerts_topic));
    let tail = Process::spawn(client("tail").arg("--from-beginning"));
    wait_until("tail prints what scan published", || tail.stdout().contains("csi.unexpected-call"));
}
