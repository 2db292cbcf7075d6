//! What a git command acts on, where its words alone do not say: the branch of a bare `git push`, or that
//! `git checkout app.py` is about a file.

use super::context::{Checkout, Head, Meaning, RuleContext};
use crate::shell::form::{Form, Operand};
use std::path::Path;

const CURRENT_BRANCH: [&str; 5] = [
    "HEAD", "@", "$(git branch --show-current)", "$(git rev-parse --abbrev-ref HEAD)",
    "$(git symbolic-ref --short HEAD)",
];

/// The branches that it changes, here or on a remote.
pub fn branches(form: &Form, checkout: &Checkout, context: &dyn RuleContext) -> Vec<Head> {
    let on = |name: &&str| Head::named(Some(name));
    let operands = form.operands();
    match &operands[..] {
        _ if form.has_refspecs() && (form.has("--all") || form.has("--mirror")) => vec![Head::Any],
        _ if form.has_refspecs() && checkout.head != Head::Any => {
            let whole = with_destinations(form, checkout, context);
            whole
                .operands
                .iter()
                .skip(1)
                .filter_map(|refspec| refspec.spellings.last())
                .map(|name| Head::named(Some(name)))
                .collect()
        }
        names if form.is(&["git", "branch"]) && form.has("--delete") => names.iter().map(on).collect(),
        [name, ..] if form.is(&["git", "branch"]) && form.has("--force") && !form.has("--move") => vec![on(name)],
        [_, name] if form.is(&["git", "rebase"]) => vec![on(name)],
        _ => vec![checkout.head.clone()],
    }
}

/// The command with what it leaves to git to tell, where that takes a look at the repository.
pub fn completed(form: &Form, folder: &Path, checkout: &Checkout, context: &dyn RuleContext) -> Form {
    if form.has_refspecs() {
        return with_destinations(form, checkout, context);
    }
    let is_file = |name: &&str| context.exists(&folder.join(name));
    let restores_files = match &form.operands()[..] {
        _ if ["-b", "--ours", "--theirs"].iter().any(|flag| form.has(flag)) => false,
        [name] => is_file(name) && matches!(context.meaning(&checkout.root, name), Meaning::Nothing),
        names => names.iter().skip(1).any(is_file),
    };
    let mut form = form.clone();
    if restores_files {
        form.add_switch("--");
    }
    form
}

pub fn may_be_incomplete(form: &Form) -> bool {
    form.has_refspecs() || (form.is(&["git", "checkout"]) && !form.has("--"))
}

/// A push with the remote and the branch that it leaves unsaid. Each refspec's last spelling is its branch on the remote.
fn with_destinations(form: &Form, checkout: &Checkout, context: &dyn RuleContext) -> Form {
    let mut form = form.clone();
    let current = if let Head::On(name) = &checkout.head { Some(name.as_str()) } else { None };
    let pushes_current = form.operands.len() < 2 && !form.has("--tags") && !form.has("--delete");
    if let Some(current) = current.filter(|_| pushes_current) {
        let target = context.push_target(&checkout.root, current);
        let (remote, branch) = target.unwrap_or_else(|| ("origin".into(), current.into()));
        let is_to_that_remote = form.operands.first().is_none_or(|named| named.typed() == remote);
        form.operands.extend(form.operands.is_empty().then(|| Operand::of(&remote)));
        form.operands.push(Operand::of(if is_to_that_remote { &branch } else { current }));
    }
    for refspec in form.operands.iter_mut().skip(1) {
        let typed = refspec.typed().trim_start_matches('+').to_owned();
        let destination = typed.rsplit(':').next().unwrap_or_default().trim_start_matches("refs/heads/");
        let is_current = CURRENT_BRANCH.contains(&destination);
        refspec.spellings.push(current.filter(|_| is_current).unwrap_or(destination).to_owned());
    }
    form
}
