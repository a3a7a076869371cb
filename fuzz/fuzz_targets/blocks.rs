//! Any lines assemble into blocks, and only a line with a grammar's own anchor starts one: readers skip all others.
#![no_main]

use flakewatch_fuzz::assemble;
use flakewatch_parsers::{Grammars, block_anchors};

fn anchored(text: &str) -> Grammars {
    let mut grammars = Grammars::default();
    block_anchors().filter(|(anchor, _)| text.contains(anchor)).for_each(|(_, grammar)| grammars |= grammar);
    grammars
}

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let log = String::from_utf8_lossy(log);
    assert_eq!(assemble(&log, anchored), assemble(&log, |_| Grammars::ALL));
});
