//! The names that the kubelet and logrotate give to the older files of a log.

use std::cmp::Reverse;

/// A file's place among the files of its log. The oldest sorts first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Age {
    /// logrotate's `.2`, `.1`.
    Numbered(Reverse<u16>),
    /// logrotate's `-20260301`.
    Dated(String),
    /// The kubelet's `.20260301-120000`.
    Kubelet(String),
    Live,
}

/// The name that a rotated file had, and its age.
pub fn before_rotation(name: &str) -> Option<(&str, Age)> {
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let are_digits = |text: &str, count: usize| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((base, suffix)) = name.rsplit_once('.') {
        if suffix.split_once('-').is_some_and(|(day, time)| are_digits(day, 8) && are_digits(time, 6)) {
            return Some((base, Age::Kubelet(suffix.into())));
        }
        if (1..=3).any(|count| are_digits(suffix, count)) {
            return Some((base, Age::Numbered(Reverse(suffix.parse().ok()?))));
        }
    }
    let (base, day) = name.rsplit_once('-').filter(|(_, day)| are_digits(day, 8))?;
    Some((base, Age::Dated(day.into())))
}

/// The log that a saved file is a part of, and its age. `run.2` or `build-20260301` may well be a whole log.
pub fn part_of_log(name: &str) -> (&str, Age) {
    before_rotation(name).filter(|(log, _)| log.ends_with(".log")).unwrap_or((name, Age::Live))
}

/// Whether the file `later` goes on where `earlier` stops.
pub fn continues(earlier: &str, later: &str) -> bool {
    let ((log, age), (later_log, later_age)) = (part_of_log(earlier), part_of_log(later));
    log == later_log && age < later_age
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotated_names_sort_oldest_first() {
        let names = ["a.log.10.gz", "a.log.2", "a.log-20260228", "a.log.20260301-110000.gz", "a.log.20260301-120000"];
        let rotations = names.map(|name| before_rotation(name).unwrap());
        assert!(rotations.iter().all(|(base, _)| *base == "a.log"));
        assert!(rotations.is_sorted());
        for name in ["0.log", "a.log.20260301-120000.tmp", "build-1", "a.tar.gz", "a.log.12345"] {
            assert_eq!(before_rotation(name), None, "{name}");
        }
    }
}
