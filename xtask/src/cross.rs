//! Type-checks the macOS and Windows code on Linux. Nothing is linked or run.

use crate::{scratch, tools::Tools, workspace};
use anyhow::{Result, ensure};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use xshell::cmd;

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
const RUST: [&str; 3] =
    ["rust=1.96.0", "rust-std-x86_64-pc-windows-msvc=1.96.0", "rust-std-aarch64-apple-darwin=1.96.0"];
/// Stands in for the archiver of C code that is never compiled. Build scripts only look for its output.
const ARCHIVER: &str = r#"#!/bin/sh
for word; do
  case $word in
    -out:*) exec touch "${word#-out:}" ;;
    *.a | *.lib) exec touch "$word" ;;
  esac
done
"#;

pub fn run(root: &Path) -> Result<()> {
    let sh = workspace::shell(root)?;
    let toolchain = Tools::at(root).conda(&sh, "cross", &RUST)?;
    let archiver = toolchain.join("bin/no-archiver");
    workspace::write(&archiver, ARCHIVER)?;
    std::fs::set_permissions(&archiver, std::fs::Permissions::from_mode(0o755))?;
    sh.set_var("PATH", format!("{}/bin:{}", toolchain.display(), sh.var("PATH")?));
    sh.set_var("CARGO_TARGET_DIR", scratch::target_folder(root)?.join("cross"));
    sh.set_var("AWS_LC_SYS_PREBUILT_NASM", "1");
    let mut failed = Vec::new();
    for target in TARGETS {
        sh.set_var(format!("CC_{target}"), "true");
        sh.set_var(format!("AR_{target}"), &archiver);
        let clippy = cmd!(
            sh,
            "{toolchain}/bin/cargo-clippy clippy --locked --workspace --all-targets --target {target} -- -D warnings"
        );
        if clippy.env("CARGO", toolchain.join("bin/cargo")).run().is_err() {
            failed.push(target);
        }
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    Ok(())
}
