//! The working trees and their branches as they will be when each command of a line runs.

use super::context::{Checkout, Head, Meaning, RuleContext};
use crate::shell::form::Form;
use crate::shell::started::{Condition, Started};
use crate::text;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Each may start git, so past this many on one line the branch is unknown.
const MOST_SWITCHES: usize = 32;

/// What the line has changed so far.
#[derive(Clone, Default)]
pub struct Trees {
    changed: Vec<Tree>,
    /// By repository and name, the branches that the line has made, or with `false` removed.
    branches: HashMap<(PathBuf, String), bool>,
    /// Those that `mkdir` has made.
    folders: Vec<PathBuf>,
    has_fetched: bool,
    switches: usize,
}

#[derive(Clone)]
struct Tree {
    checkout: Checkout,
    /// Where `git switch -` leads, once the line has switched.
    previous: Option<Head>,
    /// The tree that git can be asked in, which is another for one that the line makes.
    asked_in: Option<PathBuf>,
}

/// Whether a command will succeed, where that can be told.
type Outcome = Option<bool>;

/// How things stand before each command. `None` for one that will not run, as after a switch that fails.
pub fn before_each(commands: &[Started], context: &dyn RuleContext) -> Vec<Option<Trees>> {
    let mut trees = Trees::default();
    let mut outcomes: Vec<Outcome> = Vec::new();
    let mut step = |command: &Started| {
        let stops_it = |condition: &Condition| outcomes[condition.of] == Some(!condition.has_succeeded);
        if let Some(unmet) = command.conditions.iter().copied().find(stops_it) {
            outcomes.push(Some(!unmet.has_succeeded));
            return None;
        }
        let before = trees.clone();
        let folder = context.resolve(&command.folder(), ".");
        let form = command.forms.last().filter(|form| !form.has("--help"));
        outcomes.push(form.and_then(|form| trees.apply(form, &folder, context)));
        Some(before)
    };
    commands.iter().map(&mut step).collect()
}

impl Trees {
    pub fn checkout(&self, path: &Path, context: &dyn RuleContext) -> Option<Checkout> {
        self.tree(path, context).map(|tree| tree.checkout)
    }

    /// Whether it is clear what this folder is in. One that another program will make may be a repository of its own.
    pub fn knows(&self, folder: &Path, context: &dyn RuleContext) -> bool {
        let is_in_new_tree =
            |tree: &Tree| folder.starts_with(&tree.checkout.root) && !context.exists(&tree.checkout.root);
        context.exists(folder)
            || self.folders.iter().any(|made| made.starts_with(folder))
            || self.changed.iter().any(is_in_new_tree)
    }

    fn tree(&self, path: &Path, context: &dyn RuleContext) -> Option<Tree> {
        let as_is = context.checkout(path);
        let is_at = |tree: &&Tree| {
            path.starts_with(&tree.checkout.root) || as_is.as_ref().is_some_and(|is| is.root == tree.checkout.root)
        };
        let changed: Vec<_> = self.changed.iter().filter(is_at).cloned().collect();
        let as_is = as_is.map(|checkout| Tree { asked_in: Some(checkout.root.clone()), checkout, previous: None });
        // The innermost, and of those the latest.
        as_is.into_iter().chain(changed).max_by_key(|tree| tree.checkout.root.components().count())
    }

    fn apply(&mut self, form: &Form, folder: &Path, context: &dyn RuleContext) -> Outcome {
        let operands = form.operands();
        let below = |path: &str| context.resolve(&[folder.to_string_lossy().into_owned()], path);
        let command = [&[form.name.as_str()][..], &form.command].concat();
        match (&command[..], &operands[..]) {
            (["git", "init"], path) => {
                let root = below(path.first().unwrap_or(&"."));
                let is_there = self.checkout(&root, context).is_some_and(|there| there.root == root);
                if !is_there {
                    self.make_repository(root, false, Head::named(form.value(&["--initial-branch"])), context);
                }
            }
            (["git", "clone"], [address, path @ ..]) => {
                let name = text::file_name(address.trim_end_matches('/')).trim_end_matches(".git");
                let (root, is_own) = (below(path.first().unwrap_or(&name)), context.is_own_source(folder, address));
                self.make_repository(root, is_own, Head::named(form.value(&["--branch"])), context);
            }
            (["mkdir"], paths) => self.folders.extend(paths.iter().map(|path| below(path))),
            (["git", "fetch" | "pull"], _) => self.has_fetched = true,
            (["git", "checkout" | "switch" | "branch" | "rebase" | "stash" | "symbolic-ref" | "worktree", ..], _)
            | (["gh", "pr", "checkout"] | ["gh", "issue", "develop"], _) => {
                let tree = self.tree(folder, context).filter(|_| self.knows(folder, context))?;
                self.switches += 1;
                return self.apply_in(tree, form, &below, context);
            }
            _ => {}
        }
        None
    }

    fn apply_in(
        &mut self,
        tree: Tree,
        form: &Form,
        below: &dyn Fn(&str) -> PathBuf,
        context: &dyn RuleContext,
    ) -> Outcome {
        let operands = form.operands();
        let head = match (&form.command[..], &operands[..]) {
            (["checkout" | "switch"], _) => match self.switch(&tree, form, below, context) {
                Ok(head) => head,
                Err(outcome) => return outcome,
            },
            (["branch"], _) => return self.branch(tree, form),
            (["worktree", "add"], [path, start @ ..]) => {
                let head = self.head_of_worktree(&tree, form, path, start.first().copied(), context);
                let checkout = Checkout { root: below(path), head, ..tree.checkout };
                self.changed.push(Tree { checkout, previous: None, ..tree });
                return None;
            }
            (["stash", "branch"], [name, ..]) => self.made(&tree, name),
            (["rebase"], [_, name]) => Head::named(Some(name)),
            (["symbolic-ref"], ["HEAD", name]) => Head::named(name.strip_prefix("refs/heads/")),
            (["issue", "develop"], _) if form.has("--checkout") => Head::named(form.value(&["--name"])),
            (["pr", "checkout"], _) => Head::named(form.value(&["--branch"])),
            _ => return None,
        };
        let is_sure = head != Head::Unknown && matches!(form.command[..], ["checkout" | "switch"]);
        let previous = Some(tree.checkout.head);
        self.changed.push(Tree { checkout: Checkout { head, ..tree.checkout }, previous, ..tree });
        is_sure.then_some(true)
    }

    /// Where `git checkout` or `git switch` leads, or how it ends if it leaves the branch as it is.
    fn switch(
        &mut self,
        tree: &Tree,
        form: &Form,
        below: &dyn Fn(&str) -> PathBuf,
        context: &dyn RuleContext,
    ) -> Result<Head, Outcome> {
        let is_checkout = form.command == ["checkout"];
        if let Some(name) = form.value(&["-b", "--create", "--orphan"]) {
            let is_taken = matches!(self.meaning(tree, name, context), Meaning::Branch(_) | Meaning::BranchInUse(_));
            return if is_taken { Err(Some(false)) } else { Ok(self.made(tree, name)) };
        } else if let Some(name) = form.value(&["-B", "--force-create"]) {
            return Ok(self.made(tree, name));
        } else if form.has("--detach") {
            return Ok(Head::Unknown);
        }
        let has_paths = is_checkout && (form.has("--patch") || form.args.iter().rev().skip(1).any(|arg| arg == "--"));
        let ([name], false) = (&form.operands()[..], has_paths) else { return Err(None) };
        if let Some((_, name)) = name.split_once('/').filter(|_| form.has("--track")) {
            return Ok(self.made(tree, name));
        }
        let name = match (*name, &tree.previous) {
            ("-" | "@{-1}", Some(Head::On(previous))) => previous.as_str(),
            ("-" | "@{-1}", Some(_)) if is_checkout => return Ok(Head::Unknown),
            ("-" | "@{-1}", Some(_)) => return Err(None),
            ("-", None) => "@{-1}",
            ("HEAD" | "@", _) => return Err(None),
            _ if name.contains(['$', '`']) || self.switches > MOST_SWITCHES => return Ok(Head::Unknown),
            _ => name,
        };
        match self.meaning(tree, name, context) {
            Meaning::Branch(name) => Ok(Head::On(name)),
            Meaning::BranchInUse(_) => Err(Some(false)),
            Meaning::Commit if is_checkout => Ok(Head::Unknown),
            _ if is_checkout && (context.exists(&below(name)) || name.contains('*')) => Err(None),
            Meaning::RemoteBranch => Ok(self.made(tree, name)),
            Meaning::Nothing if self.has_fetched || tree.asked_in.is_none() => Ok(self.made(tree, name)),
            _ if is_checkout && context.is_tracked(&tree.checkout.root, &below(name)) => Err(None),
            _ => Err(Some(false)),
        }
    }

    fn branch(&mut self, mut tree: Tree, form: &Form) -> Outcome {
        let operands = form.operands();
        let current = if let Head::On(name) = &tree.checkout.head { name.clone() } else { String::new() };
        match operands[..] {
            _ if form.has("--delete") => self.branches.extend(operands.iter().map(|name| (tree.key(name), false))),
            [.., new] if form.has("--move") => {
                let old = if let [old, _] = operands[..] { old } else { &current };
                self.branches.insert(tree.key(old), false);
                let head = self.made(&tree, new);
                if old == current {
                    tree.checkout.head = head;
                    self.changed.push(tree);
                }
            }
            [.., new] if form.has("--copy") => drop(self.made(&tree, new)),
            [new, ..] if !form.has("--list") => drop(self.made(&tree, new)),
            _ => {}
        }
        None
    }

    fn head_of_worktree(
        &mut self,
        tree: &Tree,
        form: &Form,
        path: &str,
        start: Option<&str>,
        context: &dyn RuleContext,
    ) -> Head {
        match (form.value(&["-b", "-B"]), start) {
            (Some(name), _) => self.made(tree, name),
            _ if form.has("--detach") => Head::Unknown,
            (None, None) => self.made(tree, text::file_name(path)),
            (None, Some(name)) => match self.meaning(tree, name, context) {
                Meaning::Commit => Head::Unknown,
                _ => self.made(tree, name),
            },
        }
    }

    fn meaning(&self, tree: &Tree, name: &str, context: &dyn RuleContext) -> Meaning {
        let head = Head::On(name.to_owned());
        let now = |root: &PathBuf| self.changed.iter().rfind(|other| other.checkout.root == *root);
        let mut others = self.changed.iter().filter_map(|other| now(&other.checkout.root)).map(|other| &other.checkout);
        let user = others.find(|other| other.repository == tree.checkout.repository && other.head == head);
        let meaning = match (self.branches.get(&tree.key(name)), &tree.asked_in) {
            _ if tree.checkout.head == head => Meaning::Branch(name.to_owned()),
            _ if let Some(user) = user => return Meaning::BranchInUse(user.root.clone()),
            (Some(true), _) => Meaning::Branch(name.to_owned()),
            (None, Some(root)) if self.switches <= MOST_SWITCHES => context.meaning(root, name),
            _ => Meaning::Nothing,
        };
        match meaning {
            // The line has since taken that worktree off it.
            Meaning::BranchInUse(root) if now(&root).is_some() => Meaning::Branch(name.to_owned()),
            other => other,
        }
    }

    fn made(&mut self, tree: &Tree, name: &str) -> Head {
        self.branches.insert(tree.key(name), true);
        Head::named(Some(name))
    }

    fn make_repository(&mut self, root: PathBuf, is_own: bool, head: Head, context: &dyn RuleContext) {
        let is_own = is_own || context.adopts(&root);
        self.changed.push(Tree {
            checkout: Checkout { repository: root.clone(), root, is_own, head },
            previous: None,
            asked_in: None,
        });
    }
}

impl Tree {
    fn key(&self, branch: &str) -> (PathBuf, String) {
        (self.checkout.repository.clone(), branch.to_owned())
    }
}
