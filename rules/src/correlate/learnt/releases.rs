//! When a workload's pods or image changed.

use flakewatch_parsers::{Moment, OwnedLabels, template_hash};
use serde::{Deserialize, Serialize};

const MAX_RELEASES: usize = 8;
/// How long before an error a release is worth naming.
const JUST_BEFORE_MS: i64 = 30 * 60_000;

#[derive(Clone, Serialize, Deserialize)]
struct Release {
    template: Option<String>,
    image: Option<String>,
    first: Moment,
}

/// The latest few, oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Releases(Vec<Release>);

impl Release {
    fn is_of(&self, labels: &OwnedLabels) -> bool {
        self.template.as_deref() == labels.pod.as_deref().and_then(template_hash) && self.image == labels.image
    }
}

impl Releases {
    /// Whether a line of `labels` at `time` tells nothing new.
    pub fn covers(&self, labels: &OwnedLabels, time: Moment) -> bool {
        self.0.iter().any(|release| release.is_of(labels) && time.since(release.first) >= 0)
    }

    pub fn note(&mut self, labels: &OwnedLabels, time: Moment) {
        if self.covers(labels, time) {
            return;
        }
        self.0.retain(|release| !release.is_of(labels));
        let at = self.0.iter().take_while(|release| time.since(release.first) >= 0).count();
        let template = labels.pod.as_deref().and_then(template_hash).map(str::to_owned);
        self.0.insert(at, Release { template, image: labels.image.clone(), first: time });
        self.0.drain(..self.0.len().saturating_sub(MAX_RELEASES));
    }

    /// What changed just before `time`, in words.
    pub fn change_before(&self, time: Moment) -> Option<String> {
        let mut changes =
            self.0.windows(2).rev().filter(|pair| (0..=JUST_BEFORE_MS).contains(&time.since(pair[1].first)));
        changes.find_map(|pair| match (&pair[0].image, &pair[1].image) {
            (Some(old), Some(new)) if old != new => Some(format!("after its image changed to {new}")),
            _ => (pair[0].template != pair[1].template).then(|| "after a rollout replaced its pods".to_owned()),
        })
    }

    pub fn bytes(&self) -> usize {
        let image = |release: &Release| release.image.as_ref().map_or(0, String::len);
        self.0.iter().map(|release| size_of::<Release>() + 32 + image(release)).sum()
    }
}
