//! Makes `cg` quick to load under glibc, where loading is otherwise half of what a hook costs.
//!
//! It is linked at a fixed address, which spares the loader 32,000 pointers. The stack and the heap stay at random ones.
//! Where this machine has the libraries for it, it is also linked statically, as the published build is.
#![expect(clippy::disallowed_methods, reason = "Cargo tells a build script its target in variables, and cc its files")]

use std::path::{Path, PathBuf};
use std::process::Command;

/// Rust asks for these as shared libraries. A linker script of each name gives it the archives instead.
const SCRIPTS: [(&str, &str); 3] = [
    ("libc.so", "GROUP(-l:libc.a -l:libgcc_eh.a -l:libgcc.a)"),
    ("libgcc_s.so", "INPUT(-l:libgcc_eh.a)"),
    ("libm.so", "INPUT(-l:libm.a)"),
];

/// The first that can look up a host's name with no shared library.
const OLDEST_GLIBC: u32 = 34;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(static_glibc)");
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    let is_glibc = variable("CARGO_CFG_TARGET_OS") == "linux" && variable("CARGO_CFG_TARGET_ENV") == "gnu";
    if !is_glibc || variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return Ok(());
    }
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // A sanitizer or a linker of the user's choice may not work with it.
    let is_plain_build = variable("HOST") == variable("TARGET") && variable("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if is_plain_build && variable("RUSTC_LINKER").is_empty() && can_link_statically() {
        let folder = PathBuf::from(variable("OUT_DIR"));
        SCRIPTS.iter().try_for_each(|(name, script)| std::fs::write(folder.join(name), script))?;
        println!("cargo::rustc-link-arg-bins=-static");
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
        println!("cargo::rustc-cfg=static_glibc");
    }
    Ok(())
}

fn can_link_statically() -> bool {
    let printed = |program: &str, argument: &str| {
        let output = Command::new(program).arg(argument).output().map(|output| output.stdout).unwrap_or_default();
        String::from_utf8_lossy(&output).trim().to_owned()
    };
    let version = printed("getconf", "GNU_LIBC_VERSION");
    let minor = version.strip_prefix("glibc 2.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    let is_there = |name: &&str| Path::new(&printed("cc", &format!("-print-file-name={name}"))).is_absolute();
    minor >= Some(OLDEST_GLIBC) && ["libc.a", "libm.a", "libgcc_eh.a", "libgcc.a"].iter().all(is_there)
}
