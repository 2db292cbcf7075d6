//! What a command sees besides the workspace: the programs on the PATH, what they are installed with, and their caches.

use super::variables;
use crate::redact::secret_files::{is_public, is_secret_file};
use crate::{env, files, paths};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub const SYSTEM: &[&str] = &["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/lib32"];
const TOOLCHAINS: &[&str] = &["/opt", "/nix/store", "/home/linuxbrew/.linuxbrew"];
/// No program on the PATH leads to these. Never the whole of `.cargo`, `.local` or `.config`, which hold logins too.
const AT_HOME: &[&str] = &[
    ".rustup", ".pyenv", ".nvm", ".volta", ".rbenv", ".asdf", ".sdkman/candidates", ".local/lib", ".m2/repository",
    ".gradle/caches", ".gradle/wrapper", ".nuget/packages", "Library/pnpm",
];
const IN_CACHE: &[&str] = &["go-build", "node/corepack", "pnpm", "uv", "pypoetry/virtualenvs"];
const IN_DATA: &[&str] = &["mise", "uv/python", "uv/tools", "pnpm", "fnm", "virtualenvs", "gem/ruby"];
/// A folder with one of these is one installation as a whole: of a virtualenv, conda, Go or Java.
const INSTALLATION_MARKS: &[&str] = &["pyvenv.cfg", "conda-meta", "pkg/tool", "lib/modules"];
const BESIDE_BIN: &[&str] = &["bin", "lib", "lib64", "libexec", "include"];
const MOST_HOPS: usize = 16;

/// None of them lies in the system's folders, in the workspace, or in another.
#[derive(Clone, Default)]
pub struct Toolchains {
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// Files in those folders that are named like secrets.
    pub hidden: Vec<PathBuf>,
    /// Files of settings, each with the text to put in its place.
    pub settings: Vec<(PathBuf, String)>,
}

/// The paths found so far.
#[derive(Default)]
struct Found(BTreeSet<PathBuf>);

impl Toolchains {
    /// `programs` count as if they were on the PATH, `exposed` is shown as it is, and `private` stays out of sight.
    pub fn find(workspace: &Path, programs: &[PathBuf], exposed: &[PathBuf], private: &Path) -> Toolchains {
        let on_path = std::env::split_paths(&env::variable("PATH").unwrap_or_default()).collect::<BTreeSet<_>>();
        let mut found = Found::default();
        caches().into_iter().chain(exposed.iter().cloned()).for_each(|path| found.add(path));
        let on_path: Vec<_> = on_path.into_iter().filter(|folder| folder.is_absolute()).collect();
        for folder in &on_path {
            found.add(folder.clone());
            found.add_installation(folder);
        }
        let real_folders: BTreeSet<_> = on_path.iter().map(|folder| files::real(folder)).collect();
        let entries = real_folders.iter().flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        links.map(|entry| entry.path()).chain(programs.iter().cloned()).for_each(|link| found.follow(link));

        let too_wide = [files::real(&paths::user_home()), files::real(private), workspace.to_owned()];
        let is_fit = |path: &PathBuf| {
            let real = files::real(path);
            !is_system(path)
                && !path.starts_with(workspace)
                && !real.starts_with(workspace)
                && !too_wide.iter().any(|inner| inner.starts_with(&real))
        };
        let mut all: Vec<_> = found.0.into_iter().filter(is_fit).collect();
        all.dedup_by(|inner, outer| inner.starts_with(&*outer));
        let is_hidden = |path: &PathBuf| {
            is_secret_file(&path.to_string_lossy())
                && !exposed.iter().any(|shown| path.starts_with(shown))
                && !path.is_symlink()
                && path.is_file()
                && !is_public(path)
        };
        let shown = on_path.iter().filter(|folder| is_fit(folder) && files::real(folder) == **folder);
        let hidden = shown.flat_map(|folder| files::list(folder)).filter(is_hidden).collect();
        let mut settings = super::settings::of_tools();
        settings.retain(|(path, _)| !path.starts_with(workspace) && !all.iter().any(|shown| path.starts_with(shown)));
        let (folders, files) = all.into_iter().partition(|path| path.is_dir());
        Toolchains { folders, files, hidden, settings }
    }
}

impl Found {
    /// Both where it is looked for and where it really lies.
    fn add(&mut self, path: PathBuf) {
        if path.is_absolute() && !self.0.contains(&path) && (path.is_dir() || path.is_file()) {
            self.0.insert(files::real(&path));
            self.0.insert(path);
        }
    }

    /// Adds each place through which a program's links lead. One that is no part of an installation comes alone.
    fn follow(&mut self, mut link: PathBuf) {
        let start = link.clone();
        let is_program = std::cell::LazyCell::new(|| which::which(&start).is_ok());
        for _ in 0..MOST_HOPS {
            let Some((folder, target)) = link.parent().zip(link.read_link().ok()) else { return };
            link = paths::without_dots(
                &if is_system(folder) { folder.to_owned() } else { files::real(folder) }.join(target),
            );
            if !is_system(&link) && *is_program && !link.parent().is_some_and(|folder| self.add_installation(folder)) {
                self.add(link.clone());
            }
        }
    }

    /// Adds what the programs in `folder` are installed with, and says whether there is such a thing.
    fn add_installation(&mut self, folder: &Path) -> bool {
        if let Some(packages) = folder.ancestors().filter(|above| above.ends_with("node_modules")).last() {
            self.add(packages.to_owned());
            return true;
        }
        let Some(prefix) = folder.parent().filter(|_| folder.ends_with("bin") && !is_system(folder)) else {
            return false;
        };
        let is_whole = INSTALLATION_MARKS.iter().any(|mark| prefix.join(mark).exists());
        if is_whole && !self.0.contains(prefix) {
            self.add(prefix.to_owned());
            // A virtualenv has its interpreter elsewhere.
            self.follow(folder.join("python"));
        }
        // A `lib` in the home folder is the user's own.
        let beside = if prefix == paths::user_home() { &BESIDE_BIN[..1] } else { BESIDE_BIN };
        beside.iter().for_each(|name| self.add(prefix.join(name)));
        true
    }
}

/// The programs and folders whose times change when a toolchain does.
pub fn programs() -> Vec<PathBuf> {
    let rustup = base_folder("RUSTUP_HOME", ".rustup");
    let of_rust = files::list(&rustup.join("toolchains")).into_iter().map(|toolchain| toolchain.join("bin"));
    let on_path: Vec<_> = std::env::split_paths(&env::variable("PATH").unwrap_or_default()).collect();
    // The system's own are replaced and never written to, which shows in their folder's time.
    let own = on_path
        .iter()
        .filter(|folder| folder.is_absolute() && !is_system(folder))
        .flat_map(|folder| files::list(folder));
    let all = own.chain(on_path.iter().cloned()).chain(of_rust).chain([rustup.join("settings.toml")]);
    all.filter(|path| path.is_absolute()).filter_map(|path| path.canonicalize().ok()).collect()
}

fn caches() -> Vec<PathBuf> {
    let below = |folder: PathBuf, names: &'static [&str]| names.iter().map(move |name| folder.join(name));
    let home = paths::user_home();
    let go_path = env::variable("GOPATH").and_then(|all| std::env::split_paths(&all).next());
    let named = variables::FOLDERS.iter().filter_map(|name| env::variable(name));
    (TOOLCHAINS.iter().map(PathBuf::from).chain(named.map(PathBuf::from)))
        .chain(below(cargo_home(), &["bin", "registry", "git"]))
        .chain(below(go_path.unwrap_or_else(|| home.join("go")), &["pkg/mod", "pkg/sumdb"]))
        .chain(below(base_folder("XDG_CACHE_HOME", ".cache"), IN_CACHE))
        .chain(below(home.join("Library/Caches"), IN_CACHE))
        .chain(below(base_folder("XDG_DATA_HOME", ".local/share"), IN_DATA))
        .chain(below(home, AT_HOME))
        .collect()
}

fn is_system(path: &Path) -> bool {
    SYSTEM.iter().any(|system| path.starts_with(system))
}

/// The folder that a variable names, or else its usual place in the home folder.
pub(super) fn base_folder(variable: &str, usual: &str) -> PathBuf {
    env::variable(variable).map_or_else(|| paths::user_home().join(usual), PathBuf::from)
}

pub(super) fn cargo_home() -> PathBuf {
    base_folder("CARGO_HOME", ".cargo")
}
