//! What a name says about the value that stands under it, and what a value says about itself.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Name {
    /// `password`, `API_SECRET`: any value is a secret.
    Certain,
    /// `token`, which also comes before the words of an error.
    Token,
    /// `secret`, `credentials`, `hostKey`, which as often come before the name of an object.
    Doubtful,
    /// `key`, `auth`, or any name in a sentence: only what a machine made is a secret.
    Faint,
    /// `Authorization`, `Cookie`. Their usual values on one line have regexes, which keep the scheme readable.
    Header,
    /// `data`: its members are secrets if it belongs to a Secret.
    Data,
    /// `stringData`: its members are secrets.
    SecretData,
}

/// Every name that [`classify`] knows holds one of these, in any case.
pub(super) const WORDS: &[&str] =
    &["pass", "pwd", "secret", "token", "key", "cred", "auth", "cookie", "data", ".dockerc", "psk"];

/// Endings, in lower case and without separators.
const CERTAIN: &str = "password passwords passwd passphrase passcode dbpass adminpass userpass rootpass storepass \
    keypass apikey accesskey accountkey secretkey privatekey privkey signingkey encryptionkey masterkey sharedkey \
    sessionkey licensekey clientsecret appsecret apisecret consumersecret webhooksecret jwtsecret sharedsecret \
    signingsecret sessionsecret cookiesecret tokensecret secretkeybase dockerconfigjson dockercfg";
/// Endings that say how a value is spelled or which of several it is.
const QUALIFIERS: &str =
    "b64 base64 encoded value data json string bytes hex pem raw plain text hash content contents old new confirm";
/// Last words of a variable that says something about a secret and does not hold one.
const REFERENCES: &str = "NAME NAMES NAMESPACE NS FILE PATH DIR REF ID ARN URL URI ENDPOINT HOST PORT TTL TYPE \
    ENABLED DISABLED REQUIRED LENGTH SIZE COUNT LIMIT TIMEOUT EXPIRY EXPIRATION PROVIDER STORE MODE VERSION SOURCE \
    HELPER USER USERNAME POLICY PREFIX";

pub(super) fn classify(name: &str) -> Option<Name> {
    let letters: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    match &*letters {
        "data" => return Some(Name::Data),
        "stringdata" => return Some(Name::SecretData),
        _ if name == "PASS" => return None,
        _ if is_secret_variable(name) => return Some(Name::Certain),
        _ if ["keydata", "certificatedata", "authoritydata"].iter().any(|end| letters.ends_with(end)) => {
            return Some(Name::Certain);
        }
        _ => {}
    }
    // `x.secret` is a chart's value, where the name of a Secret is `x.secretName`. `v1.Secret` is a type.
    let lower = name.to_ascii_lowercase();
    if ["_pwd", "_secret", ".pass", "-pass"].iter().any(|end| lower.ends_with(end))
        || name.ends_with(".secret")
        || name == "Pwd"
    {
        return Some(Name::Certain);
    }
    let mut stem = &*letters;
    loop {
        if CERTAIN.split(' ').any(|end| stem.ends_with(end)) {
            return Some(Name::Certain);
        }
        let unqualified = QUALIFIERS.split(' ').find_map(|end| stem.strip_suffix(end));
        match unqualified.or_else(|| stem.strip_suffix(|last: char| last.is_ascii_digit())) {
            Some(shorter) => stem = shorter,
            None => break,
        }
    }
    let ends_with_any = |ends: &[&str]| ends.iter().any(|end| stem.ends_with(end));
    if ends_with_any(&["token"]) {
        Some(Name::Token)
    } else if ends_with_any(&["authorization", "cookie"]) {
        Some(Name::Header)
    } else if ends_with_any(&["publickey", "pubkey", "cachekey", "restorekey"]) {
        None
    } else if stem == "key" || ends_with_any(&["auth"]) {
        Some(Name::Faint)
    } else {
        ends_with_any(&[
            "secret",
            "secrets",
            "tokens",
            "credential",
            "credentials",
            "creds",
            "key",
            "pass",
            "pwd",
            "psk",
        ])
        .then_some(Name::Doubtful)
    }
}

/// Whether `name` is spelled like a variable of the environment.
pub(super) fn is_variable(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn is_secret_variable(name: &str) -> bool {
    let last = name.rsplit('_').next().unwrap_or(name);
    if !is_variable(name) || REFERENCES.split(' ').any(|word| word == last) {
        return false;
    }
    let is_telling =
        |word: &str| matches!(word, "SECRET" | "PASSWORD" | "TOKEN" | "CREDENTIAL" | "CREDENTIALS" | "CREDS");
    name.split('_').any(is_telling)
        || ["TOKEN", "SECRET", "_PASS", "_PSK"].iter().any(|end| name.ends_with(end))
        || (name.ends_with("_KEY") && !name.contains("PUB"))
}

/// Whether `word` looks made by a machine or chosen as a password, and not like a name or a word of an error.
pub(super) fn looks_random(word: &[u8]) -> bool {
    if word.len() < 7
        || !word.iter().any(u8::is_ascii_alphabetic)
        || is_error_name(word)
        || is_path(word)
        || word.contains(&b' ')
    {
        return false;
    }
    let has_digit = |part: &[u8]| part.iter().any(u8::is_ascii_digit);
    let mut runs = word.split(|byte| !byte.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= word.len().min(20) && has_digit(run))
        || looks_generated(word)
        || (has_digit(word) && word.iter().any(|byte| b"!#$^*+".contains(byte)))
}

/// Whether `word` mixes cases as random text does. In `TestWaitForSync` most letters are in runs of one case.
pub(super) fn looks_generated(word: &[u8]) -> bool {
    let in_runs = |is_of_case: fn(&u8) -> bool, least: usize| -> usize {
        word.split(|byte| !is_of_case(byte)).map(<[u8]>::len).filter(|&length| length >= least).sum()
    };
    let is_padding = |byte: &&u8| **byte == b'=';
    let capitals = in_runs(u8::is_ascii_uppercase, 1);
    let in_words = in_runs(u8::is_ascii_lowercase, 3) + in_runs(u8::is_ascii_uppercase, 5);
    word.len() >= 12
        && word.iter().rev().skip_while(is_padding).all(|byte| byte.is_ascii_alphanumeric() || b"+/_-.~".contains(byte))
        && word.iter().any(u8::is_ascii_lowercase)
        && capitals * 8 >= word.len()
        && in_words * 5 < word.len() * 2
}

/// Whether `value` could be a token. One that `is_set_off`, by quotes or `=`, cannot be a word of an error.
pub(super) fn looks_like_token(value: &[u8], is_set_off: bool) -> bool {
    let length = value.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.~+/%=-".contains(byte)).count();
    let word = &value[..length];
    if is_set_off {
        return length >= 8 || looks_random(value);
    }
    !is_error_name(word) && (length >= 24 || (length >= 9 && word.iter().any(u8::is_ascii_digit)))
}

fn is_error_name(word: &[u8]) -> bool {
    let word = word.strip_suffix(b":").unwrap_or(word);
    word.ends_with(b"Error") || word.ends_with(b"Exception")
}

/// Base64 can start with a slash too, but it has many capitals.
pub(super) fn is_path(word: &[u8]) -> bool {
    let capitals = word.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    let is_rooted = [&b"/"[..], b"./", b"~/"].iter().any(|root| word.starts_with(root));
    is_rooted && word[1..].contains(&b'/') && capitals * 8 < word.len()
}

/// Whether `word` says that there is no value, or only whether there is one.
pub(super) fn is_placeholder(word: &[u8]) -> bool {
    let closers = word.iter().rev().take_while(|byte| b")]}".contains(byte)).count();
    let placeholders = ["", "***", "nil", "null", "<nil>", "<none>", "<set", "true", "false", "YES", "NO"];
    placeholders.iter().any(|known| known.as_bytes() == &word[..word.len() - closers])
}
