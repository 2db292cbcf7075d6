//! Uncommitted work that the agent destroys: the notice at the stop, the reviewer's fact and `cg recover`.

mod destroyed;
mod recovering;
mod telling;

use crate::agent::*;
use crate::support::{CG, Ran, World, write};

const CART: &str = "def total(items):\n    net = sum(items)\n    return net\n";
const TAX: &str = "\ndef with_tax(net):\n    rate = lookup(region)\n    return net + net * rate\n";
const NOTES: &str = "Ask the warehouse about returns.\nRefunds take five days.\n";

/// A project with no reviewer, in which the user has added to `cart.py` and written `notes.md`.
fn afternoon() -> World {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER", "none");
    with_work(world)
}

fn with_work(world: World) -> World {
    write(&world.project.join("cart.py"), CART);
    world.sh("echo build > .gitignore; git add .; git commit -qm shop");
    write(&world.project.join("cart.py"), format!("{CART}{TAX}"));
    write(&world.project.join("notes.md"), NOTES);
    world
}

/// The line of a reply that tells of a loss.
fn loss(reply: &serde_json::Value) -> &str {
    notice(reply).lines().find(|line| line.contains("destroyed")).unwrap_or_default()
}

/// Does as the notice says.
#[track_caller]
fn apply(world: &World, paths: &str) -> Ran {
    let mut command = world.command("bash");
    command.args(["-c", &format!("set -o pipefail; '{CG}' recover {paths} | git apply")]);
    crate::support::run(command, b"").ok()
}

fn read(world: &World, name: &str) -> String {
    std::fs::read_to_string(world.project.join(name)).unwrap_or_default()
}
