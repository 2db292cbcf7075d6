//! `pi -p` as a reviewer. It has no sandbox, so it is kept read-only by the tools that it gets.

use super::Fault;
use super::call::{self, Call, Reply, SYSTEM};

pub fn send(call: &Call) -> Result<Reply, Fault> {
    let mut command = call::program("pi")?;
    command.args(["-p", "--no-session", "--no-extensions", "--no-skills", "--no-prompt-templates"]);
    command.args(["--no-context-files", "--no-approve", "--system-prompt", SYSTEM]);
    match call.workspace {
        None => command.arg("--no-tools"),
        Some(_) if call.yolo() => command.args(["--tools", "read,grep,find,ls,bash"]),
        Some(_) => command.args(["--tools", "read,grep,find,ls"]),
    };
    if !call.plain {
        command.arg("--offline");
    }
    for (flag, value) in [("--model", &call.choice.model), ("--thinking", &call.choice.effort)] {
        command.args(value.iter().flat_map(|value| [flag, value]));
    }
    let output = call.run(command)?;
    if output.success { Ok(Reply { text: output.text(), tokens: 0 }) } else { Err(Fault::exited(&output)) }
}
