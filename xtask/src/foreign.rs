//! Builds for Windows and for musl on Linux. conda-forge has no standard library for either, so that is built too.

use crate::{scratch, tools, tools::Tools, workspace};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const RUST: [&str; 2] = ["rust=1.95.0", "rust-src=1.95.0"];
pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
pub const MUSL: &str = "x86_64-unknown-linux-musl";
pub const BUILD_STD: &str = "-Zbuild-std=std,panic_unwind";
const DEBIANS_MUSL: &str = "/usr/lib/x86_64-linux-musl";

pub struct Toolchain {
    /// Its `cargo` is the toolchain's.
    pub sh: Shell,
    pub cargo: PathBuf,
    folder: PathBuf,
    built: PathBuf,
}

impl Toolchain {
    pub fn for_windows(root: &Path) -> Result<Toolchain> {
        need("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32")?;
        let toolchain = Toolchain::new(root, "windows")?;
        let Toolchain { sh, folder, .. } = &toolchain;
        let lib = sh.create_dir(toolchain.libraries(WINDOWS))?;
        for name in ["rsbegin", "rsend"] {
            let source = folder.join(format!("lib/rustlib/src/rust/library/rtstartup/{name}.rs"));
            cmd!(sh, "{folder}/bin/rustc --target {WINDOWS} --emit=obj {source} -o {lib}/{name}.o").quiet().run()?;
        }
        sh.set_var("AWS_LC_SYS_PREBUILT_NASM", "1");
        Ok(toolchain)
    }

    pub fn for_musl(root: &Path) -> Result<Toolchain> {
        need("musl-gcc", "musl-tools")?;
        let toolchain = Toolchain::new(root, "musl")?;
        let Toolchain { sh, folder, .. } = &toolchain;
        let lib = sh.create_dir(toolchain.libraries(MUSL).join("self-contained"))?;
        for name in ["crt1.o", "Scrt1.o", "rcrt1.o", "crti.o", "crtn.o", "libc.a"] {
            sh.copy_file(Path::new(DEBIANS_MUSL).join(name), &lib)?;
        }
        let of_gcc = |name: &str| cmd!(sh, "{folder}/bin/x86_64-conda-linux-gnu-gcc -print-file-name={name}").read();
        for name in ["crtbegin.o", "crtbeginS.o", "crtend.o", "crtendS.o"] {
            sh.copy_file(of_gcc(name)?, &lib)?;
        }
        sh.copy_file(of_gcc("libgcc_eh.a")?, lib.join("libunwind.a"))?;
        sh.set_var("CC_x86_64_unknown_linux_musl", "musl-gcc");
        Ok(toolchain)
    }

    fn new(root: &Path, name: &str) -> Result<Toolchain> {
        let sh = workspace::shell(root)?;
        let folder = Tools::at(root).conda(&sh, "foreign", &RUST)?;
        let built = scratch::target_folder(root)?.join(name);
        sh.set_var("PATH", format!("{}/bin:{}", folder.display(), sh.var("PATH")?));
        sh.set_var("RUSTC", folder.join("bin/rustc"));
        // rustup sets it, and this rustc would then load the other's driver and look in its folder.
        sh.set_var("LD_LIBRARY_PATH", "");
        sh.set_var("RUSTC_BOOTSTRAP", "1");
        sh.set_var("CARGO_TARGET_DIR", &built);
        Ok(Toolchain { sh, cargo: folder.join("bin/cargo"), folder, built })
    }

    fn libraries(&self, target: &str) -> PathBuf {
        self.folder.join("lib/rustlib").join(target).join("lib")
    }
}

/// The static build that a release ships for Linux.
pub fn build_musl(root: &Path) -> Result<PathBuf> {
    let Toolchain { sh, cargo, built, .. } = &Toolchain::for_musl(root)?;
    // The allocator needs a few routines that only Rust's own builds of the standard library include.
    let with_gccs = ["--", "-C", "link-arg=-lgcc"];
    cmd!(sh, "{cargo} rustc --locked --profile dist --package cg --bin cg --target {MUSL} {BUILD_STD} {with_gccs...}")
        .run()?;
    Ok(built.join(MUSL).join("dist/cg"))
}

pub fn need(program: &str, package: &str) -> Result<PathBuf> {
    tools::on_path(program).with_context(|| format!("{program} is not on the PATH; install Debian's `{package}`"))
}
