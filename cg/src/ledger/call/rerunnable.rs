//! A check that the agent asked for, in the form in which it could be run again by itself.

use super::Signature;
use super::place::Place;
use crate::redact::redact;
use crate::shell::parse::{Command, Form};
use crate::shell::{Invocation, Kind, Role, Scope};
use crate::text;
use serde::{Deserialize, Serialize};

/// These reach beyond a sandbox, or take their command from elsewhere.
const UNFIT_WRAPPERS: &[&str] = &["sudo", "docker", "docker-compose", "podman", "xargs", "rtk", "nohup"];
const UNENDING: &[&str] = &["--watch", "--watchAll", "watch", "-w", "--ui"];
const LONGEST: usize = 400;

#[derive(Clone, Serialize, Deserialize)]
pub struct RerunnableCheck {
    /// `None` for one of no single kind, such as `make check`.
    pub kind: Option<Kind>,
    pub(super) signature: Signature,
    /// The same for two commands that run the same tests, whatever their wrappers and their flags for output.
    pub identity: String,
    /// From the session's folder if it is inside.
    pub folder: String,
    /// `None` if it is not fit to be run again.
    pub line: Option<String>,
    /// The files or packages that it is limited to.
    pub places: Vec<String>,
}

impl RerunnableCheck {
    /// `environment` is the `bin` folder of a virtual environment that the line has activated.
    pub(super) fn of(
        command: &Command,
        invocation: &Invocation,
        role: &Role,
        signature: Signature,
        place: &Place,
        environment: Option<&str>,
    ) -> Option<RerunnableCheck> {
        let Form::Simple(words) = &command.form else { return None };
        let (kind, scope) = match role {
            Role::Check { kind, scope, .. } => (Some(*kind), scope),
            _ => invocation.is_gate(role).then_some((None, &Scope::Whole))?,
        };
        let (narrowed, places) = match scope {
            Scope::Whole => ("", Vec::new()),
            Scope::AllBut(words) | Scope::Names(words) => (words.as_str(), Vec::new()),
            Scope::Places(words) => (words.as_str(), words.split(' ').map(str::to_owned).collect()),
        };
        let tasks = invocation
            .args
            .own()
            .operands()
            .into_iter()
            .filter(|word| *word != "run" && !word.contains(['.', '/']) && !matches!(*word, "tests" | "src"));
        // What a linter is handed makes it stricter or milder.
        let handed = invocation.args.iter().skip(invocation.args.own().0.len()).filter(|_| kind == Some(Kind::Lint));
        let identity =
            [invocation.name()].into_iter().chain(tasks).chain(handed).chain([narrowed]).collect::<Vec<_>>().join(" ");
        let is_fit = !matches!(scope, Scope::Names(_))
            && !invocation.asks_for_fixes()
            && !invocation.args.has(UNENDING)
            && !command.looped
            && !words.iter().any(|word| UNFIT_WRAPPERS.contains(&word.as_str()));
        Some(RerunnableCheck {
            kind,
            signature,
            identity: redact(identity.trim()),
            folder: place.resolve("."),
            line: line(&command.assignments, words, environment).filter(|_| is_fit),
            places,
        })
    }
}

/// Quoting would change what the shell had expanded, so a command with any such word has no line.
fn line(assignments: &[String], words: &[String], environment: Option<&str>) -> Option<String> {
    let quoted = |word: &str| {
        shlex::try_quote(word).ok().filter(|_| !word.contains(['$', '`', '*', '~', '\n'])).map(String::from)
    };
    let assigned = assignments
        .iter()
        .map(|pair| pair.split_once('=').and_then(|(name, value)| Some(format!("{name}={}", quoted(value)?))));
    let path = environment.map(|folder| Some(format!("PATH={}:\"$PATH\"", quoted(folder)?)));
    let is_plain =
        |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./:,@+".contains(c)) && !word.is_empty();
    let words = words.iter().map(|word| if is_plain(word) { Some(word.clone()) } else { quoted(word) });
    let line = path.into_iter().chain(assigned).chain(words).collect::<Option<Vec<_>>>()?.join(" ");
    (text::head(&line, LONGEST) == redact(&line)).then_some(line)
}
