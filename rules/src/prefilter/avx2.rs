//! Both filters in one pass, 32 bytes at a time. The `unsafe` is two loads, a gather, and the call.
#![expect(unsafe_code)]

use std::arch::x86_64::*;

use super::Literals;
use super::grams::{BIT_FIELDS, FACTORS, Grams, STRIDE};
use super::nibbles::{self, BANKS, Nibbles, WIDTH};

const STEP: usize = 32;
/// What one step reads: a gram that starts in its last four bytes goes on for four more.
const REACH: usize = STEP + STRIDE;
/// Steps taken before their candidates are confirmed.
const BATCH: usize = 128;
const PLACES: usize = BATCH * STEP;

/// Exists only where the processor has AVX2.
#[derive(Clone)]
pub(super) struct Filter {
    nibbles: Nibbles,
    /// For each step with a candidate: the step, a bit for each of its grams, and a bit for each of its bytes.
    candidates: Box<[u64; BATCH]>,
    /// Room for two lists of places in the text.
    places: Box<[[usize; PLACES]; 2]>,
}

impl Filter {
    /// Takes over as many of the literals in `short` as it can, the shortest first.
    pub fn new(literals: &Literals, short: &mut Vec<usize>) -> Option<Filter> {
        is_x86_feature_detected!("avx2").then(|| {
            short.sort_by_key(|&index| literals[index].len());
            let taken = short.drain(..short.len().min(nibbles::MAX_LITERALS)).collect();
            Filter {
                nibbles: Nibbles::new(literals, taken),
                candidates: Box::new([0; BATCH]),
                places: Box::new([[0; PLACES]; 2]),
            }
        })
    }

    pub fn find(&mut self, long: &mut Grams, literals: &Literals, text: &[u8], found: &mut impl FnMut(usize, usize)) {
        for start in (0..text.len()).step_by(BATCH * STEP) {
            // SAFETY: a `Filter` is made only after AVX2 has been detected.
            let count = unsafe { collect(&text[start..], long.filter(), &self.nibbles, &mut self.candidates) };
            if count > 0 {
                self.confirm_short(text, start, count, found);
                self.confirm_long(long, literals, text, start, count, found);
            }
        }
        long.move_windows(literals);
        self.nibbles.adapt(literals, text);
    }

    /// Each pass leaves fewer candidates, and only the last has a branch for each that is hard to predict.
    #[inline]
    fn confirm_short(&mut self, text: &[u8], start: usize, count: usize, found: &mut impl FnMut(usize, usize)) {
        let [all, likely] = &mut *self.places;
        let all = spread(&self.candidates[..count], |candidate| candidate as u32, start, 1, all);
        let mut kept = 0;
        for &at in all {
            likely[kept % PLACES] = at;
            kept += usize::from(self.nibbles.may_be_at(text, at));
        }
        let hits = likely[..kept].iter().filter(|&&at| self.nibbles.confirm(text, at, found)).count();
        self.nibbles.note_candidates(text, all, all.len() - hits);
    }

    #[inline]
    fn confirm_long(
        &mut self,
        long: &mut Grams,
        literals: &Literals,
        text: &[u8],
        start: usize,
        count: usize,
        found: &mut impl FnMut(usize, usize),
    ) {
        let of_grams = |candidate| u32::from((candidate >> STEP) as u8);
        for &at in spread(&self.candidates[..count], of_grams, start, STRIDE, &mut self.places[0]) {
            long.confirm(literals, text, at, found);
        }
    }
}

/// The places in the text that the candidates' `bits` stand for, each of which is worth `stride` bytes.
#[inline]
fn spread<'a>(
    candidates: &[u64],
    bits: impl Fn(u64) -> u32,
    start: usize,
    stride: usize,
    places: &'a mut [usize; PLACES],
) -> &'a [usize] {
    let mut count = 0;
    for &candidate in candidates {
        let (step, mut bits) = (start + (candidate >> 40) as usize * STEP, bits(candidate));
        // Most steps have one bit or none, so the first is written whether or not it is there.
        loop {
            places[count % PLACES] = step + bits.trailing_zeros() as usize * stride;
            count += usize::from(bits != 0);
            bits &= bits.wrapping_sub(1);
            if bits == 0 {
                break;
            }
        }
    }
    &places[..count]
}

/// Notes the candidates of the first [`BATCH`] steps of `text`, with no branch to mispredict. Returns how many steps have any.
#[target_feature(enable = "avx2")]
fn collect(text: &[u8], filter: &[u32], nibbles: &Nibbles, candidates: &mut [u64; BATCH]) -> usize {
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

        of_grams << STEP | u64::from(of_bytes)
    };
    let steps = text.len().div_ceil(STEP).min(BATCH);
    // The last steps of a text read past its end, so they are taken from a copy.
    let whole_steps = steps.min(text.len().saturating_sub(STRIDE) / STEP);
    let mut padded = [0; STEP + REACH];
    if whole_steps < steps {
        padded[..text.len() - whole_steps * STEP].copy_from_slice(&text[whole_steps * STEP..]);
    }
    let (mut step, mut count) = (0, 0);
    for (mut rest, end) in [(text, whole_steps), (&padded[..], steps)] {
        while let Some(bytes) = rest.first_chunk().filter(|_| step < end) {
            let bits = filter_step(bytes);
            candidates[count % BATCH] = (step as u64) << 40 | bits;
            count += usize::from(bits != 0);
            (step, rest) = (step + 1, &rest[STEP..]);
        }
    }
    count
}
