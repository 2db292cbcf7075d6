//! Each host's hook file, from its row in the table.

use crate::hosts::{Hook, Host, Moment, Spec};
use serde_json::Value;

pub fn all() -> Vec<(&'static str, Value)> {
    let specs = Host::all().map(Host::spec);
    specs.flat_map(|spec| spec.hook_file.paths.iter().map(|path| (*path, file(spec)))).collect()
}

fn file(spec: &Spec) -> Value {
    let form = &spec.hook_file;
    let events = spec.hooks.iter().map(|hook| (hook.event, (form.entries)(hook, &command(spec, hook))));
    (form.whole)(events.collect())
}

/// `sh` exits 2 for a missing file, which hosts take for a block. They only report a 1, but before a call some refuse
/// it on any code.
fn command(spec: &Spec, hook: &Hook) -> String {
    let on_fault = if hook.moment == Moment::Call { "true" } else { "exit 1" };
    format!("sh \"{}/launcher.sh\" {} {} || {on_fault}", spec.hook_file.launcher_folder, spec.name, hook.event)
}
