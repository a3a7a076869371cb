//! However a log was saved, `scan` finds the same in it, and says what it could not read.

use std::io::{Cursor, Write};
use std::os::unix::fs::symlink;

use crate::support::{FLAKE, FLAKE_RULE, Folder, HEALTHY};

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, *content).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Written as a stream, as CI systems do: the members' sizes are known only from the index.
fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new_stream(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner().into_inner()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn every_shippers_records_give_the_alert_with_its_source_and_time() {
    let folder = Folder::new();
    let samples: Vec<_> =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/records")).unwrap().collect();
    assert!(samples.len() > 20);
    for sample in samples {
        let path = sample.unwrap().path();
        let (name, bytes) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        folder.write(name, &bytes);
        let scan = folder.scan(name);
        assert_eq!(scan.column("/rule"), ["namespace.delete-timeout-no-pods"], "{name}: {scan:?}");
        assert_eq!(scan.column("/fields/namespace"), ["e2e-alpha-1"], "{name}");
        assert!(scan.column("/first_seen")[0].contains("-08-26T08:32:00"), "{name}: {scan:?}");
        for (pointer, value) in [("/source/pod", "e2e-runner-0"), ("/source/run", "1960000000000000001")] {
            if String::from_utf8_lossy(&bytes).contains(value) {
                assert_eq!(scan.column(pointer), [value], "{name}");
            }
        }
    }
}

#[test]
fn encodings_line_ends_and_compression_do_not_change_the_alert() {
    let log = HEALTHY.repeat(3000) + FLAKE;
    let windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
    let (start, end) = log.split_at(log.len() - 20);
    let forms = [
        ("no last newline", log.trim_end().into()),
        ("BOM and CRLF", windows.clone().into_bytes()),
        ("bare CR", log.replace('\n', "\r").into_bytes()),
        ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
        ("UTF-16 without a BOM", utf16(&log, u16::to_le_bytes)),
        ("stray bytes", [b"\0\0\xff\xc3( ", log.as_bytes()].concat()),
        ("gzip", gzip(&log)),
        ("gzip in two members", [gzip(start), gzip(end)].concat()),
        ("zstd", zstd::encode_all(log.as_bytes(), 1).unwrap()),
        ("UTF-16 in gzip", gzip(utf16(&windows, u16::to_le_bytes))),
    ];
    let folder = Folder::new();
    folder.write("log", &log);
    let expected = folder.scan("log");
    assert_eq!(
        (expected.column("/rule"), expected.column("/source/line")),
        (vec![FLAKE_RULE.into()], vec!["3001".into()])
    );
    for (form, bytes) in forms {
        folder.write("log", &bytes);
        for scan in [folder.scan("log"), folder.pipe("scan --format json", &bytes)] {
            for pointer in ["/fields", "/count", "/source/line", "/evidence"] {
                assert_eq!(scan.column(pointer), expected.column(pointer), "{form}: {pointer}");
            }
            assert_eq!((scan.status, &*scan.stderr), (1, ""), "{form}");
        }
    }
}

#[test]
fn archives_are_read_in_place_and_name_their_members() {
    let inner = zip(&[("ok.log", HEALTHY.as_bytes()), ("logs/e2e.log.gz", &gzip(FLAKE))]);
    let folder = Folder::new();
    folder.write("a.zip", &inner);
    folder.write("b.tgz", gzip(tar(&[("./shot.png", &b"\x89PNG".repeat(1 << 20)), ("artifacts/a.zip", &inner)])));
    assert_eq!(folder.scan("a.zip").column("/source/file"), ["a.zip!/logs/e2e.log.gz"]);
    assert_eq!(folder.pipe("scan --format json -", &inner).column("/source/file"), ["(stdin)!/logs/e2e.log.gz"]);
    let nested = folder.scan("b.tgz");
    assert_eq!(nested.column("/source/file"), ["b.tgz!/artifacts/a.zip!/logs/e2e.log.gz"]);
    nested.assert_complains(1, &["skipped b.tgz!/shot.png: it is a binary file"]);
}

#[test]
fn what_cannot_be_read_to_its_end_is_named_and_the_rest_is_reported() {
    let log = (0..50_000).fold(FLAKE.to_owned(), |log, number| log + &format!("line {number}\n"));
    let halved = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let endless = (0..20).fold(HEALTHY.into(), |bytes: Vec<u8>, _| gzip(bytes));
    let folder = Folder::new();
    for (name, bytes) in [
        ("cut.gz", halved(gzip(&log))),
        ("cut.zst", halved(zstd::encode_all(log.as_bytes(), 1).unwrap())),
        ("cut.tar", halved(tar(&[("a.log", log.as_bytes())]))),
        ("cut.tgz", halved(gzip(tar(&[("a.log", log.as_bytes())])))),
        ("short.gz", gzip(FLAKE).split_last().unwrap().1.to_vec()),
        ("long-name.tar", tar(&[("a.log", FLAKE.as_bytes()), (&"a".repeat(2 << 20), b"")])),
        ("deep.tar", tar(&[("deep.gz", &endless), ("a.log", FLAKE.as_bytes())])),
        ("member.zip", zip(&[("cut.gz", &halved(gzip(HEALTHY))), ("a.log", FLAKE.as_bytes())])),
    ] {
        folder.write(name, bytes);
        let scan = folder.scan(&format!("--retry-gate {name}"));
        scan.assert_complains(2, &["cannot read", name]);
        assert_eq!(scan.column("/rule"), [FLAKE_RULE], "{name}");
    }
    folder.write("good.log", FLAKE);
    folder.write("cut.zip", halved(zip(&[("a.log", log.as_bytes())])));
    let scan = folder.run("scan absent.log cut.zip good.log");
    scan.assert_complains(2, &["cannot read absent.log", "cannot read cut.zip"]);
    scan.assert_prints(2, &["No retry", "2 files not read to the end", FLAKE_RULE]);
}

#[test]
fn a_folder_is_read_once_whatever_links_and_debris_it_holds() {
    let folder = Folder::new();
    folder.write("logs/deep/e2e.log", FLAKE);
    folder.write("logs/empty.log", "");
    folder.write("logs/.git/COMMIT_EDITMSG", FLAKE);
    (0..15).for_each(|number| folder.write(&format!("logs/z{number}.png"), b"\x89PNG\r\n"));
    symlink("deep/e2e.log", folder.path("logs/latest.log")).unwrap();
    symlink("..", folder.path("logs/deep/up")).unwrap();
    symlink("gone", folder.path("logs/dangling")).unwrap();
    let scan = folder.scan("logs logs/deep/e2e.log");
    assert_eq!(scan.column("/count"), ["1"]);
    scan.assert_complains(1, &["logs/dangling", "logs/deep/up", "skipped 7 more files"]);
}

#[test]
fn overlong_lines_are_mentioned_once_and_later_lines_keep_their_numbers() {
    let long = "x".repeat(5 << 20) + "\n";
    let scan = Folder::new().pipe("scan --format json", long.repeat(2) + FLAKE);
    assert_eq!(scan.column("/source/line"), ["3"]);
    scan.assert_complains(1, &["line_too_long (2 times, first in (stdin))"]);
    assert_eq!(scan.stderr.lines().count(), 1);
}

#[test]
fn a_junit_report_gives_its_failed_tests() {
    let report = r#"<?xml version="1.0"?>
        <testsuite name="shop" tests="2" failures="1">
          <testcase name="opens"/><testcase name="sells"><failure message="the till is empty"/></testcase>
        </testsuite>"#;
    let folder = Folder::new();
    for bytes in [report.into(), utf16(&format!("\u{feff}{report}"), u16::to_le_bytes)] {
        folder.write("junit.xml", bytes);
        let scan = folder.scan("junit.xml");
        assert_eq!((scan.status, scan.column("/test")), (1, vec!["sells".into()]));
    }
    folder.write("junit.xml", report.replace("</testsuite>", ""));
    folder.scan("junit.xml").assert_complains(2, &["cannot read junit.xml"]);
}

#[test]
fn an_empty_input_is_pointed_out() {
    let folder = Folder::new();
    folder.pipe("scan", "").assert_complains(0, &["no log text"]);
    assert_eq!(folder.pipe("scan", HEALTHY).stderr, "");
    assert_eq!(folder.pipe("scan", r#"<testsuite name="a" tests="1"><testcase name="b"/></testsuite>"#).stderr, "");
}
