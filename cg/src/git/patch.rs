//! A patch between two sets of files. Git writes it, so that `git apply` takes every name, mode and byte.

use crate::process;
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(300);
/// Every name is taken as it is, and no time goes into packing what is read once.
const SETTINGS: [&str; 4] =
    ["core.ignoreCase=false", "core.protectNTFS=false", "core.compression=0", "fastimport.unpackLimit=0"];

/// A file on one side of a patch.
pub struct Blob<'a> {
    pub path: &'a [u8],
    /// As git writes it, such as `100644`.
    pub mode: &'static str,
    pub bytes: &'a [u8],
}

/// Writes the patch from `old` to `new`. It is made in a repository of its own in the empty folder `scratch`, where no
/// setting or attribute of the user's converts a file. A binary file's patch names its hash, so `is_sha256` must be true
/// of the repository that is to take it.
pub fn write([old, new]: [&[Blob]; 2], is_sha256: bool, scratch: &Path, out: &mut impl Write) -> Result<()> {
    let mut init = git(scratch, &["init", "--quiet", "--bare", "--template="])?;
    init.args(is_sha256.then_some("--object-format=sha256"));
    run(init, b"")?;
    run(git(scratch, &["fast-import", "--quiet", "--depth=0"])?, &[commit("old", old), commit("new", new)].concat())?;
    let patch = scratch.join("patch");
    let diff = git(scratch, &["diff-tree", "-r", "--patch", "--binary", "--no-renames", "old", "new"])?;
    process::run_into(diff, &patch, LIMIT).context("git could not write the patch")?;
    match std::io::copy(&mut std::fs::File::open(&patch)?, out).and_then(|_| out.flush()) {
        // As in `cg recover | head`.
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        printed => printed.context("cannot print the patch"),
    }
}

fn git(repository: &Path, args: &[&str]) -> Result<Command> {
    let mut git = process::command("git")?;
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args).current_dir(repository);
    git.env("GIT_DIR", repository).env("GIT_CONFIG_GLOBAL", repository.join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
    for name in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_DIFF_OPTS", "GIT_DEFAULT_HASH"] {
        git.env_remove(name);
    }
    Ok(git)
}

fn run(git: Command, input: &[u8]) -> Result<()> {
    let output = process::run(git, input, LIMIT)?;
    ensure!(output.success, "git could not write the patch: {}", output.stderr.trim());
    Ok(())
}

/// A branch with these files, in the language of `git fast-import`.
fn commit(branch: &str, files: &[Blob]) -> Vec<u8> {
    let mut stream = format!("commit refs/heads/{branch}\ncommitter cg <> 0 +0000\ndata 0\n").into_bytes();
    for Blob { path, mode, bytes } in files {
        let quoted = String::from_iter(path.iter().map(|byte| format!("\\{byte:03o}")));
        stream.extend(format!("M {mode} inline \"{quoted}\"\ndata {}\n", bytes.len()).bytes());
        stream.extend_from_slice(bytes);
        stream.push(b'\n');
    }
    stream
}
