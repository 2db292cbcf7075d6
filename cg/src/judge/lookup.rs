//! One call of a reviewer's tool, made by hand.

use super::checks::Runs;
use super::reviewer::Material;
use super::{Case, Files, Means, leads};
use crate::files;
use crate::runs::Stages;
use crate::tools::{Request, Toolbox};
use crate::workspace::snapshot::{Snapshots, last_change};
use anyhow::{Context, Result, anyhow, ensure};
use std::path::Path;
use std::sync::Arc;

const NO_FILES: &str = "this turn's reviewer has no tools: the project is not on this machine, is the home folder, or has been worked on since";

/// Answers as the tool would in a review of this case. It gathers only what this call needs.
pub fn look_up(case: &Case, means: &mut dyn Means, request: &Request) -> Result<String> {
    let runs = matches!(request, Request::Run(_));
    // Snapshots take long to make or load in a large workspace, and often say only what the disk says.
    let needs_snapshots = match case.files {
        Files::Saved(mark) => !reads_untouched_file(case, means, request, mark),
        Files::Live if request.is_of_before() => true,
        _ => runs || request.page().is_some(),
    };
    let snapshots = needs_snapshots.then(|| means.snapshots(case)).flatten();
    if request.page().is_some() {
        let leads = leads::of(case, &case.ledger);
        let material = Material::gather(case, means, snapshots, &leads, &Runs::default());
        material.brief();
        return material.tools.context(NO_FILES)?.answer(request, None);
    }
    let view = means.view(case, snapshots.clone()).context(NO_FILES)?;
    let stages = runs.then(|| stages(case, means, snapshots.as_ref())).transpose()?;
    Toolbox::new(view, stages).answer(request, None)
}

/// Whether the call reads a file that, with every folder on its way, has not changed since the snapshot `mark`.
fn reads_untouched_file(case: &Case, means: &dyn Means, request: &Request, mark: usize) -> bool {
    let (Request::Read(read), Some(root)) = (request, case.workspace()) else { return false };
    let time = means.session().and_then(|session| Some(session.marks().get(mark)?.time));
    let file = root.join(&read.path);
    let is_old = |part: &Path| last_change(part).is_some_and(|changed| Some(*changed.end()) < time);
    let mut parts = file.ancestors().take_while(|part| part.starts_with(&root));
    !read.before && files::inside(&root, &read.path).as_ref() == Some(&file) && parts.all(is_old)
}

fn stages(case: &Case, means: &dyn Means, snapshots: Option<&Arc<Snapshots>>) -> Result<Arc<Stages>> {
    ensure!(means.settings().probes, "`run` is not offered, since `probes` is off");
    let mut runs = Runs::for_scripts(case, means, snapshots);
    let lack = runs.no_sandbox.take().map(|lack| anyhow!("`run` needs a sandbox, but {}. {}", lack.cause, lack.cure));
    runs.stages
        .ok_or_else(|| lack.unwrap_or_else(|| anyhow!("`run` is not offered, since `runs` lets `cg` run nothing")))
}
