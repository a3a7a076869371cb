//! A folder of logs to run the program in, and a suite that writes them.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

pub struct Ended {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Makes the file seem to have been written `days` ago.
    pub fn age(&self, name: &str, days: u64) {
        let file = fs::File::options().write(true).open(self.0.path().join(name)).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
    }

    pub fn pipe(&self, args: &str, input: &str) -> Ended {
        let mut command = Command::new(env!("CARGO_BIN_EXE_flakewatch"));
        command.args(args.split(' ')).current_dir(self.0.path());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ended { status: output.status.code().unwrap(), stdout, stderr }
    }

    pub fn run(&self, args: &str) -> Ended {
        self.pipe(args, "")
    }

    pub fn json(&self, args: &str) -> Vec<Value> {
        let ended = self.run(&format!("scan --format json {args}"));
        assert!(ended.status < 2, "{}", ended.stderr);
        ended.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A Ginkgo suite's log on a day of March, with each test failing with its message.
pub fn suite(day: usize, failures: &[(&str, &str)]) -> String {
    let rule = "-".repeat(30);
    let mut log = format!("2026-03-{day:02}T03:00:00Z starting\nRunning Suite: Shop - /src\nWill run 9 of 9 specs\n");
    for (test, message) in failures {
        log += &format!(
            "{rule}\n• [FAILED] [1.002 seconds]\nShop [It] {test}\n/src/shop_test.go:9\n\n  [FAILED] {message}\n  \
             In [It] at: /src/shop_test.go:{} @ 03/{day:02}/26 03:01:00.515\n{rule}\n",
            20 + day
        );
    }
    let (result, failed) = (if failures.is_empty() { "SUCCESS!" } else { "FAIL!" }, failures.len());
    log + &format!(
        "\nRan 9 of 9 Specs in 4.1 seconds\n{result} -- {} Passed | {failed} Failed | 0 Pending | 0 Skipped\n",
        9 - failed
    )
}
