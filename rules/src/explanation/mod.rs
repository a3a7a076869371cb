//! Chooses the lines that explain a failed step.
//!
//! Each line gets a [`Cue`] from its wording. Lines that tell of a failure grow into passages with their
//! detail, and the heaviest passages are shown, those near the step's end counting most. The last lines alone
//! would often be a tool's farewell, and every line with "error" in it would bring the tolerated ones along.
//! The price is that a failure told in no English word of failure is found only by being last.

mod baseline;
mod best;
mod cue;
mod passage;
#[cfg(test)]
mod tests;
mod words;

pub use baseline::Baseline;
pub(crate) use cue::Cue;

/// A decoded line of a step.
#[derive(Clone, Debug, Default)]
pub struct OutputLine {
    pub text: String,
    /// The script's own text, which is never chosen.
    pub is_echo: bool,
    /// The CI system marked it as an error, as with `##[error]`.
    pub is_flagged: bool,
    /// A closing line such as `make: ***`. It may be shown, but is the best line only if nothing else says more.
    pub is_sign: bool,
}

impl OutputLine {
    pub fn new(text: &str) -> OutputLine {
        OutputLine { text: text.replace('\n', " "), ..OutputLine::default() }
    }

    /// Whether it is empty, or only a CI system's marker.
    pub fn is_blank(&self) -> bool {
        let text = self.text.trim();
        text.is_empty() || is_marker(text)
    }
}

/// Indexes into the step's lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// In order, and at most [`passage::MOST_LINES`].
    pub lines: Vec<usize>,
    /// The one of `lines` that names the cause most exactly.
    pub best: usize,
}

/// A line that may be shown.
struct Line<'a> {
    /// Its place in the step.
    index: usize,
    text: &'a str,
    cue: Cue,
    indent: usize,
    follows_blank: bool,
    /// A passing run prints it too.
    is_known: bool,
}

/// The lines that explain why `step` failed, or `None` if it printed nothing.
pub fn explain(step: &[OutputLine], baseline: Option<&Baseline>) -> Option<Explanation> {
    let lines = output_of(step, baseline);
    let shown = passage::choose(&lines, baseline.is_some());
    let best = best::choose(&lines, &shown)?;
    Some(Explanation { lines: shown.iter().map(|&at| lines[at].index).collect(), best: lines[best].index })
}

/// What the step's commands printed, less blank lines and the CI system's markers.
fn output_of<'a>(step: &'a [OutputLine], baseline: Option<&Baseline>) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let mut follows_blank = false;
    for (index, line) in step.iter().enumerate().skip(header_length(step)) {
        let text = line.text.trim();
        if line.is_echo || line.is_blank() {
            follows_blank = true;
            continue;
        }
        let is_known = !line.is_sign && baseline.is_some_and(|baseline| baseline.knows(text));
        let cue = match Cue::of(line) {
            // A trace with its familiar frames left out would mislead.
            cue if is_known && cue != Cue::Frame => Cue::Routine,
            cue => cue,
        };
        let indent = line.text.len() - line.text.trim_start().len();
        lines.push(Line { index, text, cue, indent, follows_blank, is_known });
        follows_blank = false;
    }
    lines
}

/// GitHub Actions opens a step with a group that holds its script, shell, inputs and environment.
/// A log copied from the browser has no group markers, but still names the shell.
fn header_length(step: &[OutputLine]) -> usize {
    let names_shell = |line: &OutputLine| line.text.trim_start().starts_with("shell: ") && line.text.ends_with("{0}");
    let opens_group = |line: &OutputLine| line.is_echo && line.text.starts_with("+ Run ");
    let Some(start) = step.iter().rposition(|line| names_shell(line) || opens_group(line)) else { return 0 };
    let is_setting =
        |line: &&OutputLine| line.is_echo || line.text.starts_with("  ") || ["with:", "env:"].contains(&&*line.text);
    start + 1 + step[start + 1..].iter().take_while(is_setting).count()
}

fn is_marker(text: &str) -> bool {
    const MARKERS: [&str; 7] =
        ["##[group]", "##[endgroup]", "##[section]", "travis_", "section_start:", "section_end:", "[Pipeline] "];
    MARKERS.iter().any(|marker| text.starts_with(marker))
}
