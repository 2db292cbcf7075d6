//! Secrets are replaced before any text is sent, stored or logged.

mod excerpt;
mod forms;
mod known;
mod literals;
mod name;
pub mod secret_files;
mod stores;
mod value;

pub use excerpt::{Excerpt, excerpt};
pub use known::Redactor;
pub use secret_files::{is_secret_file, lists_secrets};
pub use stores::Stores;

use redact_secret::DetectorRegistry;

pub const MASK: &str = "[REDACTED]";

/// The crate's detector for any value beside a secret's name, which takes code for one too.
const BY_NAME: &str = "generic-token";

thread_local! {
    static DETECTORS: Option<DetectorRegistry> = DetectorRegistry::with_built_in([]).ok();
}

/// The text keeps its number of lines.
pub fn redact(text: &str) -> String {
    if text.len() < 6 {
        return text.to_owned();
    }
    let text = literals::hide(&forms::hide(&known::hide(text)));
    let found = DETECTORS.with(|all| {
        redact_secret::run_detector_pipeline(&in_short_lines(without_diff_markers(&text)), all.as_ref()?).ok()
    });
    // Text that cannot be scanned is not let through.
    let Some(found) = found else { return mask_of(&text) };
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    let is_secret = |finding: &&redact_secret::DetectedFinding| {
        let value = text.get(finding.range().start()..finding.range().end()).unwrap_or_default();
        finding.detector() != BY_NAME
            || (value::may_be_literal(value)
                && value::is_random(value)
                && !value::is_code(value)
                && !value::is_name(value))
    };
    for range in found.iter().filter(is_secret).map(|finding| finding.range()) {
        clean.push_str(text.get(done..range.start()).unwrap_or_default());
        clean.push_str(&mask_of(text.get(range.start().max(done)..range.end()).unwrap_or_default()));
        done = range.end().max(done);
    }
    clean + text.get(done..).unwrap_or_default()
}

/// A mask for each of its lines.
fn mask_of(secret: &str) -> String {
    Vec::from_iter(secret.split('\n').map(|line| if line.is_empty() { "" } else { MASK })).join("\n")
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

/// Some detectors search a name's whole line, which makes one long line of JSON quadratic. No byte changes its place.
fn in_short_lines(text: String) -> String {
    const LONG: usize = 600;
    let mut length = 0;
    let broken = |c: char| {
        let c = if c == ',' && length > LONG { '\n' } else { c };
        length = if c == '\n' { 0 } else { length + 1 };
        c
    };
    if text.lines().all(|line| line.len() <= LONG) { text } else { text.chars().map(broken).collect() }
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
    fn a_literal_beside_a_secrets_name_is_hidden_in_any_syntax() {
        let forms = [
            "'password' => '{}',",
            "const key = process.env.JWT_SECRET || '{}';",
            "process.env.API_KEY ?? \"{}\"",
            "env('DB_PASSWORD', '{}')",
            "os.getenv(\"SECRET_KEY\", \"{}\")",
            "ENV.fetch('API_TOKEN', '{}')",
            "<add key=\"ApiKey\" value=\"{}\"/>",
            "CREATE USER app IDENTIFIED BY '{}';",
            "const DB_PASSWORD =\n  \"{}\";",
            "variable \"db_password\" {\n  type = string\n  default = \"{}\"\n}",
            "client_secret: >-\n  {}",
            "redis-cli -a {} ping",
            "echo \"{}\" | docker login --password-stdin",
            "gh secret set API_TOKEN --body {}",
            "Cookie: sessionid={}",
            "ALTER ROLE app WITH PASSWORD '{}';",
            "IDENTIFIED WITH mysql_native_password BY '{}'",
            "const API_KEY: &'static str = \"{}\";",
            "password := \"{}\"",
            "var secret string = `{}`",
            "$password = '{}';",
            "config[\"password\"] = \"{}\"",
            "user.setPassword(\"{}\");",
            "#define WIFI_PASSWORD \"{}\"",
            "char password[] = \"{}\";",
            "NSString *apiKey = @\"{}\";",
            "password <- \"{}\"",
            ":secret_key_base => \"{}\"",
            "spring.datasource.password={}",
            "  password: {}",
            "password = {}",
            "requirepass {}",
            "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-{}}",
            "- name: DB_PASSWORD\n  value: {}",
            "+  - name: DB_PASSWORD\n+    value: \"{}\"",
            "<key>ApiKey</key>\n<string>{}</string>",
            "auth=('admin', '{}')",
            "DriverManager.getConnection(url, \"root\", \"{}\")",
            "env::var(\"API_KEY\").unwrap_or(\"{}\".into())",
            "jwt.sign(payload, '{}')",
            "curl 'https://example.com/v1?api_key={}&page=2'",
            "{\\\"password\\\": \\\"{}\\\"}",
            "https://hooks.slack.com/services/T0000/B0000/{}",
            "https://discord.com/api/webhooks/1234/{}",
            "curl -H 'X-Api-Key: {}'",
            "machine example.com login ann password {}",
            "my key: {}",
            "Password is {}",
            "the API key is `{}`.",
            "use this token: {}",
            "pw: {}",
            "I set the password to {}",
        ];
        let secret = "Tr0ub4dor3xyz";
        assert_eq!(
            Vec::from_iter(
                forms
                    .iter()
                    .map(|form| redact(&form.replace("{}", secret)))
                    .filter(|clean| samples::leaks(clean, secret))
            ),
            [""; 0]
        );
    }

    #[test]
    fn a_weak_password_is_hidden_too() {
        let weak = [
            "password = 'hunter2'", "'password' => 'hunterhunter',", "DB_PASSWORD=hunterx", "Password is hunter2",
            "passphrase = \"hunter in the woods\"", "JWT_SECRET || 'hunter-dev-secret'",
        ];
        assert_eq!(
            Vec::from_iter(weak.iter().map(|line| redact(line)).filter(|clean| clean.contains("hunter"))),
            [""; 0]
        );
    }

    #[test]
    fn ordinary_code_is_left_alone() {
        let lines = [
            "let secret = Secret::new(value);",
            "password: 'Password is required',",
            "CERT_KEY=./certs/dev.key",
            "password: hashedPassword,",
            "password: req.body.password",
            "password: string;",
            "token: \"colors.blue.500\"",
            "if password:\n    \"hunter2\": 1",
            "password: z.string().min(8),",
            "fields = ['password', 'username']",
            "token = headers.get(\"Authorization\")",
            "'password' => 'required|min:8',",
            "password: 'Password',",
            "const TOKEN_KEY = 'auth_token';",
            "API_KEY=${API_KEY}",
            "API_KEY=your_api_key_here",
            "password=password2",
            "secret = config.secretKey",
            "key: 'sha256-digest'",
            "if token == \"identifier\":",
            "max_tokens: 100000",
            "PASSWORD_FILE=/run/secrets/db1",
            "password: ${{ secrets.DB_PASSWORD }}",
            "<input type=\"password\" autocomplete=\"current-password\">",
            "self.api_key = api_key or DEFAULT_API_KEY",
            "the password is stored with argon2id",
            "--- PASS: TestLogin2 (0.00s)",
            "let token = base64url(bytes);",
            "password = bcrypt2.hash(plain)",
            "key = \"2026-01-05T09:00:00Z\"",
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
        ];
        assert_eq!(
            Vec::from_iter(lines.iter().filter(|code| redact(code) != **code).map(|code| redact(code))),
            [""; 0]
        );
    }

    #[test]
    fn names_encodings_and_hashes_are_left_alone_unless_a_password_is_set_to_one() {
        let hash = "oqVuAfXRKap7fdgcCY5uykM6+R9GqQ8K/uxy9rx7HNQlGYl1kPzQho1wx4JwY8wC";
        let values = [
            "user_profile_v2", "session:v2:user", "checkout-2024", "h264_1080p_v2", "utf8mb4", "iso-8859-1", "argon2id",
        ];
        let forms = ["CACHE_KEY={}", "SORT_KEY: {}", "cache-key: {}", "password_encoding = \"{}\"", "token: '{}'"];
        let lines = forms.iter().flat_map(|form| values.map(|value| form.replace("{}", value)));
        let lines = lines.chain([format!("<script integrity=\"sha384-{hash}\">"), format!("integrity=sha384-{hash}")]);
        assert_eq!(Vec::from_iter(lines.filter(|line| redact(line) != *line)), [""; 0]);
        for line in
            ["DB_PASSWORD=user_profile_v2", "JWT_KEY=hunter2x9", "JWT_KEY=hunter22", "JWT_KEY=dev_secret_2024", hash]
        {
            assert!(redact(line).contains(MASK), "{line}");
        }
    }

    #[test]
    fn redaction_keeps_each_line_in_its_place() {
        let text: String =
            samples::secrets().into_iter().map(|(kind, line, _)| format!("{line}\n# {kind}\n")).collect();
        let comments = |text: &str| {
            Vec::from_iter(text.lines().enumerate().filter(|(_, line)| line.starts_with('#')).map(|(at, _)| at))
        };
        assert_eq!(comments(&redact(&text)), comments(&text));
    }

    #[test]
    fn a_long_line_of_json_is_scanned_in_pieces_and_comes_back_whole() {
        let line = r#"{"token":"a1"},"#.repeat(5000);
        assert!(super::in_short_lines(line.clone()).lines().all(|piece| piece.len() < 700));
        assert_eq!(super::redact(&line), line);
    }
}
