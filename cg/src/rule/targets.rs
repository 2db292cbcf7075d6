//! The branches that a command acts on where they need not be the one that is checked out, as in `git push origin HEAD:main`.

use super::context::{Checkout, Head, RuleContext};
use crate::shell::form::{Form, Operand};

/// The branches that it changes, here or on a remote.
pub fn branches(form: &Form, checkout: &Checkout, context: &dyn RuleContext) -> Vec<Head> {
    let on = |name: &&str| Head::On((*name).to_owned());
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
                .cloned()
                .map(Head::On)
                .collect()
        }
        names @ [_, ..] if form.is(&["git", "branch"]) && form.has("--delete") => names.iter().map(on).collect(),
        [name, ..] if form.is(&["git", "branch"]) && form.has("--force") && !form.has("--move") => vec![on(name)],
        [_, name] if form.is(&["git", "rebase"]) => vec![on(name)],
        _ => vec![checkout.head.clone()],
    }
}

/// A push with the remote and the branch that it leaves unsaid. Each refspec's last spelling is its branch on the remote.
pub fn with_destinations(form: &Form, checkout: &Checkout, context: &dyn RuleContext) -> Form {
    let mut form = form.clone();
    let current = if let Head::On(name) = &checkout.head { Some(name.as_str()) } else { None };
    let pushes_current = form.operands.len() < 2 && !form.has("--tags");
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
        // What a variable holds here is nearly always the branch that is checked out.
        let is_current = matches!(destination, "HEAD" | "@") || destination.starts_with(['$', '`']);
        refspec.spellings.push(current.filter(|_| is_current).unwrap_or(destination).to_owned());
    }
    form
}
