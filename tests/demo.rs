//! `flakewatch demo`, which needs no broker but its own.

use std::fmt::Write;
use std::io::{BufRead, BufReader, Read, Write as _};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

fn demo(folder: &Path, configuration: &str, paths: &[&str]) -> String {
    std::fs::write(folder.join("flakewatch.yaml"), configuration).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_flakewatch"));
    let output = command
        .env_clear()
        .current_dir(folder)
        .args(["demo", "--config", "flakewatch.yaml"])
        .args(paths)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_five_incidents_are_shown_although_the_port_is_taken() {
    let (folder, taken) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap();
    let text = demo(folder.path(), &format!("listen: {address}"), &[]);
    for rule in [
        "apiserver.cel-panic",
        "namespace.delete-timeout-no-pods",
        "csi.unexpected-call",
        "helm.stuck-pending",
        "scheduler.volume-node-affinity-conflict",
    ] {
        assert!(text.contains(&format!("[{rule}]")), "{rule} is not in:\n{text}");
    }
    assert!(text.contains("Metrics: http://127.0.0.1:") && !text.contains(&format!("{address}/")), "{text}");
}

#[test]
fn the_page_and_the_metrics_are_served_where_the_variables_say() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_flakewatch"));
    command.env_clear().envs([("FLAKEWATCH_LISTEN", "127.0.0.2:0"), ("FLAKEWATCH_UI_LISTEN", "127.0.0.3:0")]);
    let mut demo = command.args(["demo", "--serve"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines().map_while(Result::ok);
    let mut after = |start: &str| lines.find_map(|line| Some(line.strip_prefix(start)?.to_owned())).unwrap_or_default();
    let (metrics, page) = (after("Metrics: http://"), after("Page:    http://"));
    let mut answer = String::new();
    let asked = TcpStream::connect(page.trim_end_matches('/')).and_then(|mut stream| {
        stream.write_all(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")?;
        stream.read_to_string(&mut answer)
    });
    demo.kill().and_then(|()| demo.wait()).unwrap();
    assert!(metrics.starts_with("127.0.0.2:") && page.starts_with("127.0.0.3:"), "{metrics} {page}");
    assert!(answer.contains("<title>flakewatch</title>"), "{asked:?} {answer}");
}

#[test]
fn a_file_larger_than_the_embedded_broker_keeps_is_read_whole() {
    let (folder, filler, mut log) = (tempfile::tempdir().unwrap(), "all is well ".repeat(100), String::new());
    for line in 0..12_000 {
        let text = if line % 1000 == 0 {
            "Unexpected CSI call 0: expected CreateVolume (0), got DeleteVolume (0)"
        } else {
            &filler
        };
        writeln!(log, "{text}").unwrap();
    }
    std::fs::write(folder.path().join("large.log"), log).unwrap();
    let text = demo(folder.path(), "listen: 127.0.0.1:0", &["large.log"]);
    assert!(text.contains("large.log:1\n") && text.contains("12 times") && text.contains("12000 log lines"), "{text}");
}
