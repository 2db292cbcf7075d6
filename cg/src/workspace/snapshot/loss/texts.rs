//! The contents that a search for lost work has read. Each is read once, and many with one call of git.

use super::Group;
use crate::files;
use crate::workspace::name::Name;
use crate::workspace::snapshot::{Content, Id, Kept, Snapshots};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;
use std::rc::Rc;

/// So much of a large file stands for the whole.
const START_OF_LARGE: u64 = 1 << 20;
/// The bytes that the touched files which are not small share, when their lines are compared. The agent waits for that.
const COMPARED: usize = 2 << 20;
const LEAST_COMPARED: usize = 8 << 10;

pub struct Texts<'a> {
    all: &'a Snapshots,
    read: RefCell<HashMap<Id, Rc<[u8]>>>,
    longest_compared: usize,
}

impl<'a> Texts<'a> {
    pub fn of(all: &'a Snapshots, groups: &[Group]) -> Texts<'a> {
        let contents =
            groups.iter().flat_map(|(_, files)| files).filter(|file| file.may_be_harmed()).filter_map(|file| file.now);
        let is_long = |content: &Content| match content.kept {
            Kept::Packed(slot) => slot.length > LEAST_COMPARED as u64,
            kept => matches!(kept, Kept::Apart { .. }),
        };
        let long = contents.filter(is_long).count();
        Texts { all, read: RefCell::default(), longest_compared: (COMPARED / long.max(1)).max(LEAST_COMPARED) }
    }

    /// As much of a content as has its lines looked for.
    pub fn start(&self, id: Option<Id>) -> Rc<[u8]> {
        self.up_to(id, self.longest_compared)
    }

    /// As much as they are looked for in. It is more, since lines before them may have come or gone.
    pub fn longer_start(&self, id: Option<Id>) -> Rc<[u8]> {
        self.up_to(id, 2 * self.longest_compared)
    }

    fn up_to(&self, id: Option<Id>, length: usize) -> Rc<[u8]> {
        let whole = self.get(id);
        if whole.len() > length { whole[..length].into() } else { whole }
    }

    pub fn fetch<'n>(&self, wanted: impl IntoIterator<Item = (&'n Name, Id, Kept)>) {
        let wanted = Vec::from_iter(wanted.into_iter().filter(|(_, id, _)| !self.read.borrow().contains_key(id)));
        let start = |(_, id, _): &(&Name, Id, Kept)| {
            let mut bytes = Vec::new();
            files::open_regular(&self.all.copies.path_of(*id))
                .ok()?
                .take(START_OF_LARGE)
                .read_to_end(&mut bytes)
                .ok()?;
            Some((*id, bytes))
        };
        let large = wanted.iter().filter(|(.., kept)| *kept == Kept::Apart { is_large: true }).filter_map(start);
        let read = self.all.read(wanted.iter().copied()).into_iter().chain(large);
        self.read.borrow_mut().extend(read.map(|(id, bytes)| (id, bytes.into())));
    }

    /// What is not there, or has not been fetched, is empty.
    pub fn get(&self, id: Option<Id>) -> Rc<[u8]> {
        id.and_then(|id| self.read.borrow().get(&id).cloned()).unwrap_or_default()
    }
}
