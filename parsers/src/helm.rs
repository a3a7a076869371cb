//! A release's state in the output of `helm status` and `helm history`.

use crate::block::text::{Excerpt, Row, indent};
use crate::block::{BlockKind, BlockParser, Content, Grammar, Progress, Use};

const MAX_NAME_BYTES: usize = 253;
const STATES: &[&str] = &[
    "deployed",
    "failed",
    "superseded",
    "uninstalled",
    "uninstalling",
    "pending-install",
    "pending-upgrade",
    "pending-rollback",
];

pub(crate) struct HelmStatus;

#[derive(Clone)]
struct HelmParser {
    /// `helm history` does not print the release's name.
    release: Option<String>,
    namespace: Option<String>,
    state: Option<&'static str>,
}

impl Grammar for HelmStatus {
    fn anchors(&self) -> &'static [&'static str] {
        &["NAME: ", "APP VERSION"]
    }

    fn open(&self, row: &Row<'_>) -> Option<Box<dyn BlockParser>> {
        let text = row.printed.trim_ascii();
        let release = text.strip_prefix("NAME: ").filter(|name| !name.contains(' '));
        let is_history = text.starts_with("REVISION") && text.contains("APP VERSION");
        if release.is_none() && !is_history {
            return None;
        }
        Some(Box::new(HelmParser { release: release.map(name), namespace: None, state: None }))
    }
}

fn name(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_NAME_BYTES)].to_owned()
}

fn state_in(text: &str) -> Option<&'static str> {
    text.split_ascii_whitespace().find_map(|word| STATES.iter().copied().find(|state| *state == word))
}

impl BlockParser for HelmParser {
    fn first_line(&self) -> Progress {
        Progress::Continue(Use::Shared)
    }

    fn push(&mut self, row: &Row<'_>, excerpt: &mut Excerpt) -> Progress {
        let text = row.printed.trim_ascii();
        if self.release.is_none() {
            let is_revision = text.split_ascii_whitespace().next().is_some_and(|first| first.parse::<u32>().is_ok());
            match state_in(text).filter(|_| is_revision) {
                Some(state) => self.state = Some(state),
                // Helm 4 wraps a long description.
                None if indent(row.printed) > 40 => {}
                None => return Progress::EndedBefore,
            }
        } else if let Some(namespace) = text.strip_prefix("NAMESPACE: ") {
            self.namespace = Some(name(namespace));
        } else if let Some(state) = text.strip_prefix("STATUS: ") {
            self.state = state_in(state);
            excerpt.push(row);
            return Progress::End(Use::Shared);
        } else if !text.starts_with("LAST DEPLOYED: ") {
            return Progress::EndedBefore;
        }
        excerpt.push(row);
        Progress::Continue(Use::Shared)
    }

    fn finish(self: Box<Self>, _terminated: bool) -> Vec<Content> {
        let Some(state) = self.state else { return Vec::new() };
        let values = [("release", self.release), ("namespace", self.namespace), ("state", Some(state.to_owned()))];
        let known = values.into_iter().filter_map(|(name, value)| Some((name, value?)));
        vec![Content::Status(BlockKind::HelmRelease, known.collect())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::{blocks, recorded};

    #[test]
    fn a_status_gives_the_release_its_namespace_and_its_state() {
        let values = [("release", "ok"), ("namespace", "default"), ("state", "deployed")];
        let status = Content::Status(BlockKind::HelmRelease, values.map(|(name, value)| (name, value.into())).into());
        assert_eq!(blocks(&recorded("helm-pass.log"))[0].content, status);
    }
}
