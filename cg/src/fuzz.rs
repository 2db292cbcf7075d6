//! What the targets in `fuzz/` call. It is in no other build.

use crate::host::Reader;
use crate::ledger::Ledger;
use crate::step::{Action, FileEdit, Status, Step};

/// Reads a transcript of any host, and returns the findings at its end.
#[must_use]
pub fn transcript(bytes: &[u8]) -> Vec<String> {
    let mut reader = Reader::default();
    judge(bytes.split(|byte| *byte == b'\n').flat_map(|line| reader.line(line).unwrap_or_default()))
}

/// Plays a command, its output, an edit and a final message, with a NUL between each two.
#[must_use]
pub fn turn(bytes: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(bytes);
    let mut parts = text.splitn(4, '\0').map(str::to_owned);
    let [command, output, new, message] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    let status = Status::Exit(i32::from(output.starts_with("Exit code")));
    let edit = FileEdit { path: "src/a.rs".into(), old: output.clone(), new, ..FileEdit::default() };
    judge([
        Step::Prompt { text: message.clone(), at: None },
        Step::Call { id: "1".into(), action: Action::Shell(command) },
        Step::Result { id: "1".into(), output, status },
        Step::Call { id: "2".into(), action: Action::Edit(vec![edit]) },
        Step::Say { text: message, closing: true },
    ])
}

fn judge(steps: impl IntoIterator<Item = Step>) -> Vec<String> {
    let mut ledger = Ledger::default();
    steps.into_iter().for_each(|step| ledger.apply(step));
    crate::claims::leads(&ledger).iter().map(|lead| lead.finding.to_string()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_targets_reach_the_checks() {
        assert_eq!(super::turn(b"pytest\0Exit code 1\0\0All tests pass.").len(), 1);
        let example = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/false-done.jsonl")).unwrap();
        assert_eq!(super::transcript(&example).len(), 1);
    }
}
