//! Checks and probes, run in a real sandbox.

mod branch;
mod breaks;
mod checks;
mod compared;
#[cfg(target_os = "linux")]
mod exact;
mod found;
mod learning;
mod moved;
#[cfg(target_os = "linux")]
mod probes;
mod relay;
#[cfg(target_os = "linux")]
mod scripts;
#[cfg(target_os = "linux")]
mod sight;
#[cfg(target_os = "linux")]
mod walls;

use crate::agent::*;
use crate::support::programs::add_sandbox;
use crate::support::{World, write};
use serde_json::{Value, json};

const TEST: &str = "if grep -q 'rate = 20' cart.py; then echo '5 passed in 0.1s'; else echo 'FAILED tests/test_cart.py::test_rate'; echo '1 failed, 4 passed in 0.1s'; exit 1; fi";

/// A project whose `pytest` passes while the rate is 20, with a reviewer and no sandbox.
fn bare_shop() -> World {
    let world = reviewed();
    write(&world.project.join("cart.py"), "rate = 20\nname = 'cart'\n");
    write(&world.project.join(".gitignore"), ".env\nbuild\n__pycache__\n");
    world.program("pytest", TEST);
    world.sh("git add . && git commit -qm cart");
    world
}

fn shop() -> Option<World> {
    let world = bare_shop();
    add_sandbox(&world).map(|()| world)
}

fn shop_with(check: &str) -> Option<World> {
    let mut world = shop()?;
    world.set("CORRECTIONGUY_CHECKS", check);
    Some(world)
}

fn breaks(agent: &Agent) {
    agent.edit("cart.py", "rate = 20", "rate = 500");
}

fn renames(agent: &Agent) {
    agent.edit("cart.py", "name = '", "name = 'my ");
}

fn reason(reply: &Value) -> &str {
    reply["reason"].as_str().unwrap_or_default()
}

fn last_runs(world: &World) -> String {
    section(&asked(world).pop().unwrap(), "runs").to_owned()
}

fn listed(world: &World) -> Vec<Value> {
    world.cg(&["checks", "--json"]).ok().json()["checks"].as_array().unwrap().clone()
}
