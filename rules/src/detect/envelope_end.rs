//! Most of a shipper's record names its pod, and is the same in the next record. That end need be searched only once.

/// How far past a place an anchor that starts before it can go on.
#[derive(Clone, Copy, Default)]
pub(super) struct Overhang {
    longest: usize,
    /// Rules' anchors hold no quote, and the few others that do are short.
    longest_with_quote: usize,
}

impl Overhang {
    pub fn of(literals: &[&[u8]]) -> Overhang {
        let longest = |has_quote: bool| {
            let chosen = literals.iter().filter(|literal| !has_quote || literal.contains(&b'"'));
            chosen.map(|literal| literal.len()).max().unwrap_or(0)
        };
        Overhang { longest: longest(false), longest_with_quote: longest(true) }
    }

    /// How much of `record` must be searched, if `clean` is the end of another record and holds no anchor.
    #[inline]
    pub fn bytes_to_search(self, record: &[u8], clean: &[u8]) -> usize {
        let shared_from = record.len() - common_end(record, clean);
        let reach = &record[shared_from..record.len().min(shared_from + self.longest)];
        let quote = reach.iter().position(|&byte| byte == b'"');
        shared_from + quote.map_or(reach.len(), |at| reach.len().min(at + self.longest_with_quote))
    }
}

/// How many bytes both end in, but for up to seven.
#[inline]
fn common_end(left: &[u8], right: &[u8]) -> usize {
    fn in_blocks<const N: usize>(left: &[u8], right: &[u8]) -> usize {
        let (left, right) = (left.as_rchunks::<N>().1, right.as_rchunks::<N>().1);
        N * left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left == right).count()
    }
    let rough = in_blocks::<32>(left, right);
    rough + in_blocks::<8>(&left[..left.len() - rough], &right[..right.len() - rough])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::tests::seeded(300))]

        #[test]
        fn every_anchor_lies_in_what_is_searched(
            literals in prop::collection::vec("[ab]{4,14}|[ab]{1,3}\"[ab]{2,3}", 1..6),
            start in "[ab\"]{0,40}",
            end in "[ab\"]{0,16}c{0,90}",
        ) {
            let literals: Vec<&[u8]> = literals.iter().map(String::as_bytes).collect();
            let occurrences = |text: &[u8]| -> Vec<(usize, usize)> {
                let at = |at: usize| Vec::from_iter(literals.iter().filter(|word| text[at..].starts_with(word)).map(|word| (at, word.len())));
                (0..text.len()).flat_map(at).collect()
            };
            let clean = &end.as_bytes()[occurrences(end.as_bytes()).last().map_or(0, |(at, _)| at + 1)..];
            let record = format!("{start}{end}").into_bytes();
            let searched = Overhang::of(&literals).bytes_to_search(&record, clean);
            prop_assert_eq!(occurrences(&record[..searched]), occurrences(&record));
            prop_assert!(searched <= record.len() - clean.len() + 7 + 14);
        }
    }
}
