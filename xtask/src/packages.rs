//! The npm package and the Homebrew formula, as cargo-dist builds them, tried on a given binary.

use crate::scratch::Scratch;
use crate::{dist, pins, tools, tools::Tools, workspace};
use anyhow::{Context, Result, ensure};
use semver::Version;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

/// The npm package's one dependency.
const DETECT_LIBC: &str = "detect-libc@2.1.2";
const TARBALL: &str = "cg-npm-package.tar.gz";
const FORMULA: &str = "correctionguy.rb";
/// Ends the binary of the second release, so that a test can tell the two apart.
const UPGRADED: &str = "upgraded";

#[derive(clap::Args)]
pub struct Args {
    /// The cg to put in the archive
    binary: PathBuf,
    /// Only build them, into this folder, which is then to be served at the port
    #[arg(long, value_name = "DIR", requires = "port")]
    out: Option<PathBuf>,
    /// The port on 127.0.0.1 from which the packages fetch the archive [default: a free one]
    #[arg(long)]
    port: Option<u16>,
}

pub fn run(root: &Path, args: &Args) -> Result<()> {
    let binary = std::path::absolute(&args.binary)?;
    ensure!(binary.is_file(), "{} is not a file", binary.display());
    let (Some(out), Some(port)) = (&args.out, args.port) else { return rehearse(root, &binary, args.port) };
    let site = Site::new(root, std::path::absolute(out)?, port)?;
    let release = site.release(&workspace::metadata(root)?.version, &std::fs::read(binary)?)?;
    println!("Serve {} on 127.0.0.1:{port}, and install {}", out.display(), release.join(TARBALL).display());
    Ok(())
}

/// Builds two releases, checks the formula, and has npm, pnpm and npx install and upgrade `cg` for real Claude Code.
pub fn rehearse(root: &Path, binary: &Path, port: Option<u16>) -> Result<()> {
    let (sh, tools, scratch) = (workspace::shell(root)?, Tools::at(root), Scratch::new()?);
    let free_port = || std::net::TcpListener::bind("127.0.0.1:0")?.local_addr().map(|address| address.port());
    let site = Site::new(root, scratch.path("site"), port.map_or_else(free_port, Ok)?)?;
    let version = workspace::metadata(root)?.version;
    let binary = std::fs::read(binary)?;
    let first = site.release(&version, &binary)?;
    let next = Version::new(version.major, version.minor + 1, 0);
    let second = site.release(&next, &[&binary[..], UPGRADED.as_bytes()].concat())?;
    check_formula(root, &sh, &tools, &first.join(FORMULA))?;

    let npm = tools.find("npm")?.context("the packages cannot be tried without npm")?;
    let path = sh.push_env("PATH", tools.path());
    let folder = &site.folder;
    let packed = cmd!(sh, "{npm} pack --silent --pack-destination {folder} {DETECT_LIBC}").read()?;
    std::fs::rename(folder.join(packed), folder.join("detect-libc.tgz"))?;
    drop(path);
    let test = cmd!(sh, "cargo test --locked --package cg --test release -- --ignored npm::").env("CI", "true");
    let test = test.env("CG_TOOLS", &tools.folder).env("CG_NPM_SITE", folder).env("CG_NPM_PORT", site.port.to_string());
    Ok(test.env("CG_NPM_FIRST", first.join(TARBALL)).env("CG_NPM_SECOND", second.join(TARBALL)).run()?)
}

fn check_formula(root: &Path, sh: &Shell, tools: &Tools, formula: &Path) -> Result<()> {
    let ruby = tools::on_path("ruby").map_or_else(|| tools.ruby(sh), Ok)?;
    cmd!(sh, "{ruby} -c {formula}").run()?;
    let text = workspace::read(formula)?;
    let targets = pins::targets(root)?;
    let archives = targets.iter().filter(|target| !target.contains("windows")).map(|target| pins::archive_name(target));
    for wanted in archives.chain(["class Correctionguy < Formula", "bin.install \"cg\""].map(str::to_owned)) {
        ensure!(text.contains(&wanted), "the formula lacks `{wanted}`:\n{text}");
    }
    Ok(())
}

/// A folder that stands in for GitHub's releases.
struct Site<'a> {
    root: &'a Path,
    folder: PathBuf,
    port: u16,
    dist: PathBuf,
}

impl Site<'_> {
    fn new(root: &Path, folder: PathBuf, port: u16) -> Result<Site<'_>> {
        Ok(Site { root, folder, port, dist: dist::program(root, &workspace::shell(root)?, &Tools::at(root))? })
    }

    /// Makes a folder with the archive, the npm package and the formula of this version.
    fn release(&self, version: &Version, binary: &[u8]) -> Result<PathBuf> {
        let copy = self.workspace_at(version)?;
        let sh = workspace::shell(copy.path())?;
        let folder = sh.create_dir(self.folder.join(format!("v{version}")))?;
        let dist = &self.dist;
        let build = cmd!(sh, "{dist} build --artifacts=global --allow-dirty --verbose=error");
        build.env("CARGO_TARGET_DIR", copy.path().join("target")).ignore_stdout().run()?;
        for name in [TARBALL, FORMULA] {
            sh.copy_file(copy.path().join("target/distrib").join(name), &folder)?;
        }
        let target = cmd!(sh, "rustc --print host-tuple").read()?.replace("linux-gnu", "linux-musl");
        let (inside, archive) = (format!("cg-{target}"), folder.join(pins::archive_name(&target)));
        sh.write_file(format!("{inside}/cg"), binary)?;
        cmd!(sh, "chmod +x {inside}/cg").run()?;
        cmd!(sh, "tar -czf {archive} {inside}").run()?;
        Ok(folder)
    }

    /// A copy of the checkout that differs in its version, and in where its installers download from.
    fn workspace_at(&self, version: &Version) -> Result<tempfile::TempDir> {
        let (sh, copy) = (workspace::shell(self.root)?, tempfile::tempdir()?);
        let names = cmd!(sh, "git ls-files -z --cached --others --exclude-standard").read()?;
        for name in names.split('\0').filter(|name| self.root.join(name).is_file()) {
            workspace::write(&copy.path().join(name), sh.read_binary_file(name)?)?;
        }
        let edit = |name: &str, change: &dyn Fn(&mut toml::Value)| {
            let mut settings: toml::Value = toml::from_str(&sh.read_file(name)?)?;
            change(&mut settings);
            workspace::write(&copy.path().join(name), toml::to_string(&settings)?)
        };
        edit("Cargo.toml", &|manifest| manifest["workspace"]["package"]["version"] = version.to_string().into())?;
        let address = format!("http://127.0.0.1:{}/{{tag}}", self.port);
        edit("dist-workspace.toml", &|settings| {
            let changes: [(_, toml::Value); 3] = [
                ("hosting", vec!["simple", "github"].into()),
                ("simple-download-url", address.as_str().into()),
                ("source-tarball", false.into()),
            ];
            if let Some(dist) = settings["dist"].as_table_mut() {
                dist.extend(changes.map(|(key, value)| (key.to_owned(), value)));
            }
        })?;
        Ok(copy)
    }
}
