/// Invented secrets of the common kinds: the kind, a line that holds one, and the secret itself.
/// They are put together here so that no scanner takes this file for a leak.
pub fn secrets() -> Vec<(&'static str, String, String)> {
    let mut seed = 7u32;
    let mut random = |alphabet: &str, length: usize| -> String {
        let mut pick = || {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            char::from(alphabet.as_bytes()[(seed >> 16) as usize % alphabet.len()])
        };
        (0..length).map(|_| pick()).collect()
    };
    let mixed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let rows = [
        ("Anthropic key", "use sk-ant-api03-{}AA now", random(mixed, 93)),
        ("short Anthropic key", "use sk-ant-api03-{} now", random(mixed, 40)),
        ("OpenAI key", "use sk-proj-{} now", random(mixed, 48)),
        ("GitHub token", "use ghp_{} now", random(mixed, 36)),
        ("GitLab token", "use glpat-{} now", random(mixed, 20)),
        ("AWS key id", "use AKIA{} now", random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16)),
        ("AWS secret", "aws_secret_access_key = {}", random(mixed, 40)),
        ("Google key", "use AIza{} now", random(mixed, 35)),
        ("Slack token", "use xoxb-1234567890123-1234567890123-{} now", random(mixed, 24)),
        ("Stripe key", "use sk_live_{} now", random(mixed, 24)),
        ("npm token", "use npm_{} now", random(mixed, 36)),
        ("JWT", "use eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0.{} now", random(mixed, 43)),
        ("bearer token", "Authorization: Bearer {}", random(mixed, 32)),
        ("URL password", "postgres://app:{}@db.example.com/shop", random(mixed, 16)),
        ("password variable", "export DB_PASSWORD={}", random(mixed, 16)),
        ("password before a command", "PGPASSWORD={} psql", random(mixed, 11) + "7"),
        ("password flag", "docker login --password {}", random(mixed, 11) + "7"),
        ("MySQL password", "mysql -u app -p{}", random(mixed, 11) + "7"),
        ("salt", "SESSION_SALT=\"{}\"", random(mixed, 15) + "7"),
        ("password in JSON", "{\"password\": \"{}\"}", random(mixed, 16)),
        ("password in a diff", "+password = \"{}\"", random(mixed, 16)),
        ("typed constant", "api_key: str = \"{}\"", random(mixed, 15) + "7"),
        ("numeric password", "DB_PASSWORD=\"{}\"", random("0123456789", 10)),
        ("URL password with marks", "mysql://root:a#b@{}@db/shop", random(mixed, 11) + "7"),
        ("connection string", "Server=db;Uid=sa;Pwd={};", random(mixed, 11) + "7"),
        ("Azure key", "AccountName=shop;AccountKey={}==;", random(mixed, 85) + "7"),
        ("Dockerfile", "ENV API_KEY {}", random(mixed, 15) + "7"),
        ("PHP constant", "define('DB_PASSWORD', '{}');", random(mixed, 11) + "7"),
        ("XML element", "<password>{}</password>", random(mixed, 11) + "7"),
        ("password in prose", "the password is {} for now", random(mixed, 15) + "7"),
        ("private key", "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", random(mixed, 64)),
        ("part of a private key", "12\t{}\n", random(mixed, 64)),
    ];
    rows.into_iter().map(|(kind, line, secret)| (kind, line.replace("{}", &secret), secret)).collect()
}

/// Whether any eight characters in a row of `secret` are in `text`.
pub fn leaks(text: &str, secret: &str) -> bool {
    (0..=secret.len() - 8).any(|at| text.contains(&secret[at..at + 8]))
}
