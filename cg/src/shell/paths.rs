//! What a file is, going by its path.

use crate::text::{self, among, mentions};

pub fn is_code_path(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    let prose = name.rsplit_once('.').is_some_and(|(_, end)| {
        among(end, "md mdx mdc rst txt adoc png jpg jpeg gif svg ico log out bak orig tmp lock patch diff pyc")
    });
    let about = text::opens_with(&name, "license|changelog|readme|.git|.env.example|.editorconfig|.coverage")
        || among(&name, "target dist build node_modules __pycache__ .pytest_cache coverage tmp");
    !prose && !about && !mentions(path, ".github/|.claude/|.cursor/|.vscode/|docs/")
}

pub fn is_test_path(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let stem = name.split('.').next().unwrap_or(name);
    name.split(['.', '_', '-']).any(|word| among(word, "test tests spec runtests unittest unittests"))
        || stem.ends_with("Test")
        || stem.ends_with("Tests")
        || path.split(['/', '\\']).rev().skip(1).take(2).any(|folder| among(folder, "test tests __tests__"))
}
