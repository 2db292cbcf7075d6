//! The environment of a command in a stage. No variable is passed on but by its name.

use crate::{env, paths};
use std::collections::BTreeMap;
use std::path::Path;

/// Each names a folder that a build needs.
pub const FOLDERS: &[&str] = &[
    "RUSTUP_HOME", "CARGO_TARGET_DIR", "GOROOT", "GOMODCACHE", "GOCACHE", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX",
    "PYENV_ROOT", "PNPM_HOME", "COREPACK_HOME", "VOLTA_HOME", "NVM_DIR", "MISE_DATA_DIR", "ASDF_DATA_DIR",
    "UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "UV_PROJECT_ENVIRONMENT", "GEM_HOME", "DOTNET_ROOT",
];
/// A build with other flags than the last would start from nothing.
const BUILD: &[&str] = &[
    "PATH", "USER", "TZ", "CARGO_HOME", "RUSTFLAGS", "RUSTDOCFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_INCREMENTAL", "GOPATH",
    "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED", "CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "PKG_CONFIG_PATH",
    "LD_LIBRARY_PATH", "PYTHONPATH", "PYENV_VERSION", "NODE_OPTIONS", "NODE_ENV", "NODE_PATH", "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME", "XDG_DATA_HOME", "DEVELOPER_DIR", "SDKROOT", "DJANGO_SETTINGS_MODULE",
];
/// Tools are to fetch and install nothing, and to print plain, whole lines.
const FIXED: &[(&str, &str)] = &[
    ("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }),
    ("NO_COLOR", "1"),
    ("CARGO_NET_OFFLINE", "true"),
    ("RUSTUP_AUTO_INSTALL", "0"),
    ("GOPROXY", "off"),
    ("npm_config_offline", "true"),
    ("npm_config_update_notifier", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
    ("COREPACK_ENABLE_NETWORK", "0"),
    ("UV_OFFLINE", "1"),
    ("UV_NO_SYNC", "1"),
    ("MISE_OFFLINE", "1"),
    ("MYPY_FORCE_TERMINAL_WIDTH", "2000"),
    // Every failure is named, and none keeps another from showing.
    ("PYTEST_ADDOPTS", "-rfE --maxfail=0 --continue-on-collection-errors"),
];

pub fn of_stage(workspace: &Path) -> BTreeMap<&'static str, String> {
    let passed = BUILD.iter().chain(FOLDERS).filter_map(|name| Some((*name, env::variable(name)?)));
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let places = [("HOME", text(&paths::user_home())), ("MISE_TRUSTED_CONFIG_PATHS", text(workspace))];
    passed.chain(FIXED.iter().map(|(name, value)| (*name, (*value).to_owned()))).chain(places).collect()
}
