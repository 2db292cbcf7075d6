//! Secrets are replaced before any text is sent, stored or logged.

use crate::text::{self, CUT};
use redact_secret::DetectorRegistry;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use std::sync::{LazyLock, OnceLock};

const MASK: &str = "[REDACTED]";
/// Shorter values would match ordinary words.
const SHORTEST_KNOWN: usize = 12;

static CONFIGURED_KEY: OnceLock<String> = OnceLock::new();
static ENVIRONMENT_KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let secret = |name: &str| ["_KEY", "_TOKEN", "_SECRET", "PASSWORD"].iter().any(|end| name.ends_with(end));
    crate::env::all()
        .filter(|(name, _)| secret(name))
        .map(|(_, value)| value)
        .filter(|value| value.len() >= SHORTEST_KNOWN && !value.starts_with('/'))
        .collect()
});

thread_local! {
    static DETECTORS: Option<DetectorRegistry> = DetectorRegistry::with_built_in([]).ok();
}

/// Also hides the key that the settings hold, whatever its shape.
pub fn also_hide(key: &str) {
    if key.len() >= SHORTEST_KNOWN / 2 {
        let _ = CONFIGURED_KEY.set(key.to_owned());
    }
}

pub fn redact(text: &str) -> String {
    if text.len() < 8 {
        return text.to_owned();
    }
    let mut text = hide_in_code(&hide_named_values(&hide_loose_keys(&hide_key_blocks(text))));
    for known in ENVIRONMENT_KEYS.iter().chain(CONFIGURED_KEY.get()) {
        if text.contains(known) {
            text = text.replace(known, MASK);
        }
    }
    let found =
        DETECTORS.with(|all| redact_secret::run_detector_pipeline(&without_diff_markers(&text), all.as_ref()?).ok());
    // Text that cannot be scanned is not let through.
    let Some(found) = found else { return MASK.to_owned() };
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for range in found.iter().map(|finding| finding.range()) {
        clean.push_str(text.get(done..range.start()).unwrap_or_default());
        clean.push_str(MASK);
        done = range.end();
    }
    clean + text.get(done..).unwrap_or_default()
}

/// The detectors take the `+` of `+password = …` for a part of the name. No byte changes its place.
fn without_diff_markers(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.strip_prefix(['+', '-']).filter(|rest| !rest.starts_with(['+', '-'])) {
            Some(rest) => plain.extend([" ", rest]),
            None => plain.push_str(line),
        }
    }
    plain
}

/// Forms of source and configuration files that the detectors miss. Each is the words that a line must hold in
/// lower case, so that few patterns are ever compiled, and a pattern whose group is the secret.
const IN_CODE: [(&str, &str); 6] = [
    // `api_key: str = "…"`
    (
        "passw|secret|key|token",
        r#"(?i)(?:passw(?:or)?d|secret|(?:api|access|secret)_?key|token)(?:: *[\w&.\[\]|' ]{1,24})? *:?= *["']([\w!@#%^&*+=/.-]{6,})["']"#,
    ),
    ("define(", r#"define\( *["']?\w*(?:PASSWORD|SECRET|_KEY|_SALT|TOKEN)["']?, *["']?([^\s"'$()]{6,})["')]"#),
    // A password with `@` or `#` in it.
    ("://", r#"://[\w.%-]*:([^\s/"'`,${<]*[A-Za-z][^\s/"'`,]*)@"#),
    (";pwd=|accountkey=|accesskey=", r#"(?i)(?:;pwd|AccountKey|SharedAccessKey)=([^\s;"'${<]{6,})"#),
    ("env ", r"ENV +\w*(?:PASSWORD|SECRET|_KEY|TOKEN) +([^\s$/]\S{5,})"),
    ("password>|secret>|key>|token>", r"(?i)<(?:password|secret|api_?key|token)>([^\s<${]{6,})</"),
];

fn hide_in_code(text: &str) -> String {
    static PATTERNS: [OnceLock<Regex>; IN_CODE.len()] = [const { OnceLock::new() }; IN_CODE.len()];
    let mut clean = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let lower = if line.contains(['=', '@', '<', '(']) || line.contains("ENV ") {
            line.to_ascii_lowercase()
        } else {
            String::new()
        };
        let mut line = std::borrow::Cow::from(line);
        for ((_, form), pattern) in
            IN_CODE.iter().zip(&PATTERNS).filter(|((hints, _), _)| text::mentions(&lower, hints))
        {
            let pattern = pattern.get_or_init(|| Regex::new(form).expect("every pattern is tested"));
            let values = pattern.captures_iter(&line).filter_map(|found| found.get(1));
            // Without a digit it is more likely a name or a placeholder.
            let secrets: Vec<_> = values
                .filter(|value| value.as_str().contains(|c: char| c.is_ascii_digit()))
                .map(|value| value.range())
                .collect();
            secrets.into_iter().rev().for_each(|secret| line.to_mut().replace_range(secret, MASK));
        }
        clean.push_str(&line);
    }
    clean
}

/// The detectors want a whole private key, but `head`, a diff or our own cut can leave a part of one.
fn hide_key_blocks(text: &str) -> String {
    let in_block = text.contains("PRIVATE KEY");
    let base64 = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=');
    let mut clean = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !base64(c)) {
        let word = piece.trim_end_matches(|c| !base64(c));
        // 64 and 70 are the line lengths of PEM and OpenSSH; a diff marker or an escaped newline adds one.
        let key_line = matches!(word.len(), 64 | 65 | 70 | 71) || (in_block && word.len() >= 16);
        let kinds = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit];
        if key_line && kinds.iter().all(|kind| word.bytes().any(|b| kind(&b))) && looks_random(word) {
            clean.push_str(MASK);
            clean.push_str(&piece[word.len()..]);
        } else {
            clean.push_str(piece);
        }
    }
    clean
}

/// The detectors know each vendor's exact format. Formats change and pastes get cut, so a well-known prefix, or
/// "the password is", is enough here.
fn hide_loose_keys(text: &str) -> String {
    const PREFIXES: &str =
        "sk-|sk_live_|sk_test_|rk_live_|ghp_|gho_|ghs_|ghu_|github_pat_|glpat-|xoxb-|xoxp-|AKIA|AIza|npm_|hf_|pypi-";
    let token = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let mut clean = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c| !token(c)) {
        let word = piece.trim_end_matches(|c| !token(c));
        let mixed = || word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic);
        let prefixed = || {
            word.len() >= 20 && text::opens_with(word, PREFIXES) && word.split(['-', '_']).any(|part| part.len() >= 14)
        };
        let announced = || {
            let before = clean.trim_end_matches([' ', '"', '\'', '`', ':']);
            ["password is", "passphrase is", "token is", "secret is", "API key is", "api key is"]
                .iter()
                .any(|lead| before.ends_with(lead))
        };
        if word.len() >= 7 && (prefixed() || (mixed() && announced())) {
            clean.push_str(MASK);
            clean.push_str(&piece[word.len()..]);
        } else {
            clean.push_str(piece);
        }
    }
    clean
}

/// A shell line or an `.env` file names its secrets: `PGPASSWORD=…`, `--token …`, `mysql -p…`.
fn hide_named_values(text: &str) -> String {
    const NAMES: [&str; 8] = ["PASS", "PASSWD", "PASSWORD", "_PWD", "SALT", "SECRET", "TOKEN", "_KEY"];
    const FLAGS: &str = "--password --passwd --pass --token --secret --api-key --apikey --access-token --client-secret";
    let (mut clean, mut previous, mut takes_p) = (String::with_capacity(text.len()), "", false);
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let start = match word.split_once('=') {
            _ if previous.starts_with('-') && (text::among(previous, FLAGS) || (takes_p && previous == "-p")) => {
                Some(0)
            }
            _ if takes_p && word.starts_with("-p") => Some(2),
            Some((name, _)) if NAMES.iter().any(|end| name.ends_with(end)) || text::among(name, FLAGS) => {
                Some(name.len() + 1)
            }
            _ => None,
        };
        let is_secret = |value: &&str| {
            value.len() >= 6
                && value.contains(char::is_alphabetic)
                && value.contains(|c: char| c.is_ascii_digit())
                && !value.contains(['(', '[', '<'])
                && !value.starts_with(['$', '/', '-'])
        };
        match start.map(|start| word[start..].trim_matches(['"', '\'', '`', ';', ','])).filter(is_secret) {
            Some(value) => clean.push_str(&piece.replacen(value, MASK, 1)),
            None => clean.push_str(piece),
        }
        takes_p = !piece.ends_with('\n')
            && (takes_p
                || matches!(
                    word.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default(),
                    "mysql" | "mysqldump" | "mariadb" | "sshpass" | "login"
                ));
        previous = word;
    }
    clean
}

/// Whether a file is by its name a store of secrets, whose contents are best left out whole.
pub fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let ends = |endings: &str| endings.split(' ').any(|ending| name.ends_with(ending));
    ends(".pem .key .env id_rsa id_ed25519 .netrc") || (name.starts_with(".env.") && !ends("example sample"))
}

/// A path or a camel-case name has far fewer capitals than base64.
fn looks_random(word: &str) -> bool {
    word.bytes().filter(u8::is_ascii_uppercase).count() * 4 >= word.len()
}

/// A bounded piece of outside text that can only be read redacted.
///
/// Most of a long session is dropped unread, so redaction waits for the first read. It sees a margin beyond
/// each cut, so a secret that a cut falls inside is still found.
#[derive(Clone, Default)]
pub struct Excerpt {
    start: String,
    end: Option<String>,
    limit: usize,
    clean: OnceLock<String>,
}

const MARGIN: usize = 400;

impl Excerpt {
    pub fn new(text: &str, limit: usize) -> Excerpt {
        let window = limit / 2 + MARGIN;
        if text.len() <= 2 * window {
            return Excerpt { start: text.to_owned(), end: None, limit, clean: OnceLock::new() };
        }
        // Half a token would pass the detectors, so one that crosses the margin's edge goes whole.
        let token = |c: char| c.is_ascii_alphanumeric() || "_-+/=.:%".contains(c);
        let start = text::head(text, window).trim_end_matches(token).to_owned();
        let end = text::tail(text, window).trim_start_matches(token).to_owned();
        Excerpt { start, end: Some(end), limit, clean: OnceLock::new() }
    }

    /// Going by the text before redaction, where that is at hand, so as not to pay for it.
    pub fn is_shorter_than(&self, bytes: usize) -> bool {
        self.start.len().max(self.clean.get().map_or(0, String::len)) < bytes
    }

    pub fn as_str(&self) -> &str {
        self.clean.get_or_init(|| {
            let start = redact(&text::printable(&self.start));
            let Some(end) = &self.end else { return text::ends(&start, self.limit).into_owned() };
            let half = self.limit.saturating_sub(CUT.len()) / 2;
            format!("{}{CUT}{}", text::head(&start, half), text::tail(&redact(&text::printable(end)), half))
        })
    }
}

/// The redacted start and end of `text`, in at most `limit` bytes.
pub fn excerpt(text: &str, limit: usize) -> String {
    Excerpt::new(text, limit).as_str().to_owned()
}

impl std::fmt::Display for Excerpt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Excerpt {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Excerpt {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Excerpt { clean: String::deserialize(deserializer)?.into(), ..Excerpt::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    mod samples {
        include!("../tests/support/secrets.rs");
    }

    #[test]
    fn no_part_of_a_secret_survives_a_cut_at_any_place() {
        for (kind, line, secret) in samples::secrets() {
            assert!(!samples::leaks(&redact(&line), &secret), "{kind}: {}", redact(&line));
            for before in (0..1100).step_by(13) {
                let text = format!("{}\n{line}\n{}", "a ".repeat(before / 2), "b ".repeat(700 - before / 2));
                assert!(!samples::leaks(&excerpt(&text, 300), &secret), "{kind} after {before} bytes");
            }
        }
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        for code in [
            "commit 394f81fab87f71aa8938d91ff7a067c524ff344b",
            "const token = req.headers.authorization;",
            "password = form.cleaned_data[\"password\"]",
            "api_key: Option<String>,",
            "mkdir -p build2/out && TOKEN=$CI_TOKEN2 deploy --token-file a1.txt",
            "secret = os.environ.get(\"APP_SECRET\")",
            "/Users/dev1/Code/Shop2/frontend/src/components/checkout/CartView",
            "Never log the password or the token.",
            "cache_key = \"user_v2\"; token: str = \"bearer\"",
            "see http://localhost:8080/users/@me and ssh://git@example.com:22/shop",
            "+const token = req.headers.authorization;",
        ] {
            assert_eq!(redact(code), code);
        }
    }
}
