//! Each host's hook file, from its row in the table.

use crate::hosts::{Hook, Host, Moment, OnWindows, Spec, WAKE_STATUS, WAKES_FLAG, Waking};
use serde_json::Value;

pub fn all() -> Vec<(&'static str, Value)> {
    let specs = Host::all().map(Host::spec);
    specs.flat_map(|spec| spec.hook_file.paths.iter().map(|path| (*path, file(spec)))).collect()
}

fn file(spec: &Spec) -> Value {
    let form = &spec.hook_file;
    let is_beside_stop = |hook: &&Hook| hook.moment == Moment::Wake && spec.waking == Waking::BySecondHook;
    let (beside_stop, own): (Vec<_>, Vec<_>) = spec.hooks.iter().partition(is_beside_stop);
    let of_event = |hook: &Hook| {
        let mut all = entries(spec, hook);
        if let (Moment::Stop, Value::Array(all)) = (hook.moment, &mut all) {
            all.extend(beside_stop.iter().map(|wake| entries(spec, wake)[0].take()));
        }
        (hook.event, all)
    };
    (form.whole)(own.into_iter().map(of_event).collect())
}

/// What follows the host's name in `cg hook`.
fn words(spec: &Spec, hook: &Hook) -> String {
    let has_wake_hook = hook.moment == Moment::Stop && spec.waking == Waking::BySecondHook;
    if has_wake_hook { format!("{} {WAKES_FLAG}", hook.event) } else { hook.event.to_owned() }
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
    let words = Some(words(spec, hook)).filter(|words| words.contains(' ')).map(|words| format!("'{words}'"));
    let launch = format!("& \"{folder}/launcher.ps1\" {} {}{payload}", spec.name, words.unwrap_or(hook.event.into()));
    let wake = format!("if ($LASTEXITCODE -eq {WAKE_STATUS}) {{ exit 2 }}; ");
    let wake = if hook.moment == Moment::Wake { wake.as_str() } else { "" };
    format!("{allow}; try {{ {launch} }} catch {{ [Console]::Error.WriteLine($_) }}; {wake}exit 0")
}

/// `sh` exits 2 for a missing file, which hosts take for a block. They only report a 1, but before a call some refuse
/// it on any code.
fn command(spec: &Spec, hook: &Hook) -> String {
    let on_fault = match hook.moment {
        Moment::Call => "true".to_owned(),
        Moment::Wake => format!("[ $? != {WAKE_STATUS} ] || exit 2"),
        _ => "exit 1".to_owned(),
    };
    format!("sh \"{}/launcher.sh\" {} {} || {on_fault}", spec.hook_file.launcher_folder, spec.name, words(spec, hook))
}
