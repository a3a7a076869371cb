//! Finds a few dozen words in any case. aho-corasick would do so a byte at a time, which is slower than lowering the text.

use super::short::Short;

pub(crate) struct CaselessWords {
    words: Vec<Box<[u8]>>,
    searcher: Option<Short>,
}

impl CaselessWords {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> CaselessWords {
        let words: Vec<Box<[u8]>> =
            words.into_iter().map(|word| word.to_ascii_lowercase().into_bytes().into()).collect();
        CaselessWords { searcher: Short::new(&words, (0..words.len()).collect()), words }
    }

    /// Calls `found` with the index and the place of every occurrence of every word, in no particular order.
    pub fn find(&self, text: &[u8], mut found: impl FnMut(usize, std::ops::Range<usize>)) {
        let Some(searcher) = &self.searcher else { return };
        let mut at_start = |word: usize, start: usize| found(word, start..start + self.words[word].len());
        searcher.find(&self.words, &text.to_ascii_lowercase(), &mut at_start);
    }
}
