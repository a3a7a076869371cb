//! The vector filter's pass, 64 bytes at a time. It looks up whole bytes, so it lets less through than [`super::avx2`].
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::grams::{BIT_FIELDS, FACTORS, STRIDE};
use super::nibbles::{BANKS, Nibbles, WIDTH};
use super::vector::{BATCH, Steps};

const STEP: usize = 64;

/// Exists only where the processor has the instructions.
#[derive(Clone, Copy)]
pub(super) struct Pass(());

impl Pass {
    pub fn detect() -> Option<Pass> {
        (is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vbmi")).then_some(Pass(()))
    }

    /// Notes the candidates in the first [`BATCH`] bytes of `text`. Returns how many steps have short and long ones.
    #[inline]
    pub fn run(self, text: &[u8], filter: &[u32], nibbles: &Nibbles, steps: &mut [Steps; 2]) -> [usize; 2] {
        // SAFETY: a `Pass` is made only after the instructions have been detected.
        unsafe { run(text, filter, nibbles, steps) }
    }
}

/// The first 64 of `bytes`, with zeros past their end.
#[target_feature(enable = "avx512bw")]
#[inline]
fn load(bytes: &[u8]) -> __m512i {
    let present = if bytes.len() < STEP { (1 << bytes.len()) - 1 } else { u64::MAX };
    // SAFETY: only the bytes that the mask names are read, and the slice has those.
    unsafe { _mm512_maskz_loadu_epi8(present, bytes.as_ptr().cast()) }
}

/// A bit for each gram that may be a long literal's, from the grams' first and second halves.
#[target_feature(enable = "avx512bw")]
#[inline]
fn filter_grams(halves: [__m512i; 2], filter: &[u32]) -> u64 {
    assert!(filter.len().is_power_of_two() && (2..1 << 31).contains(&filter.len()));
    let hashes = _mm512_add_epi32(
        _mm512_mullo_epi32(halves[0], _mm512_set1_epi32(FACTORS[0] as i32)),
        _mm512_mullo_epi32(halves[1], _mm512_set1_epi32(FACTORS[1] as i32)),
    );
    let indices = _mm512_srlv_epi32(hashes, _mm512_set1_epi32(32 - filter.len().trailing_zeros() as i32));
    // SAFETY: the shift leaves as many bits as index `filter`, whose length is a power of two.
    let words = unsafe { _mm512_i32gather_epi32::<4>(indices, filter.as_ptr().cast()) };
    // Rotating takes only five bits of its count.
    let first = _mm512_rolv_epi32(words, _mm512_srli_epi32::<{ BIT_FIELDS[0] }>(hashes));
    let second = _mm512_rolv_epi32(words, _mm512_srli_epi32::<{ BIT_FIELDS[1] }>(hashes));
    _mm512_cmplt_epi32_mask(_mm512_and_si512(first, second), _mm512_setzero_si512()).into()
}

/// A bit for each place where a short literal's four bytes may start. `shifted` is the text from each of four places.
#[target_feature(enable = "avx512bw,avx512vbmi")]
#[inline]
fn filter_bytes(shifted: [__m512i; WIDTH], tables: &[[[__m512i; 2]; WIDTH]; BANKS]) -> u64 {
    let mut buckets = _mm512_setzero_si512();
    for tables in tables {
        let mut accepting = _mm512_set1_epi8(-1);
        for (&bytes, &[low, high]) in shifted.iter().zip(tables) {
            accepting = _mm512_and_si512(accepting, _mm512_permutex2var_epi8(low, bytes, high));
        }
        buckets = _mm512_or_si512(buckets, accepting);
    }
    _mm512_test_epi8_mask(buckets, buckets)
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn run(text: &[u8], filter: &[u32], nibbles: &Nibbles, [short, long]: &mut [Steps; 2]) -> [usize; 2] {
    let mut tables = [[[_mm512_setzero_si512(); 2]; WIDTH]; BANKS];
    for (vectors, table) in tables.as_flattened_mut().iter_mut().zip(nibbles.by_place.0.as_flattened()) {
        *vectors = [load(table), load(&table[STEP..])];
    }
    let (mut start, end, mut of_short, mut of_long) = (0, text.len().min(BATCH), 0, 0);
    // A gram that starts in a step's last four bytes goes on for four more.
    while let Some(bytes) = text[start..].first_chunk::<{ STEP + STRIDE }>().filter(|_| start < end) {
        let shifted = [load(bytes), load(&bytes[1..]), load(&bytes[2..]), load(&bytes[3..])];
        short.note(&mut of_short, start, filter_bytes(shifted, &tables));
        long.note(&mut of_long, start, filter_grams([shifted[0], load(&bytes[STRIDE..])], filter));
        start += STEP;
    }
    while start < end {
        let from = |skipped: usize| load(text.get(start + skipped..).unwrap_or_default());
        short.note(&mut of_short, start, filter_bytes([from(0), from(1), from(2), from(3)], &tables));
        long.note(&mut of_long, start, filter_grams([from(0), from(STRIDE)], filter));
        start += STEP;
    }
    [of_short, of_long]
}
