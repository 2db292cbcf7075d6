//! Where each host looks for instruction files.

use super::Host;
use crate::{files, project::Project};
use std::path::{Path, PathBuf};

/// A name that ends in a slash is a folder of rules. Of names joined by `|`, the first that exists is loaded.
struct Names {
    in_project: &'static [&'static str],
    above_project: &'static [&'static str],
    in_home: &'static [&'static str],
}

const fn names(host: Host) -> Names {
    match host {
        Host::Claude => Names {
            in_project: &[
                "CLAUDE.md|.claude/CLAUDE.md|AGENTS.md|.claude/AGENTS.md",
                ".claude/CLAUDE.md",
                "CLAUDE.local.md",
                ".claude/rules/",
            ],
            above_project: &["CLAUDE.md", "CLAUDE.local.md"],
            in_home: &["CLAUDE.md", "rules/"],
        },
        Host::Codex => Names {
            in_project: &["AGENTS.override.md|AGENTS.md"],
            above_project: &[],
            in_home: &["AGENTS.override.md|AGENTS.md"],
        },
        Host::Cursor => Names {
            in_project: &["AGENTS.md", "CLAUDE.md", ".cursorrules", ".cursor/rules/"],
            above_project: &[],
            in_home: &[],
        },
        Host::Pi => Names {
            in_project: &["AGENTS.md|CLAUDE.md"],
            above_project: &["AGENTS.md|CLAUDE.md"],
            in_home: &["AGENTS.md|CLAUDE.md"],
        },
        Host::Copilot => Names {
            in_project: &["AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md", ".github/instructions/"],
            above_project: &[],
            in_home: &["copilot-instructions.md"],
        },
    }
}

/// The files that the host loads when a session starts, the project's own first.
pub fn at_start(host: Host, project: &Project) -> Vec<PathBuf> {
    let own = project.folders().into_iter().flat_map(|folder| in_folder(host, project, folder));
    // A folder above may be a clone too, with this project as its submodule.
    let above = project.root.ancestors().skip(1).flat_map(|folder| {
        look(folder, names(host).above_project).into_iter().filter(move |path| files::inside(folder, path).is_some())
    });
    let mut found: Vec<_> = own.chain(above).chain(look(&super::home(host), names(host).in_home)).collect();
    found.dedup();
    found
}

/// The files of one folder of the project. A clone could link one of these names to any file of the user's.
pub fn in_folder(host: Host, project: &Project, folder: &Path) -> Vec<PathBuf> {
    look(folder, names(host).in_project)
        .into_iter()
        .filter(|path| files::inside(&project.root, path).is_some())
        .collect()
}

fn look(folder: &Path, names: &[&str]) -> Vec<PathBuf> {
    let matching = |name: &&str| match name.ends_with('/') {
        true => files::walk(&folder.join(name), 3)
            .into_iter()
            .filter(|path| path.extension().is_some_and(|end| end == "md" || end == "mdc"))
            .collect(),
        false => Vec::from_iter(name.split('|').map(|name| folder.join(name)).find(|path| path.is_file())),
    };
    names.iter().flat_map(matching).collect()
}
