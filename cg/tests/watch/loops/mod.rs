//! Fix loops: the diagnosis, the stop after a retry, and the misses.

mod asking;
mod automatic;
pub mod misses;

use crate::agent::*;
use crate::support::{World, eventually, write};
use serde_json::{Value, json};

pub const CAUSE: &str = "The checkout page has its own copy of total() in checkout.py.";
pub const REPORT: &str = "Still broken: the checkout shows 100.";

/// A world whose small model goes by the start of a message. Its diagnoses wait while there is a [`gate`].
pub fn looping(mut world: World) -> World {
    let (folder, gate) = (world.scratch("diagnosed"), gate(&world));
    std::fs::create_dir(&folder).unwrap();
    diagnoses(
        &world,
        &format!(
            "echo '{}'",
            json!({"cause": CAUSE, "fix": "Call cart.total().", "experiment": "Print it.", "confidence": "high"})
        ),
    );
    let reading = |reaction| json!({"is_correction": false, "asks_for_work": true, "reaction": reaction});
    let script = format!(
        r#"prompt=$(cat)
case $prompt in *asks_for_work*'"message":"Still, slowly'*) while [ -e '{gate}' ]; do sleep 0.02; done;; esac
case $prompt in
*asks_for_work*'"message":"Still'*) echo '{}';;
*asks_for_work*'"message":"Wrong'*) echo '{}';;
*asks_for_work*) echo '{}';;
*'<cg:history>'*)
  printf %s "$prompt" > '{folder}'-$$; mv '{folder}'-$$ '{folder}'/$(ls '{folder}' | wc -l | tr -d ' ')
  while [ -e '{gate}' ]; do sleep 0.02; done
  . '{answer}';;
*) printf %s "$prompt" | reviewer;;
esac"#,
        reading("still_broken"),
        reading("complaint"),
        reading("none"),
        folder = folder.display(),
        gate = gate.display(),
        answer = world.scratch("diagnosis").display(),
    );
    let models = world.program("models", &script);
    world.set("CORRECTIONGUY_REVIEWER_COMMAND", models.display()).set("CORRECTIONGUY_CAPTURE", "on");
    write(&world.project.join("cart.py"), "def total(net):\n    return net\n");
    world.sh("git add .; git commit -qm cart");
    world
}

/// Sets the shell lines with which the model answers a diagnosis.
fn diagnoses(world: &World, script: &str) {
    write(&world.scratch("diagnosis"), script);
}

pub fn gate(world: &World) -> std::path::PathBuf {
    world.scratch("gate")
}

/// The briefs of the diagnoses, in order.
fn diagnosed(world: &World) -> Vec<String> {
    (0..)
        .map_while(|number| std::fs::read_to_string(world.scratch("diagnosed").join(number.to_string())).ok())
        .collect()
}

pub fn await_diagnosis(world: &World, number: usize) -> String {
    eventually("the diagnosis begins", || diagnosed(world).into_iter().nth(number - 1))
}

/// A session whose first fix has passed.
fn after_first_fix(world: &World) -> Agent<'_> {
    let agent = Agent::dated(world, "one");
    agent.edit("cart.py", "return net\n", "return net * 0.9\n");
    agent.stop("Fixed: the discount was never applied.");
    agent
}

/// As [`Agent::prompt`], with no wait for the workers.
fn type_in(agent: &Agent, text: &str) -> Value {
    let reply = agent.hook("UserPromptSubmit", json!({"prompt": text}));
    agent.append("user", text.into());
    reply
}

fn logged(world: &World) -> Vec<Value> {
    log(world).into_iter().filter(|entry| entry["moment"] == "diagnosis").collect()
}
