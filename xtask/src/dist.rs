//! A release rehearsed on this machine: the archive, the plugin that fetches it, and each way to install `cg`.

use crate::scratch::{self, Scratch};
use crate::{foreign, packages, pins, pins::Pins, tools, tools::Tools, workspace};
use anyhow::{Context, Result, ensure};
use semver::Version;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const FROM_CRATE: &str = "from-crate/bin/cg";
const FROM_ARCHIVE: &str = "from-archive/cg";

pub fn run(root: &Path) -> Result<()> {
    let sh = workspace::shell(root)?;
    let tools = Tools::at(root);
    let scratch = Scratch::new()?;
    let changes = cmd!(sh, "git status --porcelain").read()?;
    ensure!(changes.is_empty(), "commit first, since the installs start from git:\n{changes}");
    let version = workspace::metadata(root)?.version;
    let target = scratch::target_folder(root)?;
    let host = cmd!(sh, "rustc --print host-tuple").read()?;

    let dist = program(root, &sh, &tools)?;
    cmd!(sh, "{dist} generate --check").run()?;
    cmd!(sh, "{dist} plan").run()?;
    cmd!(sh, "{dist} build --artifacts=host").run()?;
    pins::verified_hash(&target.join("distrib"), &host)?;
    let archive = target.join("distrib").join(pins::archive_name(&host));
    // The launcher asks for the static build, which a glibc toolchain cannot make.
    let (shipped, archive) = match host.as_str() {
        "x86_64-unknown-linux-gnu" => (foreign::MUSL, with_musl(root, &sh, &scratch, &archive)?),
        host => (host, archive),
    };
    let installed = install(root, &sh, &scratch, &version, &archive)?;

    let plugin = scratch.path("plugin");
    cmd!(sh, "git clone --quiet {root} {plugin}").run()?;
    let sha256 = [(shipped.to_owned(), format!("{:x}", Sha256::digest(std::fs::read(&archive)?)))].into();
    Pins { version: Some(version.clone()), sha256 }.write(&plugin)?;
    tools.install()?;
    let test = cmd!(sh, "cargo test --locked --package cg --test release -- --ignored --skip npm::").env("CI", "true");
    let test = test.env("CG_TOOLS", &tools.folder).env("CG_RELEASE_FROM_CRATE", scratch.path(FROM_CRATE));
    test.env("CG_RELEASE_PLUGIN", &plugin).env("CG_RELEASE_ARCHIVE", &archive).run()?;
    packages::rehearse(root, &scratch.path(FROM_ARCHIVE), None)?;

    for (way, cg) in installed {
        let example = scratch.path("session.jsonl");
        std::fs::copy(root.join("examples/false-done.jsonl"), &example)?;
        let report = scratch::output(scratch.command(&cg).args(["review", "--json"]).arg(example), 1).context(way)?;
        let report: serde_json::Value = serde_json::from_str(&report).context(way)?;
        ensure!(report["stops"][0]["verdict"] == "block", "cg from {way} did not block the example: {report}");
        follows_a_move(&cg).context(way)?;
        println!("cg from {way} blocks the example, and follows a project that moves");
    }
    Ok(())
}

/// This needs a folder's time of birth, which a build for another C library may lack while the tests pass.
fn follows_a_move(cg: &Path) -> Result<()> {
    let (scratch, words) = (Scratch::new()?, "Indent with tabs");
    scratch.commit()?;
    scratch::output(scratch.command(cg).args(["remember", "--no-rules", words]), 0)?;
    let moved = scratch.path("moved");
    std::fs::rename(&scratch.project, &moved)?;
    let listed = scratch::output(scratch.command(cg).current_dir(moved).arg("list"), 0)?;
    ensure!(listed.contains(words), "the correction did not follow its project: {listed}");
    Ok(())
}

/// The same archive, with the static build in it.
fn with_musl(root: &Path, sh: &Shell, scratch: &Scratch, archive: &Path) -> Result<PathBuf> {
    let name = format!("cg-{}", foreign::MUSL);
    let cg = foreign::build_musl(root)?;
    let _outside = sh.push_dir(scratch.path(""));
    let folder = sh.create_dir(&name)?;
    cmd!(sh, "tar -xzf {archive} --strip-components=1 -C {folder}").run()?;
    sh.copy_file(cg, folder.join("cg"))?;
    let packed = scratch.path(&pins::archive_name(foreign::MUSL));
    cmd!(sh, "tar -czf {packed} {name}").run()?;
    Ok(packed)
}

/// The cargo-dist that `dist-workspace.toml` names, built from source unless it is on the PATH.
pub fn program(root: &Path, sh: &Shell, tools: &Tools) -> Result<PathBuf> {
    let version: String = pins::dist_setting(root, "cargo-dist-version")?;
    let is_right = |dist: &PathBuf| cmd!(sh, "{dist} --version").read().is_ok_and(|said| said.ends_with(&version));
    if let Some(dist) = tools::on_path("dist").filter(is_right) {
        return Ok(dist);
    }
    let folder = tools.once("dist", &[&version], |folder| {
        Ok(cmd!(sh, "cargo install cargo-dist --version {version} --locked --debug --root {folder}").run()?)
    })?;
    Ok(folder.join("bin/dist"))
}

fn install(
    root: &Path,
    sh: &Shell,
    scratch: &Scratch,
    version: &Version,
    archive: &Path,
) -> Result<[(&'static str, PathBuf); 3]> {
    let target = scratch::target_folder(root)?;
    let commit = cmd!(sh, "git rev-parse HEAD").read()?;
    cmd!(sh, "cargo package --quiet --locked --no-verify --package cg").run()?;
    let _outside = sh.push_dir(scratch.path(""));
    // Both builds share their dependencies. What is under test is which files they can reach.
    let _shared = sh.push_env("CARGO_TARGET_DIR", target.join("outside"));
    let _alike = sh.push_env("CARGO_PROFILE_DEV_DEBUG", "false");
    cmd!(sh, "cargo install --quiet --locked --debug --git file://{root} --rev {commit} cg --root from-git").run()?;
    let package = format!("cg-{version}");
    cmd!(sh, "tar -xzf {target}/package/{package}.crate").run()?;
    cmd!(sh, "cargo install --quiet --locked --debug --path {package} --root from-crate").run()?;
    sh.remove_path(package)?;
    let unpacked = sh.create_dir("from-archive")?;
    cmd!(sh, "tar -xzf {archive} --strip-components=1 -C {unpacked}").run()?;
    Ok([
        ("git", scratch.path("from-git/bin/cg")),
        ("the crate", scratch.path(FROM_CRATE)),
        ("the archive", scratch.path(FROM_ARCHIVE)),
    ])
}
