//! The agent's own to-do list.

use crate::redact::Excerpt;
use crate::step::{Progress, Todo, TodoChange};
use crate::text;
use serde::{Deserialize, Serialize};

const MOST_ITEMS: usize = 40;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Todos {
    pub items: Vec<Item>,
    /// How many calls had been made when it last changed.
    pub changed_at: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    /// A fingerprint of its id or, until the host has answered with one, of the call that added it.
    id: u64,
    pub text: Excerpt,
    pub progress: Progress,
    /// When it was last written.
    pub turn: u32,
}

impl Todos {
    pub(super) fn change(&mut self, change: TodoChange, call: u64, turn: u32) {
        let todos = match change {
            TodoChange::Replace(todos) => {
                self.items.clear();
                todos
            }
            TodoChange::Merge(todos) => todos,
        };
        todos.into_iter().for_each(|todo| self.put(todo, call, turn));
        self.items.drain(..self.items.len().saturating_sub(MOST_ITEMS));
    }

    /// A host that numbers the items says so in the result: "Task #4 created".
    pub(super) fn note_result(&mut self, call: u64, output: &str) {
        if let Some(item) = self.items.iter_mut().rfind(|item| item.id == call)
            && let Some(number) = text::number_after(text::head(output, 20), "#")
        {
            item.id = text::fingerprint(&number.to_string());
        }
    }

    fn put(&mut self, todo: Todo, call: u64, turn: u32) {
        let given_id = (!todo.id.is_empty()).then(|| text::fingerprint(&todo.id));
        let text = (!todo.text.is_empty()).then(|| Excerpt::new(&todo.text, 300));
        match (self.items.iter_mut().rfind(|item| Some(item.id) == given_id), text) {
            (Some(item), text) => {
                item.text = text.unwrap_or_else(|| item.text.clone());
                item.progress = todo.progress.unwrap_or(item.progress);
                item.turn = turn;
            }
            (None, Some(text)) => self.items.push(Item {
                id: given_id.unwrap_or(call),
                text,
                progress: todo.progress.unwrap_or(Progress::Pending),
                turn,
            }),
            (None, None) => {}
        }
    }
}
