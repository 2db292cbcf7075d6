//! `list`: the names of files.

use super::Answer;
use super::request::List;
use super::scope::Scope;
use super::view::View;
use crate::redact::redact;
use crate::text;
use crate::workspace::name::{self, Name};
use anyhow::Result;
use bstr::ByteSlice;
use rayon::prelude::*;
use std::borrow::Cow;
use std::collections::BTreeMap;

const MOST_NAMES: usize = 300;
const MOST_FOLDERS: usize = 30;

pub fn run(view: &View, list: &List) -> Result<Answer> {
    let scope = Scope::new(view, list.glob.as_deref())?;
    let shown = |names: Vec<Cow<Name>>| -> Vec<Name> {
        names.into_par_iter().filter(|name| view.shows(name)).map(Cow::into_owned).collect()
    };
    let mut answer = Answer::default();
    let mut names = shown(scope.files()?);
    let dependencies = scope.dependency_folders();
    let has_own = !names.is_empty();
    if !has_own {
        names = shown(scope.dependencies());
    }
    if names.is_empty() {
        answer.remark("No file matches. Secrets are never listed, and a build folder only if `glob` starts there.");
    }
    // Where not all fit, those near the top say most of what there is.
    names.par_sort_by_cached_key(|name| (name.find_iter("/").count(), name.clone()));
    let rest = names.split_off(names.len().min(MOST_NAMES));
    names.sort();
    redact(&bstr::join("\n", names).to_str_lossy()).lines().for_each(|name| answer.show("", name));
    if !rest.is_empty() {
        answer.remark(&format!("Cut: {} more, in {}. Narrow `glob`.", rest.len(), folders_of(&rest)));
    }
    if has_own && !dependencies.is_empty() {
        let folders = Vec::from_iter(dependencies.iter().map(|folder| name::of(folder, &view.root).to_string()));
        answer.remark(&format!("Not listed unless `glob` starts there: {}.", text::some_of(&folders, 5)));
    }
    Ok(answer)
}

/// The folders at the first level where these names differ, each with its count.
fn folders_of(names: &[Name]) -> String {
    let is_shared = |folder: &Name| names.iter().all(|name| name::within(name, folder).is_some());
    let shared = name::folders_above(&names[0]).find(is_shared).map_or(0, |folder| folder.len() + 1);
    let mut counts = BTreeMap::new();
    for name in names {
        let end = name[shared..].find_byte(b'/').map_or(shared, |at| shared + at + 1);
        *counts.entry(name[..end].as_bstr()).or_insert(0) += 1;
    }
    let label = |(folder, count): (&bstr::BStr, usize)| match folder.is_empty() {
        true => format!("./ ({count})"),
        false => format!("{} ({count})", text::label(&redact(&folder.to_string()), 200)),
    };
    text::some_of(&Vec::from_iter(counts.into_iter().map(label)), MOST_FOLDERS)
}
