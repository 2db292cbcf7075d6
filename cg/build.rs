//! Links `cg` at a fixed address under glibc. The loader would otherwise patch 32,000 pointers at every start, which is a
//! third of what a hook costs. The stack, the heap and the libraries stay at random addresses.

#[expect(clippy::disallowed_methods, reason = "Cargo tells a build script its target in variables")]
fn main() {
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    let is_static = std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder, which would otherwise be one more library to load.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
