//! Cursor does not fire all of a plugin's hooks, so ours go into the user's own `hooks.json`, and the skills into
//! a local plugin.

use super::{MAX_SETTINGS, Source, Step, build::own_file, read_json};
use crate::host::table::PLUGIN;
use crate::{files, host, host::Host, paths};
use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

fn hooks_file() -> PathBuf {
    host::home(Host::Cursor).join("hooks.json")
}

fn skills_plugin() -> PathBuf {
    host::home(Host::Cursor).join("plugins/local").join(PLUGIN)
}

/// We put only the skills there, so a whole plugin is the user's own.
fn is_users_copy() -> bool {
    skills_plugin().join("adapters").exists()
}

pub fn present() -> bool {
    host::home(Host::Cursor).is_dir() || ["cursor", "cursor-agent"].iter().any(|name| which::which(name).is_ok())
}

pub fn installed() -> bool {
    read_json(&hooks_file())["hooks"]["stop"].as_array().is_some_and(|entries| entries.iter().any(is_ours))
}

pub fn install(source: &Source, program: &Path) -> Result<Vec<Step>> {
    let program = paths::quoted(program);
    // PowerShell takes a quoted path for a string unless it is called.
    let call = if cfg!(windows) && program.starts_with(['\'', '"']) { "& " } else { "" };
    let mut steps = edit_hooks(|hooks| {
        for hook in Host::Cursor.spec().hooks {
            let command = format!("{call}{program} hook cursor {}", hook.event);
            let ours = (Host::Cursor.spec().hook_file.entries)(hook, &command)[0].take();
            let entries = hooks.entry(hook.event).or_insert(json!([])).as_array_mut();
            let entries = entries.with_context(|| format!("`hooks.{}` is not a list", hook.event))?;
            let place = entries.iter().position(is_ours).unwrap_or(entries.len());
            entries.retain(|entry| !is_ours(entry));
            entries.insert(place, ours);
        }
        Ok(())
    })?;
    if is_users_copy() {
        return Ok(steps);
    }
    let manifest = (PathBuf::from(".cursor-plugin/plugin.json"), format!("{}\n", json!({"name": PLUGIN})));
    for (name, new) in source.skills().into_iter().chain([manifest]) {
        steps.extend(Step::write(skills_plugin().join(name), new));
    }
    Ok(steps)
}

pub fn uninstall() -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    if files::read_text(&hooks_file(), MAX_SETTINGS).is_ok_and(|text| text.contains(" hook cursor ")) {
        steps = edit_hooks(|hooks| {
            hooks.retain(|_, entries| match entries.as_array_mut().filter(|entries| entries.iter().any(is_ours)) {
                Some(entries) => {
                    entries.retain(|entry| !is_ours(entry));
                    !entries.is_empty()
                }
                None => true,
            });
            Ok(())
        })?;
    }
    let folder = skills_plugin();
    steps.extend((folder.exists() && !is_users_copy()).then_some(Step::Remove(folder)));
    Ok(steps)
}

/// The write that `change` leads to, if it changes anything.
fn edit_hooks(change: impl FnOnce(&mut Map<String, Value>) -> Result<()>) -> Result<Vec<Step>> {
    let path = hooks_file();
    let old = if path.symlink_metadata().is_ok() { files::read_text(&path, MAX_SETTINGS)? } else { String::new() };
    let edit = || {
        let before: Value = if old.trim().is_empty() { json!({}) } else { serde_json::from_str(&old)? };
        let mut after = before.clone();
        let root = after.as_object_mut().context("it is not a JSON object")?;
        root.entry("version").or_insert(json!(1));
        change(root.entry("hooks").or_insert(json!({})).as_object_mut().context("`hooks` is not an object")?)?;
        anyhow::Ok((after != before).then(|| format!("{after:#}\n")))
    };
    let new = edit().with_context(|| format!("left {} untouched; fix it and try again", path.display()))?;
    Ok(new.map(|new| Step::Write { path, old, new }).into_iter().collect())
}

fn is_ours(entry: &Value) -> bool {
    let command = entry["command"].as_str().unwrap_or_default().trim_start_matches("& ");
    let words = shlex::split(command).unwrap_or_default();
    let [program, hook, host, _event] = &words[..] else { return false };
    let program = Path::new(program);
    let is_cg = || program.file_stem().is_some_and(|name| name == "cg") || own_file().is_ok_and(|own| own == program);
    hook == "hook" && host == "cursor" && is_cg()
}
