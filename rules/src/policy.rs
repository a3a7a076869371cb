//! What people have decided about alerts: mutes, known issues, and where their logs can be read.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::deadline::Deadline;
use crate::log_url::web_address;
use crate::{Alert, Id, LogUrl, Source, Wildcards, suggestion};

/// Keeps alerts from Alertmanager. They are still counted and published. Every key given must fit.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mute {
    /// A rule's id. `*` is a wildcard, here and in `test` and `source`.
    rule: Option<String>,
    test: Option<String>,
    fingerprint: Option<Id>,
    /// One alert's id.
    id: Option<Id>,
    #[serde(default)]
    source: BTreeMap<String, String>,
    reason: String,
    /// The last day of the mute, or the time at which it ends. In UTC, unless it has an offset.
    until: Deadline,
}

impl Mute {
    /// Whether `source` fits all that `alert` covers in `namespace`.
    fn covers_sources(&self, alert: &Alert, namespace: &str) -> bool {
        self.source.iter().all(|(name, glob)| {
            let values = if name == "namespace" { vec![namespace] } else { alert.spread.values(name, &alert.source) };
            values.iter().all(|value| !value.is_empty() && Wildcards::new(glob).matches(value))
        })
    }
}

/// Ties alerts to a tracker and an owner. Every key given must fit.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KnownIssue {
    /// A rule's id. `*` is a wildcard, here and in `test`.
    rule: Option<String>,
    test: Option<String>,
    fingerprint: Option<Id>,
    /// It is a flake, so its alerts are worth a retry until it is fixed.
    #[serde(default)]
    retry: bool,
    url: String,
    owner: Option<String>,
    /// The day or time that it was fixed, in UTC. A later hit is a regression.
    fixed: Option<Deadline>,
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    mutes: Vec<Mute>,
    known_issues: Vec<KnownIssue>,
    log_urls: Vec<LogUrl>,
}

fn check_source_names(globs: &BTreeMap<String, String>) -> Result<(), (String, String)> {
    let Some(name) = globs.keys().find(|name| !Source::has_name(name)) else { return Ok(()) };
    let help = suggestion(name, Source::names()).unwrap_or_default();
    Err((format!("a source has no `{name}`; {help}"), name.clone()))
}

impl Policy {
    /// Fails with what is wrong and the text to point at.
    pub fn new(mutes: Vec<Mute>, known_issues: Vec<KnownIssue>) -> Result<Policy, (String, String)> {
        for mute in &mutes {
            let Mute { rule, test, fingerprint, id, source, reason, .. } = mute;
            if rule.is_none() && test.is_none() && fingerprint.is_none() && id.is_none() && source.is_empty() {
                return Err(("a mute needs a `rule`, `test`, `fingerprint`, `id` or `source`".into(), reason.clone()));
            }
            check_source_names(source)?;
        }
        match known_issues
            .iter()
            .find(|issue| issue.rule.is_none() && issue.test.is_none() && issue.fingerprint.is_none())
        {
            Some(issue) => Err(("a known issue needs a `rule`, `test` or `fingerprint`".into(), issue.url.clone())),
            None => Ok(Policy { mutes, known_issues, log_urls: Vec::new() }),
        }
    }

    /// Fails like [`Policy::new`].
    pub fn with_log_urls(self, log_urls: Vec<LogUrl>) -> Result<Policy, (String, String)> {
        for log_url in &log_urls {
            check_source_names(&log_url.source)?;
            log_url.check()?;
        }
        Ok(Policy { log_urls, ..self })
    }

    /// An alert that no template fits keeps the link that it has, or else leads to its run's page.
    fn link_to_log(&self, alert: &mut Alert) {
        let url = self.log_urls.iter().find_map(|log_url| log_url.of(alert));
        alert.url = url.or(alert.url.take()).or_else(|| web_address(alert.source.get("url")?));
    }

    /// Marks `alert` as muted, known or a regression, or as none of them any more, and links it to its log.
    pub fn apply(&self, alert: &mut Alert, now: Timestamp) {
        self.link_to_log(alert);
        let is_about = |rule: &Option<String>, test: &Option<String>, fingerprint: Option<Id>| {
            let fits_test = |glob: &String| alert.test.as_ref().is_some_and(|test| Wildcards::new(glob).matches(test));
            rule.as_ref().is_none_or(|glob| Wildcards::new(glob).matches(&alert.rule))
                && test.as_ref().is_none_or(fits_test)
                && fingerprint.is_none_or(|id| id == alert.fingerprint)
        };
        let mute_in = |namespace: &str| {
            self.mutes.iter().find(|mute| {
                !mute.until.has_passed_at(now)
                    && mute.id.is_none_or(|id| id == alert.id)
                    && is_about(&mute.rule, &mute.test, mute.fingerprint)
                    && mute.covers_sources(alert, namespace)
            })
        };
        // Each namespace may have a mute of its own, and none may be without.
        let mutes: Option<Vec<&Mute>> =
            alert.spread.values("namespace", &alert.source).into_iter().map(mute_in).collect();
        let mute = mutes.and_then(|mutes| mutes.first().copied());
        // One failure's issue is more to the point than its test's, and that than its whole rule's.
        let issues = self.known_issues.iter().filter(|issue| is_about(&issue.rule, &issue.test, issue.fingerprint));
        let issue = issues.min_by_key(|issue| (issue.fingerprint.is_none(), issue.test.is_none()));
        alert.muted = mute.is_some();
        alert.mute_reason = mute.map(|mute| mute.reason.clone());
        alert.known_issue = issue.map(|issue| issue.url.clone());
        alert.owner = issue.and_then(|issue| issue.owner.clone());
        let fixed = issue.and_then(|issue| issue.fixed);
        alert.fixed = fixed.map(|fixed| fixed.to_string());
        alert.regression = fixed.is_some_and(|fixed| fixed.has_passed_at(alert.last_seen.unwrap_or(now)));
        alert.retry |= issue.is_some_and(|issue| issue.retry) && !alert.regression;
    }
}
