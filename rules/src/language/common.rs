//! What every rule would otherwise have to say for itself.

use std::sync::LazyLock;

use flakewatch_parsers::{Line, is_echo, names_a_test};
use memchr::memmem::Finder;

use super::fields::add_absent;
use super::pattern::Pattern;
use crate::Fields;

static POD_KEY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("pod="));
static NAMESPACE_KEY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("namespace="));
static GREP: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("grep "));

/// How kubectl, event recorders, the e2e framework and the kubelet name the pod that a line is about.
static POD_MENTIONS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let sources = [
        "{^}{namespace}{_:space}{_}{_:space}Warning{_:space}{_}{_:space}{_:pod|Pod}/{pod}",
        " pod/{pod}",
        "Warning{_:space}{_}{_:space}Pod/{pod}",
        r#"object="{namespace}/{pod}"{_:text} kind="Pod""#,
        r#"Kind:"Pod", Namespace:"{namespace}", Name:"{pod}""#,
        "event for {pod}: ",
        r#""{pod}_{namespace}({_})"#,
    ];
    sources.into_iter().map(|source| Pattern::new(source).expect("a tested pattern")).collect()
});

/// Whether `line` is a command or a test's name, which quotes a failure without being one.
pub(crate) fn only_quotes(line: &Line<'_>) -> bool {
    const STARTS: &[&str] = &["echo \"", "echo '", "echo -e ", "printf \"", "printf '"];
    let text = line.printed.trim_ascii_start();
    let is_search = |at: usize| matches!(text.as_bytes().get(at + "grep ".len()), Some(b'-' | b'"' | b'\''));
    is_echo(text)
        || STARTS.iter().any(|start| text.starts_with(start))
        || names_a_test(text)
        || GREP.find_iter(text.as_bytes()).any(is_search)
}

/// Adds the pod and namespace that a structured line names. With `try_harder`, also those that other lines do.
pub(crate) fn add_pod_and_namespace(fields: &mut Fields, line: &Line<'_>, try_harder: bool) {
    if let Some(reference) = line.field(&POD_KEY) {
        let (namespace, pod) = reference.split_once('/').unwrap_or(("", reference));
        add_absent(fields, [("namespace", namespace), ("pod", pod)]);
    }
    if try_harder {
        for pattern in POD_MENTIONS.iter() {
            if !fields.contains_key("pod") {
                pattern.add_captures(line, fields);
            }
        }
    }
    add_absent(fields, line.field(&NAMESPACE_KEY).map(|namespace| ("namespace", namespace)));
}
