//! Keeps the work in a private folder out of a brief: its diff, its instruction files, and the steps that touch it.

use super::layout::Item;
use crate::config::{PROJECT_FILE, PrivateFolders};
use crate::judge::Case;
use crate::ledger::Call;
use crate::text;
use crate::tools::View;
use crate::workspace::{Change, Work, name};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

pub const LEFT_OUT: &str = "(left out: it is about a folder that no model may see)";

pub struct Privacy {
    folders: PrivateFolders,
    /// Where the diff's paths start.
    root: PathBuf,
    /// Those that the session has touched.
    touched: RefCell<BTreeSet<PathBuf>>,
    /// One lies in the workspace, where a command can print its files without naming it.
    is_within_reach: bool,
    /// The work itself has written the settings that hide some of it.
    pub is_self_made: bool,
}

impl Privacy {
    /// Takes the private folders' changes out of `work`.
    pub fn applied_to(work: &mut Work, case: &Case, view: Option<&View>) -> Privacy {
        let root = case.workspace().unwrap_or_default();
        let folders = PrivateFolders::around(&case.project);
        let is_within_reach = view.is_some_and(|view| !view.private_folders().is_empty());
        let mut privacy = Privacy { folders, root, touched: RefCell::default(), is_within_reach, is_self_made: false };
        let is_settings = |change: &&Change| change.is_recent && text::file_name(&change.path) == PROJECT_FILE;
        privacy.is_self_made = work.changes.iter().filter(is_settings).any(|change| privacy.hides_file(&change.path));
        work.changes.retain(|change| !privacy.hides_file(&change.path));
        work.since_block.iter_mut().for_each(|later| later.retain(|change| !privacy.hides_file(&change.path)));
        work.damage.retain(|sentence| !privacy.hides_text(sentence));
        case.ledger.calls().for_each(|(.., call)| _ = privacy.hides_call(call));
        privacy
    }

    /// The names of the private folders that the session has touched.
    pub fn touched(&self) -> Vec<String> {
        self.touched
            .borrow()
            .iter()
            .map(|folder| name::of(folder, folder.parent().unwrap_or(folder)).to_string())
            .collect()
    }

    pub fn hides_file(&self, name: &str) -> bool {
        let path = self.root.join(crate::paths::expand(name));
        self.note(self.folders.holding_file(&crate::paths::without_dots(&path)).map(PathBuf::from))
    }

    pub fn hides_call(&self, call: &Call) -> bool {
        let folders = Vec::from_iter(call.folders());
        // Most of what a command prints is no path, and each word costs a look at the disk.
        let paths = call.output.as_str().split_whitespace().filter(|word| word.contains(['/', '\\']));
        let mut texts = call.edits.iter().map(|edit| edit.path.as_str()).chain([call.title.as_str()]).chain(paths);
        texts.any(|text| self.note(self.folders.named_in(text, &folders)))
    }

    /// Whether what the agent's calls printed is left out, since nothing tells which of it came from a private folder.
    pub fn hides_outputs(&self) -> bool {
        self.is_within_reach || !self.touched.borrow().is_empty()
    }

    pub fn hides_text(&self, text: &str) -> bool {
        self.note(self.folders.named_in(text, &[]))
    }

    pub fn hides_item(&self, item: &Item) -> bool {
        self.hides_text(item.label()) || self.hides_text(item.body())
    }

    /// The agent's words. Once it has been in a private folder, the code that it quotes may be from there.
    pub fn agents_words(&self, text: &str) -> String {
        if self.touched.borrow().is_empty() {
            return text.to_owned();
        }
        let without = |text: &str, mark| Vec::from_iter(text.split(mark).step_by(2)).join("[code left out]");
        without(&without(text, "```"), "`")
    }

    fn note(&self, folder: Option<PathBuf>) -> bool {
        folder.map(|folder| self.touched.borrow_mut().insert(folder)).is_some()
    }
}
