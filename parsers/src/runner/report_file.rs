//! The files in which runners report on their tests, as opposed to their logs.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::ginkgo::json_report;
use super::junit;
use super::report_text::ReportText;
use crate::block::Block;

/// Enough to tell the format and to hold an XML declaration.
const HEAD_BYTES: u64 = 256;

/// Whether a file that starts with `head` is a runner's report on its tests, and not a log.
pub fn is_report_file(head: &[u8]) -> bool {
    junit::is_junit(without_bom(head)) || json_report::is_json_report(without_bom(head))
}

/// Calls `emit` with the blocks that the tests' log would give. A byte that the encoding lacks becomes U+FFFD.
pub fn read_report_file(mut input: impl Read, mut emit: impl FnMut(Block)) -> io::Result<()> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let encoding = junit::declared_encoding(&head).unwrap_or(encoding_rs::UTF_8);
    let head = without_bom(&head);
    let text = ReportText::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(head.chain(input)));
    if json_report::is_json_report(head) { json_report::read(text, &mut emit) } else { junit::read(text, &mut emit) }
}

fn without_bom(head: &[u8]) -> &[u8] {
    head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head)
}
