//! Any bytes read as a JUnit or Ginkgo report give sound alerts, and the same ones however the reads are cut.
#![no_main]

use std::io::BufReader;

use flakewatch_fuzz::{PACK, file_detector};

libfuzzer_sys::fuzz_target!(|report: &[u8]| {
    let mut scanner = PACK.scanner();
    let mut read = |buffer_bytes: usize| {
        let mut detector = file_detector();
        let is_whole = detector.push_report(&mut scanner, BufReader::with_capacity(buffer_bytes, report)).is_ok();
        (is_whole, PACK.report(detector.take_events()).alerts)
    };
    assert_eq!(read(1 << 16), read(7));
});
