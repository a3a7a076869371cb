//! A folder that stands for a pod's volumes, and a sidecar that runs in it.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;

pub const PATIENCE: Duration = Duration::from_secs(90);
pub const LOG: &str = "logs/app.log";
pub const WIDGET_RULE: &str = r#"
id: widgets.jammed
severity: error
summary: "Widget {widget} jammed"
match: ["the conveyor jammed on widget {widget} today"]
clear: ["the conveyor let go of widget {widget} today"]
metric_labels: [widget]
"#;
pub const PANIC_START: &str = "panic: the gears are stripped\n\ngoroutine 7 [running]:\n";
pub const PANIC_END: &str = "example.com/mill.turn(0x1)\n\t/src/mill/turn.go:41 +0x1d\n";

pub fn jam(widget: impl std::fmt::Display) -> String {
    format!("the conveyor jammed on widget {widget} today\n")
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        sleep(Duration::from_millis(40));
    }
}

pub struct Pod(TempDir);

impl Pod {
    pub fn new() -> Pod {
        let pod = Pod(TempDir::new().unwrap());
        pod.write("rules/widgets.yaml", WIDGET_RULE);
        pod.write("config.yaml", "rules: {paths: [rules]}\n");
        pod
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn open(&self, name: &str) -> File {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        OpenOptions::new().create(true).append(true).open(self.path(name)).unwrap()
    }

    pub fn append(&self, name: &str, text: impl AsRef<[u8]>) {
        self.open(name).write_all(text.as_ref()).unwrap();
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        self.open(name).set_len(0).unwrap();
        self.append(name, text);
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// As the kubelet does it: through a `.tmp` file.
    pub fn compress(&self, name: &str) {
        let mut packer = GzEncoder::new(self.open(&format!("{name}.tmp")), Compression::fast());
        packer.write_all(&fs::read(self.path(name)).unwrap()).unwrap();
        packer.finish().unwrap();
        self.rename(&format!("{name}.tmp"), &format!("{name}.gz"));
        self.remove(name);
    }

    /// Follows `logs/*.log` unless `arguments` say otherwise. Every start appends to one `stdout`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flakewatch"));
        command.current_dir(self.0.path()).env_clear().stdin(Stdio::null());
        command.args(["run", "--config", "config.yaml"]).args(arguments);
        for (flag, default) in [("--follow", "logs/*.log"), ("--listen", "127.0.0.1:0"), ("--state-dir", "state")] {
            if !arguments.contains(&flag) {
                command.args([flag, default]);
            }
        }
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Sidecar<'_> {
        self.spawn(self.command(arguments))
    }

    pub fn spawn(&self, command: Command) -> Sidecar<'_> {
        self.spawn_printing_to(command, self.open("stdout").into())
    }

    pub fn spawn_printing_to(&self, mut command: Command, stdout: Stdio) -> Sidecar<'_> {
        self.write("stderr", "");
        let child = command.stdout(stdout).stderr(self.open("stderr")).spawn().unwrap();
        let mut sidecar = Sidecar { pod: self, child, address: ([127, 0, 0, 1], 0).into() };
        sidecar.address = eventually("the sidecar to listen", || {
            assert_eq!(sidecar.child.try_wait().unwrap(), None, "it ended as it started");
            self.read("stderr").split_once("metrics are at http://")?.1.split_once("/metrics")?.0.parse().ok()
        });
        eventually("the sidecar to be ready", || (sidecar.get("/readyz").0 == 200).then_some(()));
        sidecar
    }

    /// The message of a start that must fail.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let child = self.command(arguments).stderr(self.open("refusal")).spawn().unwrap();
        let mut sidecar = Sidecar { pod: self, child, address: ([127, 0, 0, 1], 0).into() };
        assert_eq!(sidecar.wait().code(), Some(2));
        let message = self.read("refusal");
        self.remove("refusal");
        message
    }

    /// Every whole line on stdout.
    pub fn revisions(&self) -> Vec<Value> {
        let stdout = self.read("stdout");
        stdout
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The highest revision of each alert of `rule`.
    pub fn alerts(&self, rule: &str) -> Vec<Value> {
        let mut revisions = self.revisions();
        revisions.sort_by_key(|alert| alert["revision"].as_u64());
        let by_id: BTreeMap<_, _> = revisions.into_iter().map(|alert| (alert["id"].to_string(), alert)).collect();
        by_id.into_values().filter(|alert| alert["rule"] == rule).collect()
    }

    /// How often each widget has jammed.
    pub fn jams(&self) -> BTreeMap<String, u64> {
        let mut jams = BTreeMap::new();
        for alert in self.alerts("widgets.jammed") {
            let widget = alert["fields"]["widget"].as_str().unwrap().to_owned();
            assert_eq!(jams.insert(widget, alert["count"].as_u64().unwrap()), None, "a second id for {alert}");
        }
        jams
    }

    #[track_caller]
    pub fn await_jam(&self, widget: &str) -> Value {
        let find = || self.alerts("widgets.jammed").into_iter().find(|alert| alert["fields"]["widget"] == widget);
        eventually(&format!("an alert on {widget}"), find)
    }

    #[track_caller]
    pub fn assert_jams(&self, expected: &[(&str, u64)]) {
        assert_eq!(self.jams(), expected.iter().map(|(widget, count)| (widget.to_string(), *count)).collect());
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the last sidecar's stderr:\n{}", self.read("stderr"));
        }
    }
}

/// Dropping it is `kill -9`.
pub struct Sidecar<'a> {
    pod: &'a Pod,
    child: Child,
    pub address: SocketAddr,
}

impl Sidecar<'_> {
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn take_stdin(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the sidecar to end", || self.child.try_wait().unwrap())
    }

    pub fn terminate(mut self) {
        self.signal("TERM");
        assert_eq!(self.wait().code(), Some(0));
    }

    pub fn connect(&self) -> TcpStream {
        let socket = TcpStream::connect(self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket
    }

    /// The status, and the whole response.
    pub fn get(&self, path: &str) -> (u16, String) {
        let (mut socket, mut response) = (self.connect(), String::new());
        socket.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes()).unwrap();
        socket.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    /// `series` is written without `flakewatch_`.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.get("/metrics")
            .1
            .lines()
            .find_map(|line| line.strip_prefix("flakewatch_")?.strip_prefix(series)?.trim().parse().ok())
    }

    #[track_caller]
    pub fn await_metric(&self, series: &str, value: f64) {
        eventually(&format!("{series} to be {value}"), || (self.metric(series) == Some(value)).then_some(()));
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("`{text}` on stderr"), || self.pod.read("stderr").contains(text).then_some(()));
    }
}

impl Drop for Sidecar<'_> {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
