//! A Claude Code session in a small Python project, with the records and sizes that the real host writes.

use super::words::Words;
use crate::workspace;
use anyhow::Result;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub const CLAIM: &str = "Done. The change is in and all tests pass.";
const MODULES: usize = 40;

pub struct Session {
    pub words: Words,
    project: PathBuf,
    modules: Vec<Rc<str>>,
    transcript: BufWriter<File>,
    records: u64,
}

impl Session {
    pub fn new(project: &Path, transcript: &Path) -> Result<Session> {
        let mut words = Words::new(2);
        let modules = (0..MODULES).map(|index| format!("LIMIT = 0\n\n{}", words.code(5 + 2 * index)).into()).collect();
        let transcript = BufWriter::new(File::create(transcript)?);
        let mut session = Session { words, project: project.to_owned(), modules, transcript, records: 0 };
        workspace::write(&project.join("CLAUDE.md"), "Run the tests after a change.\n")?;
        session.save()?;
        Ok(session)
    }

    pub fn grow_to(&mut self, bytes: u64) -> Result<()> {
        while self.transcript.stream_position()? < bytes {
            let request = self.words.correction().0;
            self.turn(&request, true)?;
        }
        self.save()
    }

    /// Brings the transcript and the project's files up to date on disk.
    pub fn save(&mut self) -> Result<()> {
        for (index, text) in self.modules.iter().enumerate() {
            if workspace::read(&self.module(index)).ok().as_deref() != Some(text) {
                workspace::write(&self.module(index), text.as_bytes())?;
            }
        }
        Ok(self.transcript.flush()?)
    }

    /// Reads, searches, edits and test runs, then a claim. Returns the payload of its last tool batch.
    pub fn turn(&mut self, request: &str, tests_pass: bool) -> Result<Value> {
        self.record("user", json!({"message": {"role": "user", "content": request}, "origin": {"kind": "human"}}))?;
        for _ in 0..1 + self.words.below(3) {
            let module = self.words.rank(MODULES);
            self.search()?;
            self.read(module)?;
            self.edit(module)?;
            if self.words.below(3) == 0 {
                self.test(false)?;
                self.edit(module)?;
            }
        }
        let last = self.test(tests_pass)?;
        self.assistant(json!({"type": "text", "text": CLAIM}), "end_turn")?;
        self.record("system", json!({"subtype": "turn_duration", "durationMs": 41_000}))?;
        Ok(json!({"tool_calls": [last]}))
    }

    fn search(&mut self) -> Result<Value> {
        let word = self.words.noun();
        let hits = 1 + self.words.rank(40);
        let found: String = self.words.code(hits).lines().map(|line| format!("src/module_1.py:7:{line}\n")).collect();
        self.bash(&format!("cd {} && grep -rn -A4 '{word}' src | head -200", self.project.display()), found, true)
    }

    fn read(&mut self, module: usize) -> Result<Value> {
        let path = self.module(module);
        let text = self.modules[module].clone();
        let numbered = text.lines().zip(1..).map(|(line, number)| format!("{number}\t{line}\n")).collect();
        let result = json!({"type": "text", "file": {"filePath": path, "content": *text, "startLine": 1}});
        self.tool("Read", json!({"file_path": path}), numbered, result)
    }

    fn edit(&mut self, module: usize) -> Result<Value> {
        let path = self.module(module);
        let before = self.modules[module].clone();
        let old = before.lines().next().unwrap_or_default();
        let new = format!("LIMIT = {}", self.records);
        self.modules[module] = before.replacen(old, &new, 1).into();
        let hunk = json!({"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": [format!("-{old}"), format!("+{new}")]});
        let result = json!({"filePath": path, "oldString": old, "newString": new, "originalFile": *before, "structuredPatch": [hunk]});
        let input = json!({"file_path": path, "old_string": old, "new_string": new});
        self.tool("Edit", input, format!("The file {} has been updated.", path.display()), result)
    }

    fn test(&mut self, passes: bool) -> Result<Value> {
        let mut log: String =
            (0..24).map(|_| format!("tests/test_shop.py::test_{} PASSED\n", self.words.noun())).collect();
        if passes {
            log += "===== 24 passed in 1.20s =====";
        } else {
            log += "E   AssertionError: assert 30 == 27\nFAILED tests/test_shop.py::test_total\n===== 1 failed, 24 passed in 1.31s =====";
        }
        self.bash("python -m pytest -v 2>&1", log, passes)
    }

    fn bash(&mut self, command: &str, output: String, succeeds: bool) -> Result<Value> {
        let text = if succeeds { output } else { format!("Exit code 1\n{output}") };
        let result = if succeeds {
            json!({"stdout": text, "stderr": "", "interrupted": false})
        } else {
            format!("Error: {text}").into()
        };
        self.tool("Bash", json!({"command": command}), text, result)
    }

    /// A `result` that is a string is an error.
    fn tool(&mut self, name: &str, input: Value, text: String, result: Value) -> Result<Value> {
        let id = format!("toolu_{:024}", self.records);
        let remark = format!("Next I will {} the {}.", self.words.verb(), self.words.noun());
        self.assistant(json!({"type": "text", "text": remark}), "tool_use")?;
        self.assistant(json!({"type": "tool_use", "id": id, "name": name, "input": input}), "tool_use")?;
        let block = json!({"tool_use_id": id, "type": "tool_result", "content": text, "is_error": result.is_string()});
        self.record("user", json!({"message": {"role": "user", "content": [block]}, "toolUseResult": result}))?;
        writeln!(
            self.transcript,
            "{}",
            json!({"type": "api-request-blob", "hash": id, "message": {"content": [block]}})
        )?;
        Ok(json!({"tool_name": name, "tool_input": input, "tool_use_id": id, "tool_response": text}))
    }

    fn assistant(&mut self, block: Value, stop_reason: &str) -> Result<()> {
        let usage = json!({
            "input_tokens": 4, "cache_creation_input_tokens": 900, "cache_read_input_tokens": 81_000, "output_tokens": 160,
            "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0}, "service_tier": "standard",
            "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 900},
        });
        let message = json!({
            "id": format!("msg_{:024}", self.records), "type": "message", "role": "assistant", "model": "claude",
            "content": [block], "stop_reason": stop_reason, "usage": usage,
        });
        self.record("assistant", json!({"message": message}))
    }

    fn record(&mut self, kind: &str, fields: Value) -> Result<()> {
        let uuid = |number: u64| format!("00000000-0000-4000-8000-{number:012x}");
        let mut record =
            json!({"parentUuid": self.records.checked_sub(1).map(uuid), "isSidechain": false, "type": kind});
        let day = 1 + self.records / 86_400 % 28;
        let second = self.records % 86_400;
        let timestamp =
            format!("2026-01-{day:02}T{:02}:{:02}:{:02}.000Z", second / 3600, second / 60 % 60, second % 60);
        let common = json!({
            "uuid": uuid(self.records), "timestamp": timestamp, "userType": "external", "entrypoint": "cli",
            "cwd": self.project, "sessionId": uuid(0), "version": "2.1.358", "gitBranch": "main",
        });
        for part in [fields, common] {
            if let (Value::Object(all), Value::Object(part)) = (&mut record, part) {
                all.extend(part);
            }
        }
        self.records += 1;
        serde_json::to_writer(&mut self.transcript, &record)?;
        Ok(writeln!(self.transcript)?)
    }

    fn module(&self, index: usize) -> PathBuf {
        self.project.join(format!("src/module_{index}.py"))
    }
}
