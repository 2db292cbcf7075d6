//! Repeatable text in which a few words are common and most are rare, as in real requests and code.

const VERBS: &[&str] = &[
    "add", "fix", "update", "remove", "rename", "refactor", "move", "split", "validate", "cache", "log", "retry",
    "document", "test", "migrate", "parse", "render", "sort", "filter", "merge",
];
const NOUNS: &[&str] = &[
    "test", "user", "file", "error", "request", "config", "page", "order", "api", "database", "query", "field",
    "handler", "button", "form", "token", "session", "invoice", "payment", "cart", "price", "email", "report",
    "schema", "migration", "index", "route", "component", "service", "client", "server", "job", "queue", "worker",
    "cache", "header", "response", "date", "currency", "address", "account", "permission", "role", "upload", "image",
    "search", "export", "import", "webhook", "timeout", "logger", "build", "script", "dependency", "version",
    "release", "branch", "table", "column", "dashboard", "chart", "modal", "theme", "locale", "discount", "refund",
    "shipment", "stock", "coupon", "password", "cookie", "socket", "stream",
];
const SYLLABLES: &[&str] = &[
    "ba", "ko", "ri", "tan", "mel", "vo", "su", "dra", "pin", "lu", "gor", "fe", "zan", "ti", "mok", "ra", "del", "wi",
    "nor", "ces",
];

pub struct Words {
    state: u64,
}

impl Words {
    pub fn new(seed: u64) -> Words {
        Words { state: seed }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }

    /// Rank `n` comes about `1 / n` of the time.
    pub fn rank(&mut self, limit: usize) -> usize {
        (limit as f64 + 1.0).powf(self.below(1 << 20) as f64 / f64::from(1 << 20)) as usize - 1
    }

    pub fn verb(&mut self) -> &'static str {
        let rank = self.rank(VERBS.len());
        VERBS[rank]
    }

    /// One of 20,000. The rare ones are made up, like a project's own names.
    pub fn noun(&mut self) -> String {
        let rank = self.rank(20_000);
        let base = SYLLABLES.len();
        match NOUNS.get(rank) {
            Some(noun) => (*noun).to_owned(),
            None => (0..4).map(|place| SYLLABLES[rank / base.pow(place) % base]).collect(),
        }
    }

    /// A request, and the correction that followed it.
    pub fn correction(&mut self) -> (String, String) {
        let ([a, b, c, d, e, f], verb, other) = ([(); 6].map(|()| self.noun()), self.verb(), self.verb());
        let request = match self.below(4) {
            0 => format!("Please {verb} the {a} {b} in src/{c}/{d}.py"),
            1 => format!("Can you {verb} {a} {b} so that the {c} no longer breaks the {d}?"),
            2 => format!("The {a} {b} fails when the {c} is empty. {verb} it and {other} the {d} too."),
            _ => format!("{verb} {a}_{b} for the {c} {d}"),
        };
        let correction = match self.below(4) {
            0 => format!("No, use {e}_{f} for every {a}, not the {b} {c}."),
            1 => format!("Never {other} the {a} {b} without the {e} {f}."),
            2 => format!("Always {other} the {e} before you {verb} a {a} {c}; the {f} depends on it."),
            _ => format!("I told you to keep {a} {d} code in {e}/{f}.py."),
        };
        (request, correction)
    }

    pub fn code(&mut self, functions: usize) -> String {
        let function = |_| {
            let ([a, b, c], verb) = ([(); 3].map(|()| self.noun()), self.verb());
            format!(
                "def {verb}_{a}({b}, {c}=None):\n    if not {b}:\n        raise ValueError(\"no {b}\")\n    return {b}.{a}({c})\n\n"
            )
        };
        (0..functions).map(function).collect()
    }
}
