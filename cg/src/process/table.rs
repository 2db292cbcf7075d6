//! The processes that run on this machine.

pub struct Process {
    pub id: i32,
    parent: i32,
    /// Its program's file name, which Linux cuts at 15 bytes.
    pub name: String,
}

/// All that these processes have started, and those in turn.
pub fn descendants(of: &[i32]) -> Vec<Process> {
    let (mut rest, mut found) = (all(), Vec::<Process>::new());
    rest.retain(|process| !of.contains(&process.id));
    loop {
        let is_child = |process: &mut Process| {
            of.contains(&process.parent) || found.iter().any(|known| known.id == process.parent)
        };
        let children: Vec<_> = rest.extract_if(.., is_child).collect();
        if children.is_empty() {
            return found;
        }
        found.extend(children);
    }
}

#[cfg(target_os = "linux")]
fn all() -> Vec<Process> {
    let read = |folder: &std::path::PathBuf| {
        let id = folder.file_name()?.to_str()?.parse().ok()?;
        let stat = std::fs::read(folder.join("stat")).ok()?;
        let stat = crate::decode::text(&stat);
        let (start, rest) = stat.rsplit_once(')')?;
        Some(Process {
            id,
            parent: rest.split_whitespace().nth(1)?.parse().ok()?,
            name: start.split_once('(')?.1.into(),
        })
    };
    crate::files::list("/proc".as_ref()).iter().filter_map(read).collect()
}

#[cfg(not(target_os = "linux"))]
fn all() -> Vec<Process> {
    let read = |line: &String| {
        let mut words = line.split_whitespace();
        let (id, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some(Process { id, parent, name: crate::text::file_name(words.next_back()?).into() })
    };
    ps(&["-A", "-o", "pid=,ppid=,comm="]).iter().filter_map(read).collect()
}

/// Kills the user's processes that have `NAME=VALUE` in their environment. Where no process can adopt orphans, only
/// that tells whose a daemon is.
pub fn kill_marked(variable: &str) {
    use rustix::process::{Pid, Signal, kill_process};
    let is_marked = |line: &&String| line.split(' ').any(|word| word == variable);
    for line in ps(&["xeww", "-o", "pid=,command="]).iter().filter(is_marked) {
        if let Some(id) = line.split_whitespace().next().and_then(|id| Pid::from_raw(id.parse().ok()?)) {
            let _ = kill_process(id, Signal::KILL);
        }
    }
}

/// The lines of `ps`, less its own.
fn ps(args: &[&str]) -> Vec<String> {
    let Ok(child) = super::at("/bin/ps").args(args).stdout(std::process::Stdio::piped()).spawn() else {
        return Vec::new();
    };
    let own = child.id().to_string();
    let listing = child.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    let is_other = |line: &&str| line.split_whitespace().next() != Some(&own);
    crate::decode::text(&listing).lines().filter(is_other).map(str::to_owned).collect()
}
