//! A call that an agent means to make, and where each part of it will happen.

use super::context::{Checkout, RuleContext};
use super::trees::{self, Trees};
use super::{On, written};
use crate::shell::started::{self, Started};
use crate::step::Action;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

pub struct Attempt<'a> {
    pub(super) tool: &'a str,
    pub(super) action: &'a Action,
    /// As JSON.
    pub(super) input: &'a str,
    pub(super) context: &'a dyn RuleContext,
    commands: OnceCell<Vec<Started>>,
    trees: OnceCell<Vec<Option<Trees>>>,
}

/// Where a call that a rule has matched happens, seen from a project. The nearest is last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    OtherRepository,
    /// In no repository, or in a folder that only the shell could tell.
    Outside,
    Project,
}

impl<'a> Attempt<'a> {
    pub fn new(tool: &'a str, action: &'a Action, input: &'a str, context: &'a dyn RuleContext) -> Attempt<'a> {
        Attempt { tool, action, input, context, commands: OnceCell::new(), trees: OnceCell::new() }
    }

    /// Whether a rule of this kind looks at it.
    pub fn is_seen_by(&self, on: On) -> bool {
        matches!(
            (on, self.action),
            (On::Tool, _) | (On::Run | On::Write, Action::Shell(_)) | (On::Write, Action::Edit(_))
        )
    }

    /// The folders in which its commands act, and the files that it writes.
    pub fn places(&self) -> Vec<PathBuf> {
        let of_command = |command: &Started| {
            let folder = command.folder();
            let paths = written::by(command).into_iter().map(|edit| edit.path).chain([".".to_owned()]);
            paths.map(|path| self.context.resolve(&folder, &path)).collect::<Vec<_>>()
        };
        match self.action {
            Action::Edit(edits) => edits.iter().map(|edit| self.context.resolve(&[], &edit.path)).collect(),
            _ => self.commands().iter().flat_map(of_command).collect(),
        }
    }

    pub(super) fn commands(&self) -> &[Started] {
        self.commands
            .get_or_init(|| if let Action::Shell(line) = self.action { started::all(line) } else { Vec::new() })
    }

    /// As [`Attempt::checkout`], for the folder that a command runs in.
    pub(super) fn checkout_of_folder(&self, at: usize, folder: &Path) -> Option<Checkout> {
        let is_known = self.trees(at).is_none_or(|trees| trees.knows(folder, self.context));
        is_known.then(|| self.checkout(at, folder)).flatten()
    }

    fn trees(&self, at: usize) -> Option<&Trees> {
        self.trees.get_or_init(|| trees::before_each(self.commands(), self.context))[at].as_ref()
    }

    /// The working tree that holds `path` when the command at this place of the line runs.
    pub(super) fn checkout(&self, at: usize, path: &Path) -> Option<Checkout> {
        match self.trees(at) {
            Some(trees) => trees.checkout(path, self.context),
            // It will not run, so it is on no branch.
            None => self.context.checkout(path).map(|checkout| Checkout { head: super::Head::Unknown, ..checkout }),
        }
    }
}

impl Site {
    pub(super) fn of(checkout: Option<&Checkout>) -> Site {
        match checkout {
            Some(checkout) if checkout.is_own => Site::Project,
            Some(_) => Site::OtherRepository,
            None => Site::Outside,
        }
    }
}
