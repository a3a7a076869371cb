//! Finds hundreds of literals in raw bytes at several gigabytes a second.
//!
//! aho-corasick's SIMD searcher takes at most 64 literals, and its automaton looks
//! at every byte. So long literals are found by [`grams`], which look at every
//! fourth position, and only short ones by the other means. With AVX2 or AVX-512
//! one pass filters for both, using [`nibbles`] for the short ones.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod buckets;
mod caseless;
mod grams;
#[cfg(target_arch = "x86_64")]
mod nibbles;
mod short;
#[cfg(target_arch = "x86_64")]
mod vector;

pub(crate) use caseless::CaselessWords;
use grams::Grams;
pub(crate) use grams::LONG_ANCHOR_BYTES;
use short::Short;

type Literals = [Box<[u8]>];

/// Tests hold the search to narrower instructions than the processor has.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[cfg_attr(not(test), allow(dead_code))]
enum Instructions {
    Portable,
    Avx2,
    Avx512,
}

#[derive(Clone)]
pub struct Prefilter {
    literals: Vec<Box<[u8]>>,
    long: Grams,
    /// The short literals that `vector` does not seek.
    short: Option<Short>,
    #[cfg(target_arch = "x86_64")]
    vector: Option<vector::Filter>,
}

impl Prefilter {
    pub fn new<L: AsRef<[u8]>>(literals: impl IntoIterator<Item = L>) -> Prefilter {
        Prefilter::build(literals.into_iter().map(|literal| literal.as_ref().into()).collect(), Instructions::Avx512)
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_mut, unused_variables))]
    fn build(literals: Vec<Box<[u8]>>, widest: Instructions) -> Prefilter {
        let usable = (0..literals.len()).filter(|&index| !literals[index].is_empty());
        let (long, mut short): (Vec<_>, Vec<_>) = usable.partition(|&index| literals[index].len() >= LONG_ANCHOR_BYTES);
        Prefilter {
            long: Grams::new(&literals, long),
            #[cfg(target_arch = "x86_64")]
            vector: vector::Filter::new(&literals, &mut short, widest),
            short: Short::new(&literals, short),
            literals,
        }
    }

    /// Calls `found` with the index and start of every occurrence of every literal, in no particular order.
    pub fn find(&mut self, text: &[u8], mut found: impl FnMut(usize, usize)) {
        if let Some(short) = &self.short {
            short.find(&self.literals, text, &mut found);
        }
        #[cfg(target_arch = "x86_64")]
        if let Some(vector) = &mut self.vector {
            return vector.find(&mut self.long, &self.literals, text, &mut found);
        }
        self.long.find(&self.literals, text, &mut found);
    }
}

/// Roughly the share of a log's bytes that are `byte`.
fn frequency(byte: u8) -> f32 {
    const TABLE: [f32; 256] = {
        let (mut table, mut byte) = ([0.0; 256], 0);
        while byte < 256 {
            table[byte] = estimate(byte as u8);
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

const fn estimate(byte: u8) -> f32 {
    match byte {
        b' ' => 0.1,
        b'e' | b't' | b'o' | b'a' | b'n' | b'r' | b's' | b'i' | b'"' => 0.04,
        b'c' | b'l' | b'd' | b'p' | b'0'..=b'9' | b'-' | b'.' | b':' | b'=' => 0.02,
        b'a'..=b'z' | b'/' | b',' | b'\\' | b'\n' => 0.01,
        b'!'..=b'~' | b'\t' => 0.003,
        _ => 0.0001,
    }
}

/// Where the rarest `length` bytes of `literal` start.
fn rarest_window(literal: &[u8], length: usize) -> usize {
    // A float's bits rise with its logarithm, so their sum ranks windows as the product would.
    let weight = |byte: u8| frequency(byte).to_bits() >> 16;
    let sums = literal.iter().enumerate().scan(0, |sum, (at, &byte)| {
        *sum = *sum + weight(byte) - at.checked_sub(length).map_or(0, |old| weight(literal[old]));
        Some(*sum)
    });
    sums.skip(length - 1).enumerate().min_by_key(|(_, sum)| *sum).map_or(0, |(start, _)| start)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(150))]

        // Few letters make overlaps, near misses and moving windows common.
        #[test]
        fn finds_exactly_what_a_plain_search_finds(
            literals in prop::collection::vec("[ab]{0,20}|[a\0é]{1,12}", 1..260),
            texts in prop::collection::vec("[ab]{0,4200}|[a\0é]{0,80}", 4),
            widest in prop::sample::select(&[Instructions::Portable, Instructions::Avx2, Instructions::Avx512]),
        ) {
            let mut prefilter = Prefilter::build(literals.iter().map(|literal| literal.as_bytes().into()).collect(), widest);
            for text in texts.iter().map(String::as_bytes) {
                let mut found = Vec::new();
                prefilter.find(text, |index, start| found.push((index, start)));
                found.sort_unstable();
                let starts = |(index, literal): (usize, &String)| {
                    let fits = |at: &usize| !literal.is_empty() && text[*at..].starts_with(literal.as_bytes());
                    (0..text.len()).filter(fits).map(|at| (index, at)).collect::<Vec<_>>()
                };
                prop_assert_eq!(found, literals.iter().enumerate().flat_map(starts).collect::<Vec<_>>());
            }
        }
    }
}
