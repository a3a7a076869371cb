//! Any lines assemble into blocks, and only a line with a grammar's own anchor starts one: readers skip all others.
#![no_main]

use flakewatch_parsers::{Block, Blocks, Envelope, Grammars, Line, Position, block_anchors};

fn assemble(log: &str, grammars_of: impl Fn(&str) -> Grammars) -> Vec<Block> {
    let (mut blocks, mut ended) = (Blocks::default(), Vec::new());
    for (number, text) in (1..).zip(log.lines()) {
        Line::with(text, |line| {
            let position = Position::in_file(number, number);
            blocks.push(&Envelope::default(), line, position, grammars_of(line.text), &mut ended);
        });
    }
    blocks.finish(&mut ended);
    assert!(blocks.is_idle() && blocks.bytes() == 0);
    ended
}

fn anchored(text: &str) -> Grammars {
    let mut grammars = Grammars::default();
    block_anchors().filter(|(anchor, _)| text.contains(anchor)).for_each(|(_, grammar)| grammars |= grammar);
    grammars
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let log = String::from_utf8_lossy(log);
    assert_eq!(assemble(&log, anchored), assemble(&log, |_| Grammars::ALL));
});
