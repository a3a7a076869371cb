//! The words in which tools tell of failure, of progress, and of nothing in particular.

/// A line's first words say what kind it is. The rest of a long line is data.
const BYTES_READ: usize = 400;

#[rustfmt::skip]
const FAILURE: &[&str] = &[
    "aborted", "assert", "assertion", "crashed", "err", "error", "errored", "errors", "exception", "fail", "failed",
    "failing", "fails", "failure", "failures", "fatal", "killed", "panic", "panicked", "segmentation", "traceback",
];
#[rustfmt::skip]
const TROUBLE: &[&str] = &[
    "actual", "can't", "cannot", "conflict", "couldn't", "denied", "differ", "differs", "doesn't", "exceeded",
    "expected", "forbidden", "illegal", "incompatible", "incorrect", "invalid", "mismatch", "missing", "must", "not",
    "outdated", "refused", "stale", "such", "timed", "timeout", "unable", "unauthorized", "undefined", "unexpected",
    "unknown", "unreachable", "unrecognized", "unresolved", "unsupported", "violation", "violations",
    "vulnerabilities", "vulnerability", "want", "wrong",
];
/// First words of lines that report progress, a success, or something that does not stop a build.
#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    "added", "adding", "building", "checking", "cloning", "collecting", "compiling", "copying", "creating", "debug",
    "deprecated", "deprecation", "download", "downloaded", "downloading", "extracting", "fetching", "finished",
    "info", "installed", "installing", "notice", "ok", "pass", "passed", "preparing", "progress", "pulling", "real",
    "requirement", "running", "selecting", "setting", "skip", "skipped", "skipping", "starting", "success",
    "successfully", "sys", "unpacking", "user", "using", "waiting", "warn", "warning",
];
/// Words that any failure could be told in.
#[rustfmt::skip]
const GENERIC: &[&str] = &[
    "a", "above", "an", "and", "are", "build", "by", "call", "caused", "code", "command", "compilation", "count",
    "during", "elifecycle", "errno", "exit", "exited", "following", "found", "has", "have", "help", "in", "info",
    "job", "last", "most", "npm", "occurred", "of", "out", "passed", "problem", "problems", "process", "recent",
    "run", "s", "see", "skipped", "some", "status", "step", "suite", "test", "tests", "the", "there", "total",
    "warning", "warnings", "was", "went", "were", "what", "with", "wrong",
];

/// A word of prose in a line.
pub(super) struct Word<'a> {
    pub letters: &'a str,
    /// It is counted as none, as in "0 errors" and "Failures: 0".
    pub is_negated: bool,
    /// It introduces a message, as in "error: no such file" and "[ERROR] no such file".
    pub is_label: bool,
}

impl Word<'_> {
    fn is_among(&self, list: &[&str]) -> bool {
        list.iter().any(|word| word.eq_ignore_ascii_case(self.letters))
    }

    pub fn is_failure(&self) -> bool {
        !self.is_negated && self.is_among(FAILURE)
    }

    pub fn is_trouble(&self) -> bool {
        !self.is_negated && self.is_among(TROUBLE)
    }

    pub fn is_routine(&self) -> bool {
        self.is_among(ROUTINE)
    }

    pub fn is_generic(&self) -> bool {
        self.is_among(GENERIC) || self.is_among(FAILURE)
    }
}

/// The runs of text between blanks in the part of `line` that is read.
pub(super) fn tokens(line: &str) -> Vec<&str> {
    line[..line.floor_char_boundary(BYTES_READ)].split_whitespace().collect()
}

/// The words among `tokens`. Paths, flags and identifiers are left out: `errors.go` and `-Werror` tell of no failure.
pub(super) fn prose<'a>(tokens: &[&'a str]) -> Vec<Word<'a>> {
    let is_zero = |token: &str| token.trim_matches(|mark: char| mark.is_ascii_punctuation()) == "0";
    let mut words = Vec::new();
    for (at, whole) in tokens.iter().enumerate() {
        let token = whole.strip_prefix("level=").unwrap_or(whole);
        let token = token.trim_start_matches(|mark: char| !mark.is_alphanumeric() && !"-_./$".contains(mark));
        let length = token.find(|letter: char| !letter.is_ascii_alphabetic() && letter != '\'').unwrap_or(token.len());
        let (letters, rest) = (token[..length].trim_end_matches('\''), &token[length..]);
        let is_name =
            rest.trim_end_matches('.').starts_with(|next: char| next.is_alphanumeric() || "-_./(<@".contains(next));
        if letters.is_empty() || is_name || rest.starts_with("::") {
            continue;
        }
        let (before, after) = (at.checked_sub(1).map(|before| tokens[before]), tokens.get(at + 1));
        let is_negated = before
            .is_some_and(|before| ["0", "(0", "no", "No", "without"].contains(&before) && letters != "such")
            || is_zero(rest)
            || (matches!(rest, "" | ":") && after.is_some_and(|after| is_zero(after)));
        let is_label =
            after.is_some() && (rest.ends_with([':', ']', '!']) || after.is_some_and(|after| is_code(after)));
        words.push(Word { letters, is_negated, is_label });
    }
    words
}

/// A diagnostic's code and colon, as in "error TS2322:".
fn is_code(token: &str) -> bool {
    token.strip_suffix(':').is_some_and(|code| {
        code.starts_with(|first: char| first.is_ascii_uppercase()) && code.ends_with(|last: char| last.is_ascii_digit())
    })
}
