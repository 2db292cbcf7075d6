//! The checks among the scripts of a `package.json`.

use super::{Found, Place};
use crate::shell::Kind;
use serde_json::Value;

/// For each kind, the names of the script that runs it, the likeliest first.
const SCRIPTS: [(Kind, &[&str]); 4] = [
    (Kind::Build, &["build"]),
    (Kind::Types, &["typecheck", "type-check", "check-types", "check:types", "types", "test:types", "tsc"]),
    (Kind::Lint, &["lint", "check"]),
    (Kind::Test, &["test", "test:unit", "test:run", "test:ci"]),
];
const UNFIT_FLAGS: &[&str] = &["--watch", "--watchAll", "--ui", "--write", "--fix"];
const MANAGERS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

pub fn checks(place: &Place) -> Vec<Found> {
    let Some(manifest) = manifest(place) else { return Vec::new() };
    let manager = manager(place);
    let workspace = place.outer().find(is_workspace);
    let of_kind = |(kind, names): (Kind, &'static [&'static str])| {
        let is_left_to_workspace =
            workspace.as_ref().is_some_and(|root| for_all(&manager, "").is_some() || script(root, names).is_some());
        if is_left_to_workspace {
            return None;
        }
        if let Some((name, body)) = script_of(&manifest, names) {
            let run = if name == "test" && manager != "bun" { "" } else { " run" };
            return Some(Found { body: Some(body), ..place.found(kind, format!("{manager}{run} {name}")) });
        }
        let members =
            place.projects.iter().filter(|folder| *folder != place.folder && folder.starts_with(place.folder));
        let (name, _) =
            members.filter(|_| is_workspace(place)).find_map(|folder| script(&Place { folder, ..*place }, names))?;
        Some(place.found(kind, for_all(&manager, name)?))
    };
    SCRIPTS.into_iter().filter_map(of_kind).collect()
}

/// The command that runs a script in each package of a workspace that has it.
fn for_all(manager: &str, script: &str) -> Option<String> {
    match manager {
        "pnpm" => Some(format!("pnpm -r run {script}")),
        "npm" => Some(format!("npm run {script} --workspaces --if-present")),
        _ => None,
    }
}

fn manifest(place: &Place) -> Option<Value> {
    // One that is no JSON fails every script, which a test's run then says.
    place
        .read("package.json")
        .map(|text| serde_json::from_str(&text).unwrap_or_else(|_| serde_json::json!({"scripts": {"test": "?"}})))
}

fn is_workspace(place: &Place) -> bool {
    place.read("pnpm-workspace.yaml").is_some_and(|text| text.contains("packages:"))
        || manifest(place).is_some_and(|manifest| manifest.get("workspaces").is_some())
}

fn script(place: &Place, names: &[&'static str]) -> Option<(&'static str, String)> {
    script_of(&manifest(place)?, names)
}

/// Not the stub that `npm init` writes, a script that never ends, or one that would mend the code for those after it.
fn script_of(manifest: &Value, names: &[&'static str]) -> Option<(&'static str, String)> {
    let has_unfit_flag = |body: &str| body.split(' ').any(|word| UNFIT_FLAGS.contains(&word));
    let is_fit = |body: &&str| !body.contains("no test specified") && !has_unfit_flag(body) && !body.trim().is_empty();
    names.iter().find_map(|name| Some((*name, manifest["scripts"][name].as_str().filter(is_fit)?.to_owned())))
}

fn manager(place: &Place) -> String {
    let of = |place: &Place| {
        let named = manifest(place)
            .and_then(|manifest| Some(manifest["packageManager"].as_str()?.split('@').next()?.to_owned()));
        let by_file =
            || MANAGERS.iter().find(|(file, _)| place.path(file).exists()).map(|(_, manager)| (*manager).to_owned());
        named.filter(|name| ["npm", "pnpm", "yarn", "bun"].contains(&name.as_str())).or_else(by_file)
    };
    of(place).or_else(|| place.outer().find_map(|outer| of(&outer))).unwrap_or_else(|| "npm".into())
}
