//! The kinds of secret that are known without configuration.
//!
//! Compiling a regex takes longer than scanning a small log, so each waits until one of its words is seen.

use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::bytes::{Regex, RegexBuilder};

struct Kind {
    /// The regex cannot match without one of these, in any case. `|` separates them.
    words: &'static str,
    /// Its groups are the secret, or else all of it. A branch with no group shields a look-alike.
    regex: &'static str,
}

/// What stands between a name and its value in JSON, YAML, INI, Go's dumps and the shell, at any depth of quoting.
macro_rules! is {
    () => {
        r#"\\*["']?(?: *=> *| += +|=| ?:[ \t]*)"#
    };
}

/// A value in escaped, double or single quotes.
macro_rules! quoted {
    () => {
        r#"\\+"((?:[^"\\\n]|\\+[^"\\\n])+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)"#
    };
}

macro_rules! value {
    () => {
        concat!("(?:", quoted!(), r#"|([^\s"',;:&\\][^\s"',;&]*))"#)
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
            r#"(?i)authorization\\*["']?[:=][ \t\[\\"']*(?:\]string\{\\*")?"#,
            r#"(?:(?:basic|bearer|token|negotiate|apikey) +([^\s"'\]\\]+)"#,
            r"|(?:[a-z-]+ )?([a-z]*[0-9][\w.~+/=-]{12,}|[\w+/=-]{32,}))",
        ),
    },
    Kind {
        words: "cookie",
        regex: r#"(?i)cookie\\*["']?:[ \[\\"']*[\w.-]+=((?:[^\s"'\]\\;]|\\*"[\w.~+/%=-]+\\*"|; ?[\w.-]+=)+)"#,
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
    // Values that their names give away.
    Kind {
        words: "passw|pwd|passphrase|_pass|secret_|secret-|secretkey|secretaccess|_secret|-secret|clientsecret|apikey|\
                api_key|api-key|accountkey|sharedaccesskey|-data|private_key",
        regex: concat!(
            r#"(?i)/etc/passwd|/[\w.-]+\\*"?: [a-z]+ [a-z"\\]|using password: (?:YES|NO)\b"#,
            r"|(?:passw(?:or)?d|[_;]pwd|passphrase|(?-i:_PASS)|secret[_-]?(?:access[_-]?)?key",
            r"|client[_-]?secret|_secret|api[_-]?key|accountkey|sharedaccesskey|private_key",
            r"|(?:key|certificate|authority)-data)",
            is!(),
            value!(),
        ),
    },
    Kind { words: "<passw|machine ", regex: r"(?i)<passw(?:or)?d>([^<\n]+)|machine \S+\s+login \S+\s+password (\S+)" },
    Kind {
        words: "\"auth|.dockerc",
        regex: r#"(?:"auth\\*"|\.docker(?:configjson|cfg)\\*"?): *\\*"?([A-Za-z0-9+/]{12,}=*)"#,
    },
    // `token: ` also comes before the words of an error, so an unquoted value must look random.
    Kind {
        words: "token|sig=|signature=",
        regex: concat!(
            r"(?i)token: [a-z]+(?:Exception|Error)\b",
            r#"|(?:token\\*["']?(?:=| = )|[?&]sig=|signature=|(?:private|\bx-[\w-]+)-token: *\[?)\\*["']?"#,
            r#"([\w.~+/%=-]{8,}(?::[\w.~+/%=-]+)*)|token\\*["']? ?:[ \t]*(?:\\*["']([\w.~+/=-]{8,})"#,
            r"|([\w.~+/=-]*[0-9][\w.~+/=-]{8,}|[\w.~+/=-]{4,}[0-9][\w.~+/=-]{4,}",
            r"|[\w.~+/=-]{8,}[0-9][\w.~+/=-]*|[\w.~+/=-]{24,}))",
        ),
    },
    // A container's variable, whose name and value are separate fields.
    Kind {
        words: "passw|_pass|_pwd|token|secret|apikey|_key|accesskey|privatekey",
        regex: concat!(
            r#"(?:PASSW(?:OR)?D|_PASS|_PWD|TOKEN|SECRET|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)[\\"',\s]+[Vv]alue"#,
            is!(),
            value!(),
        ),
    },
    // Flags, with the value after a space or as the next item of a list.
    Kind {
        words: "-passw|-passphrase|-token|-secret|-key|-apikey",
        regex: concat!(
            r"--[\w-]+(?:=(?:true|false)\b| (?:is|has|must|via|flag|or|and|to) )",
            r"|--(?:[\w-]*-)?(?:passw(?:or)?d|passphrase|token|client-secret|api-?key|(?:secret|secret-access|certificate)-key)",
            r#"(?:[ \t]+|=|\\*["'], *|["']?\n *- )"#,
            argument!(),
        ),
    },
    Kind {
        words: "curl |creds",
        regex: r#"(?:curl (?:[^\n|;&]*? )?(?:-[A-Za-z]*u ?|--(?:proxy-)?user[ =])|--[a-z-]*creds[ =])["']?[^\s:"']*:([^\s"']+)"#,
    },
    Kind {
        words: " login |sshpass|mysql|mariadb|redis-cli",
        regex: concat!(
            r"(?:\w login (?:[^\n|;&]*? )?-p[ =]|sshpass -p ?|(?:mysql|mariadb)(?:-?dump|-?admin)? (?:[^\n|;&]*? )?-p",
            r"|redis-cli (?:[^\n|;&]*? )?-a )",
            argument!(),
        ),
    },
];

/// Every kind's words, and the kind of each.
static WORDS: LazyLock<(AhoCorasick, Vec<usize>)> = LazyLock::new(|| {
    let words = KINDS.iter().zip(0..).flat_map(|(kind, index)| kind.words.split('|').map(move |word| (word, index)));
    let (words, kinds): (Vec<_>, Vec<_>) = words.unzip();
    let mut builder = AhoCorasick::builder();
    builder.kind(Some(AhoCorasickKind::DFA)).ascii_case_insensitive(true);
    (builder.build(words).expect("a few short words"), kinds)
});

static REGEXES: [OnceLock<Regex>; KINDS.len()] = [const { OnceLock::new() }; KINDS.len()];

/// The regexes of the kinds that `text` may hold.
pub(super) fn possible_in<'a>(text: &str) -> impl Iterator<Item = &'a Regex> {
    let (words, kind_of_word) = &*WORDS;
    let mut is_possible = [false; KINDS.len()];
    if words.is_match(text) {
        words.find_overlapping_iter(text).for_each(|word| is_possible[kind_of_word[word.pattern().as_usize()]] = true);
    }
    let compile = |kind: usize| RegexBuilder::new(KINDS[kind].regex).unicode(false).build().expect("a tested regex");
    (0..KINDS.len()).filter(move |&kind| is_possible[kind]).map(move |kind| REGEXES[kind].get_or_init(|| compile(kind)))
}

#[cfg(test)]
mod tests {
    use super::super::{MASK, Redactor};
    use super::*;

    fn clean(text: &str) -> String {
        Redactor::default().clean_lines(&text.lines().map(str::to_owned).collect::<Vec<_>>()).join("\n")
    }

    /// Each form has `{}` where the secret stands.
    #[track_caller]
    fn assert_removed(secret: &str, forms: &[&str]) {
        for form in forms {
            assert_eq!(clean(&form.replace("{}", secret)), form.replace("{}", MASK));
        }
    }

    #[test]
    fn every_regex_compiles() {
        let all_words: String = KINDS.iter().map(|kind| kind.words).collect();
        assert_eq!(possible_in(&all_words).count(), KINDS.len());
    }

    #[test]
    fn a_password_is_removed_wherever_its_name_stands() {
        let forms = [
            "PGPASSWORD={} psql",
            "DB_PASS={} run",
            "Server=a;Uid=b;Pwd={};",
            "aws_secret_access_key = {}",
            "Endpoint=sb://a/;SharedAccessKeyName=r;SharedAccessKey={}",
            "    client-key-data: {}",
            r#"password => "{}""#,
            r#"{"password" : "{}","a":1}"#,
            r#"{\\\"password\\\":\\\"{}\\\"}"#,
            "<password>{}</password>",
            "machine git.test\nlogin me\npassword {}",
            "{'name': 'DB_PASSWORD', 'value': '{}'}",
            "EnvVar{Name:DB_PASSWORD,Value:{},ValueFrom:nil,}",
            r#"{"name":"API_TOKEN","value":"{}"}"#,
            r#"{\"name\":\"API_TOKEN\",\"value\":\"{}\"}"#,
            "    - name: SIGNING_SECRET\n      value: {}",
        ];
        assert_removed("hunter2", &forms);
        assert_removed(r#"two \"quoted\" words"#, &[r#"{"password":"{}","a":1}"#]);
    }

    #[test]
    fn a_password_is_removed_from_commands() {
        let forms = [
            "run --password={} now",
            "run --db-password\t{} now",
            "run --token={} now",
            "run --api-key '{}' now",
            "kubeadm join --certificate-key {}",
            r#"Args:["--password", "{}"]"#,
            "  - --client-secret\n  - {}",
            "curl -u admin:{} https://a.test",
            "curl -X PUT -sSu 'admin:{}' https://a.test",
            "skopeo copy --dest-creds=me:{} a b",
            "docker login -u me -p {} registry.test",
            "sshpass -p {} ssh -p 22 host",
            "mysqldump -h db -P3306 -p{} --user=root shop",
            "redis-cli -h cache -a {} ping",
        ];
        assert_removed("hunter2", &forms);
    }

    #[test]
    fn a_password_is_removed_from_addresses() {
        for secret in ["hunter2", "p@ss", "1a/b+c"] {
            assert_removed(
                secret,
                &[
                    "postgres://app:{}@db/app",
                    "redis://:{}@cache:6379",
                    "pg://me@corp:{}@db",
                    "app:{}@tcp(db:3306)/app",
                ],
            );
        }
        assert_removed(&"0a".repeat(20), &["git clone https://{}@git.test/a.git", "GET /blob?sv=1&sig={}"]);
    }

    #[test]
    fn a_token_is_removed_after_its_name() {
        let forms = [
            "curl -H 'Authorization: Bearer {}' x",
            "Authorization: Basic {}",
            "Authorization: {}",
            "Authorization: SSWS {}",
            r#"Header{"Authorization":[]string{"Basic {}"}}"#,
            "?auth=Bearer%20{}",
            "PRIVATE-TOKEN: {}",
            "Cookie: session={}",
            "    token: {}",
            r#"{"auths":{"registry.test":{"auth":"{}"}}}"#,
            "  .dockerconfigjson: {}",
        ];
        assert_removed("ab3dEf6hIj9lMn2p", &forms);
        assert_removed("abcdefgh1ijklm", &["token: {}"]);
        assert_removed("abcdefgh:ijklmnop", &["token={}"]);
        assert_removed(r#"; session="hunter2""#, &["Cookie: a={}"]);
        assert_removed("onlyletters", &[r#"Config{BearerToken:"{}"}"#, r#""access_token": "{}""#, "X-Auth-Token: {}"]);
    }

    #[test]
    fn a_key_is_removed_by_its_shape() {
        let prefixes = "AIza ya29. GOCSPX- abc8Q~ ghp_ github_pat_ glpat- glcbt- ATATT3 ATBB sha256~ k8s-aws-v1. hvs. \
                        dop_v1_ dckr_pat_ xoxb- AGE-SECRET-KEY- npm_ hooks.slack.com/services/ LS0tLS1CRUdJTi \
                        YXBpVmVyc2lvbjogdjEK";
        let keys = prefixes.split(' ').map(|prefix| format!("{prefix}{}", "x".repeat(36))).chain([
            format!("eyJ{0}.eyJ{0}.{0}", "aB3".repeat(5)),
            format!("AKIA{}", "EXAMPLE0".repeat(2)),
            format!("{:?}", b"-----BEGIN A").trim_matches(['[', ']']).replace(',', ""),
            b"-----BEGIN A".map(|byte| format!("{byte:#x}")).join(", "),
        ]);
        keys.for_each(|key| assert_removed(&key, &["got [{}] back"]));
        assert_removed(r"\nMIIEow\n", &["-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----"]);
    }

    #[test]
    fn talk_of_secrets_is_kept() {
        for text in [
            r#"secret="shop/db-tls" not found"#,
            "failed to fetch token: connection refused",
            "failed to refresh token: NoCredentialProviders",
            "failed to get token: InvalidIdentityTokenException",
            "auth::password::tests::rejects_short",
            "open /run/secrets/api-key: permission denied",
            r#"error syncing "shop/db-password": secret "db" not found"#,
            "Access denied for user 'app' (using password: YES)",
            "flag --token is required with --enable-bootstrap-token=true",
            "http://svc:8080,owner:me@corp.test",
            "invalid bearer token",
            "authorization: Unauthorized",
            "open /etc/passwd: permission denied",
            "image a:1@sha256:ab",
            "docker://nginx:latest@sha256:ab",
            "docker://registry.test:5000/shop/api@sha256:ab",
            "GET https://[::1]:443/@v/list",
            "docker run --user 1000:1000 -p 80:80 shop",
            "docker login --password-stdin && mkdir -p out",
            "kubectl logs mysql -n shop -p --tail 5",
            "kubeadm join --token-ttl 1h --token --help",
            "EnvVar{Name:DB_PASSWORD,Value:,ValueFrom:&EnvVarSource{",
            r#"password="" second_pass=true PWD=/src npm_config_cache_directory_of_the_build=/cache"#,
        ] {
            assert_eq!(clean(text), text);
        }
    }
}
