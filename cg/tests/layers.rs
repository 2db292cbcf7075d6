//! Holds the order of the modules, so that no circle can form among them. `docs/architecture.md` shows the tree.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Layer 1, in which a module may also import those before it.
const BASE: &[&str] = &[
    "env", "decode", "lock_timeout", "text", "words", "quotation", "glob", "json", "files", "lines", "clock", "page",
    "paths", "project", "tree", "redact", "notices", "logging", "process", "git",
];

/// Layer 2 and up. A module imports from lower layers only.
const LAYERS: &[&[&str]] = &[
    &["step", "finding", "diagnosis", "config", "shell", "sandbox"],
    &["pause"],
    &["host", "rule"],
    &["ledger", "model", "install"],
    &["workspace", "correction", "claims"],
    &["session", "store", "runs"],
    &["memory", "tools"],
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

#[test]
fn the_record_and_the_claims_do_no_io_and_only_the_judge_reads_claims() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in rust_files(&source) {
        let name = file.strip_prefix(&source).unwrap().with_extension("");
        let (module, code) = (name.iter().next().unwrap().to_str().unwrap(), std::fs::read_to_string(&file).unwrap());
        let mut imported = BTreeSet::new();
        let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        collect_imports(code.parse().unwrap(), name.iter().count(), &mut imported);
        assert!(!imported.contains("claims") || ["claims", "judge", "fuzz"].contains(&module), "{name:?}");
        if ["ledger", "claims", "rule", "shell"].contains(&module) {
            let does_io =
                ["files", "lines", "env", "process", "git", "project"].iter().any(|io| imported.contains(*io));
            assert!(!does_io && !code.contains("fs::"), "{name:?}");
        }
    }
}

#[test]
fn the_architecture_page_names_every_module_and_no_file_that_is_gone() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = std::fs::read_to_string(package.join("../docs/architecture.md")).unwrap();
    let words: Vec<_> = page.split([' ', '\n', '`', ';', ',']).collect();
    for module in BASE.iter().chain(LAYERS.concat().iter()) {
        assert!(words.iter().any(|word| word.trim_end_matches(".rs").trim_end_matches('/') == *module), "{module}");
    }
    let files = [rust_files(package), rust_files(&package.join("../xtask"))].concat();
    for name in words.iter().filter(|word| word.ends_with(".rs") && !word.contains('<')) {
        assert!(files.iter().any(|file| file.ends_with(name)), "{name}");
    }
}

#[test]
fn only_the_published_build_is_optimised_as_one_unit() {
    let manifest: toml::Table = include_str!("../../Cargo.toml").parse().unwrap();
    for setting in ["lto", "codegen-units"] {
        assert!(manifest["profile"]["release"].get(setting).is_none(), "{setting}");
        assert!(manifest["profile"]["dist"].get(setting).is_some(), "{setting}");
    }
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
