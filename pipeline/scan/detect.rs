//! Feeds each file or archive member to a detector of its own.

use std::io::{self, BufReader, Read};

use anyhow::Result;
use flakewatch_rules::{Detector, Event, Origin, Record, Scanner, Source, Tally};

use super::inputs::Input;
use super::notices::Notice;
use super::progress::Progress;
use super::unpack::{self, Content, Member, Visitor};
use crate::lines::LineReader;

/// Events are passed on in batches, since each hand-over ends the folding of repeats and may wake a thread.
const BATCH_EVENTS: usize = 128;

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
        labels: &Source,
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
    labels: &'a Source,
    watcher: Watcher<'a>,
    send: &'a mut dyn FnMut(Message),
    watched: Result<()>,
}

impl Reading<'_> {
    fn feed(&mut self, detector: &mut Detector, name: &str, content: Content<'_>, tally: &mut Tally) -> io::Result<()> {
        let Reader { scanner, buffer, .. } = self.reader;
        match content {
            Content::Text(text, ends) => {
                let mut lines = LineReader::new(text, ends, buffer);
                while self.watched.is_ok()
                    && let Some(chunk) = lines.next_chunk()?
                {
                    self.watched = (self.watcher)(name, chunk.lines);
                    detector.push_lines(scanner, chunk.lines);
                    if chunk.dropped_bytes > 0 {
                        detector.skip_bytes(chunk.dropped_bytes);
                    }
                    if detector.pending_events() >= BATCH_EVENTS {
                        (self.send)(Message::Events(detector.take_events()));
                    }
                }
                Ok(())
            }
            Content::Junit(report) => {
                // The detector counts the bytes of records, and a report has none.
                let mut counted = report.take(u64::MAX);
                let pushed = detector.push_junit(scanner, BufReader::new(&mut counted));
                tally.bytes += u64::MAX - counted.limit();
                pushed
            }
            Content::Records(value) => {
                let record = Record { value, key: None, offset: 0, timestamp_ms: None, headers: &Default::default };
                detector.push_record(scanner, &record);
                Ok(())
            }
        }
    }
}

impl Visitor for Reading<'_> {
    fn content(&mut self, member: &Member, content: Content<'_>) -> io::Result<()> {
        let origin = Origin::File { path: member.name.clone(), modified_ms: member.modified_ms };
        let mut detector = Detector::new(origin, self.labels.clone(), self.reader.budget_bytes);
        let mut tally = Tally::default();
        let fed = self.feed(&mut detector, &member.name, content, &mut tally);
        detector.finish(&mut self.reader.scanner);
        (self.send)(Message::Events(detector.take_events()));
        tally.add(&detector.take_tally());
        self.notice(Notice::Read { name: member.name.clone(), tally });
        fed
    }

    fn notice(&mut self, notice: Notice) {
        (self.send)(Message::Notice(notice));
    }

    fn wants_more(&self) -> bool {
        self.watched.is_ok()
    }
}
