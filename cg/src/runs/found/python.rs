//! The checks that a `pyproject.toml` has settings for.

use super::{Found, Place};
use crate::shell::Kind;

const ENVIRONMENTS: &[&str] = &[".venv", "venv", "env"];

pub fn checks(place: &Place) -> Vec<Found> {
    let Some(text) = place.read("pyproject.toml") else { return Vec::new() };
    let manifest = text.parse::<toml::Table>().unwrap_or_default();
    let settings = |tool: &str| manifest.get("tool")?.get(tool);
    let has_file = |names: &[&str]| names.iter().any(|name| place.path(name).exists());
    let mut found = Vec::new();
    if settings("ruff").is_some() || has_file(&["ruff.toml", ".ruff.toml"]) {
        found.push(place.found(Kind::Lint, format!("{} check --no-fix", program(place, "ruff"))));
    }
    if settings("mypy").is_some() || has_file(&["mypy.ini"]) {
        let names_files = settings("mypy")
            .is_some_and(|mypy| ["files", "packages", "modules"].iter().any(|key| mypy.get(key).is_some()));
        let files = if names_files {
            ""
        } else if has_file(&["src"]) {
            " src"
        } else {
            " ."
        };
        found.push(place.found(Kind::Types, format!("{}{files}", program(place, "mypy"))));
    }
    let is_test = |name: &str| name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"));
    let uses_pytest = text.contains("pytest")
        || has_file(&["pytest.ini", "conftest.py", "tests/conftest.py"])
        || environment(place).is_some_and(|folder| place.path(&folder).join("bin/pytest").exists());
    if place.may_have(is_test) {
        // Discovery does not enter a folder that is no package.
        let start = if has_file(&["tests"]) && !has_file(&["tests/__init__.py"]) { " discover -s tests" } else { "" };
        let command =
            if uses_pytest { program(place, "pytest") } else { format!("{} -m unittest{start}", python(place)) };
        found.push(place.found(Kind::Test, command));
    }
    found
}

/// How a tool is started: from the project's virtualenv, from Poetry's, or as the PATH has it.
fn program(place: &Place, tool: &str) -> String {
    let is_installed = environment(place).is_some_and(|folder| place.path(&folder).join("bin").join(tool).exists());
    // A test runner from elsewhere would miss the project's packages.
    let may_be_global = environment(place).is_none() || tool == "ruff";
    if !is_installed && may_be_global && !place.path("poetry.lock").exists() && which::which(tool).is_ok() {
        tool.to_owned()
    } else {
        format!("{} -m {tool}", python(place))
    }
}

fn python(place: &Place) -> String {
    match environment(place) {
        Some(folder) => format!("{folder}/bin/python"),
        None if place.path("poetry.lock").exists() => "poetry run python".into(),
        None => "python3".into(),
    }
}

/// The way from the project to its virtualenv, which a workspace's members share.
fn environment(place: &Place) -> Option<String> {
    let ways_up = (0..=place.folder.iter().count()).map(|levels| "../".repeat(levels));
    let mut folders = ways_up.flat_map(|up| ENVIRONMENTS.iter().map(move |name| format!("{up}{name}")));
    folders.find(|folder| place.path(folder).join("pyvenv.cfg").is_file())
}
