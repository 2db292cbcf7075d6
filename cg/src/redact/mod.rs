//! Secrets are replaced before any text is sent, stored or logged.

mod excerpt;
mod forms;
mod known;
mod literals;
mod name;
mod value;

pub use excerpt::{Excerpt, excerpt};
pub use known::{also_hide, also_hide_those_in};

use crate::text;
use redact_secret::DetectorRegistry;

pub const MASK: &str = "[REDACTED]";

const KEY_FILE_ENDINGS: &[&str] =
    &[".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", "id_rsa", "id_ecdsa", "id_ed25519"];
/// Files of logins, each in a format of its own.
const LOGIN_FILES: &[&str] = &[".netrc", "_netrc", ".git-credentials", ".htpasswd", ".my.cnf", "credentials"];
/// In the name of a `.env`, these make it one that shows the names only.
const SAMPLE_WORDS: &[&str] = &["example", "sample", "template", "dist", "defaults", "schema"];
/// The crate's detector for any value beside a secret's name, which takes code for one too.
const BY_NAME: &str = "generic-token";

thread_local! {
    static DETECTORS: Option<DetectorRegistry> = DetectorRegistry::with_built_in([]).ok();
}

pub fn redact(text: &str) -> String {
    if text.len() < 6 {
        return text.to_owned();
    }
    let text = literals::hide(&forms::hide(&known::hide(text)));
    let found =
        DETECTORS.with(|all| redact_secret::run_detector_pipeline(&without_diff_markers(&text), all.as_ref()?).ok());
    // Text that cannot be scanned is not let through.
    let Some(found) = found else { return MASK.to_owned() };
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    let is_secret = |finding: &&redact_secret::DetectedFinding| {
        let value = text.get(finding.range().start()..finding.range().end()).unwrap_or_default();
        finding.detector() != BY_NAME
            || (value::may_be_literal(value) && value::is_random(value) && !value::is_code(value))
    };
    for range in found.iter().filter(is_secret).map(|finding| finding.range()) {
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

/// Whether a file is by its name a store of secrets, whose contents are best left out whole.
pub fn is_secret_file(path: &str) -> bool {
    let name = text::file_name(path);
    text::ends_with_any(name, KEY_FILE_ENDINGS) || LOGIN_FILES.contains(&name) || lists_secrets(path)
}

/// Whether a file is by its name a list of settings with secrets among them, one on each line.
pub fn lists_secrets(path: &str) -> bool {
    let name = text::file_name(path);
    let is_env = name.ends_with(".env") || text::starts_with_any(name, &[".env.", ".env-", ".env_"]);
    let is_sample = name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word));
    (is_env && !is_sample) || matches!(name, ".envrc" | ".pgpass" | ".dev.vars" | ".flaskenv" | ".pypirc")
}

#[cfg(test)]
mod tests {
    use super::*;

    mod samples {
        include!("../../tests/support/secrets.rs");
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
