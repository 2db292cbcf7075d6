//! The user's own shell command as a reviewer: the prompt on stdin, JSON on stdout.

use super::Fault;
use super::call::{self, Call, Reply};
use crate::process;

pub fn send(call: &Call) -> Result<Reply, Fault> {
    let mut command = call::nested(process::shell(call.settings.reviewer_command.as_deref().unwrap_or_default()), None);
    let choice = &call.choice;
    for (name, value) in
        [("MODEL", &choice.model), ("MODEL_REASONING_EFFORT", &choice.effort), ("SERVICE_TIER", &choice.service_tier)]
    {
        command.env(format!("CORRECTIONGUY_{name}"), value.as_deref().unwrap_or_default());
    }
    let output = call.run(command)?;
    if output.success { Ok(Reply { text: output.text(), tokens: 0 }) } else { Err(Fault::exited(&output)) }
}
