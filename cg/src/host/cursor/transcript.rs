//! Cursor's transcripts, which have calls but no results. Hooks use our journal instead.

use crate::host::wire::{self, Content};
use crate::step::{Status, Step};
use crate::text;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    role: String,
    message: Message,
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    content: Content,
}

pub fn line(line: &[u8], steps: &mut Vec<Step>) -> serde_json::Result<()> {
    let line: Line = crate::json::parse(line)?;
    match (line.role.as_str(), line.status.as_deref()) {
        ("user", _) => {
            let whole = line.message.content.text();
            let typed = text::between(&whole, "<user_query>", "</user_query>").unwrap_or(&whole);
            steps.extend(wire::user_step(typed.trim().to_owned(), None));
        }
        ("assistant", _) => {
            let mut said = Vec::new();
            line.message.content.agent_steps(true, &mut said);
            for step in said {
                let is_call = matches!(step, Step::Call { .. });
                steps.push(step);
                steps.extend(is_call.then(|| Step::Result {
                    id: String::new(),
                    output: String::new(),
                    status: Status::Unknown,
                }));
            }
        }
        (_, Some("success")) => steps.push(Step::Stop),
        (_, Some(_)) => steps.push(Step::Abort),
        _ => {}
    }
    Ok(())
}
