//! The files that a command surely writes, by its words alone.

use crate::shell::options;
use crate::shell::started::{Layer, Started};
use crate::step::FileEdit;
use crate::text;

/// Each path is as it was typed, and each text is there only if the line spells it out.
pub fn by(started: &Started) -> Vec<FileEdit> {
    let printed = if started.words.is_empty() { started.input.clone() } else { started.prints() }.unwrap_or_default();
    let filled = |path: &str, appends: bool| FileEdit { new: printed.clone(), whole: !appends, ..FileEdit::at(path) };
    let mut edits: Vec<_> = started.writes.iter().map(|output| filled(&output.path, output.appends)).collect();
    if let Some(layer) = started.layers().last() {
        match layer.name.as_str() {
            "tee" => edits.extend(layer.operands().iter().map(|path| filled(path, has_flag(&layer, 'a', "--append")))),
            "sed" | "perl" if has_flag(&layer, 'i', "--in-place") => edits.extend(in_place(&layer)),
            _ => edits.extend(named(&layer).iter().map(FileEdit::at)),
        }
    }
    edits
}

fn named(layer: &Layer) -> Vec<String> {
    let owned = |paths: &[&str]| paths.iter().map(|path| (*path).to_owned()).collect::<Vec<_>>();
    let only_unstages = layer.args.iter().any(|arg| arg == "--cached");
    match (layer.name.as_str(), &layer.operands()[..]) {
        ("rm" | "unlink" | "touch" | "truncate", paths) => owned(paths),
        ("git", ["rm", paths @ ..]) if !only_unstages => owned(paths),
        ("mv", [sources @ .., target]) | ("git", ["mv", sources @ .., target]) => {
            [owned(sources), targets(sources, target)].concat()
        }
        ("cp" | "install" | "ln" | "rsync", paths) => match layer.args.iter().skip_while(|arg| *arg != "-t").nth(1) {
            Some(folder) if layer.name != "rsync" => targets(paths, &format!("{folder}/")),
            _ => paths.split_last().map(|(target, sources)| targets(sources, target)).unwrap_or_default(),
        },
        ("dd", words) => words.iter().filter_map(|word| word.strip_prefix("of=")).map(str::to_owned).collect(),
        _ => Vec::new(),
    }
}

fn targets(sources: &[&str], target: &str) -> Vec<String> {
    let is_folder = sources.len() > 1 || target.ends_with(['/', '.']);
    let inside = |source: &&str| format!("{target}/{}", text::file_name(source));
    if is_folder { sources.iter().map(inside).collect() } else { vec![target.to_owned()] }
}

fn in_place(layer: &Layer) -> Vec<FileEdit> {
    let mut paths = layer.operands();
    // BSD's sed takes an empty suffix after `-i`.
    paths.retain(|path| !path.is_empty());
    let parts = options::parts(&layer.name, layer.args);
    let given = parts.iter().find(|(_, part)| *part == options::Part::Value).map(|(script, _)| *script);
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

fn has_flag(layer: &Layer, short: char, long: &str) -> bool {
    // perl's `-Mstrict` and `-Ilib` are no bundles.
    let is_short = |arg: &str| crate::shell::short_flags(arg, &['e', 'M', 'I', '.']).contains(short);
    layer.args.iter().any(|arg| arg.starts_with(long) || is_short(arg))
}
