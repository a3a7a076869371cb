//! The link from an alert to its log, made from a template and the alert's source and times.
//!
//! Whoever writes a log chooses its labels, so a value can only fill its own place in the address.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Alert, Source, Span, suggestion};

const MAX_URL_BYTES: usize = 4096;
const TIMES: &[&str] = &["time", "from", "to", "time_ms", "from_ms", "to_ms"];
const POSITIONS: &[&str] = &["line", "partition", "offset"];

const ESCAPED_IN_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED_IN_VALUE.remove(b'/');
/// What no address may hold, though people type it, as in Grafana's JSON.
const ESCAPED_ANYWHERE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

/// Other braces are text, so that JSON and LogQL can be written as they are.
static HOLE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([A-Za-z_]+)(:path)?\}").expect("a tested regex"));
static SCHEME_AND_HOST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^https?://([0-9A-Za-z._-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?([/?#]|$)").expect("a tested regex")
});

/// Where the logs of some sources can be read.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogUrl {
    /// An address with holes such as `{namespace}`, `{run}` and `{from_ms}`.
    url: String,
    /// The sources that it is for. `*` is a wildcard.
    #[serde(default)]
    pub(crate) source: BTreeMap<String, String>,
    /// How far `from` and `to` reach past the alert's matches. The default is 5m.
    #[serde(default = "five_minutes")]
    margin: Span,
}

fn five_minutes() -> Span {
    Span { ms: 5 * 60_000 }
}

impl LogUrl {
    /// Fails with what is wrong and the text to point at.
    pub(crate) fn check(&self) -> Result<(), (String, String)> {
        let names = || Source::names().chain(POSITIONS.iter().copied()).chain(TIMES.iter().copied());
        if let Some(hole) = HOLE.captures_iter(&self.url).find(|hole| !names().any(|name| name == &hole[1])) {
            let help = suggestion(&hole[1], names()).unwrap_or_default();
            return Err((format!("a log's URL cannot use `{}`; {help}", &hole[1]), hole[0].to_owned()));
        }
        match web_address(&HOLE.replace_all(&self.url, "0")) {
            Some(_) => Ok(()),
            None => Err(("a log's URL must start with https://HOST or http://HOST".into(), self.url.clone())),
        }
    }

    /// `None` if it is for other sources, or the alert lacks a value.
    pub(crate) fn of(&self, alert: &Alert) -> Option<String> {
        if !alert.source.fits(&self.source) {
            return None;
        }
        // In a query language, escaping would depend on how deep the quotes are nested.
        let has_quotes = self.url.contains('"') || self.url.contains("%22");
        let (mut url, mut copied) = (String::new(), 0);
        for hole in HOLE.captures_iter(&self.url) {
            let value = self.value(&hole[1], alert)?;
            let is_path = hole.get(2).is_some();
            let climbs = if is_path { value.split('/').any(|part| part == "..") } else { value == ".." };
            if climbs || (has_quotes && value.contains(['"', '\\', '`'])) {
                return None;
            }
            let place = hole.get(0)?;
            url += &self.url[copied..place.start()];
            url.extend(utf8_percent_encode(&value, if is_path { ESCAPED_IN_PATH } else { ESCAPED_IN_VALUE }));
            copied = place.end();
        }
        web_address(&(url + &self.url[copied..]))
    }

    fn value(&self, name: &str, alert: &Alert) -> Option<String> {
        let (source, margin) = (&alert.source, SignedDuration::from_millis(self.margin.ms));
        let time: Timestamp = match name.trim_end_matches("_ms") {
            "time" => alert.first_seen?,
            "from" => alert.first_seen?.checked_sub(margin).ok()?,
            "to" => alert.last_seen?.checked_add(margin).ok()?,
            "line" => return source.line.map(|line| line.to_string()),
            "partition" => return source.partition.map(|partition| partition.to_string()),
            "offset" => return source.offset.map(|offset| offset.to_string()),
            _ => return source.get(name).map(str::to_owned),
        };
        Some(if name.ends_with("_ms") { time.as_millisecond().to_string() } else { format!("{time:.3}") })
    }
}

/// `text` as an address that a browser may open and that Alertmanager accepts, which refuses an alert with any other.
pub(crate) fn web_address(text: &str) -> Option<String> {
    let text = text.trim();
    let is_escape =
        |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    let mut url = String::new();
    for (index, piece) in text.split('%').enumerate() {
        if index > 0 {
            url += if is_escape(piece) { "%" } else { "%25" };
        }
        url.extend(utf8_percent_encode(piece, ESCAPED_ANYWHERE));
    }
    (SCHEME_AND_HOST.is_match(&url) && url.len() <= MAX_URL_BYTES).then_some(url)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn link(template: Value, source: Value) -> Option<String> {
        let alert = json!({
            "schema": 1, "id": "1", "revision": 1, "status": "firing", "rule": "a.b", "severity": "error", "retry": false,
            "summary": "", "fields": {}, "fingerprint": "2", "count": 1, "source": source, "evidence": [], "related": [],
            "first_seen": "2026-06-16T17:45:00Z", "last_seen": "2026-06-16T17:46:00Z", "links": [],
        });
        let template: LogUrl = serde_json::from_value(template).unwrap();
        template.check().unwrap();
        template.of(&serde_json::from_value(alert).unwrap())
    }

    #[test]
    fn a_value_stays_in_its_place() {
        let url = link(json!({"url": "https://ci.example/{job}/{run}?a=1"}), json!({"job": "a/b c&é#%41", "run": "?"}));
        assert_eq!(url.unwrap(), "https://ci.example/a%2Fb%20c%26%C3%A9%23%2541/%3F?a=1");
        let file =
            |name| link(json!({"url": "https://ci.example/{file:path}#{line}"}), json!({"file": name, "line": 7}));
        assert_eq!(file("out/a b.log").unwrap(), "https://ci.example/out/a%20b.log#7");
        assert_eq!(file("../../logout"), None);
        assert_eq!(link(json!({"url": "https://{cluster}.example/"}), json!({"cluster": "other.test/"})), None);
    }

    #[test]
    fn a_query_is_written_as_it_is_and_no_value_ends_its_quotes() {
        let template =
            json!({"url": r#"https://logs.example/?q={pod="{pod}"}&from={from_ms}&to={to}"#, "margin": "1m"});
        let expected =
            "https://logs.example/?q=%7Bpod=%22web-0%22%7D&from=1781631840000&to=2026-06-16T17%3A47%3A00.000Z";
        assert_eq!(link(template.clone(), json!({"pod": "web-0"})).unwrap(), expected);
        assert_eq!(link(template, json!({"pod": r#"a"} or {b="c"#})), None);
    }

    #[test]
    fn a_template_needs_its_sources_and_all_its_values() {
        let template = json!({"url": "https://ci.example/{run}", "source": {"job": "pull-*"}});
        assert!(link(template.clone(), json!({"job": "pull-e2e", "run": "7"})).is_some());
        assert_eq!(link(template.clone(), json!({"job": "nightly", "run": "7"})), None);
        assert_eq!(link(template, json!({"job": "pull-e2e"})), None);
    }

    #[test]
    fn only_a_web_address_is_one() {
        assert_eq!(web_address("http://[::1]:80/100% a%20b").unwrap(), "http://[::1]:80/100%25%20a%20b");
        for text in ["javascript:alert(1)", "ci.example/7", "https://", "https://a:b@c/", "https://a:x/", "https://a b"]
        {
            assert_eq!(web_address(text), None, "{text}");
        }
    }
}
