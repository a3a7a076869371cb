//! The lines that frame captured output in a spec's report.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    /// `Timeline >>`
    Start,
    End,
    /// With `--github-output`: as Ginkgo prints it, or as Actions stores it.
    GroupStart,
    GroupEnd,
}

impl Section {
    pub fn of(text: &str) -> Option<Section> {
        match text {
            "::endgroup::" | "##[endgroup]" => Some(Section::GroupEnd),
            _ if text.starts_with("::group::") || text.starts_with("##[group]") => Some(Section::GroupStart),
            _ if text.starts_with("<< ") => Some(Section::End),
            _ => text.ends_with(" >>").then_some(Section::Start),
        }
    }

    pub fn is_start(self) -> bool {
        matches!(self, Section::Start | Section::GroupStart)
    }
}
