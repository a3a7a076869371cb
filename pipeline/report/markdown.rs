//! The report for a pull-request comment or a job summary.
//!
//! Whoever opens a pull request controls its logs, so log text appears only in code spans and fences that it
//! cannot close. Escaping would not do: GitHub finds mentions and links in escaped text too.

use std::collections::HashSet;
use std::io::{self, Write};

use flakewatch_rules::{printable, shortened};

use super::outline::{Entry, outline};
use super::verdict::{Failure, Verdict, failures, verdict};
use super::wording::{self, counted};
use super::{Findings, inert};

/// A GitHub comment holds 65,536 characters. This leaves room for the caller's own.
const MAX_BYTES: usize = 60_000;
/// Past this, alerts go without their evidence, so that more of them fit.
const MAX_BYTES_WITH_EVIDENCE: usize = 40_000;
const MAX_SPAN_BYTES: usize = 400;
const MAX_TESTS_LISTED: usize = 20;
const MAX_FAILURE_LIST_BYTES: usize = 15_000;

pub fn write_markdown(out: &mut impl Write, findings: &Findings) -> io::Result<()> {
    let mut page = format!("## flakewatch: {}\n\n", wording::totals(findings.reports()));
    if let Some(Verdict { answer, reason, obstacle }) = verdict(findings.reports(), findings.coverage.unread == 0) {
        let obstacle = obstacle.map_or(String::new(), |text| format!(" {}", code(text)));
        page += &format!("**{answer}:** {}{obstacle}.\n\n{}\n", prose(&reason), failure_list(findings));
    }
    let (mut advised, mut left_out) = (HashSet::new(), 0);
    for analysis in &findings.analyses {
        let mut heading = analysis.name.as_ref().map(|name| format!("---\n\n**Run {}**\n\n", code(name)));
        for entry in outline(&analysis.report.alerts) {
            let section = section(&entry, advised.insert(&entry.alert.rule), page.len() < MAX_BYTES_WITH_EVIDENCE);
            let section = heading.take().unwrap_or_default() + &section;
            if left_out == 0 && page.len() + section.len() <= MAX_BYTES {
                page += &section;
            } else {
                left_out += 1 + entry.alike.len() as u64;
            }
        }
    }
    if left_out > 0 {
        page += &format!("**{} left out.** `--format json` prints them all.\n\n", counted(left_out, "more alert"));
    }
    writeln!(out, "{page}<sub>{} {}.</sub>", wording::totals(findings.reports()), wording::extent(&findings.coverage))
}

fn failure_list(findings: &Findings) -> String {
    let (mut list, mut unlisted) = (String::new(), 0);
    for analysis in &findings.analyses {
        let run = analysis.name.as_ref().map_or(String::new(), |name| format!(" in {}", code(name)));
        for Failure { subject, why, is_transient } in failures(&analysis.report) {
            if list.len() > MAX_FAILURE_LIST_BYTES {
                unlisted += 1;
                continue;
            }
            let subject = subject.map_or(String::new(), |subject| format!("**{}**: ", code(&subject)));
            list += &format!("- {subject}{}{run}{}\n", code(why), if is_transient { " (transient)" } else { "" });
        }
    }
    if unlisted > 0 {
        list += &format!("- and {}\n", counted(unlisted, "more failure"));
    }
    list
}

fn section(entry: &Entry<'_>, with_advice: bool, with_evidence: bool) -> String {
    let alert = entry.alert;
    let level = if entry.depth == 0 { "###" } else { "#### ↳" };
    let mut text = format!("{level} {}: {}\n\n", wording::state(alert), code(&alert.summary));
    let mut item =
        |label: &str, value: Option<String>| text.extend(value.map(|value| format!("- **{label}:** {value}\n")));

    let transient = if alert.retry { ", known to be transient" } else { "" };
    item("Rule", Some(format!("{}{transient}; fingerprint `{}`", code(&alert.rule), alert.fingerprint)));
    item("Note", alert.incomplete.then(|| wording::INCOMPLETE.to_owned()));
    let tests = [alert].into_iter().chain(entry.alike.iter().copied()).filter_map(|alert| alert.test.as_deref());
    tests.take(MAX_TESTS_LISTED).for_each(|test| item("Test", Some(code(test))));
    let unlisted = (entry.alike.len() + 1).saturating_sub(MAX_TESTS_LISTED) as u64;
    item("And", (unlisted > 0).then(|| counted(unlisted, "more test")));
    item("Suite", alert.test.as_ref().and(alert.suite.as_deref()).map(code));
    item("Message", wording::message(alert).map(code));
    item("Code", alert.test.as_ref().and(alert.fields.get("location")).map(|location| code(location)));
    item("At", wording::position(alert).as_deref().map(code));
    item("From", wording::origin(alert).as_deref().map(code));
    item("Seen", wording::occurrence(alert));
    item("Log", alert.url.as_deref().map(link));
    entry.suspects.iter().for_each(|suspect| item("Suspect", Some(code(&suspect.summary))));
    item(if alert.regression { "Regression of" } else { "Known issue" }, alert.known_issue.as_deref().map(link));
    item("Owner", alert.owner.as_deref().map(code));
    item("Fixed", alert.fixed.as_deref().map(code));
    item("Muted", alert.mute_reason.as_deref().map(prose));
    if with_advice {
        item("Advice", alert.advice.as_deref().map(prose));
        alert.links.iter().for_each(|url| item("See", Some(link(url))));
    }

    let evidence: Vec<String> = wording::excerpt(alert, 16).iter().map(|line| inert(line).into_owned()).collect();
    if with_evidence && !evidence.is_empty() {
        let evidence = evidence.join("\n");
        let fence = "`".repeat(longest_backticks(&evidence).max(2) + 1);
        text += &format!("\n<details><summary>Evidence</summary>\n\n{fence}text\n{evidence}\n{fence}\n\n</details>\n");
    }
    text + "\n"
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

/// A code span that shows `text` as it is.
fn code(text: &str) -> String {
    let text = shortened(text, MAX_SPAN_BYTES);
    let text = inert(&text);
    match longest_backticks(&text) {
        0 if !text.is_empty() => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// Text from a rule or the configuration. Its code spans stay, and nothing else in it is markup.
pub fn prose(text: &str) -> String {
    let mut escaped = String::new();
    let mut is_code = false;
    for character in printable(text.trim()).chars() {
        is_code ^= character == '`';
        if !is_code && "<>[]*_\\&~".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// A URL from a rule, the configuration or a label.
fn link(url: &str) -> String {
    let is_plain = url.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>`".contains(&byte));
    if is_plain && (url.starts_with("https://") || url.starts_with("http://")) { format!("<{url}>") } else { code(url) }
}
