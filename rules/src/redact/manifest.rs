//! Tells the `data` of a Secret from that of a ConfigMap. Its `kind` may come before or after it.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Regex, RegexBuilder};

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let regex = concat!(
        r#"[Kk]ind[\\"']*:[ \\"']*(?:\(string\) ?(?:\(len=6\) ")?)?Secret(?:List)?\b|[.&]Secret(?:List)?(?:[{>)]| \|)"#,
        r#"|[Tt]ype[\\"']*:[ \\"']*(?:Opaque|kubernetes\.io/|helm\.sh/release|bootstrap\.kubernetes\.io/)"#,
    );
    RegexBuilder::new(regex).unicode(false).build().expect("a tested regex")
});

/// The YAML documents that mention a Secret. Text of any other kind is one document.
pub(super) struct SecretDocuments(Vec<Range<usize>>);

impl SecretDocuments {
    pub fn of(text: &[u8]) -> Self {
        let is_separator = |at: &usize| text[..*at].last().is_some_and(u8::is_ascii_whitespace);
        let (mut documents, mut start) = (Vec::new(), 0);
        for end in memmem::find_iter(text, b"---\n").filter(is_separator).chain([text.len()]) {
            if SECRET.is_match(&text[start..end]) {
                documents.push(start..end);
            }
            start = end;
        }
        SecretDocuments(documents)
    }

    pub fn hold(&self, at: usize) -> bool {
        self.0.get(self.0.partition_point(|document| document.end <= at)).is_some_and(|document| document.contains(&at))
    }
}
