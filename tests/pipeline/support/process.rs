//! The program under test, as a child process.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use super::{eventually, repository, wait_until};

/// The binary that cargo built, or FLAKEWATCH_TEST_BINARY, without the caller's own settings.
pub fn flakewatch() -> Command {
    let binary = std::env::var_os("FLAKEWATCH_TEST_BINARY");
    without_settings(binary.unwrap_or_else(|| env!("CARGO_BIN_EXE_flakewatch").into()))
}

/// The binary that `tests/release-1` names, without the caller's own settings.
pub fn release_1() -> Command {
    static BINARY: LazyLock<String> = LazyLock::new(|| {
        let output = Command::new(repository("tests/release-1")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    });
    without_settings(&*BINARY)
}

fn without_settings(binary: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(binary);
    command.env_clear().stdin(Stdio::null());
    command
}

/// The final alerts of `scan`.
pub fn scan(path: &Path) -> Vec<Value> {
    scan_with(flakewatch(), path)
}

pub fn scan_with(mut build: Command, path: &Path) -> Vec<Value> {
    let output = build.args(["scan", "--format", "json"]).arg(path).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    json_lines(&String::from_utf8(output.stdout).unwrap())
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"))).collect()
}

/// It is killed when dropped, and a failing test prints the end of its log.
pub struct Process {
    child: Child,
    folder: TempDir,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Process {
        let folder = TempDir::new().unwrap();
        let file = |name| File::create(folder.path().join(name)).unwrap();
        Process { child: command.stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap(), folder }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap()).into_owned()
    }

    pub fn stdout(&self) -> String {
        self.read("stdout")
    }

    pub fn stderr(&self) -> String {
        self.read("stderr")
    }

    pub fn signal(&self, name: &str) {
        let status = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.child.id())).status();
        assert!(status.unwrap().success());
    }

    pub fn kill(&mut self) {
        self.assert_running();
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn assert_running(&mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "it ended by itself:\n{}", self.stderr());
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually(|| self.child.try_wait().unwrap().ok_or("the process has not ended".into()))
    }

    /// Sends SIGTERM, which must end it cleanly within 10 s.
    #[track_caller]
    pub fn stop(&mut self) {
        self.assert_running();
        self.signal("TERM");
        let signalled = Instant::now();
        let status = self.wait();
        assert!(status.success(), "SIGTERM gave {status}:\n{}", self.stderr());
        assert!(signalled.elapsed() < Duration::from_secs(10), "SIGTERM took {:?}", signalled.elapsed());
    }

    /// The one error, and its help, with which it must end.
    #[track_caller]
    pub fn refusal(&mut self) -> String {
        let (status, log) = (self.wait(), self.stderr());
        assert_eq!(status.code(), Some(2), "{log}");
        let errors = log.lines().filter(|line| line.starts_with("error: ")).count();
        let noise = log.lines().filter(|line| !line.contains(" INFO ")).count();
        assert!(errors == 1 && noise <= 4, "expected one message and no flood:\n{log}");
        assert_eq!(self.stdout(), "");
        log.lines().skip_while(|line| !line.starts_with("error: ")).collect::<Vec<_>>().join("\n")
    }

    /// The status and body, or `None` while nothing answers. The port is the one that the log names.
    pub fn get(&self, path: &str) -> Option<(u16, String)> {
        let log = self.stderr();
        assert!(!log.lines().any(|line| line.starts_with("error: ")), "it has ended:\n{log}");
        let port: String = log.split_once("http://127.0.0.1:")?.1.chars().take_while(char::is_ascii_digit).collect();
        let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_secs(30))).build().new_agent();
        let mut response = agent.get(format!("http://127.0.0.1:{port}{path}")).call().ok()?;
        Some((response.status().as_u16(), response.body_mut().read_to_string().ok()?))
    }

    #[track_caller]
    pub fn wait_until_ready(&mut self) {
        wait_until("/readyz answers 200", || {
            self.assert_running();
            matches!(self.get("/readyz"), Some((200, _)))
        });
    }

    pub fn metrics(&self) -> String {
        eventually(|| self.get("/metrics").map(|(_, page)| page).ok_or("/metrics does not answer".into()))
    }

    /// The sum of the series of `flakewatch_NAME` that have this label value, or of all for "".
    pub fn metric(&self, name: &str, label: &str) -> f64 {
        let (page, name, quoted) = (self.metrics(), format!("flakewatch_{name}"), format!("=\"{label}\""));
        let named = page.lines().filter(|line| line.split(['{', ' ']).next() == Some(&name));
        let chosen = named.filter(|line| label.is_empty() || line.contains(&quoted));
        chosen.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    #[track_caller]
    pub fn wait_for_metric(&self, name: &str, label: &str, wanted: usize) {
        eventually(|| match self.metric(name, label) {
            value if value == wanted as f64 => Ok(()),
            value => Err(format!("{name} of {label:?} is {value}, not {wanted}")),
        });
    }

    /// Unlike other waits this has no deadline, as long as the count keeps rising.
    #[track_caller]
    pub fn wait_until_read(&self, records: u64) {
        let mut read = 0;
        while read < records {
            let before = read;
            wait_until(&format!("more than {before} of {records} records are read"), || {
                std::thread::sleep(Duration::from_millis(400));
                read = self.metric("records_total", "") as u64;
                read > before
            });
        }
    }

    pub fn peak_memory_mib(&self) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        peak.trim().parse::<f64>().unwrap() / 1024.0
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            let log = self.stderr();
            let last: Vec<&str> = log.lines().skip(log.lines().count().saturating_sub(30)).collect();
            eprintln!("--- the log of process {}\n{}", self.child.id(), last.join("\n"));
        }
    }
}
