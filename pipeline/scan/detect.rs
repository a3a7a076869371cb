//! Feeds each file or archive member to a detector of its own.

use std::io::{self, BufReader, Read};

use anyhow::Result;
use flakewatch_parsers::OwnedLabels;
use flakewatch_rules::{Detector, Event, FileScan, Origin, Scanner};

use super::inputs::Input;
use super::notices::Notice;
use super::progress::Progress;
use super::unpack::{self, Content, Member, Visitor};
use crate::lines::LineReader;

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
}

impl Reader {
    pub fn new(scanner: Scanner, budget_bytes: usize) -> Reader {
        Reader { scanner, budget_bytes, buffer: Vec::new() }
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
        let mut reading = Reading { reader: self, labels, watcher, send, watched: Ok(()) };
        unpack::visit(input, progress, &mut reading);
        reading.watched
    }
}

struct Reading<'a> {
    reader: &'a mut Reader,
    labels: &'a OwnedLabels,
    watcher: Watcher<'a>,
    send: &'a mut dyn FnMut(Message),
    watched: Result<()>,
}

impl Visitor for Reading<'_> {
    fn content(&mut self, member: &Member, content: Content<'_>) -> io::Result<()> {
        let Reader { scanner, budget_bytes, buffer } = self.reader;
        let origin = Origin::File { path: member.name.clone(), modified_ms: member.modified_ms };
        let detector = Detector::new(origin, self.labels.clone(), *budget_bytes);
        let mut file = FileScan { detector, scanner, send: &mut |events| (self.send)(Message::Events(events)) };
        // The detector counts the bytes of records, and a report has none.
        let mut report_bytes = 0;
        let read = match content {
            Content::Text(text, ends) => {
                let mut lines = LineReader::new(text, ends, buffer);
                loop {
                    match lines.next_chunk() {
                        Ok(Some(chunk)) if self.watched.is_ok() => {
                            self.watched = (self.watcher)(&member.name, chunk.lines);
                            file.push_lines(chunk.lines, chunk.dropped_bytes);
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
            Content::Records(records) => {
                file.push_records(records);
                Ok(())
            }
        };
        let mut tally = file.finish();
        tally.bytes += report_bytes;
        self.notice(Notice::Read { name: member.name.clone(), tally });
        read
    }

    fn notice(&mut self, notice: Notice) {
        (self.send)(Message::Notice(notice));
    }

    fn wants_more(&self) -> bool {
        self.watched.is_ok()
    }
}
