//! Each host's hook file, from its row in the table.

use crate::hosts::{Hook, Host, Moment, OnWindows, Spec};
use serde_json::Value;

pub fn all() -> Vec<(&'static str, Value)> {
    let specs = Host::all().map(Host::spec);
    specs.flat_map(|spec| spec.hook_file.paths.iter().map(|path| (*path, file(spec)))).collect()
}

fn file(spec: &Spec) -> Value {
    let form = &spec.hook_file;
    let events = spec.hooks.iter().map(|hook| (hook.event, entries(spec, hook)));
    (form.whole)(events.collect())
}

fn entries(spec: &Spec, hook: &Hook) -> Value {
    let form = &spec.hook_file;
    let for_sh = command(spec, hook);
    let for_both = |payload| {
        // A carriage return ends a comment for PowerShell alone, so each shell takes the other's part for a comment.
        format!("# Correction Guy\r& {{ {} }} <#\n{for_sh} #>", for_powershell(spec, hook, payload))
    };
    match form.on_windows {
        OnWindows::SameCommand | OnWindows::SameCommandFilledIn => (form.entries)(hook, &for_both("")),
        OnWindows::SameCommandPiped => (form.entries)(hook, &for_both(" \"$input\"")),
        OnWindows::ByModule => (form.entries)(hook, &for_sh),
        OnWindows::Key(key) => {
            let mut entries = (form.entries)(hook, &for_sh);
            let handler = if entries[0]["hooks"].is_array() { &mut entries[0]["hooks"][0] } else { &mut entries[0] };
            handler[key] = for_powershell(spec, hook, "").into();
            entries
        }
    }
}

/// By default Windows PowerShell runs no script file. The setting lasts for this process only.
fn for_powershell(spec: &Spec, hook: &Hook, payload: &str) -> String {
    let folder = match spec.hook_file.on_windows {
        OnWindows::SameCommandFilledIn => spec.hook_file.launcher_folder.to_owned(),
        _ => spec.hook_file.launcher_folder.replace("${", "${env:"),
    };
    let allow = "try { Set-ExecutionPolicy Bypass -Scope Process -Force } catch {}";
    let launch = format!("& \"{folder}/launcher.ps1\" {} {}{payload}", spec.name, hook.event);
    format!("{allow}; try {{ {launch} }} catch {{ [Console]::Error.WriteLine($_) }}; exit 0")
}

/// `sh` exits 2 for a missing file, which hosts take for a block. They only report a 1, but before a call some refuse
/// it on any code.
fn command(spec: &Spec, hook: &Hook) -> String {
    let on_fault = if hook.moment == Moment::Call { "true" } else { "exit 1" };
    format!("sh \"{}/launcher.sh\" {} {} || {on_fault}", spec.hook_file.launcher_folder, spec.name, hook.event)
}
