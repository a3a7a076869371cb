//! Both filters in one pass of vector instructions, and then the confirming of what they let through.

use super::grams::{Grams, STRIDE};
use super::nibbles::{self, Nibbles};
use super::{Instructions, Literals, avx2, avx512};

/// Bytes that are filtered before their candidates are confirmed.
pub(super) const BATCH: usize = 4096;
/// The most steps that a pass takes over a batch.
const STEPS: usize = BATCH / avx2::STEP;

#[derive(Clone, Copy)]
enum Pass {
    Avx2(avx2::Pass),
    Avx512(avx512::Pass),
}

/// The steps of a pass that have candidates: where each starts in the batch, and a bit for each candidate.
#[derive(Clone)]
pub(super) struct Steps {
    starts: [u16; STEPS],
    bits: [u64; STEPS],
}

impl Steps {
    /// Notes a step after the first `count`, with no branch to mispredict. It is counted only if it has a candidate.
    #[inline]
    pub fn note(&mut self, count: &mut usize, start: usize, bits: u64) {
        (self.starts[*count % STEPS], self.bits[*count % STEPS]) = (start as u16, bits);
        *count += usize::from(bits != 0);
    }

    /// Calls `visit` with each candidate's place in the batch. A bit is worth `stride` bytes.
    #[inline]
    fn each(&self, count: usize, stride: usize, mut visit: impl FnMut(usize)) {
        for (&start, &(mut bits)) in self.starts.iter().zip(&self.bits).take(count) {
            while bits != 0 {
                visit(usize::from(start) + bits.trailing_zeros() as usize * stride);
                bits &= bits - 1;
            }
        }
    }
}

#[derive(Clone)]
pub(super) struct Filter {
    pass: Pass,
    nibbles: Nibbles,
    /// For short literals, and for long ones.
    steps: Box<[Steps; 2]>,
    /// Room for two lists of places in the text.
    places: Box<[[usize; BATCH]; 2]>,
}

impl Filter {
    /// Takes over as many of the literals in `short` as it can, the shortest first.
    /// There is no filter on a processor that has none of the instructions up to `widest`.
    pub fn new(literals: &Literals, short: &mut Vec<usize>, widest: Instructions) -> Option<Filter> {
        let avx512 = avx512::Pass::detect().filter(|_| widest >= Instructions::Avx512).map(Pass::Avx512);
        let pass = avx512.or(avx2::Pass::detect().filter(|_| widest >= Instructions::Avx2).map(Pass::Avx2))?;
        short.sort_by_key(|&index| literals[index].len());
        let taken = short.drain(..short.len().min(nibbles::MAX_LITERALS)).collect();
        Some(Filter {
            pass,
            nibbles: Nibbles::new(literals, taken),
            steps: Box::new([(); 2].map(|()| Steps { starts: [0; STEPS], bits: [0; STEPS] })),
            places: Box::new([[0; BATCH]; 2]),
        })
    }

    pub fn find(&mut self, long: &mut Grams, literals: &Literals, text: &[u8], found: &mut impl FnMut(usize, usize)) {
        for start in (0..text.len()).step_by(BATCH) {
            let [of_short, of_long] = match self.pass {
                Pass::Avx2(pass) => pass.run(&text[start..], long.filter(), &self.nibbles, &mut self.steps),
                Pass::Avx512(pass) => pass.run(&text[start..], long.filter(), &self.nibbles, &mut self.steps),
            };
            if of_short > 0 {
                self.confirm_short(text, start, of_short, found);
            }
            self.steps[1].each(of_long, STRIDE, |at| long.confirm(literals, text, start + at, found));
        }
        long.move_windows(literals);
        self.nibbles.adapt(literals, text);
    }

    /// The first round has no branch for each candidate, and leaves few for the second.
    #[inline]
    fn confirm_short(&mut self, text: &[u8], start: usize, steps: usize, found: &mut impl FnMut(usize, usize)) {
        let [all, likely] = &mut *self.places;
        let (mut count, mut kept) = (0, 0);
        self.steps[0].each(steps, 1, |at| {
            (all[count % BATCH], likely[kept % BATCH]) = (start + at, start + at);
            count += 1;
            kept += usize::from(self.nibbles.may_be_at(text, start + at));
        });
        let hits = likely[..kept].iter().filter(|&&at| self.nibbles.confirm(text, at, found)).count();
        self.nibbles.note_candidates(text, &all[..count], count - hits);
    }
}
