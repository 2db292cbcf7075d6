//! Plays Claude Code on Windows, with neither sh nor git on the PATH.

use crate::support::{self, World, write};
use serde_json::{Value, json};
use std::io::Write;

pub const FAILING: &str = "Exit code 1\nFAILED tests/test_cart.py::test_total\n1 failed, 4 passed in 0.12s";
pub const PASSING: &str = "5 passed in 0.10s";

pub struct Session {
    pub world: World,
}

impl Session {
    pub fn new(config: &str) -> Session {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().join("my home");
        let mut world = World { project: home.join("shop"), home: home.clone(), dir, env: Vec::new() };
        let system = support::variable("SystemRoot").unwrap();
        let (tmp, bin, data) = (world.scratch("tmp"), world.scratch("bin"), world.data());
        [&world.project, &tmp, &bin].iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        world.set("PATH", format!("{};{system}\\system32", bin.display())).set("PATHEXT", ".EXE;.CMD");
        world.set("SystemRoot", system).set("USERPROFILE", home.display()).set("TEMP", tmp.display());
        world.set("CORRECTIONGUY_HOME", data.display());
        write(&data.join("config.toml"), config);
        Session { world }
    }

    pub fn payload(&self, mut own: Value) -> Value {
        own["session_id"] = "one".into();
        own["cwd"] = json!(self.world.project);
        own["transcript_path"] = json!(self.world.scratch("one.jsonl"));
        own
    }

    pub fn hook(&self, event: &str, own: Value) -> Value {
        self.world.hook("claude", event, &self.payload(own))
    }

    pub fn work(&self) {
        self.hook("UserPromptSubmit", json!({"prompt": "Add the tax."}));
        self.append("user", "Add the tax.".into());
        let (path, content) = (self.world.project.join("cart.py"), "rate = 0.5 * total\r\n");
        write(&path, content);
        self.call("Write", json!({"file_path": path, "content": content}), "File created");
    }

    pub fn test(&self, output: &str) {
        self.call("PowerShell", json!({"command": format!("cd \"{}\"; pytest", self.world.project.display())}), output);
    }

    pub fn stop(&self, message: &str) -> Value {
        self.append("assistant", json!([{"type": "text", "text": message}]));
        self.hook("Stop", json!({"last_assistant_message": message}))
    }

    fn call(&self, name: &str, input: Value, output: &str) {
        let id = format!("{name} {output}");
        self.append("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]));
        self.append(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": output == FAILING}]),
        );
        self.hook("PostToolBatch", json!({"tool_calls": []}));
    }

    fn append(&self, role: &str, content: Value) {
        let record = json!({"type": role, "cwd": self.world.project, "message": {"role": role, "content": content}});
        let file = std::fs::OpenOptions::new().create(true).append(true).open(self.world.scratch("one.jsonl"));
        write!(file.unwrap(), "{record}\r\n").unwrap();
    }
}
