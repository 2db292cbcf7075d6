//! What a secret file is. Stages, snapshots and briefs all go by this.

use crate::{files, text};
use std::io::Read;
use std::path::Path;

/// Keys, key stores, and the variables and state of infrastructure tools.
const ENDINGS: &[&str] = &[
    ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", "id_rsa", "id_dsa",
    "id_ecdsa", "id_ed25519", ".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup", ".kubeconfig", ".ovpn",
    ".secret", ".secrets",
];
/// Files of logins, each in a format of its own.
const LOGIN_FILES: &[&str] = &[
    ".netrc", "_netrc", ".git-credentials", ".htpasswd", ".my.cnf", "credentials", ".npmrc", ".yarnrc.yml",
    ".mcp.json", ".dockercfg", ".s3cfg", ".boto", ".terraformrc", ".vault-token", "kubeconfig",
];
/// A file of settings whose name has one of these words holds what it says.
const SECRET_WORDS: &[&str] = &["secret", "secrets", "credential", "credentials", "serviceaccount"];
const SETTINGS_EXTENSIONS: &[&str] = &["json", "yaml", "yml", "toml", "ini", "properties", "conf", "cfg"];
/// Everything in one of these is a login.
const LOGIN_FOLDERS: &[&str] = &[".ssh", ".aws", ".gnupg", ".kube", ".azure", ".secrets"];
/// In a name, these make a file a template that shows the names only.
const SAMPLE_WORDS: &[&str] = &["example", "sample", "template", "dist", "defaults", "schema"];
/// Source code, and what is compiled from it.
const CODE_EXTENSIONS: &[&str] = &[
    "py", "pyi", "pyx", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "css", "scss",
    "html", "rs", "go", "java", "kt", "scala", "cs", "fs", "rb", "php", "c", "h", "cc", "cpp", "cxx", "hpp", "m", "mm",
    "swift", "dart", "ex", "exs", "erl", "hs", "lua", "zig", "proto", "cmake", "mk", "ninja", "o", "a", "so", "d",
    "dylib", "dll", "pyd", "node", "wasm", "class", "jar", "pyc", "map",
];
/// Files that say how to build, and that many projects generate and ignore.
const BUILD_FILES: &[&str] =
    &["makefile", "package.json", "go.work", "go.work.sum", ".python-version", ".nvmrc", ".tool-versions"];
const LOCKFILE_ENDINGS: &[&str] =
    &[".lock", ".lockb", "-lock.json", "-lock.yaml", ".lock.json", "go.sum", "shrinkwrap.json"];
/// How a compiled program begins: ELF and Mach-O.
const PROGRAM_MAGIC: [&[u8; 4]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
const LARGEST_BUNDLE: u64 = 4 << 20;

/// Whether a file is named like a secret.
pub fn is_secret_file(path: &str) -> bool {
    let name = text::file_name(path).to_ascii_lowercase();
    let words = || name.split(['.', '-', '_']);
    let names_secrets = || {
        SETTINGS_EXTENSIONS.contains(&extension(&name))
            && (words().any(|word| SECRET_WORDS.contains(&word)) || name.replace('_', "-").contains("service-account"))
            && !words().any(|word| SAMPLE_WORDS.contains(&word))
    };
    text::ends_with_any(&name, ENDINGS)
        || LOGIN_FILES.contains(&name.as_str())
        || lists_secrets(&name)
        || names_secrets()
        || path.rsplit(['/', '\\']).skip(1).any(|folder| LOGIN_FOLDERS.contains(&folder))
}

/// Whether a file is by its name a list of settings with secrets among them, one on each line.
pub fn lists_secrets(path: &str) -> bool {
    let name = text::file_name(path);
    let is_env = name.ends_with(".env") || text::starts_with_any(name, &[".env.", ".env-", ".env_", ".envrc"]);
    let is_sample = || name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word));
    (is_env && !is_sample()) || matches!(name, ".pgpass" | ".dev.vars" | ".flaskenv" | ".pypirc")
}

/// Whether a file that is named like a secret holds none: the certificates that an HTTP library trusts, or a program.
pub fn is_public(path: &Path) -> bool {
    let is_bundle = |text: String| {
        let mut blocks = text.split("-----BEGIN ").skip(1).peekable();
        blocks.peek().is_some() && blocks.all(|block| block.starts_with("CERTIFICATE-----"))
    };
    is_program(path)
        || (path.extension().is_some_and(|end| end == "pem")
            && files::read_text(path, LARGEST_BUNDLE).is_ok_and(is_bundle))
}

/// Whether a single ignored file is code, or says how to build it. Any other may be ignored for what it holds.
pub fn is_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    CODE_EXTENSIONS.contains(&extension(&name))
        || BUILD_FILES.contains(&name.as_str())
        || is_lockfile(&name)
        || is_program(path)
}

pub fn is_lockfile(name: &str) -> bool {
    text::ends_with_any(name, LOCKFILE_ENDINGS)
}

fn is_program(path: &Path) -> bool {
    let mut start = [0; 4];
    files::open_regular(path).is_ok_and(|mut file| file.read_exact(&mut start).is_ok())
        && PROGRAM_MAGIC.contains(&&start)
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, end)| end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_known_by_its_name_and_a_template_is_none() {
        for name in [
            ".env", "api/.env.local", "config/master.key", "prod.tfvars", "infra/terraform.tfstate", ".mcp.json",
            ".npmrc", "config/secrets.yml", "client_secret_12.json", "gcp-service-account.json", "home/.aws/config",
            "AuthKey.P8",
        ] {
            assert!(is_secret_file(name), "{name}");
        }
        for name in [".env.example", "secrets.example.yml", "lib/credentials.js", "secrets.py", "src/env.ts", "a.json"]
        {
            assert!(!is_secret_file(name), "{name}");
        }
    }
}
