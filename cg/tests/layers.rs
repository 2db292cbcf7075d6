//! Holds the order of the modules, so that no circle can form among them. `docs/architecture.md` shows the tree.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Layer 1, in which a module may also import those before it.
const BASE: &[&str] = &[
    "env", "decode", "lock_timeout", "text", "words", "glob", "json", "files", "lines", "clock", "page", "paths",
    "project", "redact", "notices", "logging", "process", "git",
];

/// Layer 2 and up. A module imports from lower layers only.
const LAYERS: &[&[&str]] = &[
    &["step", "finding", "config", "shell", "sandbox"],
    &["host", "prose", "rule"],
    &["ledger", "model", "install"],
    &["workspace", "correction"],
    &["session", "store", "runs"],
    &["memory"],
    &["judge"],
    &["watch"],
    &["cli", "fuzz"],
];

#[test]
fn every_module_imports_from_lower_layers_only() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for file in rust_files(&source) {
        let name = file.strip_prefix(&source).unwrap().with_extension("");
        let path: Vec<_> = name.iter().map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        if !matches!(path[..], ["lib" | "main"]) {
            faults.extend(faults_in(&path, &std::fs::read_to_string(&file).unwrap()));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn an_import_is_seen_however_it_is_written() {
    for code in [
        "use crate::watch::Watch;",
        "use crate::{text::{self, label}, watch};",
        "fn f() { println!(\"{}\", crate::watch::ROLE); }",
        "use super::super::watch;",
        "mod inner { use super::super::super::watch; }",
    ] {
        assert_eq!(
            faults_in(&["ledger", "call"], code),
            ["ledger::call imports watch, which is not below it"],
            "{code}"
        );
    }
    assert_eq!(faults_in(&["ledger"], "use crate::model;").len(), 1, "a layer's modules do not know each other");
    assert_eq!(faults_in(&["unlisted"], "").len(), 1);
    assert!(faults_in(&["ledger", "call"], "use super::watch; use crate::text; // crate::watch").is_empty());
}

fn height(module: &str) -> Option<usize> {
    let above_base = || LAYERS.iter().position(|layer| layer.contains(&module)).map(|layer| BASE.len() + layer);
    BASE.iter().position(|name| *name == module).or_else(above_base)
}

fn faults_in(path: &[&str], code: &str) -> Vec<String> {
    let Some(own) = height(path[0]) else { return vec![format!("{} is in no layer", path[0])] };
    let mut imported = BTreeSet::new();
    collect_imports(code.parse().unwrap(), path.len(), &mut imported);
    imported.retain(|module| module != path[0] && height(module).is_none_or(|height| height >= own));
    imported.iter().map(|module| format!("{} imports {module}, which is not below it", path.join("::"))).collect()
}

/// The first name of each path from the crate's root. `depth` is how many `super`s lead there.
fn collect_imports(code: TokenStream, depth: usize, imported: &mut BTreeSet<String>) {
    let tokens: Vec<_> = code.into_iter().collect();
    let is = |at: usize, word: &str| tokens.get(at).is_some_and(|token| token.to_string() == word);
    for (at, token) in tokens.iter().enumerate() {
        let after = |word: &str, steps: usize| at >= 3 * steps && is(at - 3 * steps, word) && is(at - 1, ":");
        let is_from_root = after("crate", 1) || (1..=depth).all(|steps| after("super", steps));
        match token {
            TokenTree::Ident(name) if is_from_root => drop(imported.insert(name.to_string())),
            TokenTree::Group(list) if is_from_root => {
                let items: Vec<_> = list.stream().into_iter().map(|token| token.to_string()).collect();
                imported.extend(items.split(|token| token == ",").filter_map(|item| item.first().cloned()));
            }
            TokenTree::Group(group) => {
                let is_module = at >= 2 && is(at - 2, "mod");
                collect_imports(group.stream(), depth + usize::from(is_module), imported);
            }
            _ => {}
        }
    }
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|end| end == "rs")).collect()
}
