//! Lets spare threads search a large log's chunks ahead of its detector, which must see them in order.

use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, mpsc};
use std::thread;

use flakewatch_rules::{FileScan, Found, Scanner};

use crate::lines::LineReader;
use crate::service::lock;

/// With more, the one detector sets the pace.
const MAX_HELPERS: usize = 3;
/// For each thread. Enough that a helper seldom sleeps, and few enough to stay in the processor's cache.
const CHUNKS_AHEAD: usize = 4;
/// Lines may be far longer than a chunk.
const MAX_BYTES_AHEAD: usize = 4 << 20;

struct OwnedChunk {
    buffer: Vec<u8>,
    length: usize,
    dropped_bytes: u64,
}

struct Search {
    chunk: OwnedChunk,
    reply: mpsc::SyncSender<(OwnedChunk, Found)>,
}

impl Search {
    fn run(self, scanner: &mut Scanner) {
        let found = scanner.search(&self.chunk.buffer[..self.chunk.length]);
        // Nobody listens only if the reading thread has panicked.
        let _ = self.reply.send((self.chunk, found));
    }
}

/// Pushes the rest of `lines` to `file`, with the same result as on one thread.
pub fn push_all(lines: &mut LineReader<'_>, file: &mut FileScan<'_>, spare_threads: usize) -> io::Result<()> {
    let helpers = spare_threads.min(MAX_HELPERS);
    let (searches, waiting) = mpsc::channel::<Search>();
    let waiting = &Mutex::new(waiting);
    thread::scope(move |scope| {
        for mut scanner in vec![file.scanner.clone(); helpers] {
            let next = move || lock(waiting).recv().ok();
            scope.spawn(move || std::iter::from_fn(next).for_each(|search| search.run(&mut scanner)));
        }
        let (mut replies, mut spares, mut bytes_ahead, mut ending) = (VecDeque::new(), Vec::new(), 0, None);
        loop {
            while ending.is_none() && replies.len() < CHUNKS_AHEAD * (helpers + 1) && bytes_ahead < MAX_BYTES_AHEAD {
                match lines.next_chunk() {
                    Ok(Some(chunk)) => {
                        let (length, dropped_bytes) = (chunk.lines.len(), chunk.dropped_bytes);
                        let buffer = lines.swap_buffer(spares.pop().unwrap_or_default());
                        let (reply, replied) = mpsc::sync_channel(1);
                        let search = Search { chunk: OwnedChunk { buffer, length, dropped_bytes }, reply };
                        searches.send(search).expect("the receiver outlives the scope");
                        replies.push_back(replied);
                        bytes_ahead += length;
                    }
                    end => ending = Some(end.map(drop)),
                }
            }
            let Some(replied) = replies.pop_front() else { return ending.unwrap_or(Ok(())) };
            let (chunk, found) = await_helping(&replied, waiting, file.scanner);
            file.push_searched(&chunk.buffer[..chunk.length], chunk.dropped_bytes, found);
            bytes_ahead -= chunk.length;
            spares.extend(Some(chunk.buffer).filter(|buffer| buffer.len() <= MAX_BYTES_AHEAD / CHUNKS_AHEAD / 2));
        }
    })
}

/// Searches later chunks while `replied` is empty.
fn await_helping<T>(replied: &mpsc::Receiver<T>, waiting: &Mutex<mpsc::Receiver<Search>>, scanner: &mut Scanner) -> T {
    loop {
        if let Ok(reply) = replied.try_recv() {
            return reply;
        }
        // A helper holds the lock for long only while nothing waits.
        match waiting.try_lock().ok().and_then(|waiting| waiting.try_recv().ok()) {
            Some(search) => search.run(scanner),
            None => return replied.recv().expect("a helper has panicked"),
        }
    }
}
