//! Feeds each log to a detector of its own: a file or an archive's member, with the files that it was rotated into.

use std::io::{self, BufReader, Read};

use anyhow::Result;
use flakewatch_parsers::OwnedLabels;
use flakewatch_rules::{Detector, Event, FileScan, Origin, Scanner};

use super::inputs::Input;
use super::notices::Notice;
use super::progress::Progress;
use super::unpack::{self, Content, Member, Visitor};
use super::{ahead, document};
use crate::lines::LineReader;
use crate::rotation::continues;

/// A log that ends before this is not worth starting a thread for.
const BYTES_READ_ALONE: usize = 1 << 20;

/// Is shown a file's name and some of its whole lines. An error ends the reading.
pub type Watcher<'a> = &'a mut dyn FnMut(&str, &[u8]) -> Result<()>;

pub enum Message {
    Events(Vec<Event>),
    Notice(Notice),
}

/// What one thread keeps from file to file.
#[derive(Clone)]
pub struct Reader {
    scanner: Scanner,
    budget_bytes: usize,
    buffer: Vec<u8>,
    /// A second thread may help with a large log. A watcher then sees only the start of that.
    pub has_spare_thread: bool,
}

impl Reader {
    pub fn new(scanner: Scanner, budget_bytes: usize) -> Reader {
        Reader { scanner, budget_bytes, buffer: Vec::new(), has_spare_thread: false }
    }

    /// Fails only if `watcher` does.
    pub fn read(
        &mut self,
        input: &Input,
        labels: &OwnedLabels,
        progress: &Progress,
        watcher: Watcher<'_>,
        send: &mut dyn FnMut(Message),
    ) -> Result<()> {
        let mut reading = Reading { reader: self, labels, watcher, send, watched: Ok(()), open: None };
        unpack::visit(input, progress, &mut reading);
        reading.end_log();
        reading.watched
    }
}

struct Reading<'a> {
    reader: &'a mut Reader,
    labels: &'a OwnedLabels,
    watcher: Watcher<'a>,
    send: &'a mut dyn FnMut(Message),
    watched: Result<()>,
    /// The file that was read last. The next may continue it.
    open: Option<ReadFile>,
}

struct ReadFile {
    name: String,
    detector: Detector,
    /// The detector counts the bytes of records, and a report has none.
    report_bytes: u64,
}

impl Reading<'_> {
    fn detector_for(&mut self, member: &Member) -> Detector {
        if let Some(ReadFile { name, mut detector, .. }) = self.open.take_if(|open| continues(&open.name, &member.name))
        {
            self.notice(Notice::Read { name, tally: detector.take_tally() });
            detector.continue_in(&member.name, member.modified_ms);
            return detector;
        }
        self.end_log();
        let origin = Origin::File { path: member.name.clone(), modified_ms: member.modified_ms };
        Detector::new(origin, self.labels.clone(), self.reader.budget_bytes)
    }

    fn end_log(&mut self) {
        let Some(ReadFile { name, detector, report_bytes }) = self.open.take() else { return };
        let send = &mut |events| (self.send)(Message::Events(events));
        let mut tally = FileScan { detector, scanner: &mut self.reader.scanner, send }.finish();
        tally.bytes += report_bytes;
        self.notice(Notice::Read { name, tally });
    }
}

impl Visitor for Reading<'_> {
    fn content(&mut self, member: &Member, content: Content<'_>) -> io::Result<()> {
        let detector = self.detector_for(member);
        let Reader { scanner, buffer, has_spare_thread, .. } = self.reader;
        let mut file = FileScan { detector, scanner, send: &mut |events| (self.send)(Message::Events(events)) };
        let mut report_bytes = 0;
        let read = match content {
            Content::Text(text, ends) => {
                let mut lines = LineReader::new(text, ends, buffer);
                let mut bytes = 0;
                loop {
                    if *has_spare_thread && bytes >= BYTES_READ_ALONE {
                        let read;
                        (file, read) = ahead::push_all(&mut lines, file);
                        break read;
                    }
                    match lines.next_chunk() {
                        Ok(Some(chunk)) if self.watched.is_ok() => {
                            self.watched = (self.watcher)(&member.name, chunk.lines);
                            file.push_lines(chunk.lines, chunk.dropped_bytes);
                            bytes += chunk.lines.len();
                        }
                        end => break end.map(drop),
                    }
                }
            }
            Content::Report(report) => {
                let mut counted = report.take(u64::MAX);
                let read = file.push_report(BufReader::new(&mut counted));
                report_bytes = u64::MAX - counted.limit();
                read
            }
            Content::Document(text, syntax) => document::read(text, syntax, &mut |line, lines| {
                self.watched = (self.watcher)(&member.name, lines);
                file.detector.go_to_line(line);
                file.push_lines(lines, 0);
                self.watched.is_ok()
            }),
            Content::Records(records) => {
                file.push_records(records);
                Ok(())
            }
        };
        self.open = Some(ReadFile { name: member.name.clone(), detector: file.detector, report_bytes });
        read
    }

    fn notice(&mut self, notice: Notice) {
        (self.send)(Message::Notice(notice));
    }

    fn wants_more(&self) -> bool {
        self.watched.is_ok()
    }
}
