//! Long literals. Four overlapping 8-byte grams of each go into a Bloom filter: wherever the literal is, one of them
//! starts at a multiple of 4, so only every fourth position is hashed.
//!
//! Which grams are rare depends on the log. A literal whose grams keep hitting in vain moves them along its text.
//! That changes the speed and never the result.

use super::{Literals, rarest_window};

pub(super) const STRIDE: usize = 4;
const GRAM_BYTES: usize = 8;
/// From this length on, a literal costs next to nothing to seek.
pub(crate) const LONG_ANCHOR_BYTES: usize = GRAM_BYTES + STRIDE - 1;
/// What the two halves of a gram are multiplied by.
pub(super) const FACTORS: [u32; 2] = [0x9e37_79b1, 0x85eb_ca6b];
/// The top bits of a hash pick a word of the filter. These five-bit fields below them pick two of its bits.
pub(super) const BIT_FIELDS: [u32; 2] = [7, 12];
const MAX_WORDS: usize = 1 << 15;
const MISSES_BEFORE_MOVING: u32 = 16;
const NONE: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Grams {
    windows: Vec<Window>,
    /// Its length is a power of two, and at least 2.
    filter: Box<[u32]>,
    /// For each word of the filter, the first of the grams that are in it.
    heads: Box<[u32]>,
    /// [`STRIDE`] for each window, in its order.
    grams: Vec<Gram>,
    /// Windows that will move once the text at hand has been searched.
    due: Vec<usize>,
}

/// The part of a long literal that its grams come from.
#[derive(Clone)]
struct Window {
    literal: usize,
    start: usize,
    /// The literal's first and last bytes, which turn most candidates away.
    ends: [u64; 2],
    length: usize,
    misses: u32,
    moves: u32,
}

#[derive(Clone, Copy, Default)]
struct Gram {
    bytes: u64,
    next: u32,
}

fn hash(gram: u64) -> u32 {
    (gram as u32).wrapping_mul(FACTORS[0]).wrapping_add(((gram >> 32) as u32).wrapping_mul(FACTORS[1]))
}

fn bits(hash: u32) -> u32 {
    BIT_FIELDS.iter().fold(0, |bits, field| bits | 0x8000_0000 >> (hash >> field & 31))
}

fn gram_at(text: &[u8], at: usize) -> Option<u64> {
    text.get(at..)?.first_chunk().map(|bytes| u64::from_le_bytes(*bytes))
}

impl Grams {
    pub fn new(literals: &Literals, indices: Vec<usize>) -> Grams {
        let window = |literal: usize| {
            let text = &literals[literal];
            let ends = [0, text.len() - GRAM_BYTES].map(|at| gram_at(text, at).unwrap_or_default());
            Window {
                literal,
                start: rarest_window(text, LONG_ANCHOR_BYTES),
                ends,
                length: text.len(),
                misses: 0,
                moves: 0,
            }
        };
        let words = (indices.len() * STRIDE).next_power_of_two().clamp(2048, MAX_WORDS);
        let mut grams = Grams {
            filter: vec![0; words].into(),
            heads: vec![NONE; words].into(),
            grams: vec![Gram::default(); indices.len() * STRIDE],
            windows: indices.into_iter().map(window).collect(),
            due: Vec::new(),
        };
        (0..grams.grams.len()).for_each(|gram| grams.insert(literals, gram));
        grams
    }

    #[cfg(target_arch = "x86_64")]
    pub fn filter(&self) -> &[u32] {
        &self.filter
    }

    fn word(&self, hash: u32) -> usize {
        (hash >> (32 - self.filter.len().trailing_zeros())) as usize
    }

    fn insert(&mut self, literals: &Literals, gram: usize) {
        let window = &self.windows[gram / STRIDE];
        let bytes = gram_at(&literals[window.literal], window.start + gram % STRIDE).unwrap_or_default();
        let word = self.word(hash(bytes));
        self.filter[word] |= bits(hash(bytes));
        self.grams[gram] = Gram { bytes, next: std::mem::replace(&mut self.heads[word], gram as u32) };
    }

    fn remove(&mut self, gram: usize) {
        let word = self.word(hash(self.grams[gram].bytes));
        let mut next = std::mem::replace(&mut self.heads[word], NONE);
        self.filter[word] = 0;
        while let Some(other) = self.grams.get_mut(next as usize) {
            let index = std::mem::replace(&mut next, other.next);
            if index as usize != gram {
                other.next = std::mem::replace(&mut self.heads[word], index);
                self.filter[word] |= bits(hash(other.bytes));
            }
        }
    }

    /// The search for processors without AVX2.
    pub fn find(&mut self, literals: &Literals, text: &[u8], found: &mut impl FnMut(usize, usize)) {
        let mut at = 0;
        while let Some(hash) = gram_at(text, at).map(hash) {
            if bits(hash) & !self.filter[self.word(hash)] == 0 {
                self.confirm(literals, text, at, found);
            }
            at += STRIDE;
        }
        self.move_windows(literals);
    }

    /// Reports the literals whose gram is at `at`.
    #[inline]
    pub fn confirm(&mut self, literals: &Literals, text: &[u8], at: usize, found: &mut impl FnMut(usize, usize)) {
        let Some(bytes) = gram_at(text, at) else { return };
        let mut next = self.heads[self.word(hash(bytes))] as usize;
        while let Some(gram) = self.grams.get(next) {
            if gram.bytes == bytes {
                let window = &mut self.windows[next / STRIDE];
                let fits = |&start: &usize| {
                    [gram_at(text, start), gram_at(text, start + window.length - GRAM_BYTES)] == window.ends.map(Some)
                        && text[start..].starts_with(&literals[window.literal])
                };
                match at.checked_sub(window.start + next % STRIDE).filter(fits) {
                    Some(start) => found(window.literal, start),
                    None => {
                        window.misses = window.misses.saturating_add(1);
                        // Patience grows with each move, so that the rarest part is where a window spends its time.
                        if window.misses == MISSES_BEFORE_MOVING << (window.moves / 2).min(20) {
                            self.due.push(next / STRIDE);
                        }
                    }
                }
            }
            next = gram.next as usize;
        }
    }

    #[inline]
    pub fn move_windows(&mut self, literals: &Literals) {
        while let Some(index) = self.due.pop() {
            let window = &mut self.windows[index];
            let places = window.length - LONG_ANCHOR_BYTES + 1;
            // A step that shares no factor with the number of places visits them all.
            let step = [7, 5, 3].into_iter().find(|step| !places.is_multiple_of(*step)).unwrap_or(1);
            (window.start, window.misses, window.moves) =
                ((window.start + step) % places, 0, window.moves.saturating_add(1));
            for gram in index * STRIDE..(index + 1) * STRIDE {
                self.remove(gram);
                self.insert(literals, gram);
            }
        }
    }
}
