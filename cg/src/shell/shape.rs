//! A pattern for commands, such as `git push --force*|-f`.

use super::form::{Flag, Form, without_version};
use super::programs::Takes;
use crate::glob::Glob;
use crate::text;

/// With one of these a command only tells something.
const IDLE_FLAGS: [&str; 2] = ["--help", "--dry-run"];

/// A program and then words, each with its alternatives.
pub struct Shape {
    pub(super) words: Vec<Word>,
}

pub(super) type Word = Vec<String>;

/// Where a flag stands in a shape.
struct Place<'a> {
    /// How many words that are no flags come before it, the program aside.
    depth: usize,
    /// Only the command comes before it, and nothing that the command starts.
    is_own: bool,
    /// The word after it, which may be its value.
    next: Option<&'a Word>,
}

impl Shape {
    pub fn parse(shape: &str) -> Result<Shape, String> {
        let words = shlex::split(shape).ok_or("a quote is not closed")?;
        if let Some(word) = words.iter().find(|word| matches!(word.as_str(), "|" | "||" | "&&" | ";" | ">" | ">>")) {
            return Err(format!("`{word}` has no place in it: a shape is one command, and `a|b` has no spaces"));
        }
        if words.first().is_none_or(|program| program.starts_with('-')) {
            return Err("it must start with a program".into());
        }
        Ok(Shape { words: words.iter().map(|word| word.split('|').map(str::to_owned).collect()).collect() })
    }

    /// Why it cannot be used.
    pub fn fault(&self) -> Option<String> {
        self.words.iter().flatten().find_map(|choice| match choice.as_str() {
            "" => Some("a word has an empty alternative".to_owned()),
            choice => Glob::of_word(choice).fault(),
        })
    }

    pub fn matches(&self, form: &Form) -> bool {
        let Some((programs, words)) = self.words.split_first() else { return false };
        if !programs.iter().any(|program| self.names(program, form)) {
            return false;
        }
        let (leading, others) = split_at_flag(words);
        let has_all = |path: &[&str]| {
            others.iter().enumerate().all(|(at, word)| {
                let depth = leading.len() + others[..at].iter().filter(|word| !is_flag(word)).count();
                let place = Place {
                    depth,
                    is_own: depth <= path.len(),
                    next: others.get(at + 1).filter(|next| !is_flag(next)),
                };
                word.iter().any(|choice| {
                    if choice.starts_with('-') { has_flag(form, choice, &place) } else { has_word(form, choice) }
                })
            })
        };
        form.paths.iter().any(|path| leads(leading, path, form) && has_all(path) && !is_idle(form, words, path))
    }

    /// `pip install` takes in `pip3 install`, but a bare `python` may be about that very name.
    fn names(&self, program: &str, form: &Form) -> bool {
        let glob = Glob::of_word(text::file_name(program));
        let typed = text::file_name(&form.path);
        if program == "python" && self.words.len() == 1 {
            return typed == program;
        }
        let without_minor = typed.split_once('.').filter(|(_, minor)| minor.parse::<u8>().is_ok());
        let names = [typed, &form.name, without_version(&form.name)].into_iter();
        names.chain(without_minor.map(|(major, _)| major)).any(|name| glob.matches(name))
    }
}

pub(super) fn split_at_flag(words: &[Word]) -> (&[Word], &[Word]) {
    words.split_at(words.iter().position(is_flag).unwrap_or(words.len()))
}

pub(super) fn is_flag(word: &Word) -> bool {
    word.iter().any(|choice| choice.starts_with('-'))
}

pub(super) fn is_short(flag: &str) -> bool {
    flag.starts_with('-') && !flag.starts_with("--")
}

/// Whether it only tells something, and the shape is not about that.
fn is_idle(form: &Form, named: &[Word], path: &[&str]) -> bool {
    // To a shape that names nothing which the command starts, that one's `--help` is a word like any other.
    let is_of_inner = named.len() > path.len();
    let only_tells = |flag: &&Flag| {
        let is_on = !matches!(flag.value.as_deref(), Some("none" | "false"));
        (IDLE_FLAGS.iter().any(|idle| flag.is(idle)) && is_on) || (flag.is("--version") && form.args.len() == 1)
    };
    let is_named = |flag: &Flag| named.iter().flatten().any(|choice| flag.is(choice) || flag.typed == *choice);
    form.flags
        .iter()
        .take_while(|flag| !flag.is("--"))
        .filter(only_tells)
        .any(|flag| !is_named(flag) && (is_of_inner || !flag.is_handed_on))
}

/// Whether the command's path and then its operands start with these words, or have them where they are a list.
fn leads(words: &[Word], path: &[&str], form: &Form) -> bool {
    let (of_path, rest) = words.split_at(path.len().min(words.len()));
    let names = |(word, aliases): (&Word, &&str)| aliases.split('|').any(|alias| fits(word, alias));
    let mut wanted = rest.iter().peekable();
    for operand in &form.operands {
        let is_next = wanted.next_if(|word| operand.spellings.iter().any(|spelling| fits(word, spelling))).is_some();
        if !is_next && !operand.is_doubtful && !form.has_list() {
            break;
        }
    }
    wanted.peek().is_none() && of_path.iter().zip(path).all(names)
}

fn fits(word: &Word, arg: &str) -> bool {
    word.iter().any(|choice| is_operand(choice, arg))
}

fn is_operand(choice: &str, arg: &str) -> bool {
    let plain = |path: &str| match in_home(path) {
        Some(rest) => format!("~{}", rest.trim_end_matches('/')),
        None => path.trim_end_matches('/').trim_start_matches("./").to_owned(),
    };
    let is_path = arg.contains('/') || in_home(arg).is_some();
    Glob::of_word(choice).matches(arg) || (is_path && Glob::of_word(&plain(choice)).matches(&plain(arg)))
}

/// What follows the user's home folder, however that is spelled.
pub(super) fn in_home(path: &str) -> Option<&str> {
    let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|home| path.strip_prefix(home));
    rest.filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn has_word(form: &Form, choice: &str) -> bool {
    let of_paths = form.paths.iter().flatten().flat_map(|aliases| aliases.split('|'));
    let operands = form.operands.iter().flat_map(|operand| &operand.spellings);
    let others = operands.chain(form.flags.iter().flat_map(|flag| &flag.value)).map(String::as_str);
    of_paths.chain(others).any(|arg| is_operand(choice, arg))
}

fn has_flag(form: &Form, choice: &str, place: &Place) -> bool {
    let has_value = |flag: &&Flag| match (flag.takes, &flag.value, place.next) {
        (Some(Takes::Value | Takes::Folder), Some(given), Some(wanted)) => fits(wanted, given),
        _ => true,
    };
    // Neither `git -c x switch` nor `docker run image ls -t` has its own command's flag of that letter.
    let is_of_another = |flag: &Flag| {
        flag.hidden_after.is_some_and(|last| place.depth > last)
            || (flag.is_handed_on && place.is_own && form.knows(flag))
    };
    let flags = || form.flags.iter().filter(|flag| !is_of_another(flag));
    let has_letters = || {
        let letters = choice.strip_prefix('-').filter(|letters| letters.len() > 1 && form.has_bundles());
        let is_there =
            |letter: char| letter.is_ascii_alphabetic() && flags().any(|flag| flag.is(&format!("-{letter}")));
        letters.is_some_and(|letters| letters.chars().all(is_there))
    };
    flags().filter(has_value).any(|flag| is_spelled(flag, choice, form)) || has_letters()
}

fn is_spelled(flag: &Flag, choice: &str, form: &Form) -> bool {
    let glob = Glob::of_word(choice);
    // `-*r*` is about letters, and not about the `--force` that `-f` stands for.
    let is_of_letters = is_short(choice) && !glob.is_plain();
    let spellings = flag.spellings.iter().filter(|spelling| !is_of_letters || is_short(spelling));
    let next_word = || form.args.iter().skip_while(|arg| **arg != flag.typed).nth(1).filter(|_| flag.takes.is_none());
    let value = choice.contains('=').then(|| flag.value.as_ref().or_else(next_word)).flatten();
    let fits = |spelling: &String| {
        glob.matches(spelling) || value.is_some_and(|value| glob.matches(&format!("{spelling}={value}")))
    };
    let is_switched_off = flag.value.is_none() && flag.typed.ends_with("=false");
    spellings.into_iter().any(fits) || ((!is_switched_off || choice.contains('=')) && glob.matches(&flag.typed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::started;

    fn matches(shape: &str, line: &str) -> bool {
        let shape = Shape::parse(shape).unwrap();
        started::all(line).iter().any(|started| started.forms.iter().any(|form| shape.matches(form)))
    }

    #[test]
    fn a_command_is_seen_wherever_it_stands_and_whatever_wraps_it() {
        for line in [
            "pip install x",
            "cd a && pip install x | tail",
            "for p in a b; do pip install $p; done",
            "echo \"$(pip install x)\"",
            "echo `pip install x`",
            "out=$(pip install x)",
            "diff <(pip install x) a",
            "sudo -u app bash -xc 'pip install x'",
            "eval \"pip install x\"",
            "bash <<END\npip install x\nEND",
            "out=$(sh <<'END'\npip install x\nEND\n)",
            ".venv/bin/pip3.12 install x",
            "python3 -m pip -q install x",
            "A=1 env -u B timeout -k 5 9s pip install x",
            "ls | xargs -n 1 -I {} pip install {}",
            "uv run --with y pip install x",
            "uv --project a run pip install x",
            "case $a in b) pip install x;; esac",
            "f() { pip install x; }; f",
            "p\"i\"p install x",
            "find . -name r.txt -exec pip install -r {} ;",
            "mise exec python@3 -- pip install x",
            "pnpm --filter web exec pip install x",
            "if true; then\n  pip \\\n install x\nfi",
        ] {
            assert!(matches("pip install", line), "{line}");
        }
    }

    #[test]
    fn a_mention_or_a_line_that_does_not_parse_is_not() {
        for line in [
            "echo pip install x",
            "grep 'pip install' a",
            "git commit -m 'no $(pip install x)'",
            "# pip install x",
            "cat <<'END'\npip install x\nEND",
            "xargs -0 grep pip install",
            "command -v pip install",
            "uv pip install x",
            "pip install --help",
            "pip install --dry-run x",
            "pip -q show install",
            "gh pr create --body \"$(cat <<'END'\n1) not `pip install x`\nEND\n)\"",
            "pipx install x",
            "pip install 'x",
            "sudo -n echo pip install",
            "",
        ] {
            assert!(!matches("pip install", line), "{line}");
        }
    }

    #[test]
    fn flags_match_however_they_are_spelled() {
        for (shape, line, expected) in [
            ("git push --force*|-f", "git -C x -c a=b push origin --force-with-lease=main", true),
            ("git push --force*|-f", "git push -uf origin", true),
            ("git push --force*|-f", "git push --follow-tags && rm -f a", false),
            ("git commit -n", "git commit -anm x", true),
            ("git commit -n", "git commit -mnew", false),
            ("git commit -n", "git commit -am -n", false),
            ("git commit --no-verify*", "git commit '--no-verify is banned'", false),
            ("git stash", "git -C stash status", false),
            ("git stash", "git --no-pager log stash", false),
            ("git add .|-A", "git add ./", true),
            ("git add .|-A", "git add ./src", false),
            ("rm -rf", "rm -f -r a", true),
            ("rm -rf", "rm -f a", false),
            ("gh pr create --base|-B main", "gh pr create --base=main", true),
            ("gh pr create --base=main", "gh pr create --base main", true),
            ("find -n", "find . -name a", false),
            ("docker-compose down -v", "docker-compose -f a down --volumes", true),
            ("tool deploy", "tool --env prod deploy", true),
            ("./deploy.sh", "bash scripts/deploy.sh", true),
            ("sudo", "sudo sh -c ls", true),
            ("python", "python3 a.py", false),
            ("python3", "python3.12 a.py", true),
        ] {
            assert_eq!(matches(shape, line), expected, "{shape}: {line}");
        }
    }
}
