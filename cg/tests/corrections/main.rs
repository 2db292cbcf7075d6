//! Corrections as a user meets them: through the real binary, in a scratch home.

mod capturing;
mod forgetting;
mod identity;
mod importing;
mod recalling;
mod remembering;
mod reporting;
mod storing;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use std::path::{Path, PathBuf};
use support::{Ran, World};

const UV: &str = "Use uv to add a dependency, never pip.";

impl World {
    fn remember(&self, words: &str) {
        self.cg(&["remember", words]).ok();
    }

    fn import(&self, content: impl AsRef<[u8]>) -> Ran {
        let file = self.scratch("import.jsonl");
        support::write(&file, content);
        self.cg(&["import", file.to_str().unwrap()])
    }

    fn saved(&self) -> Vec<Value> {
        self.cg(&["list", "--json"]).ok().json()["corrections"].as_array().unwrap().clone()
    }

    fn texts(&self) -> Vec<String> {
        texts(&self.saved())
    }

    fn shown(&self, prompt: &str) -> Vec<String> {
        self.shown_in(&self.project, prompt)
    }

    fn shown_in(&self, folder: &Path, prompt: &str) -> Vec<String> {
        texts(self.cg_in(folder, &["explain", "--json", "--", prompt], b"").ok().json()["shown"].as_array().unwrap())
    }

    /// Makes a folder, named from the project.
    fn folder(&self, name: &str) -> PathBuf {
        std::fs::create_dir_all(self.project.join(name)).unwrap();
        self.project.join(name).canonicalize().unwrap()
    }

    fn store(&self) -> PathBuf {
        self.data().join("store.db")
    }

    /// Makes a shell script the model. It finds its prompt in the file `$asked`.
    fn model(&mut self, script: &str) {
        let folder = self.scratch("asked");
        std::fs::create_dir_all(&folder).unwrap();
        let program = self.program("model", &format!("asked='{}'/$$\ncat > \"$asked\"\n{script}", folder.display()));
        self.set("CORRECTIONGUY_REVIEWER", "command").set("CORRECTIONGUY_REVIEWER_COMMAND", program.display());
    }

    /// The prompts in which the model was to read this message.
    fn asked_about(&self, message: &str) -> Vec<String> {
        self.asked().into_iter().filter(|prompt| prompt.contains(&format!("\"message\":\"{message}\""))).collect()
    }

    fn asked(&self) -> Vec<String> {
        support::files(&self.scratch("asked")).iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }
}

fn texts(corrections: &[Value]) -> Vec<String> {
    corrections.iter().map(|saved| saved["correction"].as_str().unwrap().to_owned()).collect()
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn rows(name: &str) -> Vec<Value> {
    std::fs::read_to_string(fixture(name)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_help_has_an_example() {
    let world = World::new();
    for command in ["remember", "edit", "share", "list", "explain", "forget", "restore", "import", "export", "report"] {
        assert!(world.cg(&[command, "--help"]).ok().out.contains(&format!("\n  cg {command}")), "{command}");
    }
}
