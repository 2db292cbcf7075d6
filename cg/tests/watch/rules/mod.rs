//! Rules before a call and at a stop.

mod enforcing;
mod forms;
mod lines;
mod managing;
mod matching;
mod places;
mod team;

use crate::support::World;
use serde_json::Value;

const UV: &str = "Use uv, never pip.";

fn with_flag(flag: &str) -> World {
    let world = crate::agent::reviewed();
    world.cg(&["remember", UV, flag, "pip install"]).ok();
    world
}

fn with_rule(rule: &Value) -> World {
    let world = crate::agent::reviewed();
    world.cg(&["remember", "Keep to the rule.", "--rule", &rule.to_string()]).ok();
    world
}
