//! Standard input as the sidecar's input: `kubectl logs -f`, stern, or a test's own output.
//!
//! A thread does the reading, since a pipe gives no way to ask whether a read would wait.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use flakewatch_parsers::OwnedLabels;
use flakewatch_rules::{Detector, Origin};

use super::checkpoint::Checkpoint;
use super::edges::Input;
use super::stern::Stern;
use crate::lines::{LineEnds, LineReader};
use crate::live::Engine;
use crate::service::{Service, now_ms};

const QUEUED_CHUNKS: usize = 4;
/// The sidecar has all the alerts of one piece in memory at once.
const PIECE_BYTES: usize = 8 << 10;
/// A writer that pauses for this long has been caught up with.
const PAUSE: Duration = Duration::from_millis(20);
const LONGEST_READ: Duration = Duration::from_millis(100);
/// Ctrl-C reaches the writer too, and the end of its output may be noticed before the signal.
const SIGNAL_DELAY: Duration = Duration::from_millis(50);

struct Piece {
    lines: Vec<u8>,
    /// Of its only line, which was too long.
    dropped_bytes: u64,
}

pub struct Pipe {
    pieces: Receiver<io::Result<Piece>>,
    detector: Detector,
    state: State,
    service: Service,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    Ended,
    /// A signal came first, so what was being logged may well go on.
    Interrupted,
}

impl Pipe {
    pub fn new(labels: OwnedLabels, budget_bytes: usize, service: &Service) -> Result<Pipe> {
        ensure!(
            !io::stdin().is_terminal(),
            "--follow - reads a pipe, as in `kubectl logs -f POD | flakewatch run --follow -`"
        );
        let (sender, pieces) = mpsc::sync_channel(QUEUED_CHUNKS);
        thread::Builder::new().name("stdin".into()).spawn(move || {
            if let Err(error) = read_stdin(&sender) {
                // Nobody listens if the process is ending.
                let _ = sender.send(Err(error));
            }
        })?;
        let origin = Origin::File { path: "(stdin)".into(), modified_ms: now_ms() };
        let detector = Detector::new(origin, labels, budget_bytes);
        Ok(Pipe { pieces, detector, state: State::Open, service: service.clone() })
    }
}

fn read_stdin(sender: &SyncSender<io::Result<Piece>>) -> io::Result<()> {
    let (mut stdin, mut buffer, mut stern) = (io::stdin().lock(), Vec::new(), Stern::default());
    let mut reader = LineReader::new(&mut stdin, LineEnds::LineFeed, &mut buffer).reading_at_most(PIECE_BYTES);
    while let Some(chunk) = reader.next_chunk()? {
        let piece = Piece { lines: stern.as_records(chunk.lines), dropped_bytes: chunk.dropped_bytes };
        if sender.send(Ok(piece)).is_err() {
            break;
        }
    }
    Ok(())
}

impl Input for Pipe {
    fn read(&mut self, engine: &mut Engine) -> Result<Option<i64>> {
        let (began, mut is_caught_up) = (Instant::now(), self.state == State::Ended);
        while !is_caught_up && !engine.is_full() && began.elapsed() < LONGEST_READ {
            match self.pieces.recv_timeout(PAUSE) {
                Ok(piece) => {
                    let Piece { lines, dropped_bytes } = piece.context("cannot read standard input")?;
                    engine.detection.push_lines(&mut self.detector, &lines, dropped_bytes);
                    engine.correlate(&mut self.detector);
                }
                Err(RecvTimeoutError::Timeout) => is_caught_up = true,
                Err(RecvTimeoutError::Disconnected) => {
                    thread::sleep(SIGNAL_DELAY);
                    self.state = if self.service.is_stopping() { State::Interrupted } else { State::Ended };
                    engine.detection.finish(&mut self.detector);
                    is_caught_up = true;
                }
            }
        }
        // A pipe has no past, so a line was written about when it is read, however busy the writer.
        engine.detection.tick(&mut self.detector, true);
        engine.correlate(&mut self.detector);
        Ok((is_caught_up || self.state == State::Interrupted).then(now_ms))
    }

    fn has_ended(&self) -> bool {
        self.state == State::Ended
    }

    fn hurry(&mut self) {
        if self.state == State::Open {
            self.state = State::Interrupted;
        }
    }

    fn finish(&mut self, engine: &mut Engine) -> bool {
        if self.state != State::Ended {
            engine.detection.finish(&mut self.detector);
            engine.correlate(&mut self.detector);
        }
        self.state == State::Ended
    }

    /// A pipe cannot be read again, so there is no place in it to keep.
    fn save(&self, _: &mut Checkpoint) {}

    fn resume(&mut self, _: &mut Checkpoint) -> Result<()> {
        Ok(())
    }
}
