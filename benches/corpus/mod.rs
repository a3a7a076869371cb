//! The benchmarks' inputs: the recorded logs in `benches/data`, and what is generated from them.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use flakewatch_parsers::block_anchors;
use flakewatch_rules::RuleSet;
use serde_json::Value;

/// Records that one pod logs before the next takes over.
const BURST: usize = 50;
const PODS: usize = 96;

pub fn recorded(name: &str) -> Result<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/data/{name}.log.zst"));
    let bytes = File::open(&path).and_then(zstd::decode_all).with_context(|| path.display().to_string())?;
    Ok(String::from_utf8(bytes)?)
}

/// The literals that lead to a rule or open a block.
pub fn anchors(rules: &RuleSet) -> BTreeSet<&str> {
    rules.anchors().chain(block_anchors().map(|(anchor, _)| anchor)).collect()
}

pub struct Shipped {
    pub pod: String,
    pub record: String,
}

/// `line` as Fluent Bit's Kubernetes filter ships it.
pub fn ship_line(line: &str, pod: String) -> Shipped {
    let (log, id) = (Value::from(line), "5d41402abc4b2a76".repeat(4));
    let record = format!(
        r#"{{"time":"2026-08-26T08:32:00.129Z","stream":"stderr","_p":"F","log":{log},"kubernetes":{{"pod_name":"{pod}","namespace_name":"ci","labels":{{"app.kubernetes.io/name":"suite","tier":"control-plane"}},"host":"node-a","container_name":"main","docker_id":"{id}","container_image":"registry.example/suite:1.4"}}}}"#
    );
    Shipped { pod, record }
}

pub fn ship(log: &str) -> Vec<Shipped> {
    log.lines().enumerate().map(|(index, line)| ship_line(line, format!("pod-{}", index / BURST % PODS))).collect()
}

/// `count` rules as YAML. Their words come from `log`, so that they nearly match it, as a team's own rules would.
pub fn extra_rules(log: &str, count: usize) -> String {
    let is_word = |word: &&str| (3..=12).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let words = Vec::from_iter(log.split([' ', '"', '\n']).filter(is_word).collect::<BTreeSet<_>>());
    let mut random = fastrand::Rng::with_seed(1);
    let rule = |number: usize| {
        let phrase: Vec<&str> = (0..random.usize(3..=5)).map(|_| words[random.usize(..words.len())]).collect();
        format!(
            "- id: extra.rule-{number}\n  severity: warning\n  summary: \"{{name}} failed\"\n  \
             match: [\"{} {{name}}: {{reason:rest}}\"]\n",
            phrase.join(" ")
        )
    };
    (0..count).map(rule).collect()
}
