//! What one line's wording says about a failure.

use super::OutputLine;
use super::words::{self, Word};

/// Text with which tools sum up a failure that they have already told, or say where to read more.
const FAREWELLS: &[&str] = &[
    "[help 1] http",
    "aborting due to",
    "compilation failure",
    "complete log of this run",
    "could not compile",
    "did not complete successfully",
    "didn't exit successfully",
    "exit code",
    "exit status",
    "exited with",
    "for more information ",
    "for more information,",
    "full stack trace",
    "marked build as",
    "non-zero",
    "please refer to",
    "re-run ",
    "to rerun",
];

/// A closing line with this many words of its own says why, as "No rule to make target" does.
const WORDS_IN_A_REASON: usize = 5;

/// In rising order of what a line tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cue {
    /// Progress, a success or a warning.
    Routine,
    /// A line of a stack trace.
    Frame,
    Plain,
    /// Says that something failed, but not what or why.
    Closing,
    /// Has a word that often comes with a failure, such as "cannot".
    Trouble,
    /// Has a word of failure.
    Failure,
    /// Has the form of an error message: a diagnostic, an exception, or an error label and its text.
    Cause,
}

impl Cue {
    pub fn of(line: &OutputLine) -> Self {
        let tokens = words::tokens(&line.text);
        let words = words::prose(&tokens);
        if line.is_sign {
            let own_words = words.iter().filter(|word| !word.is_generic()).count();
            let gives_reason = own_words >= WORDS_IN_A_REASON && !says_nothing_specific(&tokens, &words);
            return if gives_reason { Self::Trouble } else { Self::Closing };
        }
        let cue = if line.is_flagged { Self::Cause } else { Self::of_wording(&tokens, &words) };
        if cue >= Self::Failure && says_nothing_specific(&tokens, &words) { Self::Closing } else { cue }
    }

    fn of_wording(tokens: &[&str], words: &[Word]) -> Self {
        let has_failure = words.iter().any(Word::is_failure) || has_failure_mark(tokens);
        let is_shouted = words.iter().any(|word| word.is_failure() && !word.letters.contains(char::is_lowercase));
        let is_out_of_date = words.windows(2).any(|pair| pair[0].letters == "of" && pair[1].letters == "date");
        if is_frame(tokens) {
            Self::Frame
        } else if is_routine(tokens, words) && !is_shouted {
            Self::Routine
        } else if is_error_message(tokens, words) {
            Self::Cause
        } else if has_failure {
            Self::Failure
        } else if words.iter().any(Word::is_trouble)
            || is_out_of_date
            || starts_with_location(tokens)
            || opens_diff(tokens)
        {
            Self::Trouble
        } else {
            Self::Plain
        }
    }
}

fn has_failure_mark(tokens: &[&str]) -> bool {
    let is_crossed = tokens.iter().take(2).any(|token| token.starts_with(['✗', '✘', '✕', '✖', '×', '❌', '●']));
    let is_numbered = tokens.first().and_then(|first| first.strip_suffix(')')).is_some_and(is_number);
    is_crossed || is_numbered || tokens.starts_with(&["not", "ok"])
}

fn is_frame(tokens: &[&str]) -> bool {
    match tokens {
        ["at", _, ..] => {
            tokens.last().is_some_and(|last| last.ends_with(|end: char| end == ')' || end.is_ascii_digit()))
        }
        ["File", _, "line", ..] | ["...", _, "more"] => true,
        ["from" | "#", place, ..] => place.ends_with(":in"),
        ["goroutine", _, .., state] => state.ends_with("]:"),
        ["created", "by", ..] => true,
        [place, offset] if offset.starts_with("+0x") => place.contains(".go:"),
        [place] if place.starts_with('/') => place.contains(".go:"),
        [call, ..] if call.contains(['.', '(']) => is_go_call(tokens),
        _ => false,
    }
}

/// `cart.(*Store).Put(0xc000412000, {0x1a2f30, 0x9})`
fn is_go_call(tokens: &[&str]) -> bool {
    let is_address = |token: &&str| token.contains("0x") || token.contains("...");
    let has_arguments = tokens.iter().all(is_address) || matches!(tokens, [call] if call.ends_with("()"));
    has_arguments && tokens.last().is_some_and(|last| last.ends_with(')'))
}

/// The head of a difference, which is how formatters and checks of generated files complain.
pub(super) fn opens_diff(tokens: &[&str]) -> bool {
    matches!(tokens, ["diff", "--git" | "-u" | "-Naupr", ..] | ["Diff", "in", ..] | ["@@", _, _, "@@", ..])
}

fn is_routine(tokens: &[&str], words: &[Word]) -> bool {
    let is_ticked = tokens.iter().take(2).any(|token| token.starts_with(['✓', '✔', '√']));
    let has_passed = tokens.contains(&"PASSED") || tokens.ends_with(&["...", "ok"]);
    let is_go_test = tokens.starts_with(&["===", "RUN"]) || tokens.ends_with(&["[no", "test", "files]"]);
    // A tool's name may come first, as in "npm WARN" and "go: downloading".
    let opens_routinely = match words {
        [first, ..] if first.is_routine() => tokens.iter().take(3).any(|token| token.contains(first.letters)),
        [tool, second, ..] => ["npm", "go"].contains(&tool.letters) && second.is_routine(),
        _ => false,
    };
    let first_label = words.iter().find(|word| word.is_label && (word.is_failure() || word.is_routine()));
    let is_warning = first_label.is_some_and(|label| label.letters.eq_ignore_ascii_case("warning"))
        || tokens.iter().take(3).any(|token| token.ends_with("Warning:"));
    is_ticked || has_passed || is_go_test || opens_routinely || is_warning
}

fn is_error_message(tokens: &[&str], words: &[Word]) -> bool {
    let is_error_label =
        |word: &Word| word.is_label && word.is_failure() && !word.letters.to_ascii_lowercase().starts_with("fail");
    // A place with no column may be that of a logging call.
    let complains = words.iter().any(|word| word.is_failure() || word.is_trouble());
    let is_located = starts_with_location(tokens) && (complains || tokens[0].matches(':').count() > 2);
    let is_panic = tokens.windows(2).take(5).any(|pair| pair == ["panicked", "at"]);
    // ESLint and its kin put the file on a line of its own, and pytest marks its explanation with an E.
    let is_tabled = matches!(tokens, [place, "error", _, ..] if place.split(':').all(is_number));
    let is_marked = matches!(tokens, ["E" | "E:", _, ..]);
    // Surefire labels a failed test's name as an error. The message is on the next line.
    if tokens.contains(&"<<<") {
        return false;
    }
    is_located
        || is_panic
        || is_tabled
        || is_marked
        || names_exception(tokens)
        || words.iter().take(3).any(is_error_label)
}

/// `src/cart.go:12:` or `src/cart.go:12:3:`
fn starts_with_location(tokens: &[&str]) -> bool {
    let [token, message, ..] = tokens else { return false };
    let Some((file, place)) = token.strip_suffix(':').and_then(|token| token.split_once(':')) else { return false };
    file.contains('.') && place.split(':').all(is_number) && !["note:", "in"].contains(message)
}

/// `KeyError: 'tier'`, or an exception's class alone on its line.
fn names_exception(tokens: &[&str]) -> bool {
    let is_class = |name: &str| {
        ["Error", "Exception"]
            .iter()
            .any(|ending| name.strip_suffix(ending).is_some_and(|stem| !stem.is_empty() && !stem.ends_with('/')))
    };
    match tokens {
        [only] => is_class(only.trim_end_matches(':')),
        _ => tokens.iter().take(5).any(|token| token.strip_suffix(':').is_some_and(is_class)),
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn says_nothing_specific(tokens: &[&str], words: &[Word]) -> bool {
    let with_letters = tokens.iter().filter(|token| token.contains(char::is_alphabetic)).count();
    if with_letters == words.len() && words.iter().all(Word::is_generic) {
        return true;
    }
    let text = tokens.join(" ").to_ascii_lowercase();
    FAREWELLS.iter().any(|farewell| text.contains(farewell))
}
