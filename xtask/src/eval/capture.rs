//! What a model saves of a correction, and how well the rules that it writes hold. Both go through the real hooks.

use super::{json, json_lines, text};
use crate::scratch::Scratch;
use crate::workspace;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Where the cases' calls say that they work.
const CASES_ROOT: &str = "/home/user/project";

/// A session with a store of its own.
struct Trial<'a> {
    cg: &'a Path,
    reviewer: &'a str,
    scratch: Scratch,
    folder: PathBuf,
    transcript: PathBuf,
}

/// The model gets each correction and its first violation. The other calls are then tried in a new session.
pub fn rules(cg: &Path, reviewer: &str, cases: &Path) -> Result<()> {
    let mut violations = Vec::new();
    let mut innocent = Vec::new();
    for case in json_lines(cases)? {
        let trial = Trial::new(cg, reviewer)?;
        let case: Value = serde_json::from_str(&case.to_string().replace(CASES_ROOT, &trial.folder.to_string_lossy()))?;
        let calls = |kind: &str| case[kind].as_array().cloned().unwrap_or_default();
        let corrected = &case["violations"][0];
        let call = json!([{"type": "tool_use", "id": "1", "name": corrected["tool"], "input": corrected["input"]}]);
        let record = |role: &str, content: Value| json!({"type": role, "sessionId": "one", "cwd": trial.folder, "message": {"role": role, "content": content}});
        workspace::write(
            &trial.transcript,
            format!("{}\n{}\n", record("user", "Carry on.".into()), record("assistant", call)),
        )?;
        trial.hook("one", "UserPromptSubmit", json!({"prompt": case["correction"]}))?;
        let is_refused = |call: &Value, should_be: bool| -> Result<bool> {
            let reply =
                trial.hook("two", "PreToolUse", json!({"tool_name": call["tool"], "tool_input": call["input"]}))?;
            let is_refused = reply.contains("\"deny\"");
            if is_refused != should_be {
                println!(
                    "  {}: {} {}",
                    text(&case["correction"]),
                    if is_refused { "refused" } else { "let run" },
                    call["input"]
                );
            }
            Ok(is_refused)
        };
        for call in calls("violations").iter().skip(1).filter(|_| case["compilable"] == true) {
            violations.push(is_refused(call, true)?);
        }
        for call in &calls("innocent") {
            innocent.push(is_refused(call, false)?);
        }
    }
    println!("Other violations refused: {}. Innocent calls refused: {}.", share(&violations), share(&innocent));
    Ok(())
}

/// Each row of `index` names a transcript of Claude Code or Codex in `folder` that ends with the person's message.
pub fn prompts(cg: &Path, reviewer: &str, index: &Path, folder: &Path) -> Result<()> {
    let mut of_lasting = Vec::new();
    let mut of_others = Vec::new();
    for row in json_lines(index)? {
        let transcript = folder.join(text(&row["name"]));
        let last: Value =
            serde_json::from_str(workspace::read(&transcript)?.trim_end().lines().last().context("no line")?)?;
        let mut trial = Trial { transcript, ..Trial::new(cg, reviewer)? };
        trial.folder = last["cwd"].as_str().map_or(trial.folder, Into::into);
        let content = &last.get("message").unwrap_or(&last["payload"])["content"];
        let blocks =
            content.as_array().into_iter().flatten().map(|block| text(block.get("text").unwrap_or(&block["content"])));
        let message = content.as_str().map_or_else(|| blocks.collect::<Vec<_>>().join("\n"), str::to_owned);
        match row["in_refusal"] == true {
            true => trial.hook("one", "PostToolBatch", json!({"tool_calls": [{"tool_response": message}]})),
            false => trial.hook("one", "UserPromptSubmit", json!({"prompt": message})),
        }?;
        let saved = json(trial.command().args(["list", "--all", "--json"]))?;
        let is_it = |saved: &&Value| message.contains(text(&saved["correction"]).lines().next().unwrap_or_default());
        let is_lasting =
            saved["corrections"].as_array().into_iter().flatten().filter(is_it).any(|saved| saved["lasting"] == true);
        if row["lasting"] != is_lasting {
            println!("  {}: {}saved as lasting", text(&row["name"]), if is_lasting { "" } else { "not " });
        }
        if row["lasting"] == true { &mut of_lasting } else { &mut of_others }.push(is_lasting);
    }
    println!("Saved as lasting: {} lasting corrections, and {} other messages.", share(&of_lasting), share(&of_others));
    Ok(())
}

fn share(results: &[bool]) -> String {
    format!("{} of {}", results.iter().filter(|result| **result).count(), results.len())
}

impl<'a> Trial<'a> {
    fn new(cg: &'a Path, reviewer: &'a str) -> Result<Trial<'a>> {
        let scratch = Scratch::new()?;
        Ok(Trial {
            cg,
            reviewer,
            folder: scratch.project.clone(),
            transcript: scratch.path("transcript.jsonl"),
            scratch,
        })
    }

    fn command(&self) -> Command {
        let mut command = crate::env::command(self.cg);
        command.env("CORRECTIONGUY_HOME", self.scratch.path("cg")).env("CORRECTIONGUY_REVIEWER", self.reviewer);
        command
    }

    /// Returns the reply once the hook's workers have ended too, which closes a pipe that they all inherit.
    fn hook(&self, session: &str, event: &str, mut payload: Value) -> Result<String> {
        payload["session_id"] = session.into();
        payload["cwd"] = json!(self.folder);
        payload["transcript_path"] = json!(self.transcript);
        anyhow::ensure!(cfg!(unix), "this needs Linux or macOS");
        let (mut ended, inherited) = std::io::pipe()?;
        #[cfg(unix)]
        // SAFETY: the descriptor is ours, and stays open across the call.
        unsafe {
            libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(&inherited), libc::F_SETFD, 0)
        };
        let mut child =
            self.command().args(["hook", "claude", event]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        drop(inherited);
        child.stdin.take().context("no stdin")?.write_all(payload.to_string().as_bytes())?;
        let reply = String::from_utf8(child.wait_with_output()?.stdout)?;
        ended.read_to_end(&mut Vec::new())?;
        Ok(reply)
    }
}
