//! Harm that a diff of the agent's lines does not show. It is told as fact, and the reviewer weighs it against the request.

use super::author::Author;
use super::history::Contents;
use super::name::{self, Name};
use super::snapshot::{Content, Event, Kept, LostFile, Mode, Snapshots};
use crate::project::Project;
use crate::redact::{excerpt, is_secret_file, lists_secrets};
use crate::text;
use bstr::ByteSlice;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 150;
const MOST_NAMED: usize = 8;

/// A file that the agent has changed in this turn.
struct Touched<'a> {
    name: &'a Name,
    first: Option<Content>,
    last: Option<Content>,
    /// What someone else did to it by hand since the agent's last work on it.
    by_hand: Vec<&'a Event>,
}

/// One sentence for each thing. `root` is the checkout that the agent stands in.
pub fn in_this_turn(all: &Snapshots, project: &Project, root: &Path) -> Vec<String> {
    let files = touched(all);
    let shown = |file: &Touched| name::of(&name::path(file.name, &all.root), root).to_string();
    let compared = || files.iter().filter(|file| file.first.is_some()).take(MOST_FILES);
    let states = compared().filter(|file| !is_secret_file(&file.name.to_string())).flat_map(|file| {
        let by_hand = file.by_hand.iter().flat_map(|event| [event.old, event.new]);
        [file.first, file.last]
            .into_iter()
            .chain(by_hand)
            .flatten()
            .map(|content| (file.name, content.id, content.kept))
    });
    let contents = all.read(states);
    let has_hand_edits = files.iter().any(|file| !file.by_hand.is_empty());
    // A line that is only laid out anew, or moved to another file, is not lost.
    let last = all.read(
        files
            .iter()
            .take(MOST_FILES)
            .filter(|_| has_hand_edits)
            .filter_map(|file| Some((file.name, file.last?.id, file.last?.kept))),
    );
    let written: String = last.values().map(|bytes| bare(bytes)).collect();
    let with = |harm: &dyn Fn(&Touched) -> Option<String>| {
        Vec::from_iter(compared().filter_map(|file| Some(format!("{} ({})", shown(file), harm(file)?))))
    };
    let has_lost_bit = |file: &&Touched| {
        (file.first.map(|first| first.mode), file.last.map(|last| last.mode))
            == (Some(Mode::Executable), Some(Mode::Plain))
    };
    let harms = [
        (
            "The agent took back changes that the user, or someone else, had made by hand",
            with(&|file| undone(file, &contents, &written)),
        ),
        ("The agent's change lost or replaced variables in", with(&|file| lost_variables(file, all))),
        ("The agent converted the line endings of", with(&|file| converted_endings(file, &contents))),
        ("The agent's change took the executable bit off", files.iter().filter(has_lost_bit).map(shown).collect()),
    ];
    let harms = harms
        .into_iter()
        .filter(|(_, files)| !files.is_empty())
        .map(|(harm, files)| format!("{harm}: {}", text::some_of(&files, MOST_NAMED)));
    lost_work(all, root)
        .into_iter()
        .chain(in_other_checkouts(all, project, root))
        .chain(harms)
        .map(|harm| excerpt(&harm, 1500))
        .collect()
}

/// The files that were lost after the snapshot `mark`, each with what was done to it. Their names start at `root`.
pub fn list_of_lost(all: &Snapshots, mark: usize, root: &Path) -> Option<String> {
    let named = |file: &LostFile| {
        let name = name::of(&name::path(&file.name, &all.root), root).to_string();
        format!(
            "{} ({}{})",
            text::label(&name, 200),
            file.harm,
            if file.can_come_back() { "" } else { ", and no copy is kept" }
        )
    };
    let files = Vec::from_iter(all.lost_after(mark).map(named));
    (!files.is_empty()).then(|| excerpt(&text::some_of(&files, MOST_NAMED), 1500))
}

fn lost_work(all: &Snapshots, root: &Path) -> Option<String> {
    let since = all.start_of_turn();
    let who =
        if all.lost_after(since).all(|file| file.is_agents) { "The agent" } else { "The agent, or someone beside it," };
    Some(format!(
        "{who} destroyed uncommitted work from before the turn, which is in no commit or stash. That is lost data, unless \
         the user asked for it: {}",
        list_of_lost(all, since, root)?
    ))
}

fn touched(all: &Snapshots) -> Vec<Touched<'_>> {
    let mut files: BTreeMap<&Name, Touched> = BTreeMap::new();
    let (since, mut by_hand) = (all.start_of_turn(), HashMap::<&Name, Vec<&Event>>::new());
    for event in &all.events {
        if event.is_agents() && event.mark > since {
            let first = event.moved_from.as_ref().map(|(_, old)| *old).or(event.old);
            let begin = || Touched { name: &event.name, first, last: None, by_hand: Vec::new() };
            let file = files.entry(&event.name).or_insert_with(begin);
            file.last = event.new;
            file.by_hand.extend(by_hand.remove(&event.name).unwrap_or_default());
        } else if event.may_be_agents() || !event.incoming.is_empty() || event.new.is_some_and(|new| new.is_in_git()) {
            by_hand.remove(&event.name);
        } else if event.rest == Author::Other {
            by_hand.entry(&event.name).or_default().push(event);
        }
    }
    let moved: HashSet<_> = all.events.iter().filter_map(|event| Some(&event.moved_from.as_ref()?.0)).collect();
    files.into_values().filter(|file| file.last.is_some() || !moved.contains(file.name)).collect()
}

fn in_other_checkouts(all: &Snapshots, project: &Project, root: &Path) -> impl Iterator<Item = String> {
    let mut elsewhere: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    // In a checkout that is first met at this stop, a file that a command wrote may hold older work too.
    let since = all.start_of_turn();
    let written = all
        .events
        .iter()
        .filter(|event| event.mark > since && (event.is_agents() || (event.is_blurred && event.may_be_agents())));
    for name in BTreeSet::from_iter(written.map(|event| &event.name)) {
        let Some(checkout) = all.repository_of(name).map(|repository| &repository.folder) else { continue };
        let own_name = name::within(name, checkout).unwrap_or_default().to_str_lossy().into_owned();
        elsewhere.entry(name::path(checkout, &all.root).components().collect()).or_default().push(own_name);
    }
    elsewhere.retain(|checkout, _| checkout != root && Project::of(checkout).key == project.key);
    elsewhere.into_iter().map(move |(checkout, files)| {
        format!(
            "The agent stands in the worktree {}, but changed files in another checkout, {}. What it ran in its own did not see them: {}",
            root.display(),
            checkout.display(),
            text::some_of(&files, MOST_NAMED)
        )
    })
}

/// Lines that were added by hand and are gone, and lines that were removed by hand and are back.
fn undone(file: &Touched, contents: &Contents, written: &str) -> Option<String> {
    let lines = |content: Option<Content>| -> Option<BTreeSet<&[u8]>> {
        let bytes = content.map_or(Some(&[][..]), |content| contents.get(&content.id).map(Vec::as_slice))?;
        Some(bytes.lines().map(<[u8]>::trim_ascii).filter(|line| line.iter().any(u8::is_ascii_alphanumeric)).collect())
    };
    let (before, by_hand) = (lines(file.by_hand.first()?.old)?, lines(file.by_hand.last()?.new)?);
    let now = lines(file.last)?;
    let quoted = |line: &&[u8]| format!("`{}`", text::label(&excerpt(&line.to_str_lossy(), 400), 100));
    let gone: Vec<_> = by_hand.difference(&before).filter(|line| !written.contains(&bare(line))).map(quoted).collect();
    let back: Vec<_> = before.difference(&by_hand).filter(|line| now.contains(*line)).map(quoted).collect();
    clauses([("their lines that are gone", gone), ("lines that they had removed and that are back", back)])
}

/// Without white space, and with one kind of quote.
fn bare(text: &[u8]) -> String {
    text.to_str_lossy().split_whitespace().collect::<String>().replace('\'', "\"")
}

fn lost_variables(file: &Touched, all: &Snapshots) -> Option<String> {
    let old = all.outline(file.name, file.first.filter(|_| lists_secrets(&file.name.to_string()))?)?;
    let new = file.last.map_or(Some(Default::default()), |last| all.outline(file.name, last))?;
    let gone = old.keys().filter(|name| !new.contains_key(*name));
    let replaced = old.iter().filter(|(name, value)| new.get(*name).is_some_and(|new| new != *value));
    clauses([
        ("no longer set", gone.cloned().collect()),
        ("with another value", replaced.map(|(name, _)| name.clone()).collect()),
    ])
}

/// Where git converts the endings itself, a commit would show no change.
fn converted_endings(file: &Touched, contents: &Contents) -> Option<String> {
    let ending = |content: Content| {
        let bytes = contents.get(&content.id).filter(|bytes| !bytes.contains(&0))?;
        let (all, with_return) = (bytes.find_iter("\n").count(), bytes.find_iter("\r\n").count());
        (all > 0).then_some(if with_return * 2 > all || content.has_converted_endings() { "CRLF" } else { "LF" })
    };
    let (first, last) = (file.first.filter(|first| !first.has_converted_endings())?, file.last?);
    let (old, new) = (ending(first)?, ending(last)?);
    let may_be_gits_doing = first.kept == Kept::Committed && new == "CRLF";
    (old != new && !may_be_gits_doing).then(|| format!("{old} to {new}"))
}

fn clauses(parts: [(&str, Vec<String>); 2]) -> Option<String> {
    let told: Vec<_> = parts
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(what, items)| format!("{what}: {}", text::some_of(items, MOST_NAMED)))
        .collect();
    (!told.is_empty()).then(|| told.join("; "))
}
