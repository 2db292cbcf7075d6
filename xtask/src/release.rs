//! The two commits of a release: the one that is tagged and built, and the one that pins what was built.

use crate::{generate, pins, pins::Pins, workspace};
use anyhow::{Context, Result, ensure};
use semver::Version;
use std::path::Path;
use xshell::{Shell, cmd};

pub fn release(root: &Path, version: &Version) -> Result<()> {
    let sh = workspace::shell(root)?;
    let current = workspace::metadata(root)?;
    let tag = format!("v{version}");
    for name in ["Cargo.toml", "dist-workspace.toml"] {
        ensure!(
            !workspace::read(&root.join(name))?.contains("PLACEHOLDER"),
            "{name} still has a placeholder for the owner's name. docs/releasing.md says how to set up a fork."
        );
    }
    ensure!(version.build.is_empty(), "{version} has build metadata, which hosts do not count as an update");
    ensure!(*version >= current.version, "{version} is a downgrade from {}", current.version);
    let tagged = !cmd!(sh, "git tag --list {tag}").read()?.is_empty();
    ensure!(!tagged && Pins::read(root)?.version.as_ref() < Some(version), "{version} is already released");
    ensure_clean(&sh)?;

    let manifest = workspace::read(&root.join("Cargo.toml"))?;
    let line = |version| format!("\nversion = \"{version}\"");
    let (head, package) = manifest.split_once("[workspace.package]").context("no [workspace.package]")?;
    ensure!(package.contains(&line(&current.version)), "Cargo.toml must have the line:{}", line(&current.version));
    let package = package.replacen(&line(&current.version), &line(version), 1);
    commit(&sh, &format!("Release {version}"), || {
        workspace::write(&root.join("Cargo.toml"), format!("{head}[workspace.package]{package}"))?;
        cmd!(sh, "cargo update --quiet --workspace").run()?;
        generate::write(root)
    })?;
    cmd!(sh, "git tag --annotate --message {tag} {tag}").run()?;
    println!("To publish: git push --atomic origin HEAD {tag}");
    Ok(())
}

pub fn pin(root: &Path, version: &Version, archives: &Path) -> Result<()> {
    let sh = workspace::shell(root)?;
    let ours = workspace::metadata(root)?.version;
    let old = Pins::read(root)?;
    ensure!(version.pre.is_empty(), "{version} is a prerelease, and every user would get it");
    ensure!(*version <= ours, "{version} is above the workspace's {ours}. Is the release commit on this branch?");
    let hash = |target: String| Ok((target.clone(), pins::verified_hash(archives, &target)?));
    let sha256 = pins::targets(root)?.into_iter().map(hash).collect::<Result<_>>()?;
    if old.version.as_ref() == Some(version) && old.sha256 == sha256 {
        println!("{version} is already pinned");
        return Ok(());
    }
    // Hosts fetch a plugin again only when its version rises, so new hashes for an old version would not reach them.
    if let Some(pinned) = &old.version {
        ensure!(pinned < version, "{pinned} is pinned. Release a higher version.");
    }
    ensure_clean(&sh)?;
    commit(&sh, &format!("Pin release {version}"), || Pins { version: Some(version.clone()), sha256 }.write(root))
}

fn ensure_clean(sh: &Shell) -> Result<()> {
    let changes = cmd!(sh, "git status --porcelain --untracked-files=normal").read()?;
    ensure!(changes.is_empty(), "the tree has uncommitted changes:\n{changes}");
    Ok(())
}

fn commit(sh: &Shell, subject: &str, change: impl FnOnce() -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        change()?;
        cmd!(sh, "git add --all").run()?;
        Ok(cmd!(sh, "git commit --quiet --allow-empty --message {subject}").run()?)
    };
    attempt().context("nothing was committed; `git status` shows what was changed")
}

#[cfg(test)]
mod tests {
    use super::*;
    use sha2::{Digest, Sha256};
    use tempfile::TempDir;

    fn repository() -> (TempDir, Shell) {
        let dir = workspace::sample();
        let sh = workspace::shell(dir.path()).unwrap();
        cmd!(sh, "git init -q").run().unwrap();
        let settings = "user.name=Test user.email=test@example.com commit.gpgSign=false tag.gpgSign=false";
        for (name, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
            cmd!(sh, "git config {name} {value}").run().unwrap();
        }
        let settings = sh.read_file("dist-workspace.toml").unwrap();
        sh.write_file("dist-workspace.toml", settings.replace("OWNER-PLACEHOLDER", "sample")).unwrap();
        commit(&sh, "Start", || Ok(())).unwrap();
        (dir, sh)
    }

    fn archives(root: &Path, build: &str) -> TempDir {
        let dir = tempfile::tempdir().unwrap();
        let mut sums = String::new();
        for name in pins::targets(root).unwrap().iter().map(|target| pins::archive_name(target)) {
            let content = format!("{name} {build}");
            sums += &format!("{:x} *{name}\n", Sha256::digest(&content));
            workspace::write(&dir.path().join(name), content).unwrap();
        }
        workspace::write(&dir.path().join("sha256.sum"), sums + "\n").unwrap();
        dir
    }

    fn v(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[track_caller]
    fn refused(result: Result<()>, reason: &str) {
        let error = format!("{:#}", result.unwrap_err());
        assert!(error.contains(reason), "{error}");
    }

    #[test]
    fn hosts_see_a_new_version_only_once_it_is_pinned() {
        let (dir, sh) = repository();
        let root = dir.path();
        release(root, &v("0.2.0")).unwrap();
        pin(root, &v("0.2.0"), archives(root, "a").path()).unwrap();
        release(root, &v("0.10.0")).unwrap();
        assert!(sh.read_file("Cargo.lock").unwrap().contains("\"0.10.0\""));
        assert!(sh.read_file("plugin.json").unwrap().contains("\"0.2.0\""));

        let built = archives(root, "b");
        pin(root, &v("0.10.0"), built.path()).unwrap();
        pin(root, &v("0.10.0"), built.path()).unwrap();
        assert!(sh.read_file("plugin.json").unwrap().contains("\"0.10.0\""));
        let hash = pins::verified_hash(built.path(), "aarch64-apple-darwin").unwrap();
        let data = sh.read_file("adapters/codex/launcher-data.sh").unwrap();
        assert!(data.contains(&format!("'aarch64-apple-darwin') sha256={hash} ;;")), "{data}");
        let log = cmd!(sh, "git log --format=%s").read().unwrap();
        assert_eq!(log, "Pin release 0.10.0\nRelease 0.10.0\nPin release 0.2.0\nRelease 0.2.0\nStart");
        assert_eq!(cmd!(sh, "git tag").read().unwrap(), "v0.10.0\nv0.2.0");
        ensure_clean(&sh).unwrap();
    }

    #[test]
    fn a_bad_release_is_refused() {
        let (dir, sh) = repository();
        let root = dir.path();
        refused(release(root, &v("0.0.9")), "downgrade");
        refused(release(root, &v("0.1.0-rc.1")), "downgrade");
        release(root, &v("0.1.0")).unwrap();
        refused(release(root, &v("0.1.0")), "already released");
        sh.write_file("notes.txt", "").unwrap();
        refused(release(root, &v("0.2.0")), "uncommitted");
        sh.write_file("dist-workspace.toml", "tap = 'OWNER-PLACEHOLDER/homebrew-tap'").unwrap();
        refused(release(root, &v("0.2.0")), "dist-workspace.toml still has a placeholder");
        sh.write_file("Cargo.toml", sh.read_file("Cargo.toml").unwrap().replace("/sample", "/OWNER-PLACEHOLDER/x"))
            .unwrap();
        refused(release(root, &v("0.2.0")), "Cargo.toml still has a placeholder");
    }

    #[test]
    fn a_bad_pin_is_refused() {
        let (dir, _sh) = repository();
        let root = dir.path();
        let built = archives(dir.path(), "a");
        refused(pin(root, &v("0.1.0-rc.1"), built.path()), "prerelease");
        refused(pin(root, &v("0.2.0"), built.path()), "above the workspace's");
        pin(root, &v("0.1.0"), built.path()).unwrap();
        refused(pin(root, &v("0.0.9"), built.path()), "0.1.0 is pinned");
        refused(pin(root, &v("0.1.0"), archives(root, "b").path()), "0.1.0 is pinned");
        let archive = built.path().join(pins::archive_name("x86_64-apple-darwin"));
        workspace::write(&archive, "changed").unwrap();
        refused(pin(root, &v("0.1.0"), built.path()), "does not match");
        std::fs::remove_file(archive).unwrap();
        refused(pin(root, &v("0.1.0"), built.path()), "cannot read cg-x86_64-apple-darwin");
    }
}
