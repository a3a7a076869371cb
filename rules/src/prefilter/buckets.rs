//! Shares short literals out among the nibble filter's buckets.
//!
//! Literals in one bucket let mixtures of themselves through, so each goes where that adds the fewest false candidates.

use super::frequency;
use super::nibbles::{BUCKETS, WIDTH};

/// One for each bit of a [`WordSet`].
pub(super) const MAX_COMMON: usize = 128;

/// Some of [`TextModel::common`].
type WordSet = u128;

/// What the text at hand is like.
#[derive(Clone)]
pub(super) struct TextModel {
    /// Each byte's share of it.
    pub shares: [f32; 256],
    /// Four bytes that have been false candidates, with their share of its positions.
    pub common: Vec<(u32, f32)>,
}

impl Default for TextModel {
    fn default() -> TextModel {
        TextModel { shares: std::array::from_fn(|byte| frequency(byte as u8)), common: Vec::new() }
    }
}

/// What a bucket accepts at one of the four places.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    /// The low and the high halves of a byte, as sets of bits.
    pub halves: [u16; 2],
    /// The share of all bytes that pass,
    share: f32,
    /// and what one more low or high half would add to that.
    gains: [[f32; 16]; 2],
    /// The common words whose low and high halves pass.
    words: [WordSet; 2],
}

pub(super) struct Buckets<'a> {
    pub places: [[Place; WIDTH]; BUCKETS],
    model: &'a TextModel,
    /// For each place, half and value of that, the common words that have it.
    words_with: [[[WordSet; 16]; 2]; WIDTH],
}

fn halves(byte: u8) -> [usize; 2] {
    [usize::from(byte & 15), usize::from(byte >> 4)]
}

impl<'a> Buckets<'a> {
    pub fn new(model: &'a TextModel) -> Buckets<'a> {
        let mut words_with = [[[0; 16]; 2]; WIDTH];
        for (index, (word, _)) in model.common.iter().enumerate().take(MAX_COMMON) {
            for (at, byte) in word.to_le_bytes().into_iter().enumerate() {
                let [low, high] = halves(byte);
                words_with[at][0][low] |= 1 << index;
                words_with[at][1][high] |= 1 << index;
            }
        }
        Buckets { places: Default::default(), model, words_with }
    }

    /// Puts four bytes of `literal` into a bucket, and returns which, and where in the literal they start.
    pub fn add(&mut self, literal: &[u8]) -> (usize, usize) {
        let mut best = (f32::INFINITY, 0, 0);
        for skipped in 0..=literal.len().saturating_sub(WIDTH) {
            for bucket in 0..BUCKETS {
                let added = self.added_share(bucket, &literal[skipped..]);
                if added < best.0 {
                    best = (added, bucket, skipped);
                }
            }
        }
        let (_, bucket, skipped) = best;
        for at in 0..WIDTH {
            match literal.get(skipped + at) {
                Some(&byte) => self.accept(bucket, at, halves(byte)),
                None => (0..16).for_each(|half| self.accept(bucket, at, [half; 2])),
            }
        }
        (bucket, skipped)
    }

    /// The share of positions that `bucket` would let through with `piece`, and does not now.
    fn added_share(&self, bucket: usize, piece: &[u8]) -> f32 {
        let (mut before, mut after, mut words_before, mut words_after) = (1.0, 1.0, WordSet::MAX, WordSet::MAX);
        for (at, place) in self.places[bucket].iter().enumerate() {
            before *= place.share;
            words_before &= place.words[0] & place.words[1];
            // Past the end of a literal, every byte passes.
            let Some(&byte) = piece.get(at) else { continue };
            let [low, high] = halves(byte);
            let is_new = |half: usize, value: usize| f32::from(!place.halves[half] >> value & 1);
            let (new_low, new_high) = (is_new(0, low), is_new(1, high));
            after *= place.share
                + new_low * place.gains[0][low]
                + new_high * place.gains[1][high]
                + new_low * new_high * self.model.shares[usize::from(byte)];
            words_after &=
                (place.words[0] | self.words_with[at][0][low]) & (place.words[1] | self.words_with[at][1][high]);
        }
        let (mut added, mut words) = (after - before, words_after & !words_before);
        while words != 0 {
            added += self.model.common[words.trailing_zeros() as usize].1;
            words &= words - 1;
        }
        added
    }

    fn accept(&mut self, bucket: usize, at: usize, values: [usize; 2]) {
        let place = &mut self.places[bucket][at];
        for (half, value) in values.into_iter().enumerate() {
            if place.halves[half] >> value & 1 == 0 {
                place.halves[half] |= 1 << value;
                place.share += place.gains[half][value];
                place.words[half] |= self.words_with[at][half][value];
                for (other, gain) in place.gains[1 - half].iter_mut().enumerate() {
                    *gain += self.model.shares[if half == 0 { other << 4 | value } else { value << 4 | other }];
                }
            }
        }
    }
}
