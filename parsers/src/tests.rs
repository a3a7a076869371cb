//! What the grammars' tests share: a log in, and what the runners tell of it out.

use std::collections::BTreeMap;

use crate::*;

/// A file of tests/data/tools.
pub fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/data/tools/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Assembles each substream by itself, and tries a grammar only where one of its anchors is, as a detector does.
#[derive(Default)]
struct Assembler {
    open: BTreeMap<String, Blocks>,
    ended: Vec<Block>,
}

impl Sink for Assembler {
    fn line(&mut self, envelope: &Envelope<'_>, line: &Line<'_>) {
        let mut grammars = Grammars::default();
        block_anchors().filter(|(anchor, _)| line.text.contains(anchor)).for_each(|(_, grammar)| grammars |= grammar);
        let blocks = self.open.entry(envelope.substream.unwrap_or_default().into()).or_default();
        blocks.push(envelope, line, Position::default(), grammars, &mut self.ended);
    }
}

/// The blocks of a log or a report file.
pub fn blocks(log: &str) -> Vec<Block> {
    let mut assembler = Assembler::default();
    if is_report_file(log.as_bytes()) {
        read_report_file(log.as_bytes(), |block| assembler.ended.push(block)).unwrap();
    } else {
        let mut decoder = Decoder::default();
        log.lines().for_each(|line| decoder.decode(line.as_bytes(), &Envelope::default(), &mut assembler));
        assembler.open.values_mut().for_each(|blocks| blocks.finish(&mut assembler.ended));
    }
    assembler.ended
}

pub fn crashes(log: &str) -> Vec<Crash> {
    let crash_in = |block: Block| match block.content {
        Content::Crash(crash) => Some(crash),
        Content::Failure(failure) => failure.crash,
        _ => None,
    };
    blocks(log).into_iter().filter_map(crash_in).collect()
}

/// What the runners tell of a log, with their memories at work.
pub fn told(log: &str) -> Vec<News<()>> {
    let (mut memories, mut told) = (Memories::default(), Vec::new());
    for Block { content, start: position, evidence, .. } in blocks(log) {
        match content {
            Content::Mark(runner, mark) => told.extend(memories.hear(News::Mark(runner, mark))),
            Content::Failure(failure) => {
                let failure = Failure { has_crashed: failure.crash.is_some(), ..*failure };
                let report = Report { failure, position, time: None, evidence, matches: () };
                told.extend(memories.hear(News::Failure(Box::new(report))));
            }
            _ => {}
        }
    }
    told.extend(memories.give_up());
    told
}

pub fn marks(log: &str) -> Vec<Mark> {
    told(log).into_iter().filter_map(|news| if let News::Mark(_, mark) = news { Some(mark) } else { None }).collect()
}

/// The failures, without the entries of summaries and the exits that a failed test may account for.
pub fn failures(log: &str) -> Vec<Failure> {
    let failure_in = |news| if let News::Failure(report) = news { Some(report.failure) } else { None };
    let is_only_exit =
        |failure: &Failure| failure.kind == BlockKind::ProgramExit && failure.mention == Mention::Unconfirmed;
    let failures = told(log).into_iter().filter_map(failure_in);
    failures.filter(|failure| failure.mention != Mention::Summary && !is_only_exit(failure)).collect()
}

/// Each of those as `test: message`.
pub fn failed(log: &str) -> Vec<String> {
    let describe =
        |failure: Failure| format!("{}: {}", failure.test.unwrap_or_default(), failure.message.unwrap_or_default());
    failures(log).into_iter().map(describe).collect()
}

/// The result of each suite, as its passed, failed, flaked and skipped tests.
pub fn totals(log: &str) -> Vec<[u32; 4]> {
    let counts = |mark| match mark {
        Mark::SuiteEnded(result) => Some([result.passed, result.failed, result.flaked, result.skipped]),
        _ => None,
    };
    marks(log).into_iter().filter_map(counts).collect()
}
