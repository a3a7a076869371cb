//! The secrets that are known by their shape, or by the header, address or command that they stand in.
//!
//! Compiling a regex takes longer than scanning a small log, so each waits until one of its words is seen.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::prefilter::CaselessWords;

struct Kind {
    /// The regex cannot match without one of these, in any case. `|` separates them.
    words: &'static str,
    /// Its groups are the secret, or else all of it. A branch with no group shields a look-alike.
    regex: &'static str,
}

/// What stands between the name of a header and its value, in HTTP, JSON and Go's dumps of a header map.
macro_rules! header_is {
    () => {
        r#"\\*["']?[:=](?:[ \t\[{\\"']|\]string|\([\w\[\] =]+\)|<[\w\[\] |:,]+>)*"#
    };
}

/// A value in escaped, double or single quotes.
macro_rules! quoted {
    () => {
        r#"\\+"((?:[^"\\\n]|\\+[^"\\\n])+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)"#
    };
}

/// A command's next argument, unless it is a flag.
macro_rules! argument {
    () => {
        concat!("(?:", quoted!(), r#"|([^\s"'\\-][^\s"']*))"#)
    };
}

const KINDS: &[Kind] = &[
    // Headers.
    Kind { words: "bearer", regex: r"(?i)bearer(?:[ \t]+|%20)([\w.~+/=-]*[0-9.=_-][\w.~+/=-]{5,}|[\w.~+/=-]{20,})" },
    Kind {
        words: "authorization",
        regex: concat!(
            "(?i)authorization",
            header_is!(),
            r#"(?:(?:basic|bearer|token|negotiate|apikey) +([^\s"'\]\\]+)"#,
            r"|(?:[a-z-]+ )?([a-z]*[0-9][\w.~+/=-]{12,}|[\w+/=-]{32,}))",
        ),
    },
    Kind {
        words: "cookie",
        regex: concat!("(?i)cookie", header_is!(), r#"[\w.-]+=((?:[^\s"'\]\\;]|\\*"[\w.~+/%=-]+\\*"|; ?[\w.-]+=)+)"#),
    },
    // Tokens and keys that say what they are.
    Kind { words: "eyJ", regex: r"eyJ[\w-]{6,}\.[\w-]{4,}(?:\.[\w-]*)*" },
    Kind { words: "AKIA|ASIA", regex: r"(?:AKIA|ASIA)[A-Z0-9]{16}" },
    Kind { words: "AIza|ya29.|GOCSPX-", regex: r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}" },
    Kind { words: "Q~", regex: r"[\w.~-]{3}[0-9]Q~[\w.~-]{31,}" },
    Kind {
        words: "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|glrt-|glcbt-|gldt-|glptt-|gloas-|glagent-|ATATT3|ATCTT3|ATBB",
        regex: r"(?:gh[pousr]_|github_pat_|gl(?:pat|rt|cbt|dt|ptt|oas|agent)-|AT[AC]TT3|ATBB)[\w=-]{16,}(?:\.[\w-]+)*",
    },
    Kind {
        words: "sha256~|k8s-aws-v1.|hvs.|hvb.|dop_v1_|dckr_pat_|xox|xapp-|AGE-SECRET-KEY-|pypi-AgE|npm_|hooks.slack.com",
        regex: concat!(
            r"(?:sha256~|k8s-aws-v1\.|hv[sb]\.|dop_v1_|dckr_pat_|xox[abeprs]-|xapp-|AGE-SECRET-KEY-|pypi-AgE)[\w-]{16,}",
            r"|npm_[A-Za-z0-9]{36}|hooks\.slack\.com/[a-z]+/[\w/]{20,}",
        ),
    },
    // Private keys as text. Then PEM and kubeconfig files in base64, and PEM as Go prints bytes.
    Kind { words: "PRIVATE KEY", regex: r"(?s)-----BEGIN[A-Z0-9 ]* PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\z)" },
    Kind {
        words: "LS0tLS1CRUdJTi|YXBpVmVyc2lvbjogdjEK",
        regex: r"(?:LS0tLS1CRUdJTi|YXBpVmVyc2lvbjogdjEK)[A-Za-z0-9+/=]+",
    },
    Kind {
        words: "45 66 69 71|45, 66, 69, 71|0x2d, 0x42, 0x45",
        regex: r"(?:45,? ){5}66,? 69,? 71(?:,? [0-9]+)+|(?:0x2d, ){5}0x42, 0x45(?:, 0x[0-9a-f]+)+",
    },
    // Addresses. Digits and a slash after the colon are a port and a path.
    Kind {
        words: "@",
        regex: concat!(
            r#"://[^\s/@]*@sha256:|://[\w.-]+:[0-9]+,|https?://([\w~-]{20,})(?::([^\s/"']*))?@"#,
            r#"|://[^\s:/"'\[]*:([^\s/"']+|[0-9]*[^\s"'0-9/@][^\s"',@]*)@|:([^\s:"']+)@(?:tcp|unix)\("#,
        ),
    },
    // Maven's settings, .netrc and Docker's configuration.
    Kind { words: "<passw|machine ", regex: r"(?i)<passw(?:or)?d>([^<\n]+)|machine \S+\s+login \S+\s+password (\S+)" },
    Kind { words: "\"auth", regex: r#""auth\\*": *\\*"?([A-Za-z0-9+/]{12,}=*)"# },
    Kind {
        words: "sig=|signature=",
        regex: r#"(?i)(?:[?&]sig|signature)=\\*["']?([\w.~+/%=-]{8,}(?::[\w.~+/%=-]+)*)"#,
    },
    // Commands. Each has its own regex, or a search that fails for one would be repeated for each match of another.
    Kind {
        words: "curl ",
        regex: r#"curl (?:[^\n|;&]*? )??(?:-[A-Za-z]*u ?|--(?:proxy-)?user[ =])["']?[^\s:"']*:([^\s"']+)"#,
    },
    Kind { words: "creds", regex: r#"--[a-z-]*creds[ =]["']?[^\s:"']*:([^\s"']+)"# },
    Kind { words: " login ", regex: concat!(r"\w login (?:[^\n|;&]*? )??-p[ =]", argument!()) },
    Kind { words: "sshpass", regex: concat!("sshpass -p ?", argument!()) },
    Kind {
        words: "mysql|mariadb",
        regex: concat!(r"(?:mysql|mariadb)(?:-?dump|-?admin)? (?:[^\n|;&]*? )??-p", argument!()),
    },
    Kind { words: "redis-cli", regex: concat!(r"redis-cli (?:[^\n|;&]*? )??-a ", argument!()) },
];

/// Every kind's words, and the kind of each.
static WORDS: LazyLock<(CaselessWords, Vec<usize>)> = LazyLock::new(|| {
    let words = KINDS.iter().zip(0..).flat_map(|(kind, index)| kind.words.split('|').map(move |word| (word, index)));
    let (words, kinds): (Vec<_>, Vec<_>) = words.unzip();
    (CaselessWords::new(words), kinds)
});

static REGEXES: [OnceLock<Regex>; KINDS.len()] = [const { OnceLock::new() }; KINDS.len()];

/// The regexes of the kinds that `text` may hold.
pub(super) fn possible_in<'a>(text: &[u8]) -> impl Iterator<Item = &'a Regex> {
    let (words, kind_of_word) = &*WORDS;
    let mut is_possible = [false; KINDS.len()];
    words.find(text, |word, _| is_possible[kind_of_word[word]] = true);
    let compile = |kind: usize| RegexBuilder::new(KINDS[kind].regex).unicode(false).build().expect("a tested regex");
    (0..KINDS.len()).filter(move |&kind| is_possible[kind]).map(move |kind| REGEXES[kind].get_or_init(|| compile(kind)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_regex_compiles() {
        let all_words: String = KINDS.iter().map(|kind| kind.words).collect();
        assert_eq!(possible_in(all_words.as_bytes()).count(), KINDS.len());
    }
}
