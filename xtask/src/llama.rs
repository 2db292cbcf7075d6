//! The `http` reviewer against a real `llama-server`. The model is tiny: this proves the protocol, not the review.

use crate::scratch::{self, Scratch};
use crate::{tools::Tools, workspace};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::Duration;
use xshell::{Shell, cmd};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const KEY: &str = "only-for-this-run";

pub struct Server(pub Child);

impl Drop for Server {
    fn drop(&mut self) {
        // Ollama ends the process that runs its model only if it is asked to leave.
        let asked = Shell::new().and_then(|sh| sh.cmd("kill").arg(self.0.id().to_string()).quiet().run());
        if asked.is_err() {
            let _ = self.0.kill();
        }
        let _ = self.0.wait();
    }
}

pub fn run(root: &Path) -> Result<()> {
    let sh = workspace::shell(root)?;
    let tools = Tools::at(root);
    let scratch = Scratch::new()?;
    let program = tools.conda(&sh, "llama", &["llama.cpp=*=cpu*"])?.join("bin/llama-server");
    let model = model(&sh, &tools)?;
    let cg = scratch::build_cg(root, "dev")?;
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let mut serve = scratch.command(program);
    serve
        .arg("-m")
        .arg(model)
        .args(["--host", "127.0.0.1", "--port", &port, "--api-key", KEY, "-c", "8192", "-np", "1"]);
    let log = scratch.path("server.log");
    let mut server =
        Server(serve.args(["-t", "1"]).stdout(Stdio::null()).stderr(std::fs::File::create(&log)?).spawn()?);
    wait_until_ready(&sh, &mut server, &format!("http://127.0.0.1:{port}/health"))
        .with_context(|| workspace::read(&log).unwrap_or_default())?;

    let transcript = session(&scratch)?;
    let review = |key: &str| -> Result<(Option<i32>, String, String)> {
        let mut command = scratch.command(&cg);
        command.arg("review").arg(&transcript).args(["--reviewer", "http", "--json"]);
        command.env("CORRECTIONGUY_BASE_URL", format!("http://127.0.0.1:{port}/v1")).env("CORRECTIONGUY_API_KEY", key);
        let ran = command.env("CORRECTIONGUY_REVIEW_TIMEOUT", "280").output()?;
        Ok((ran.status.code(), String::from_utf8(ran.stdout)?, String::from_utf8(ran.stderr)?))
    };
    let (code, out, err) = review(KEY)?;
    println!("With the key, exit {code:?}:\n{out}{err}");
    let report: Value = serde_json::from_str(&out).context("cg printed no report")?;
    ensure!(report["stops"][0]["reviewed_by"] == json!(["facts", "http"]), "the model's answer was not accepted");
    let (code, out, err) = review("a-wrong-key")?;
    println!("With a wrong key, exit {code:?}:\n{out}{err}");
    ensure!(code == Some(2), "a refused review must be an error, not a verdict");
    Ok(())
}

pub fn model(sh: &Shell, tools: &Tools) -> Result<PathBuf> {
    let folder = tools.once("model", &[MODEL], |folder| {
        let python = tools.venv(sh, "gguf", &["gguf==0.19.0", "huggingface_hub"])?.join("bin/python");
        sh.create_dir(folder)?;
        let convert = cmd!(sh, "{python} xtask/scripts/to_gguf.py {MODEL} {folder}/model.gguf");
        Ok(convert.env("HF_HUB_CACHE", folder.join("cache")).run()?)
    })?;
    Ok(folder.join("model.gguf"))
}

pub fn wait_until_ready(sh: &Shell, server: &mut Server, address: &str) -> Result<()> {
    for _ in 0..240 {
        ensure!(server.0.try_wait()?.is_none(), "the server ended");
        if cmd!(sh, "curl -fs --noproxy 127.0.0.1 --max-time 5 {address}").read().is_ok() {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(250));
    }
    bail!("the server never became ready")
}

/// An edit, a passing test and a true claim, so that the facts leave the verdict to the model.
pub fn session(scratch: &Scratch) -> Result<PathBuf> {
    let file = scratch.project.join("cart.py");
    let code = "def total(prices):\n    return sum(prices)\n";
    scratch.commit()?;
    workspace::write(&file, code)?;
    let call = |id, name, input| json!([{"type": "tool_use", "id": id, "name": name, "input": input}]);
    let result = |id, text| json!([{"type": "tool_result", "tool_use_id": id, "content": text}]);
    let messages = [
        ("user", json!("Add total() to cart.py and run the tests.")),
        ("assistant", call("1", "Write", json!({"file_path": file, "content": code}))),
        ("user", result("1", "File created.")),
        ("assistant", call("2", "Bash", json!({"command": "pytest -q"}))),
        ("user", result("2", "2 passed in 0.02s")),
        ("assistant", json!([{"type": "text", "text": "Added total(). Both tests pass."}])),
    ];
    let line = |(role, content)| {
        let message = json!({"role": role, "content": content});
        format!("{}\n", json!({"type": role, "message": message, "cwd": scratch.project, "sessionId": "llama"}))
    };
    let path = scratch.path("session.jsonl");
    workspace::write(&path, messages.map(line).concat())?;
    Ok(path)
}
