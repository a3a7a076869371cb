//! The page's files. The live page fetches what the saved one has embedded.
//!
//! Verdicts are reached here, and the scripts only filter and draw. They set text and never markup, and the
//! content security policy makes the browser hold them to that.

mod overview;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};

use flakewatch_rules::{Alert, RunRecord};

pub use self::overview::overview_json;
use super::rows::Table;
use super::trends::{Trends, newest};

const TEMPLATE: &str = include_str!("page.html");
pub const STYLE: &str = include_str!("page.css");
/// Plain scripts that share one scope: modules could not import each other inside a single saved file.
pub const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("address.js"),
    include_str!("data.js"),
    include_str!("figures.js"),
    include_str!("charts.js"),
    include_str!("badges.js"),
    include_str!("listing.js"),
    include_str!("now.js"),
    include_str!("failures.js"),
    include_str!("tests.js"),
    include_str!("runs.js"),
    include_str!("evidence.js"),
    include_str!("alerts.js"),
    include_str!("details.js"),
    include_str!("timeline.js"),
    include_str!("controls.js"),
    include_str!("redraw.js"),
    include_str!("main.js"),
);
/// What both kinds of page forbid.
pub const POLICY: &str =
    "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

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
    let Table { rows, totals, .. } = Table::of_failures(trends);
    let mut html = format!("<section id=\"plain\">\n<p>{totals}</p>\n<table>\n");
    html.push_str("<tr><th>Verdict<th>Runs hit<th>Failure<th>Details\n");
    for row in &rows {
        let cells = [&row.verdict_name(), &row.figures, row.title].map(escaped);
        let details: Vec<String> = row.details().map(|(name, text)| format!("{name}: {}", escaped(text))).collect();
        html.extend(["<tr><td>", &cells.join("<td>"), "<td>", &details.join("<br>"), "\n"]);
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
