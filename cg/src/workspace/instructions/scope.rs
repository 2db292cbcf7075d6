//! Which of the files that were looked up the host would load, and what it would leave out of them.

use crate::host::{Host, instructions};
use crate::project::Project;
use crate::text;
use crate::workspace::name::matching;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// In a rule's front matter, the hosts' keys for the files that it is about.
const PATH_KEYS: &[&str] = &["paths:", "globs:", "applyTo:"];

pub struct Scope {
    excluded: Vec<String>,
    touched: BTreeSet<PathBuf>,
    hides_comments: bool,
}

impl Scope {
    pub fn new(host: Host, project: &Project, touched: BTreeSet<PathBuf>) -> Scope {
        Scope {
            excluded: instructions::excluded(host, project),
            touched,
            hides_comments: host.spec().instructions.hides_comments,
        }
    }

    pub fn takes_in(&self, path: &Path, content: &str) -> bool {
        let matter = front_matter(content).map_or("", |(matter, _)| matter);
        let patterns = patterns(matter);
        let is_about_work = patterns.is_empty()
            || matter.contains("alwaysApply: true")
            || patterns.iter().any(|pattern| self.is_touched(pattern));
        is_about_work && !self.excluded.iter().any(|pattern| matching(pattern).is_some_and(|glob| glob.is_match(path)))
    }

    pub fn as_loaded(&self, content: &str) -> String {
        let body = front_matter(content).map_or(content, |(_, body)| body);
        if self.hides_comments { without_comments(body) } else { body.to_owned() }
    }

    /// As in an ignore file, a pattern with no folder fits at any depth, and a folder's takes in all below it.
    fn is_touched(&self, pattern: &str) -> bool {
        let pattern = pattern.trim_end_matches('/');
        let pattern = if pattern.contains('/') {
            pattern.trim_start_matches("./").trim_start_matches('/').to_owned()
        } else {
            format!("**/{pattern}")
        };
        matching(&pattern)
            .is_some_and(|glob| self.touched.iter().flat_map(|path| path.ancestors()).any(|path| glob.is_match(path)))
    }
}

fn front_matter(content: &str) -> Option<(&str, &str)> {
    let (matter, rest) = content.strip_prefix("---\n")?.split_once("\n---")?;
    Some((matter, rest.trim_start()))
}

/// Rules are often not valid YAML, as in `globs: *.ts,*.tsx`, and the hosts read them all the same.
fn patterns(matter: &str) -> Vec<String> {
    let mut lines = matter.lines().skip_while(|line| !text::starts_with_any(line, PATH_KEYS));
    let inline = lines.next().and_then(|line| line.split_once(':')).map(|(_, value)| value);
    let listed = lines.map_while(|line| line.trim_start().strip_prefix("- "));
    let items = inline.into_iter().chain(listed).flat_map(|value| {
        let mut depth = 0;
        value.split(move |c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth == 0
        })
    });
    items.map(|item| item.trim_matches([' ', '"', '\'', '[', ']']).to_owned()).filter(|item| !item.is_empty()).collect()
}

/// Drops the HTML comments that open a line, outside code blocks.
fn without_comments(content: &str) -> String {
    let mut is_fenced = false;
    let mut in_comment = false;
    let mut kept = String::new();
    for line in content.split_inclusive('\n') {
        is_fenced ^= !in_comment && line.trim_start().starts_with("```");
        in_comment |= !is_fenced && line.trim_start().starts_with("<!--");
        match line.split_once("-->") {
            _ if !in_comment => kept.push_str(line),
            Some((_, rest)) => {
                in_comment = false;
                kept.push_str(rest);
            }
            None => {}
        }
    }
    kept
}
