//! Secrets are replaced before any text is sent, stored or logged.

mod excerpt;
mod forms;

pub use excerpt::{Excerpt, excerpt};

use crate::text;
use redact_secret::DetectorRegistry;

use std::sync::{LazyLock, OnceLock};

const MASK: &str = "[REDACTED]";
/// Shorter values would match ordinary words.
const SHORTEST_KNOWN: usize = 12;
const SECRET_FILE_ENDINGS: &[&str] = &[".pem", ".key", ".env", "id_rsa", "id_ed25519", ".netrc"];

static CONFIGURED_KEY: OnceLock<String> = OnceLock::new();
static ENVIRONMENT_KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let secret = |name: &str| text::ends_with_any(name, &["_KEY", "_TOKEN", "_SECRET", "PASSWORD"]);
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
    let mut text = forms::hide(text);
    for known in ENVIRONMENT_KEYS.iter().chain(CONFIGURED_KEY.get()) {
        if text.contains(known) {
            text = text.replace(known, MASK);
        }
    }
    let found =
        DETECTORS.with(|all| redact_secret::run_detector_pipeline(&without_diff_markers(&text), all.as_ref()?).ok());
    // Text that cannot be scanned is not let through.
    let Some(found) = found else { return MASK.to_owned() };
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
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

/// Whether a file is by its name a store of secrets, whose contents are best left out whole.
pub fn is_secret_file(path: &str) -> bool {
    let name = text::file_name(path);
    let is_env_variant = name.starts_with(".env.") && !text::ends_with_any(name, &["example", "sample"]);
    text::ends_with_any(name, SECRET_FILE_ENDINGS) || is_env_variant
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
