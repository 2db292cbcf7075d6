//! Runs `cg/tests/windows` against a real `cg.exe`, under Wine.

use crate::foreign::{self, BUILD_STD, Toolchain, WINDOWS};
use crate::{tools::Tools, workspace};
use anyhow::Result;
use std::path::Path;
use xshell::{Shell, cmd};

/// Rust's standard library gets its random numbers from this library, which Wine 8 lacks.
const RANDOM: &str = "#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return SystemFunction036(p, (ULONG)n); }
";

pub fn run(root: &Path) -> Result<()> {
    foreign::need("wine", "wine` and `wine64")?;
    let Toolchain { sh, cargo, .. } = &Toolchain::for_windows(root)?;
    sh.set_var("WINEDEBUG", "-all");
    sh.set_var("WINEPREFIX", Tools::at(root).once("wine", &[RANDOM], |prefix| set_up(sh, prefix))?);
    sh.set_var("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine");
    Ok(cmd!(sh, "{cargo} test --locked --package cg --test windows --target {WINDOWS} {BUILD_STD} -- --test-threads=1")
        .run()?)
}

fn set_up(sh: &Shell, prefix: &Path) -> Result<()> {
    let _prefix = sh.push_env("WINEPREFIX", prefix);
    // Or Wine offers to download them.
    let _no_extras = sh.push_env("WINEDLLOVERRIDES", "mscoree,mshtml=");
    cmd!(sh, "wine wineboot -i").run()?;
    cmd!(sh, "wine winecfg -v win10").run()?;
    let source = prefix.join("random.c");
    workspace::write(&source, RANDOM)?;
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    Ok(cmd!(sh, "x86_64-w64-mingw32-gcc -shared {source} -o {library} -ladvapi32").run()?)
}
