//! Short sessions for the tests of this folder.

use super::Ledger;
use crate::step::{Action, FileEdit, Status, Step};

pub struct Session(Ledger);

impl Session {
    pub fn new() -> Session {
        Session(Ledger::default()).asked("Fix the total")
    }

    pub fn asked(mut self, text: &str) -> Session {
        self.0.apply(Step::Say { text: "Over to you.".into(), closing: true });
        self.0.apply(Step::Prompt { text: text.into(), at: None });
        self
    }

    pub fn edits(self, path: &str, new: &str) -> Session {
        let edit = FileEdit { path: path.into(), old: "old".into(), new: new.into(), ..FileEdit::default() };
        self.calls(Action::Edit(vec![edit]), "", 0)
    }

    pub fn remarks(mut self, text: &str) -> Session {
        self.0.apply(Step::Say { text: text.into(), closing: false });
        self
    }

    pub fn runs(self, command: &str, output: &str, code: i32) -> Session {
        self.calls(Action::Shell(command.into()), output, code)
    }

    pub fn passes(self, command: &str) -> Session {
        self.runs(command, "12 passed in 0.2s", 0)
    }

    pub fn fails(self, command: &str) -> Session {
        self.runs(command, "FAILED tests/test_cart.py::test_rounding\n1 failed, 11 passed in 0.2s", 1)
    }

    pub fn says(mut self, text: &str) -> Ledger {
        self.0.apply(Step::Say { text: text.into(), closing: true });
        self.0
    }

    pub fn calls(mut self, action: Action, output: &str, code: i32) -> Session {
        let id = self.0.calls.to_string();
        self.0.apply(Step::Call { id: id.clone(), action });
        self.0.apply(Step::Result { id, output: output.into(), status: Status::Exit(code) });
        self
    }
}
