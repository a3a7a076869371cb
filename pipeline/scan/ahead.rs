//! Reads a large log on two threads: one reads and searches ahead, and the other has the detector, which must see it in order.

use std::io;
use std::sync::mpsc;
use std::thread;

use flakewatch_rules::{Detector, Event, FileScan, Found, Scanner};

use crate::lines::LineReader;

/// Enough that the detector seldom sleeps, and few enough to stay in the processor's cache.
const CHUNKS_AHEAD: usize = 6;
/// With fewer waiting, the detector has time to search for itself, as when the reader is busy unpacking.
const CHUNKS_AHEAD_TO_SEARCH: usize = 2;
/// Lines may be far longer than a chunk.
const MAX_BYTES_AHEAD: usize = 4 << 20;

struct Chunk {
    buffer: Vec<u8>,
    length: usize,
    dropped_bytes: u64,
    found: Option<Found>,
}

enum Reply {
    Events(Vec<Event>),
    Finished(Chunk),
}

/// Pushes the rest of `lines` to `file`, with the same result as on one thread.
pub fn push_all<'a>(lines: &mut LineReader<'_>, file: FileScan<'a>) -> (FileScan<'a>, io::Result<()>) {
    let FileScan { detector, scanner, send } = file;
    let mut searcher = scanner.clone();
    let ((chunks, waiting), (reply, replies)) = (mpsc::channel(), mpsc::channel());
    let (detector, read) = thread::scope(|scope| {
        let detecting = scope.spawn(|| detect(detector, scanner, waiting, reply));
        let read = read_ahead(lines, &mut searcher, chunks, &replies, send);
        for reply in replies {
            if let Reply::Events(events) = reply {
                send(events);
            }
        }
        (detecting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), read)
    });
    (FileScan { detector, scanner, send }, read)
}

fn detect(
    detector: Detector,
    scanner: &mut Scanner,
    waiting: mpsc::Receiver<Chunk>,
    reply: mpsc::Sender<Reply>,
) -> Detector {
    // Nobody listens only if the other thread has panicked.
    let mut file = FileScan { detector, scanner, send: &mut |events| drop(reply.send(Reply::Events(events))) };
    for mut chunk in waiting {
        let lines = &chunk.buffer[..chunk.length];
        match chunk.found.take() {
            Some(found) => file.push_searched(lines, chunk.dropped_bytes, found),
            None => file.push_lines(lines, chunk.dropped_bytes),
        }
        drop(reply.send(Reply::Finished(chunk)));
    }
    file.detector
}

/// Stops early if the detector's thread has panicked.
fn read_ahead(
    lines: &mut LineReader<'_>,
    searcher: &mut Scanner,
    chunks: mpsc::Sender<Chunk>,
    replies: &mpsc::Receiver<Reply>,
    send: &mut dyn FnMut(Vec<Event>),
) -> io::Result<()> {
    let (mut spares, mut chunks_ahead, mut bytes_ahead) = (Vec::new(), 0, 0);
    loop {
        let is_full = chunks_ahead >= CHUNKS_AHEAD || bytes_ahead >= MAX_BYTES_AHEAD;
        match if is_full { replies.recv().ok() } else { replies.try_recv().ok() } {
            Some(Reply::Events(events)) => send(events),
            Some(Reply::Finished(Chunk { buffer, length, .. })) => {
                (chunks_ahead, bytes_ahead) = (chunks_ahead - 1, bytes_ahead - length);
                spares.extend(Some(buffer).filter(|buffer| buffer.len() <= MAX_BYTES_AHEAD / CHUNKS_AHEAD));
            }
            None if is_full => return Ok(()),
            None => {
                let Some(read) = lines.next_chunk()? else { return Ok(()) };
                let found = (chunks_ahead >= CHUNKS_AHEAD_TO_SEARCH).then(|| searcher.search(read.lines));
                let (length, dropped_bytes) = (read.lines.len(), read.dropped_bytes);
                let buffer = lines.swap_buffer(spares.pop().unwrap_or_default());
                drop(chunks.send(Chunk { buffer, length, dropped_bytes, found }));
                (chunks_ahead, bytes_ahead) = (chunks_ahead + 1, bytes_ahead + length);
            }
        }
    }
}
