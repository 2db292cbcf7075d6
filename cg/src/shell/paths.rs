//! What a file is, going by its path.

use crate::text::{self, file_name};

const NOT_CODE_EXTENSIONS: &[&str] = &[
    "md", "mdx", "mdc", "rst", "txt", "adoc", "png", "jpg", "jpeg", "gif", "svg", "ico", "log", "out", "bak", "orig",
    "tmp", "lock", "patch", "diff", "pyc",
];
/// The names of files about the project, up to a dash, when they have no extension.
const ABOUT_THE_PROJECT: &[&str] = &["license", "licence", "copying", "changelog", "readme", "notice", "authors"];
/// How the names of tools' files start that do not change what the code does.
const HOUSEKEEPING: &[&str] = &[".git", ".env.example", ".editorconfig", ".coverage"];
const OUTPUT_FOLDERS: &[&str] =
    &["target", "dist", "build", "node_modules", "__pycache__", ".pytest_cache", "coverage", "tmp"];
const NOT_CODE_FOLDERS: &[&str] = &[".github", ".claude", ".cursor", ".vscode", "docs"];
const SOURCE_EXTENSIONS: &[&str] = &[
    "py", "js", "jsx", "ts", "tsx", "mjs", "rs", "go", "java", "kt", "cs", "rb", "c", "h", "cc", "cpp", "hpp", "swift",
    "php", "vue", "svelte", "dart",
];
const TEST_WORDS: &[&str] = &["test", "tests", "spec", "runtests", "unittest", "unittests"];
const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__"];

pub fn is_code_path(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let has_other_extension = name.rsplit_once('.').is_some_and(|(_, end)| NOT_CODE_EXTENSIONS.contains(&end));
    let is_named_for_project =
        name.split('-').next().is_some_and(|stem| ABOUT_THE_PROJECT.contains(&stem)) && !name.contains('.');
    let is_about_project = is_named_for_project || text::starts_with_any(&name, HOUSEKEEPING);
    let is_in_other_folder = path.rsplit(['/', '\\']).skip(1).any(|folder| NOT_CODE_FOLDERS.contains(&folder));
    let is_output = OUTPUT_FOLDERS.contains(&name.as_str());
    !has_other_extension && !is_about_project && !is_output && !is_in_other_folder
}

/// Of a language that is well known. [`is_code_path`] takes any file for code that is not known to be something else.
pub fn is_source_path(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| SOURCE_EXTENSIONS.contains(&end))
}

pub fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.split('.').next().unwrap_or(name);
    let has_test_word = name.split(['.', '_', '-']).any(|word| TEST_WORDS.contains(&word));
    let is_test_class = stem.ends_with("Test") || stem.ends_with("Tests");
    let is_perl_test = name.strip_prefix(stem) == Some(".t");
    let is_in_test_folder = path.rsplit(['/', '\\']).skip(1).take(2).any(|folder| TEST_FOLDERS.contains(&folder));
    has_test_word || is_test_class || is_perl_test || is_in_test_folder
}
