//! The files that a command surely writes, by its words alone.

use crate::shell::form::Form;
use crate::shell::started::Started;
use crate::step::FileEdit;
use crate::text;

/// Each path is as it was typed, and each text is there only if the line spells it out.
pub fn by(started: &Started) -> Vec<FileEdit> {
    let printed = if started.words.is_empty() { started.input.clone() } else { started.prints() }.unwrap_or_default();
    let filled = |path: &str, appends: bool| FileEdit { new: printed.clone(), whole: !appends, ..FileEdit::at(path) };
    let mut edits: Vec<_> = started.writes.iter().map(|output| filled(&output.path, output.appends)).collect();
    if let Some(form) = started.forms.last().filter(|form| !form.has("--dry-run") && !form.has("--help")) {
        match form.name.as_str() {
            "tee" => edits.extend(form.operands().iter().map(|path| filled(path, form.has("--append")))),
            "sed" | "perl" if is_in_place(form) => edits.extend(in_place(form)),
            _ => edits.extend(named(form).iter().map(FileEdit::at)),
        }
    }
    edits
}

fn named(form: &Form) -> Vec<String> {
    let owned = |paths: &[&str]| paths.iter().map(|path| (*path).to_owned()).collect::<Vec<_>>();
    let name = match form.command[..] {
        ["rm"] if form.has("--cached") => "",
        [command @ ("rm" | "mv")] if form.name == "git" => command,
        _ => &form.name,
    };
    match (name, &form.operands()[..], form.value(&["--target-directory"])) {
        ("rm" | "unlink" | "touch" | "truncate", paths, _) => owned(paths),
        ("mv", sources, Some(folder)) => [owned(sources), targets(sources, &format!("{folder}/"))].concat(),
        ("mv", [sources @ .., target], _) => [owned(sources), targets(sources, target)].concat(),
        ("cp" | "install" | "ln", sources, Some(folder)) => targets(sources, &format!("{folder}/")),
        ("cp" | "install" | "ln" | "rsync", [sources @ .., target], _) => targets(sources, target),
        ("dd", words, _) => words.iter().filter_map(|word| word.strip_prefix("of=")).map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}

fn targets(sources: &[&str], target: &str) -> Vec<String> {
    let is_folder = sources.len() > 1 || target.ends_with(['/', '.']);
    let inside = |source: &&str| format!("{target}/{}", text::file_name(source));
    if is_folder { sources.iter().map(inside).collect() } else { vec![target.to_owned()] }
}

fn in_place(form: &Form) -> Vec<FileEdit> {
    let mut paths = form.operands();
    // BSD's sed takes an empty suffix after `-i`.
    paths.retain(|path| !path.is_empty());
    let given = form.value(&["--expression", "--file"]);
    let script = given.or_else(|| (!paths.is_empty()).then(|| paths.remove(0))).unwrap_or_default();
    let (old, new) = substitution(script).or_else(|| Some(("", inserted(script)?))).unwrap_or_default();
    let edit = |path| FileEdit { old: old.replace('\\', ""), new: new.replace('\\', ""), ..FileEdit::at(path) };
    paths.into_iter().map(edit).collect()
}

/// The text of `3a text` or `/pattern/i text`.
fn inserted(script: &str) -> Option<&str> {
    let command = script.strip_prefix('/').map_or(Some(script), |rest| Some(rest.split_once('/')?.1))?;
    command.trim_start_matches(|c: char| c.is_ascii_digit() || c == '$').strip_prefix(['a', 'i', 'c'])
}

/// The two sides of `s/old/new/`.
fn substitution(script: &str) -> Option<(&str, &str)> {
    let rest = script.strip_prefix('s')?;
    let mut sides = rest.split(rest.chars().next()?).skip(1);
    sides.next().zip(sides.next())
}

fn is_in_place(form: &Form) -> bool {
    // perl's `-Mstrict` and `-Ilib` are no bundles.
    let is_short = |arg: &str| crate::shell::short_flags(arg, &['e', 'M', 'I', '.']).contains('i');
    form.args.iter().any(|arg| arg.starts_with("--in-place") || is_short(arg))
}
