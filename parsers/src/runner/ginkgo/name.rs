//! A Ginkgo spec's name, which each layout and report prints in its own way.

use super::marks::DELIMITER;
use crate::crash::go::location;

pub(super) const MAX_NAME_BYTES: usize = 2048;

const NODES: &[&str] = &[
    "It",
    "BeforeEach",
    "JustBeforeEach",
    "AfterEach",
    "JustAfterEach",
    "BeforeAll",
    "AfterAll",
    "DeferCleanup",
    "DeferCleanup (Each)",
    "DeferCleanup (All)",
    "ReportAfterEach",
    "ReportBeforeEach",
    "Measurement",
    "Top Level",
];

/// Whether `word` is a kind of node, of a spec or of the suite.
pub(super) fn is_node(word: &str) -> bool {
    NODES.contains(&word) || word == "DeferCleanup (Suite)" || (word.ends_with("Suite") && !word.contains(' '))
}

/// The kind of node that a name marks as failing.
pub(super) fn node_in(name: &str) -> Option<&'static str> {
    let bracketed = name.split('[').skip(1).filter_map(|part| Some(part.split_once(']')?.0));
    bracketed.filter_map(|inner| NODES.iter().copied().find(|node| *node == inner)).find(|node| *node != "Top Level")
}

/// The name that a verbose suite printed when the spec began, given the lines since, newest first. `None` until they reach back that far.
pub(super) fn running_spec(lines: &[&str]) -> Option<String> {
    let count = lines.iter().position(|line| line.trim_ascii_end() == DELIMITER)?;
    let mut lines = lines[..count].to_vec();
    lines.reverse();
    Some(Title::of(&lines)?.name)
}

/// What a verbose suite prints when a spec begins: each part of its name, with that part's location below it.
pub(super) struct Title<'a> {
    pub name: String,
    pub location: &'a str,
    pub lines: usize,
}

impl<'a> Title<'a> {
    /// The title with which `lines` start.
    pub fn of(lines: &[&'a str]) -> Option<Title<'a>> {
        let pairs = lines.chunks_exact(2).map_while(|pair| Some((pair[0], location(pair[1])?)));
        let (parts, locations): (Vec<&str>, Vec<&str>) = pairs.unzip();
        let name = Some(plain_name(&parts.join(" "))).filter(|name| !name.is_empty())?;
        Some(Title { name, location: locations.last()?, lines: 2 * parts.len() })
    }
}

/// A spec's name without the mark of the failing node, which each layout puts in another place.
pub(crate) fn plain_name(name: &str) -> String {
    let present = NODES.iter().filter(|node| name.contains(**node));
    let name = present.fold(name.to_owned(), |name, node| name.replace(&format!("[{node}]"), " "));
    let mut words: Vec<&str> = name.split_ascii_whitespace().filter(|word| *word != "TOP-LEVEL").collect();
    // v1 names a suite's own node twice: `[BeforeSuite] BeforeSuite`.
    words.dedup_by(|second, first| {
        first.strip_prefix('[').and_then(|node| node.strip_suffix(']')) == Some(second) && second.ends_with("Suite")
    });
    if let [node @ ("BeforeSuite" | "AfterSuite")] = words[..] {
        return format!("[{node}]");
    }
    let mut name = words.join(" ");
    name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
    name
}
