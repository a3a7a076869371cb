//! The page's files and its data. The live page fetches what the saved one has embedded.
//!
//! Verdicts are reached here, and the scripts only filter and draw. They set text and never markup, and the
//! content security policy makes the browser hold them to that.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::ops::Range;

use flakewatch_rules::{Alert, RunRecord};
use jiff::Timestamp;
use serde::Serialize;

use super::runs::Run;
use super::table;
use super::trends::{Trend, Trends, newest};
use crate::report::workload;

const TEMPLATE: &str = include_str!("page.html");
pub const STYLE: &str = include_str!("page.css");
/// Plain scripts that share one scope: modules could not import each other inside a single saved file.
pub const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("data.js"),
    include_str!("charts.js"),
    include_str!("lists.js"),
    include_str!("alerts.js"),
    include_str!("details.js"),
    include_str!("main.js"),
);
/// What both kinds of page forbid.
pub const POLICY: &str =
    "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";
const ACTIVITY_BARS: usize = 30;

/// `Overview` in types.d.ts.
#[derive(Serialize)]
struct Overview<'a> {
    failures: usize,
    unexplained: usize,
    runs: &'a [Run<'a>],
    series: &'a [Range<usize>],
    groups: Vec<Group<'a>>,
    forgotten_through: Option<Timestamp>,
}

#[derive(Serialize)]
struct Group<'a> {
    #[serde(flatten)]
    trend: &'a Trend<'a>,
    /// For each of its jobs, the series and the positions hit.
    hits: Vec<&'a (usize, Vec<usize>)>,
    /// For a group outside runs, its alerts in equal steps from its first to its last.
    activity: Vec<u32>,
    /// Its clusters and namespaces, for the search.
    places: BTreeSet<&'a str>,
    /// Each as `namespace/workload`.
    workloads: BTreeSet<String>,
}

pub fn overview_json(trends: &Trends, forgotten_through: Option<Timestamp>) -> serde_json::Result<String> {
    let groups = trends.groups.iter().map(|trend| Group {
        trend,
        hits: trend.jobs.iter().map(|job| &job.hits).collect(),
        activity: if trend.jobs.is_empty() { activity(&trend.hits) } else { Vec::new() },
        places: trend.hits.iter().flat_map(|alert| places(alert)).collect(),
        workloads: trend.hits.iter().filter_map(|alert| workload(alert)).collect(),
    });
    serde_json::to_string(&Overview {
        failures: trends.failures,
        unexplained: trends.unexplained,
        runs: &trends.runs.all,
        series: &trends.runs.series,
        groups: groups.collect(),
        forgotten_through,
    })
}

fn places(alert: &Alert) -> impl Iterator<Item = &str> {
    let source = &alert.source;
    [source.labels.cluster.as_ref(), source.labels.namespace.as_ref(), alert.fields.get("namespace")]
        .into_iter()
        .flatten()
        .map(String::as_str)
}

fn activity(hits: &[&Alert]) -> Vec<u32> {
    let seconds: Vec<i64> = hits.iter().filter_map(|alert| alert.last_seen).map(Timestamp::as_second).collect();
    let (Some(first), Some(last)) = (seconds.iter().min(), seconds.iter().max()) else { return Vec::new() };
    let mut bars = vec![0; ACTIVITY_BARS];
    for second in &seconds {
        bars[ACTIVITY_BARS - 1 - ((last - second) * ACTIVITY_BARS as i64 / (last - first + 1)) as usize] += 1;
    }
    bars
}

fn write_page(out: &mut impl Write, head: &str, body: &[&str]) -> io::Result<()> {
    let (top, rest) = TEMPLATE.split_once("</head>").unwrap_or_default();
    let (middle, end) = rest.split_once("</body>").unwrap_or_default();
    [&[top, head, "</head>", middle], body, &["</body>", end]]
        .concat()
        .iter()
        .try_for_each(|part| out.write_all(part.as_bytes()))
}

/// The page that fetches its data. Its paths are relative, so that it works under a proxy's prefix.
pub fn write_live_html(out: &mut impl Write) -> io::Result<()> {
    let body = ["<noscript>The live page needs JavaScript.</noscript>\n", "<script src=\"page.js\"></script>\n"];
    write_page(out, "<link rel=\"stylesheet\" href=\"page.css\">\n", &body)
}

/// The page as one file that loads nothing.
pub fn write_html(out: &mut impl Write, alerts: &[Alert], runs: &[RunRecord]) -> io::Result<()> {
    let trends = Trends::new(alerts, runs);
    // Without `<`, nothing in the data can end its element.
    let embedded = |json: String| json.replace('<', "\\u003c");
    let overview = embedded(overview_json(&trends, None)?);
    let alerts = embedded(serde_json::to_string(&newest(alerts, |alert| (alert.id, alert.revision)))?);
    // A hash of the data keeps the file reproducible, and the data cannot hold its own hash.
    let mut hasher = DefaultHasher::new();
    (&overview, &alerts).hash(&mut hasher);
    let nonce = format!("{:016x}", hasher.finish());
    let policy = format!("{POLICY}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'");
    let head = format!(
        "<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n<style nonce=\"{nonce}\">\n{STYLE}</style>\n"
    );
    let body = [
        &plain_table(&trends),
        "<script type=\"application/json\" id=\"saved-overview\">",
        &overview,
        "</script>\n<script type=\"application/json\" id=\"saved-alerts\">",
        &alerts,
        &format!("</script>\n<script nonce=\"{nonce}\">\n{SCRIPT}</script>\n"),
    ];
    write_page(out, &head, &body)
}

/// For viewers of CI artifacts that run no scripts. The script removes it.
fn plain_table(trends: &Trends) -> String {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut html = format!("<section id=\"plain\">\n<p>{}</p>\n<table>\n", table::totals(trends));
    html.push_str("<tr><th>Verdict<th>Runs hit<th>Rule<th>Failure<th>Tests\n");
    for trend in &trends.groups {
        let tests = trend.tests.iter().copied().collect::<Vec<_>>().join("; ");
        let cells = [&table::verdict(trend), &table::figures(trend), trend.rule, trend.summary, &tests].map(escaped);
        html.extend(["<tr><td>", &cells.join("<td>"), "\n"]);
    }
    html + "</table>\n</section>\n"
}

#[cfg(test)]
mod tests {
    use super::super::samples::alert;
    use super::*;

    #[test]
    fn no_text_of_an_alert_reaches_the_file_as_markup() {
        let markup = "</script><!--<b>";
        let mut alert = Alert { test: Some(format!("reads \"{markup}\"")), ..alert(markup, 1, 1) };
        (alert.summary, alert.rule, alert.evidence) = (markup.into(), markup.into(), vec![markup.into()]);
        let mut out = Vec::new();
        write_html(&mut out, &[alert], &[]).unwrap();
        let html = String::from_utf8(out).unwrap();
        assert!(html.contains("reads \"&lt;/script&gt;&lt;!--&lt;b&gt;\""));
        assert_eq!(["</script>", "<!--", "<b>"].map(|tag| html.matches(tag).count()), [3, 0, 0]);
    }
}
