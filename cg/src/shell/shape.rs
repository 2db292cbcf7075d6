//! A pattern for commands, such as `git push --force*|-f`.

use super::options::{self, Part};
use super::started::Layer;
use crate::glob::Glob;
use crate::text;

/// Two names for one command.
const JOINED_NAMES: &[(&str, &str, &str)] = &[("docker-compose", "docker", "compose")];

/// With one of these a command only tells something.
const IDLE_FLAGS: &[&str] = &["--help", "--dry-run"];

/// A program and then words, each with its alternatives.
pub struct Shape {
    words: Vec<Vec<String>>,
}

impl Shape {
    pub fn parse(shape: &str) -> Result<Shape, String> {
        let mut words = shlex::split(shape).ok_or("a quote is not closed")?;
        if let Some(word) = words.iter().find(|word| matches!(word.as_str(), "|" | "||" | "&&" | ";" | ">" | ">>")) {
            return Err(format!("`{word}` has no place in it: a shape is one command, and `a|b` has no spaces"));
        }
        if words.first().is_none_or(|program| program.starts_with('-')) {
            return Err("it must start with a program".into());
        }
        if let Some((_, program, word)) = JOINED_NAMES.iter().find(|(joined, ..)| words[0] == *joined) {
            words.splice(..1, [(*program).to_owned(), (*word).to_owned()]);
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

    pub fn matches(&self, layer: &Layer) -> bool {
        let Some((programs, words)) = self.words.split_first() else { return false };
        let joined = JOINED_NAMES.iter().find(|(joined, ..)| layer.name == *joined);
        let name = joined.map_or(layer.name.as_str(), |(_, program, _)| program);
        if !programs.iter().any(|program| self.names(program, layer, name)) {
            return false;
        }
        let mut args = options::parts(name, layer.args);
        let does_nothing = |(arg, part): &(&str, Part)| {
            let is_idle = IDLE_FLAGS.contains(arg) || (*arg == "--version" && layer.args.len() == 1);
            *part == Part::Flag && is_idle && !words.iter().flatten().any(|word| word == arg)
        };
        if args.iter().take_while(|(arg, _)| *arg != "--").any(does_nothing) {
            return false;
        }
        args.splice(..0, joined.map(|(.., word)| (*word, Part::Operand)));
        let (leading, others) = words.split_at(words.iter().position(|word| is_flag(word)).unwrap_or(words.len()));
        leads(leading, &args) && others.iter().all(|word| word.iter().any(|choice| is_among(choice, name, &args)))
    }

    /// For each word, texts of which a matching command holds one. A short flag may hide in a bundle, and has none.
    pub fn cues(&self) -> impl Iterator<Item = Vec<&str>> {
        self.words.iter().map(|word| word.iter().map(|choice| cue(choice)).collect())
    }

    /// `pip install` takes in `pip3 install`, but a bare `python` may be about that very name.
    fn names(&self, program: &str, layer: &Layer, name: &str) -> bool {
        let glob = Glob::of_word(text::file_name(program));
        let typed = text::file_name(layer.path);
        if program == "python" && self.words.len() == 1 {
            return typed == program;
        }
        let without_minor = typed.split_once('.').filter(|(_, minor)| minor.parse::<u8>().is_ok());
        let without_version = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let names = [typed, name, without_version].into_iter().chain(without_minor.map(|(major, _)| major));
        names.into_iter().any(|name| glob.matches(name))
    }
}

fn cue(choice: &str) -> &str {
    let is_short_flag = choice.starts_with('-') && !choice.starts_with("--");
    let name = choice.split('=').next().unwrap_or(choice).rsplit('/').next().unwrap_or(choice);
    let is_whole = !choice.contains(['{', '[']) || name == choice;
    let longest = Glob::of_word(name).plain_parts().max_by_key(|part| part.len());
    longest.filter(|_| !is_short_flag && is_whole).unwrap_or_default()
}

fn is_flag(word: &[String]) -> bool {
    word.iter().any(|choice| choice.starts_with('-'))
}

/// Whether the command's operands start with these words.
fn leads(words: &[Vec<String>], args: &[(&str, Part)]) -> bool {
    let mut wanted = words.iter().peekable();
    for (arg, part) in args.iter().filter(|(_, part)| matches!(part, Part::Operand | Part::ValueOrOperand)) {
        let fits = wanted.next_if(|word| word.iter().any(|choice| is_operand(choice, arg))).is_some();
        if !fits && *part == Part::Operand {
            break;
        }
    }
    wanted.peek().is_none()
}

fn is_operand(choice: &str, arg: &str) -> bool {
    let plain = |path: &'_ str| path.trim_end_matches('/').trim_start_matches("./").to_owned();
    Glob::of_word(choice).matches(arg) || (arg.contains('/') && Glob::of_word(&plain(choice)).matches(&plain(arg)))
}

fn is_among(choice: &str, program: &str, args: &[(&str, Part)]) -> bool {
    let flags =
        || args.iter().enumerate().filter(|(_, (_, part))| *part == Part::Flag).map(|(at, (flag, _))| (at, *flag));
    if !choice.starts_with('-') {
        let values = flags().filter_map(|(_, flag)| Some(flag.split_once('=')?.1));
        return args.iter().map(|(arg, _)| *arg).chain(values).any(|arg| is_operand(choice, arg));
    }
    let glob = Glob::of_word(choice);
    let is_spelled_out = |(at, flag): (usize, &str)| {
        let with_next = || args.get(at + 1).is_some_and(|(value, _)| glob.matches(&format!("{flag}={value}")));
        glob.matches(flag)
            || flag.split_once('=').map_or_else(|| choice.contains('=') && with_next(), |(name, _)| glob.matches(name))
    };
    let letters = options::bundled(program, choice);
    let is_bundled = |letter: char| flags().any(|(_, flag)| options::bundled(program, flag).contains(letter));
    flags().any(is_spelled_out)
        || (!letters.is_empty() && letters.len() + 1 == choice.len() && letters.chars().all(is_bundled))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::started;

    fn matches(shape: &str, line: &str) -> bool {
        let shape = Shape::parse(shape).unwrap();
        started::all(line).iter().any(|started| started.layers().any(|layer| shape.matches(&layer)))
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
            "echo pip install x", "grep 'pip install' a", "git commit -m 'no $(pip install x)'", "# pip install x",
            "cat <<'END'\npip install x\nEND", "xargs -0 grep pip install", "command -v pip install",
            "uv pip install x", "pip install --help", "pip install --dry-run x", "pip -q show install",
            "pipx install x", "pip install 'x", "sudo -n echo pip install", "",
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
            ("docker compose down -v", "docker-compose -f a down -v", true),
            ("docker-compose down", "docker compose down", true),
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
