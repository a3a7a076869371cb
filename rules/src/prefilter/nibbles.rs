//! A filter for short literals, in the manner of Hyperscan's Teddy.
//!
//! Four bytes of each literal go into one of sixteen buckets. A position is a candidate if, for some bucket, both halves
//! of each of its four bytes occur in that bucket; with AVX-512, the whole bytes. What is common in the text at hand is
//! learnt from false candidates.

use super::Literals;
use super::buckets::{Buckets, MAX_COMMON, TextModel};

pub(super) const WIDTH: usize = 4;
/// With more, the buckets let most text through.
pub(super) const MAX_LITERALS: usize = 128;
/// Of eight buckets each, since a table's entry is a byte.
pub(super) const BANKS: usize = 2;
pub(super) const BUCKETS: usize = 8 * BANKS;
const MISSES_BEFORE_MOVING: u64 = 4096;
/// Misses grow dearer than arranging after about this many, so patience stops growing there.
const MOST_PATIENCE: u64 = 1 << 17;
/// A prime, so that the samples do not fall in step with the misses of a repeated line.
const SAMPLE_INTERVAL: u64 = 31;
const MAX_SAMPLES: usize = 1024;
const SLOT_BITS: u32 = 12;
const NONE: u8 = u8::MAX;

#[derive(Clone)]
pub(super) struct Nibbles {
    /// For each bank, each of the four bytes, its low and its high half, and each value of that: a bit for each bucket.
    pub tables: [[[[u8; 16]; 2]; WIDTH]; BANKS],
    pub by_place: Box<ByteTables>,
    members: Vec<Member>,
    /// The first member whose four bytes have each hash.
    by_word: Box<[u8; 1 << SLOT_BITS]>,
    /// The first member of fewer than four bytes that starts with each byte.
    by_byte: Box<[u8; 256]>,
    model: TextModel,
    /// Since the last arrangement: bytes searched, false candidates, and some of those.
    bytes: u64,
    misses: u64,
    samples: Vec<u32>,
    patience: u64,
}

/// For each bank, each of the four bytes, and each value of its low seven bits: a bit for each bucket.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct ByteTables(pub [[[u8; 128]; WIDTH]; BANKS]);

impl ByteTables {
    const EMPTY: ByteTables = ByteTables([[[0; 128]; WIDTH]; BANKS]);

    fn add(&mut self, bucket: usize, piece: &[u8]) {
        for (at, table) in self.0[bucket / 8].iter_mut().enumerate() {
            // Past the end of a literal, every byte passes.
            let values = piece.get(at).map_or(0..=127, |byte| usize::from(byte & 127)..=usize::from(byte & 127));
            table[values].iter_mut().for_each(|buckets| *buckets |= 1 << (bucket % 8));
        }
    }
}

#[derive(Clone)]
struct Member {
    literal: usize,
    /// The whole literal, and which of these bytes it has.
    bytes: u128,
    mask: u128,
    length: usize,
    /// Where in the literal the four bytes start.
    skipped: usize,
    /// The next member in its slot.
    next: u8,
}

/// The `N` bytes from `at`, with zeros past the end.
#[inline]
fn bytes_at<const N: usize>(text: &[u8], at: usize) -> [u8; N] {
    let rest = text.get(at..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| padded(rest))
}

/// Inlined, it makes the compiler load every whole array a byte at a time too.
#[cold]
#[inline(never)]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut padded = [0; N];
    padded[..bytes.len()].copy_from_slice(bytes);
    padded
}

fn slot(word: [u8; WIDTH]) -> usize {
    (u32::from_le_bytes(word).wrapping_mul(0x9e37_79b1) >> (32 - SLOT_BITS)) as usize
}

impl Nibbles {
    /// `indices` start with the shortest literals, which have the least choice of bytes.
    pub fn new(literals: &Literals, indices: Vec<usize>) -> Nibbles {
        let member = |literal: usize| {
            let (bytes, length) = (u128::from_le_bytes(bytes_at(&literals[literal], 0)), literals[literal].len());
            Member { literal, bytes, mask: (1 << (8 * length)) - 1, length, skipped: 0, next: NONE }
        };
        let (tables, model, bytes, misses, samples) = Default::default();
        let mut nibbles = Nibbles {
            tables,
            by_place: Box::new(ByteTables::EMPTY),
            members: indices.into_iter().map(member).collect(),
            by_word: Box::new([NONE; 1 << SLOT_BITS]),
            by_byte: Box::new([NONE; 256]),
            model,
            bytes,
            misses,
            samples,
            patience: MISSES_BEFORE_MOVING,
        };
        nibbles.arrange(literals);
        nibbles
    }

    /// Notes that `text` has been searched, and rearranges the buckets if they keep hitting in vain.
    #[inline]
    pub fn adapt(&mut self, literals: &Literals, text: &[u8]) {
        self.bytes += text.len() as u64;
        if self.misses >= self.patience {
            self.learn_common_words();
            self.arrange(literals);
        }
    }

    fn learn_common_words(&mut self) {
        let share = self.misses as f32 / self.samples.len().max(1) as f32 / self.bytes as f32;
        (self.misses, self.bytes, self.patience) = (0, 0, MOST_PATIENCE.min(self.patience * 2));
        let common = &mut self.model.common;
        // What has been turned away is not seen any more. It fades, so that a log that changes can take its place.
        common.iter_mut().for_each(|(_, share)| *share *= 0.9);
        common.extend(self.samples.drain(..).map(|word| (word, share)));
        common.sort_by_key(|(word, _)| *word);
        common.dedup_by(|(word, share), (kept, sum)| {
            *sum += if word == kept { *share } else { 0.0 };
            word == kept
        });
        common.sort_by(|left, right| right.1.total_cmp(&left.1));
        common.truncate(MAX_COMMON);
    }

    fn arrange(&mut self, literals: &Literals) {
        let mut buckets = Buckets::new(&self.model);
        self.by_word.fill(NONE);
        self.by_byte.fill(NONE);
        *self.by_place = ByteTables::EMPTY;
        for (index, member) in self.members.iter_mut().enumerate() {
            let literal = &literals[member.literal];
            let (bucket, skipped) = buckets.add(literal);
            member.skipped = skipped;
            self.by_place.add(bucket, &literal[skipped..]);
            let first = match literal[member.skipped..].first_chunk() {
                Some(word) => &mut self.by_word[slot(*word)],
                None => &mut self.by_byte[usize::from(literal[0])],
            };
            member.next = std::mem::replace(first, index as u8);
        }
        self.tables = Default::default();
        for (bucket, places) in buckets.places.iter().enumerate() {
            let sets = places.iter().flat_map(|place| place.halves);
            for (table, set) in self.tables[bucket / 8].as_flattened_mut().iter_mut().zip(sets) {
                (0..16).for_each(|value| table[value] |= ((set >> value & 1) as u8) << (bucket % 8));
            }
        }
    }

    /// Whether a literal's four bytes may be at `at`. It has no branch, and turns most false candidates away.
    #[inline]
    pub fn may_be_at(&self, text: &[u8], at: usize) -> bool {
        let word = bytes_at(text, at);
        self.by_word[slot(word)] & self.by_byte[usize::from(word[0])] != NONE
    }

    /// Reports the literals whose four bytes are at `at`. Returns whether there was one.
    #[inline]
    pub fn confirm(&self, text: &[u8], at: usize, found: &mut impl FnMut(usize, usize)) -> bool {
        let (word, mut is_hit) = (bytes_at(text, at), false);
        for mut next in [self.by_word[slot(word)], self.by_byte[usize::from(word[0])]] {
            while let Some(member) = self.members.get(usize::from(next)) {
                let start = at.wrapping_sub(member.skipped);
                if u128::from_le_bytes(bytes_at(text, start)) & member.mask == member.bytes
                    && text.len().checked_sub(start).is_some_and(|rest| rest >= member.length)
                {
                    found(member.literal, start);
                    is_hit = true;
                }
                next = member.next;
            }
        }
        is_hit
    }

    /// Takes where the candidates in `text` were, and how many of them were false.
    #[inline]
    pub fn note_candidates(&mut self, text: &[u8], places: &[usize], misses: usize) {
        let wanted = (self.misses % SAMPLE_INTERVAL + misses as u64) / SAMPLE_INTERVAL;
        self.misses += misses as u64;
        for sample in 0..(wanted as usize).min(MAX_SAMPLES.saturating_sub(self.samples.len())) {
            let from = (self.samples.len() * 7 + sample * SAMPLE_INTERVAL as usize) % places.len();
            let mut round = places[from..].iter().chain(&places[..from]).copied();
            let miss = round.find(|&at| !self.confirm(text, at, &mut |_, _| {}));
            self.samples.extend(miss.map(|at| u32::from_le_bytes(bytes_at(text, at))));
        }
    }
}
