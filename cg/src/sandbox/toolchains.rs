//! What a command gets besides the workspace: toolchains, some variables, and settings without their tokens.

use crate::{env, files, paths, redact::redact};
use std::path::{Path, PathBuf};

pub const SYSTEM: &[&str] = &["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/lib32"];
const TOOLCHAINS: &[&str] = &["/opt", "/nix/store", "/home/linuxbrew/.linuxbrew"];
/// Never the whole of `.cargo`, `.local` or `.config`, which hold logins too.
const TOOLCHAINS_AT_HOME: &[&str] = &[
    ".rustup", ".cargo/bin", ".cargo/registry", ".cargo/git", ".pyenv", ".nvm", ".volta", ".bun/bin", ".deno/bin",
    ".rbenv", ".asdf", ".sdkman/candidates", "go/pkg/mod", ".cache/go-build", ".cache/node/corepack", ".cache/uv",
    ".cache/pypoetry/virtualenvs", ".local/lib", ".local/pipx", ".local/share/mise", ".local/share/uv/python",
    ".local/share/uv/tools", ".local/share/pnpm", ".local/share/fnm", ".local/share/virtualenvs",
    ".local/share/gem/ruby", ".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages",
];
/// Each names a folder that a build needs.
const FOLDER_VARIABLES: &[&str] = &[
    "RUSTUP_HOME", "CARGO_TARGET_DIR", "GOROOT", "GOMODCACHE", "GOCACHE", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX",
    "PYENV_ROOT",
];
/// A build with other flags than the last would start from nothing.
const BUILD_VARIABLES: &[&str] = &[
    "PATH", "USER", "TZ", "CARGO_HOME", "RUSTFLAGS", "RUSTDOCFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_INCREMENTAL", "GOPATH",
    "GOFLAGS", "GOTOOLCHAIN", "CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "LD_LIBRARY_PATH",
    "PYTHONPATH", "PYENV_VERSION", "NODE_OPTIONS", "NODE_ENV",
];
const OFFLINE: [(&str, &str); 8] = [
    ("LANG", "C.UTF-8"),
    ("NO_COLOR", "1"),
    ("CARGO_NET_OFFLINE", "true"),
    ("GOPROXY", "off"),
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("UV_OFFLINE", "1"),
    ("UV_NO_SYNC", "1"),
];
/// Other programs start these, so their folders are needed whatever the command.
const RUNTIMES: &[&str] = &["node", "python3", "python", "ruby", "go", "java"];

pub fn variables() -> Vec<(String, String)> {
    let passed = BUILD_VARIABLES
        .iter()
        .chain(FOLDER_VARIABLES)
        .filter_map(|name| Some(((*name).to_owned(), env::variable(name)?)));
    let home = ("HOME".to_owned(), paths::user_home().to_string_lossy().into_owned());
    passed.chain(OFFLINE.map(|(name, value)| (name.to_owned(), value.to_owned()))).chain([home]).collect()
}

/// The folders outside the system's that `script` may need, none inside another. `private` must stay out of sight.
pub fn toolchains(script: &str, workspace: &Path, private: &Path) -> Vec<PathBuf> {
    let home = paths::user_home();
    let listed = TOOLCHAINS.iter().map(PathBuf::from).chain(TOOLCHAINS_AT_HOME.iter().map(|name| home.join(name)));
    let named = FOLDER_VARIABLES.iter().filter_map(|name| env::variable(name)).map(PathBuf::from);
    let of_cargo = ["bin", "registry", "git"].map(|name| cargo_home().join(name));
    let on_path = std::env::split_paths(&env::variable("PATH").unwrap_or_default()).collect::<Vec<_>>();
    let in_workspace = [".venv/bin/python", "venv/bin/python"].map(|name| workspace.join(name));
    let programs = script
        .split_whitespace()
        .take(4)
        .chain(RUNTIMES.iter().copied())
        .filter_map(|word| which::which(word).ok())
        .chain(in_workspace);
    let mut folders: Vec<_> = listed
        .chain(named)
        .chain(of_cargo)
        .chain(on_path)
        .chain(programs.flat_map(|program| installation(&program)))
        .collect();
    let is_system = |folder: &Path| SYSTEM.iter().any(|system| folder.starts_with(system));
    let is_too_wide = |real: &Path| [&files::real(&home), private].iter().any(|secret| secret.starts_with(real));
    folders.retain(|folder| {
        folder.is_absolute()
            && folder.is_dir()
            && !is_system(folder)
            && !files::real(folder).starts_with(workspace)
            && !is_too_wide(&files::real(folder))
    });
    folders.sort();
    folders.dedup_by(|later, earlier| later.starts_with(&*earlier));
    folders
}

/// The folder that a program really lies in, and the libraries beside that.
fn installation(program: &Path) -> Vec<PathBuf> {
    let real = files::real(program);
    let Some(folder) = real.parent().filter(|_| real.is_file()) else { return Vec::new() };
    let libraries = ["lib", "lib64", "libexec"].map(|name| folder.with_file_name(name));
    std::iter::once(folder.to_owned()).chain(libraries.into_iter().filter(|_| folder.ends_with("bin"))).collect()
}

/// Cargo finds its cache by the mirrors that these name.
pub fn settings() -> Vec<(PathBuf, String)> {
    let path = cargo_home().join("config.toml");
    Vec::from_iter(files::read_text(&path, 1 << 20).ok().map(|text| (path, without_logins(&text))))
}

/// A tool's settings file, less each line that has or names a secret.
pub fn without_logins(settings: &str) -> String {
    let is_login = |line: &str| {
        line.contains('=')
            && crate::text::contains_any(
                &line.split('=').next().unwrap_or_default().to_lowercase(),
                &["token", "auth", "password", "secret", "credential", "extraheader"],
            )
    };
    let has_login_in_url =
        |line: &str| crate::text::between(line, "://", "@").is_some_and(|login| !login.contains('/'));
    let is_clean = |line: &&str| !is_login(line) && !has_login_in_url(line) && redact(line) == *line;
    settings.lines().filter(is_clean).map(|line| format!("{line}\n")).collect()
}

fn cargo_home() -> PathBuf {
    env::variable("CARGO_HOME").map_or_else(|| paths::user_home().join(".cargo"), PathBuf::from)
}
