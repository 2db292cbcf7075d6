//! The user's own shell command as a reviewer: the prompt on stdin, JSON on stdout.

use super::call::{self, Call};
use super::{Fault, mcp};
use crate::process;

const TOOLS: &str = "CORRECTIONGUY_TOOLS";

pub fn send(call: &Call) -> Result<String, Fault> {
    let mut command = call::nested(process::shell(call.settings.reviewer_command.as_deref().unwrap_or_default()), None);
    let choice = &call.choice;
    for (name, value) in
        [("MODEL", &choice.model), ("MODEL_REASONING_EFFORT", &choice.effort), ("SERVICE_TIER", &choice.service_tier)]
    {
        command.env(format!("CORRECTIONGUY_{name}"), value.as_deref().unwrap_or_default());
    }
    let server = call.serve()?;
    command.env_remove(TOOLS).envs(server.as_ref().map(mcp::Server::shell_command).map(|line| (TOOLS, line)));
    let output = call.run(&call.folder(call.ask.workspace)?, command, &call.prompt.to_string())?;
    if output.success { Ok(output.text()) } else { Err(Fault::exited(&output)) }
}
