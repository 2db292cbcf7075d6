//! When a model is asked, how long the agent waits, and what is on record afterwards.

mod asking;
mod held;
mod history;
mod outcomes;
mod settings;
mod waiting;

use crate::agent::{Agent, log};
use crate::support::World;

const GUESS: &str = "rate = 0.5 * total";

fn with_guess(world: &World) -> Agent<'_> {
    let agent = Agent::dated(world, "one");
    agent.write("cart.py", &format!("{GUESS}\n"));
    agent
}
