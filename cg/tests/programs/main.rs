//! The table of programs, held to the real ones: to their help, and to what they do.
#![cfg(target_os = "linux")]

mod behaviour;
mod help;
#[path = "../support/mod.rs"]
mod support;
#[path = "../../src/shell/programs/mod.rs"]
#[expect(dead_code, reason = "cg uses the rest")]
mod table;

use support::programs::{tool, tool_in};
use support::{Ran, World};

/// A world with this program, which has nowhere to connect to.
fn world_with(name: &str) -> Option<World> {
    let mut world = World::new();
    let program = match name {
        "cargo" => env!("CARGO").into(),
        "rm" => which::which(name).unwrap(),
        "npm" | "pnpm" => tool(name)?,
        _ => tool_in("programs", name)?,
    };
    for (name, program) in [(name, program), ("node", tool("node")?)] {
        let link = world.scratch("bin").join(name);
        let _ = std::fs::remove_file(&link);
        std::os::unix::fs::symlink(program, link).unwrap();
    }
    world.set("COLUMNS", 300).set("NO_COLOR", 1).set("UV_OFFLINE", 1).set("PIP_DISABLE_PIP_VERSION_CHECK", 1);
    world.set("npm_config_offline", true).set("npm_config_update_notifier", false).set("npm_config_audit", false);
    world
        .set("GH_NO_UPDATE_NOTIFIER", 1)
        .set("GH_TELEMETRY", 0)
        .set("DO_NOT_TRACK", 1)
        .set("YARN_DISABLE_SELF_UPDATE_CHECK", true);
    Some(world)
}

fn run(world: &World, program: &str, args: &[&str]) -> Ran {
    let mut command = world.command(program);
    command.args(args);
    support::run(command, b"")
}
