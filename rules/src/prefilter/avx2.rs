//! The vector filter's pass, 32 bytes at a time.
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::grams::{BIT_FIELDS, FACTORS, STRIDE};
use super::nibbles::{BANKS, Nibbles, WIDTH};
use super::vector::{BATCH, Steps};

pub(super) const STEP: usize = 32;
/// What one step reads: a gram that starts in its last four bytes goes on for four more.
const REACH: usize = STEP + STRIDE;

/// Exists only where the processor has AVX2.
#[derive(Clone, Copy)]
pub(super) struct Pass(());

impl Pass {
    pub fn detect() -> Option<Pass> {
        is_x86_feature_detected!("avx2").then_some(Pass(()))
    }

    /// Notes the candidates in the first [`BATCH`] bytes of `text`. Returns how many steps have short and long ones.
    #[inline]
    pub fn run(self, text: &[u8], filter: &[u32], nibbles: &Nibbles, steps: &mut [Steps; 2]) -> [usize; 2] {
        // SAFETY: a `Pass` is made only after AVX2 has been detected.
        unsafe { run(text, filter, nibbles, steps) }
    }
}

#[target_feature(enable = "avx2")]
fn run(text: &[u8], filter: &[u32], nibbles: &Nibbles, [short, long]: &mut [Steps; 2]) -> [usize; 2] {
    assert!(filter.len().is_power_of_two() && (2..1 << 31).contains(&filter.len()));
    let word_shift = _mm_cvtsi32_si128(32 - filter.len().trailing_zeros() as i32);
    let mut tables = [[[_mm256_setzero_si256(); 2]; WIDTH]; BANKS];
    let vectors = tables.as_flattened_mut().as_flattened_mut();
    for (vector, table) in vectors.iter_mut().zip(nibbles.tables.as_flattened().as_flattened()) {
        // SAFETY: a table has the 16 bytes that are loaded.
        *vector = _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(table.as_ptr().cast()) });
    }
    let (low_half, five_bits) = (_mm256_set1_epi8(15), _mm256_set1_epi32(31));
    let filter_step = |bytes: &[u8; REACH]| {
        // SAFETY: the slice has the 32 bytes that are loaded.
        let load = |at: usize| unsafe { _mm256_loadu_si256(bytes[at..at + STEP].as_ptr().cast()) };

        let hashes = _mm256_add_epi32(
            _mm256_mullo_epi32(load(0), _mm256_set1_epi32(FACTORS[0] as i32)),
            _mm256_mullo_epi32(load(STRIDE), _mm256_set1_epi32(FACTORS[1] as i32)),
        );
        // SAFETY: the shift leaves as many bits as index `filter`, whose length is a power of two.
        let words =
            unsafe { _mm256_i32gather_epi32::<4>(filter.as_ptr().cast(), _mm256_srl_epi32(hashes, word_shift)) };
        let first = _mm256_sllv_epi32(
            words,
            _mm256_and_si256(_mm256_srli_epi32::<{ BIT_FIELDS[0] as i32 }>(hashes), five_bits),
        );
        let second = _mm256_sllv_epi32(
            words,
            _mm256_and_si256(_mm256_srli_epi32::<{ BIT_FIELDS[1] as i32 }>(hashes), five_bits),
        );
        let of_grams = _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_and_si256(first, second))) as u64;

        let mut banks = [_mm256_set1_epi8(-1); BANKS];
        for at in 0..WIDTH {
            let low = _mm256_and_si256(load(at), low_half);
            let high = _mm256_and_si256(_mm256_srli_epi16::<4>(load(at)), low_half);
            for (buckets, tables) in banks.iter_mut().zip(&tables) {
                let [of_low, of_high] = tables[at];
                let accepting = _mm256_and_si256(_mm256_shuffle_epi8(of_low, low), _mm256_shuffle_epi8(of_high, high));
                *buckets = _mm256_and_si256(*buckets, accepting);
            }
        }
        let buckets = _mm256_or_si256(banks[0], banks[1]);
        let of_bytes = !(_mm256_movemask_epi8(_mm256_cmpeq_epi8(buckets, _mm256_setzero_si256())) as u32);

        (u64::from(of_bytes), of_grams)
    };
    let steps = text.len().div_ceil(STEP).min(BATCH / STEP);
    // The last steps of a text read past its end, so they are taken from a copy.
    let whole_steps = steps.min(text.len().saturating_sub(STRIDE) / STEP);
    let mut padded = [0; STEP + REACH];
    if whole_steps < steps {
        padded[..text.len() - whole_steps * STEP].copy_from_slice(&text[whole_steps * STEP..]);
    }
    let (mut step, mut of_short, mut of_long) = (0, 0, 0);
    for (mut rest, end) in [(text, whole_steps), (&padded[..], steps)] {
        while let Some(bytes) = rest.first_chunk().filter(|_| step < end) {
            let (of_bytes, of_grams) = filter_step(bytes);
            short.note(&mut of_short, step * STEP, of_bytes);
            long.note(&mut of_long, step * STEP, of_grams);
            (step, rest) = (step + 1, &rest[STEP..]);
        }
    }
    [of_short, of_long]
}
