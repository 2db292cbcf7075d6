//! What a project is known by when its path is another: after a move, or in a second clone.

use super::Project;
use crate::{files, text};
use std::path::Path;
use std::time::Duration;

/// They are hashes, since a remote's address may hold a login.
pub struct Identities {
    /// A clone of this very folder has it as the remote.
    pub path: String,
    pub remote: Option<String>,
    /// The birthmark of its git folder, or with none of its own.
    pub birthmark: Option<String>,
    /// The birthmark of its own folder.
    pub folder: Option<String>,
}

impl Identities {
    /// Two projects that share one of these are the same.
    pub fn lasting(&self) -> impl Iterator<Item = &String> {
        self.remote.iter().chain(&self.birthmark)
    }
}

impl Project {
    pub fn identities(&self) -> Identities {
        let main = Path::new(&self.key);
        let git = Some(main.join(".git")).filter(|git| git.is_dir()).unwrap_or_else(|| main.to_owned());
        let config = self.is_git().then(|| files::read_text(&git.join("config"), 1 << 20).ok()).flatten();
        let remote = config.as_deref().and_then(first_remote).map(|url| address(url, main));
        let [remote, birthmark, folder] =
            [remote, birthmark(&git), birthmark(main)].map(|one| one.as_deref().map(text::key));
        Identities { path: text::key(&self.key), remote, birthmark, folder }
    }

    /// Whether `git clone`, given this address in this folder, would make a clone of it.
    pub fn is_at_address(&self, url: &str, folder: &Path) -> bool {
        let (own, named) = (self.identities(), text::key(&address(url, folder)));
        named == own.path || named == text::key(&self.root.to_string_lossy()) || Some(named) == own.remote
    }

    /// The branch that is checked out.
    pub fn branch(&self) -> Option<String> {
        let head = files::read_text(&super::private_folder(&self.root).join("HEAD"), 4096).ok()?;
        Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
    }
}

/// The address of `origin`, or else of the first remote.
fn first_remote(config: &str) -> Option<&str> {
    let mut section = "";
    let mut remotes = Vec::new();
    for line in config.lines().map(str::trim) {
        match line.split_once('=') {
            _ if line.starts_with('[') => section = line,
            Some((name, url)) if section.starts_with("[remote ") && name.trim() == "url" => {
                remotes.push((section, url.trim().trim_matches('"')));
            }
            _ => {}
        }
    }
    remotes.iter().find(|(section, _)| section.contains("\"origin\"")).or(remotes.first()).map(|(_, url)| *url)
}

/// The same over SSH and HTTPS.
fn address(url: &str, root: &Path) -> String {
    let is_remote = |(host, _): &(&str, &str)| host.len() > 1 && !host.contains(['/', '\\']);
    let (host, path) = match url.split_once("://") {
        Some(("file", path)) => return local(path, root),
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => match url.split_once(':').filter(is_remote) {
            Some(parts) => parts,
            None => return local(url, root),
        },
    };
    let host = host.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or(host);
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

fn local(path: &str, root: &Path) -> String {
    files::real(&root.join(path.trim_end_matches("/.git"))).to_string_lossy().into_owned()
}

/// It outlasts a rename. An inode alone is given out again, so the time of birth is part of it.
fn birthmark(folder: &Path) -> Option<String> {
    let (inode, born) = inode_and_birth(folder).filter(|(_, born)| !born.is_zero())?;
    Some(format!("{inode} {}", born.as_nanos()))
}

/// The time is since 1970. It is asked of the kernel, since the standard library has none with musl, which we ship.
#[cfg(target_os = "linux")]
fn inode_and_birth(folder: &Path) -> Option<(u64, Duration)> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let data = statx(CWD, folder, AtFlags::empty(), StatxFlags::INO | StatxFlags::BTIME).ok()?;
    let born = Duration::new(data.stx_btime.tv_sec.try_into().ok()?, data.stx_btime.tv_nsec);
    StatxFlags::from_bits_retain(data.stx_mask).contains(StatxFlags::BTIME).then_some((data.stx_ino, born))
}

#[cfg(not(target_os = "linux"))]
fn inode_and_birth(folder: &Path) -> Option<(u64, Duration)> {
    let data = folder.metadata().ok()?;
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&data);
    #[cfg(not(unix))]
    let inode = 0;
    Some((inode, data.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?))
}

#[cfg(test)]
mod tests {
    /// Stores hold birthmarks that were made from the standard library's answer.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[test]
    fn the_kernel_gives_the_birth_that_the_standard_library_gives() {
        let folder = tempfile::tempdir().unwrap();
        let data = folder.path().metadata().unwrap();
        let born = data.created().ok().map(|born| born.duration_since(std::time::UNIX_EPOCH).unwrap());
        let inode = std::os::unix::fs::MetadataExt::ino(&data);
        assert_eq!(super::inode_and_birth(folder.path()), born.map(|born| (inode, born)));
    }

    #[test]
    fn one_remote_has_one_address() {
        for url in [
            "git@git.invalid:Team/Shop.git", "https://ann:pw@git.invalid/team/shop/",
            "ssh://git@git.invalid:22/team/shop.git",
        ] {
            assert_eq!(super::address(url, "/".as_ref()), "git.invalid/team/shop");
        }
    }
}
