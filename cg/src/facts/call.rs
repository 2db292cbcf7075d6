//! One tool call, with what it ran and changed.

use super::edits::Edit;
use super::outcome::{self, Part, Run};
use crate::redact::{Excerpt, is_secret_file};
use crate::shell::commands::{self, Role};
use crate::shell::parse;
use crate::step::{Action, FileEdit, Status};
use crate::text::{self, among, mentions};
use serde::{Deserialize, Serialize};

/// Only this much of each end of an output is read. Summaries stand at the end.
const READ_BYTES: usize = 48 * 1024;
const SOURCES: &str = "py js jsx ts tsx mjs rs go java kt cs rb c h cc cpp hpp swift php";

/// How much of the checking a call may have done that we cannot see.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Unseen {
    #[default]
    Nothing,
    /// It may have tried the code out.
    Probe,
    /// It may have run the whole suite.
    Anything,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Call {
    /// Fingerprints of the call's id and, once it is left running, of its handle.
    pub ids: Vec<u64>,
    pub title: Excerpt,
    pub is_shell: bool,
    pub output: Excerpt,
    pub status: Option<Status>,
    parts: Vec<Part>,
    echoes_code: bool,
    /// Files that its output went to.
    logs: Vec<String>,
    pub runs: Vec<Run>,
    pub edits: Vec<Edit>,
    pub unseen: Unseen,
    /// It may have changed files that it does not name.
    pub writes_widely: bool,
    /// It swapped code in or out, so an earlier failure may no longer hold.
    pub swaps_code: bool,
    shows_secrets: bool,
    /// What it reads, if it may be a look at another call's output.
    #[serde(skip)]
    looks_at: Vec<String>,
}

impl Call {
    /// `stashed` is whether the work is stashed, before the call and after it.
    pub fn new(action: Action, folder: &str, stashed: &mut bool) -> Call {
        let titled = |title: String| Call { title: Excerpt::new(&title, 300), ..Call::default() };
        match action {
            Action::Shell(line) => Call::shell(&line, folder, stashed),
            Action::Edit(edits) => {
                let edits: Vec<_> = edits.iter().map(|edit| locate(edit, folder)).collect();
                let mut paths: Vec<_> = edits.iter().map(|edit| edit.path.as_str()).collect();
                paths.dedup();
                *stashed = false;
                let call = titled(format!("edit {}", paths.join(" ")));
                Call { edits, ..call }
            }
            Action::Read(path) => Call {
                looks_at: vec![path.clone()],
                shows_secrets: is_secret_file(&path),
                ..titled(format!("read {}", relative(&path, folder).unwrap_or(&path)))
            },
            Action::Poll(handle) => {
                Call { looks_at: vec![handle.clone()], unseen: Unseen::Probe, ..titled(format!("poll {handle}")) }
            }
            Action::Helper { task, read_only } => {
                let asked = task.to_lowercase();
                let read_only =
                    read_only || (mentions(&asked, "read only|read-only") && !mentions(&asked, "test|run|check|verif"));
                let unseen = if read_only { Unseen::Nothing } else { Unseen::Anything };
                Call { unseen, writes_widely: !read_only, ..titled(format!("helper: {task}")) }
            }
            Action::Tool { summary, foreign } => {
                let runs = mentions(
                    &summary.split(' ').next().unwrap_or_default().to_lowercase(),
                    "test|run|exec|shell|terminal|check|build",
                );
                let unseen = if !foreign {
                    Unseen::Nothing
                } else if runs {
                    Unseen::Anything
                } else {
                    Unseen::Probe
                };
                Call { unseen, writes_widely: foreign, ..titled(summary) }
            }
        }
    }

    fn shell(line: &str, folder: &str, stashed: &mut bool) -> Call {
        let mut call = Call { title: Excerpt::new(line, 500), is_shell: true, ..Call::default() };
        let unreadable = || vec![parse::Command { words: vec!["script".into()], ..parse::Command::default() }];
        let (commands, echoes_code) =
            parse::parse(line).map_or_else(|| (unreadable(), false), |parsed| (parsed.commands, parsed.echoes_code));
        call.echoes_code = echoes_code;
        let (mut elsewhere, mut away) = (false, false);
        for (at, command) in commands.iter().enumerate().take(200) {
            let (name, args) = commands::unwrap(&command.words);
            let mut role = commands::role(&name, args);
            let operands = commands::operands(args);
            if name == "cd" {
                elsewhere = operands.first().is_some_and(|to| relative(to, folder).is_none() && is_scratch(to));
                away = operands.first().is_some_and(|to| is_beside(to, folder));
            }
            if let Role::Check { scope: commands::Scope::Places(words) | commands::Scope::Names(words), .. } = &mut role
            {
                *words = crate::redact::excerpt(words, 200);
            }
            *stashed = role == Role::Stash || (*stashed && role != Role::Unstash);
            if !elsewhere {
                call.note_writes(command, &name, &role, args, folder);
            }
            match role {
                Role::Opaque => call.unseen = Unseen::Anything,
                Role::Probe if call.unseen == Unseen::Nothing => call.unseen = Unseen::Probe,
                _ if among(&name, "cat tail head grep rg sed") => call.looks_at.extend(args.last().cloned()),
                _ => {}
            }
            if matches!(role, Role::Check { .. } | Role::Opaque) {
                call.logs.extend(command.writes.iter().map(|(path, _)| path.clone()));
            }
            if name == "tee" && call.may_write() {
                call.logs.extend(operands.iter().map(|path| (*path).to_owned()));
            }
            if role != Role::Quiet {
                let text = if matches!(role, Role::Inert | Role::Writes) {
                    String::new()
                } else {
                    format!("{name} {}", args.join(" "))
                };
                call.parts.push(Part {
                    command: Excerpt::new(text.trim(), 160),
                    decides: command.decides,
                    filtered: command.piped || !command.writes.is_empty(),
                    kept_lines: commands.get(at + 1).filter(|_| command.piped).and_then(parse::Command::kept_lines),
                    looped: command.looped,
                    baseline: *stashed,
                    away,
                    role,
                });
            }
        }
        call.shows_secrets = call.looks_at.iter().any(|path| is_secret_file(path));
        if call.may_write() {
            call.looks_at.clear();
        }
        // Edits that a check on the same line follows are not edits since that check.
        let last = |wanted: &dyn Fn(&Role) -> bool| call.parts.iter().rposition(|part| wanted(&part.role));
        call.swaps_code &= last(&|role| matches!(role, Role::Check { .. }))
            <= last(&|role| matches!(role, Role::Writes | Role::Moves));
        call
    }

    fn note_writes(&mut self, command: &parse::Command, name: &str, role: &Role, args: &[String], folder: &str) {
        let files: Vec<_> =
            args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-') && !arg.is_empty()).collect();
        let mut add = |path: &str, edit: FileEdit| {
            let vague = path.contains(['*', '$', '{', '?']) || path.is_empty();
            self.writes_widely |= vague || !path.contains('.');
            if !path.starts_with('$') {
                self.edits.push(locate(
                    &FileEdit {
                        path: if vague && !is_scratch(path) { String::new() } else { path.to_owned() },
                        ..edit
                    },
                    folder,
                ));
            }
        };
        let content = command.heredoc.clone().filter(|_| among(name, "cat tee")).unwrap_or_default();
        let teed = files
            .iter()
            .filter(|_| name == "tee" && !command.piped && command.heredoc.is_some())
            .map(|path| ((*path).to_owned(), args.iter().any(|arg| arg == "-a")));
        for (path, append) in command
            .writes
            .iter()
            .cloned()
            .chain(teed)
            .filter(|_| matches!(role, Role::Quiet | Role::Inert | Role::Writes))
        {
            add(&path, FileEdit { new: content.clone(), whole: !append, ..FileEdit::default() });
        }
        let script = command.heredoc.clone().unwrap_or_else(|| args.join(" "));
        match (role, name) {
            (Role::Writes, _) if name == "rm" || (name == "git" && files.first() == Some(&"rm")) => files
                .iter()
                .skip(usize::from(name == "git"))
                .for_each(|path| add(path, FileEdit { deleted: true, ..FileEdit::default() })),
            (Role::Writes, "cp" | "mv") => {
                files.iter().skip(usize::from(name == "cp")).for_each(|path| add(path, FileEdit::default()));
                self.swaps_code = true;
            }
            (Role::Writes, "git") if files.first() == Some(&"mv") => {
                files[1..].iter().for_each(|path| add(path, FileEdit::default()));
            }
            (Role::Writes, "sed" | "perl") if files.len() > 1 => {
                // Scripts hold characters that paths do not.
                files[1..]
                    .iter()
                    .filter(|word| !word.contains([' ', '\\', '|', ';']) && !word.starts_with("s/"))
                    .for_each(|path| add(path, FileEdit::default()));
            }
            (Role::Writes, _) => add("", FileEdit::default()),
            (Role::Probe, _) if mentions(&script, ".write(|write_text(|writeFile") => {
                // A script that edits names its files in quotes.
                let is_source = |word: &&str| {
                    !word.contains([' ', '\n', '('])
                        && word.rsplit_once('.').is_some_and(|(_, end)| among(end, SOURCES))
                };
                script.split(['"', '\'']).filter(is_source).take(20).for_each(|path| add(path, FileEdit::default()));
                self.writes_widely = true;
            }
            (Role::Moves, _) => (self.swaps_code, self.writes_widely) = (true, true),
            (Role::Tidies | Role::Opaque | Role::Unstash, _) => self.writes_widely = true,
            (Role::Check { .. }, _) => self.writes_widely |= mentions(&script, "fix|--write|--update|-u"),
            _ => {}
        }
    }

    /// Whether `later` only fetches more of this call's output.
    pub fn is_continued_by(&self, later: &Call) -> bool {
        later.looks_at.iter().any(|target| {
            let stem = target.rsplit('/').next().unwrap_or(target).trim_end_matches(".output");
            self.logs.contains(target) || self.ids.iter().skip(1).any(|id| *id == text::fingerprint(stem))
        })
    }

    /// Whether it is a command that does more than look.
    pub fn may_write(&self) -> bool {
        self.parts.iter().any(|part| part.role != Role::Inert)
    }

    pub fn is_open(&self) -> bool {
        matches!(self.status, None | Some(Status::Running(_) | Status::Unknown))
    }

    pub fn was_refused(&self) -> bool {
        self.status == Some(Status::Refused)
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.status, Some(Status::Failed | Status::Exit(1..)))
    }

    /// Takes the call's result, or one more piece of it.
    pub fn finish(&mut self, output: &str, mut status: Status) {
        let earlier = self.status.as_ref().map(|_| self.output.as_str()).unwrap_or_default();
        let cut = output.len() > 2 * READ_BYTES || earlier.contains(text::CUT);
        let shown = if self.shows_secrets { "(left out: the file may hold secrets)" } else { output };
        let whole = Excerpt::new(&format!("{earlier}\n{shown}"), if self.is_shell { 1200 } else { 700 });
        let read = format!(
            "{earlier}\n{}\n{}",
            text::head(output, READ_BYTES),
            text::tail(output, output.len().saturating_sub(READ_BYTES).min(READ_BYTES))
        );
        if self.echoes_code && status == Status::Exit(0) {
            let digits = output.trim_end().rsplit(|c: char| !c.is_ascii_digit()).next();
            status = digits.and_then(|digits| digits.parse().ok()).map_or(Status::Unknown, Status::Exit);
        }
        if let Status::Running(handle) = &status
            && self.ids.len() == 1
        {
            self.ids.push(text::fingerprint(handle));
        }
        let only_edits = !self.is_shell || matches!(&self.parts[..], [part] if part.role == Role::Writes);
        if status == Status::Refused || (only_edits && matches!(status, Status::Failed | Status::Exit(1..))) {
            (self.edits, self.runs, self.unseen) = (Vec::new(), Vec::new(), Unseen::Nothing);
        } else if self
            .parts
            .iter()
            .any(|part| matches!(part.role, Role::Check { .. } | Role::Opaque | Role::Probe | Role::Commits))
        {
            let read = text::printable(if output.len() > READ_BYTES || !earlier.is_empty() { &read } else { output });
            self.runs = outcome::judge(&self.parts, &read, &status, cut);
            if self.parts.iter().any(|part| part.role == Role::Commits)
                && mentions(&read, "husky|pre-commit|pre-push|lefthook|Passed")
            {
                (self.unseen, self.writes_widely) = (Unseen::Anything, true);
            }
        }
        (self.output, self.status) = (whole, Some(status));
    }

    /// Until there is a result, every check on the line has an unknown outcome.
    pub fn begin(&mut self) {
        self.runs = outcome::judge(&self.parts, "", &Status::Unknown, true);
    }
}

fn locate(edit: &FileEdit, folder: &str) -> Edit {
    let inside = relative(&edit.path, folder);
    let path = crate::redact::excerpt(inside.unwrap_or(&edit.path), 400);
    Edit::new(edit, path, inside.is_some() || !is_scratch(&edit.path))
}

/// The path from the working folder, unless it is outside.
fn relative<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if !(path.starts_with(['/', '~', '\\', '$']) || path.get(1..2) == Some(":")) {
        return Some(path.trim_start_matches("./"));
    }
    let rest = path.strip_prefix(folder.trim_end_matches(['/', '\\'])).filter(|_| !folder.is_empty())?;
    if rest.is_empty() { Some(".") } else { rest.strip_prefix(['/', '\\']) }
}

/// Whether `path` is neither in the working folder nor above it.
fn is_beside(path: &str, folder: &str) -> bool {
    match relative(path, folder) {
        Some(path) => path.starts_with("../") && !path.trim_matches(['.', '/']).is_empty(),
        None => !folder.is_empty() && !folder.starts_with(path) && !path.starts_with(['~', '$']),
    }
}

fn is_scratch(path: &str) -> bool {
    text::opens_with(path, "/tmp|/private/|/var/|~|$") || mentions(path, "/.claude/|/.codex/|\\Temp\\")
}
