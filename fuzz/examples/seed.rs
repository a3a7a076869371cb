//! Writes each target's seeds and the dictionary into `corpus/`, from the pack and the repository's sample logs.

use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

use flakewatch_fuzz::{AMPLE_BUDGET, NOW_MS, PACK, assemble, lines, partition_detector, push_record};
use flakewatch_parsers::{ENCODING_MARKS, Grammars, block_anchors, is_report_file};
use flakewatch_rules::parse_yaml;
use serde_json::Value;

const SAMPLE_FOLDERS: &[&str] = &["seeds", "../tests/data/records", "../tests/data/tools", "../pipeline/demo/samples"];
const LINES_PER_SEED: usize = 60;

fn main() -> Result<()> {
    let mut corpus = Corpus { folder: "corpus".into(), seeds: 0, unseeded: block_anchors().collect() };
    for rule in PACK.rules.iter() {
        corpus.add(&["rule_file"], rule.file.yaml.as_bytes())?;
        let rule: Value = parse_yaml(&rule.file.name, &rule.file.yaml).expect("the pack loads").remove(0);
        let logs = texts(&rule["examples"]["match"], "log");
        for log in logs.iter().chain(&texts(&rule["examples"]["no_match"], "log")) {
            corpus.add_log(log.as_bytes())?;
        }
        for pattern in texts(&rule["match"], "pattern") {
            corpus.add(&["pattern"], format!("{pattern}\n{}", logs.join("\n")).as_bytes())?;
        }
    }
    for folder in SAMPLE_FOLDERS {
        for entry in fs::read_dir(folder)? {
            let sample = fs::read(entry?.path())?;
            if is_report_file(&sample) {
                corpus.add(&["report_file"], &sample)?;
                continue;
            }
            for part in lines(&sample).collect::<Vec<_>>().chunks(LINES_PER_SEED) {
                corpus.add_log(&part.join(&b'\n'))?;
            }
        }
    }
    assert!(corpus.unseeded.is_empty(), "no sample log gives a block of these grammars: {:?}", corpus.unseeded);
    write_dictionary(&corpus.folder.join("all.dict"))
}

/// The entries of a list in a rule, which are text or a map with the text under `key`.
fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().into_iter().flatten().filter_map(|entry| entry.as_str().or(entry[key].as_str())).collect()
}

struct Corpus {
    folder: PathBuf,
    seeds: usize,
    /// The anchors of the grammars that have made no block of any seed so far.
    unseeded: Vec<(&'static str, Grammars)>,
}

impl Corpus {
    fn add(&mut self, targets: &[&str], seed: &[u8]) -> Result<()> {
        self.seeds += 1;
        for target in targets {
            fs::create_dir_all(self.folder.join(target))?;
            fs::write(self.folder.join(target).join(format!("seed-{}", self.seeds)), seed)?;
        }
        Ok(())
    }

    fn add_log(&mut self, log: &[u8]) -> Result<()> {
        if is_report_file(log) {
            return self.add(&["report_file"], log);
        }
        let text = String::from_utf8_lossy(log);
        self.unseeded.retain(|&(_, grammar)| assemble(&text, |_| grammar).is_empty());
        self.add(&["record", "blocks", "runners", "redactor", "fast_path", "engine"], log)?;
        let anchors = PACK.rules.anchors().skip(self.seeds % 300).take(self.seeds % 40);
        let literals = Vec::from_iter(anchors.chain(block_anchors().map(|(anchor, _)| anchor))).join("\t");
        self.add(&["prefilter"], &[literals.as_bytes(), log].join(&b'\n'))?;
        self.add(&["stored"], &stored_forms(log).join(&b'\n'))
    }
}

/// What reading `log` leaves behind, one value a line: the state halfway, a cursor, and the remaining events.
fn stored_forms(log: &[u8]) -> Vec<Vec<u8>> {
    let (mut scanner, mut detector) = (PACK.scanner(), partition_detector(AMPLE_BUDGET));
    (0..).zip(lines(log)).for_each(|(offset, line)| push_record(&mut detector, &mut scanner, line, offset));
    let mut events = detector.take_events();
    let cursor = detector.cursor().map(|cursor| cursor.encode().into_bytes());
    detector.finish(&mut scanner);
    events.extend(detector.take_events());
    let mut correlator = PACK.correlator(AMPLE_BUDGET);
    events.drain(..events.len() / 2).for_each(|event| correlator.push(event, NOW_MS));
    correlator.take_output(NOW_MS, true);
    let state = correlator.snapshot().into_iter().map(|(key, value)| [key.into_bytes(), value].join(&b' '));
    state.chain(cursor).chain(events.iter().map(|event| event.encode())).collect()
}

fn write_dictionary(path: &Path) -> Result<()> {
    let tokens = fs::read_to_string("tokens.txt")?;
    let texts = tokens.split_whitespace().chain(block_anchors().map(|(anchor, _)| anchor)).chain(PACK.rules.anchors());
    let words = texts.map(str::as_bytes).chain(ENCODING_MARKS.iter().copied());
    // libFuzzer takes words of up to 64 bytes.
    let escaped = |word: &[u8]| word.iter().take(64).map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    fs::write(path, words.map(|word| format!("\"{}\"\n", escaped(word))).collect::<String>())
}
