//! stern's default output, `[NAMESPACE ]POD CONTAINER TEXT`, rewritten as what `stern --output json` prints.
//!
//! Nothing marks those names in one line, so they cannot be told from words in a log of any kind. In a pipe they can:
//! its first line has a pod's name in that place, and every line has the same number of names.

use flakewatch_parsers::workload_of;
use serde_json::json;

#[derive(Default)]
pub enum Stern {
    /// Every line so far starts with names, and none of them was surely a pod's.
    #[default]
    Maybe,
    Surely {
        has_namespace: bool,
    },
    Not,
}

fn is_name(word: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
    word.starts_with(|first: char| first.is_ascii_alphanumeric()) && word.bytes().all(is_allowed)
}

/// A name that a controller has made, and no date or number.
fn is_pod(word: &str) -> bool {
    let workload = workload_of(word, None);
    workload != word && workload.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// The first `N` words if they are names, and the rest.
fn split<const N: usize>(line: &str) -> Option<([&str; N], &str)> {
    let mut words = line.splitn(N + 1, ' ');
    let names = [(); N].map(|()| words.next().unwrap_or_default());
    names.iter().all(|name| is_name(name)).then_some((names, words.next()?))
}

impl Stern {
    /// `lines` as they are, unless they are stern's.
    pub fn as_records(&mut self, lines: &[u8]) -> Vec<u8> {
        if matches!(self, Stern::Not) {
            return lines.to_vec();
        }
        let mut records = Vec::with_capacity(lines.len());
        for line in lines.split_inclusive(|&byte| byte == b'\n') {
            match self.record(String::from_utf8_lossy(line).trim_end_matches(['\r', '\n'])) {
                Some(record) => records.extend(record.bytes().chain([b'\n'])),
                None => records.extend(line),
            }
        }
        records
    }

    fn record(&mut self, line: &str) -> Option<String> {
        if matches!(self, Stern::Maybe) {
            *self = match (split::<2>(line), split::<3>(line)) {
                (_, Some(([_, pod, _], _))) if is_pod(pod) => Stern::Surely { has_namespace: true },
                (Some(([pod, _], _)), _) if is_pod(pod) => Stern::Surely { has_namespace: false },
                (Some(_), _) => Stern::Maybe,
                (None, _) => Stern::Not,
            };
        }
        let Stern::Surely { has_namespace } = *self else { return None };
        let parts =
            if has_namespace { split(line) } else { split(line).map(|([pod, name], text)| (["", pod, name], text)) };
        let Some(([namespace, pod, container], text)) = parts else {
            // With `2>&1`, stern's notices of containers that come and go are among the lines.
            if !line.starts_with("+ ") && !line.starts_with("- ") {
                *self = Stern::Not;
            }
            return None;
        };
        Some(json!({"message": text, "namespace": namespace, "podName": pod, "containerName": container}).to_string())
    }
}
