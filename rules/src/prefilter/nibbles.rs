//! A filter for short literals, in the manner of Hyperscan's Teddy.
//!
//! Four bytes of each literal go into one of sixteen buckets. A position is a candidate if, for some bucket, both halves
//! of each of its four bytes occur in that bucket. Literals that share a bucket let mixtures of themselves through, so
//! each goes where that adds the fewest false candidates. What is common in the text at hand is learnt from them.

use super::{Literals, frequency};

pub(super) const WIDTH: usize = 4;
/// With more, the buckets let most text through.
pub(super) const MAX_LITERALS: usize = 112;
/// Of eight buckets each, since a table's entry is a byte.
pub(super) const BANKS: usize = 2;
const BUCKETS: usize = 8 * BANKS;
const MISSES_BEFORE_MOVING: u64 = 1024;
/// A prime, so that the samples do not fall in step with the misses of a repeated line.
const SAMPLE_INTERVAL: u64 = 31;
const MAX_SAMPLES: usize = 1024;
const MAX_COMMON: usize = 32;

#[derive(Clone, Default)]
pub(super) struct Nibbles {
    /// For each bank, each of the four bytes, its low and its high half, and each value of that: a bit for each bucket.
    pub tables: [[[[u8; 16]; 2]; WIDTH]; BANKS],
    members: [Vec<Member>; BUCKETS],
    indices: Vec<usize>,
    /// Four bytes that are common in this text and no literal's, with their share of its positions.
    common: Vec<(u32, f32)>,
    /// Since the last arrangement: bytes searched, false candidates, and some of those.
    bytes: u64,
    misses: u64,
    samples: Vec<u32>,
    patience: u64,
}

#[derive(Clone)]
struct Member {
    literal: usize,
    /// Where in the literal the four bytes start.
    skipped: usize,
    bytes: u32,
    /// Clears the bytes past the end of a literal of fewer than four.
    mask: u32,
}

/// For each of the four bytes, the low and the high halves that a bucket accepts, as sets of bits.
type Halves = [[u16; 2]; WIDTH];

fn with_piece(halves: Halves, piece: &[u8]) -> Halves {
    std::array::from_fn(|at| {
        piece.get(at).map_or([u16::MAX; 2], |byte| [halves[at][0] | 1 << (byte & 15), halves[at][1] | 1 << (byte >> 4)])
    })
}

fn members(mut set: u16) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let member = (set != 0).then(|| set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(member)
    })
}

/// The share of positions that a bucket lets through.
fn pass_rate(halves: &Halves, common: &[(u32, f32)]) -> f32 {
    let of_byte = |&[low, high]: &[u16; 2]| match low {
        u16::MAX => 1.0,
        _ => members(high).flat_map(|high| members(low).map(move |low| frequency(high << 4 | low))).sum(),
    };
    let accepts = |(byte, [low, high]): (u8, &[u16; 2])| (low >> (byte & 15)) & (high >> (byte >> 4)) & 1 != 0;
    let let_through = common.iter().filter(|(word, _)| word.to_le_bytes().into_iter().zip(halves).all(accepts));
    halves.iter().map(of_byte).product::<f32>() + let_through.map(|(_, rate)| rate).sum::<f32>()
}

fn first_four(bytes: &[u8]) -> u32 {
    bytes.first_chunk().map_or_else(
        || bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)),
        |four| u32::from_le_bytes(*four),
    )
}

impl Nibbles {
    /// `indices` start with the shortest literals, which have the least choice of bytes.
    pub fn new(literals: &Literals, indices: Vec<usize>) -> Nibbles {
        let mut nibbles = Nibbles { indices, patience: MISSES_BEFORE_MOVING, ..Nibbles::default() };
        nibbles.arrange(literals);
        nibbles
    }

    /// Notes that `bytes` have been searched, and rearranges the buckets if they keep hitting in vain.
    pub fn adapt(&mut self, literals: &Literals, bytes: usize) {
        self.bytes += bytes as u64;
        if self.misses < self.patience {
            return;
        }
        // Patience grows, so that text which no arrangement suits stops costing moves.
        let rate = SAMPLE_INTERVAL as f32 / self.bytes as f32;
        (self.misses, self.bytes, self.patience) = (0, 0, self.patience.saturating_mul(2));
        self.common.extend(self.samples.drain(..).map(|word| (word, rate)));
        self.common.sort_by_key(|(word, _)| *word);
        self.common.dedup_by(|(word, rate), (kept, sum)| {
            *sum += if word == kept { *rate } else { 0.0 };
            word == kept
        });
        self.common.sort_by(|left, right| right.1.total_cmp(&left.1));
        self.common.truncate(MAX_COMMON);
        self.arrange(literals);
    }

    fn arrange(&mut self, literals: &Literals) {
        (self.tables, self.members) = Default::default();
        let mut buckets = [(Halves::default(), 0.0); BUCKETS];
        for &literal in &self.indices {
            let text = &literals[literal];
            let choices = (0..=text.len().saturating_sub(WIDTH))
                .flat_map(|skipped| (0..BUCKETS).map(move |bucket| (bucket, skipped)));
            let added = choices.map(|(bucket, skipped)| {
                let halves = with_piece(buckets[bucket].0, &text[skipped..]);
                (pass_rate(&halves, &self.common) - buckets[bucket].1, bucket, skipped, halves)
            });
            let Some((rate, bucket, skipped, halves)) = added.min_by(|left, right| left.0.total_cmp(&right.0)) else {
                continue;
            };
            buckets[bucket] = (halves, buckets[bucket].1 + rate);
            let mask = u32::MAX >> (8 * WIDTH.saturating_sub(text.len()));
            self.members[bucket].push(Member { literal, skipped, bytes: first_four(&text[skipped..]), mask });
        }
        for (bucket, (halves, _)) in buckets.iter().enumerate() {
            for (table, &set) in self.tables[bucket / 8].as_flattened_mut().iter_mut().zip(halves.as_flattened()) {
                members(set).for_each(|half| table[usize::from(half)] |= 1 << (bucket % 8));
            }
        }
    }

    /// Reports the literals whose four bytes are at `at`.
    pub fn confirm(&mut self, literals: &Literals, text: &[u8], at: usize, found: &mut impl FnMut(usize, usize)) {
        let Some(word) = text.get(at..).map(first_four) else { return };
        let accepts =
            |(byte, [low, high]): (u8, &[[u8; 16]; 2])| low[usize::from(byte & 15)] & high[usize::from(byte >> 4)];
        let of_bank = |tables: &[_; WIDTH]| {
            word.to_le_bytes().into_iter().zip(tables).map(accepts).fold(u8::MAX, |all, one| all & one)
        };
        let buckets = u16::from_le_bytes(self.tables.each_ref().map(of_bank));
        let mut is_miss = true;
        for member in members(buckets).flat_map(|bucket| &self.members[usize::from(bucket)]) {
            if word & member.mask == member.bytes
                && let Some(start) = at.checked_sub(member.skipped)
                && text[start..].starts_with(&literals[member.literal])
            {
                found(member.literal, start);
                is_miss = false;
            }
        }
        self.misses += u64::from(is_miss);
        if is_miss && self.misses.is_multiple_of(SAMPLE_INTERVAL) && self.samples.len() < MAX_SAMPLES {
            self.samples.push(word);
        }
    }
}
