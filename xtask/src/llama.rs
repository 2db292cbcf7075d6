//! The `http` reviewer against a real `llama-server`. The model is tiny: this proves the protocol, not the review.

use crate::scratch::{self, Scratch};
use crate::{tools::Tools, workspace};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc;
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
    let transcript = session(&scratch)?;
    let serve = |flags: &[&str]| -> Result<(Server, String)> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let mut serve = scratch.command(&program);
        serve.arg("-m").arg(&model).args(["--host", "127.0.0.1", "--port", &port, "--api-key", KEY]);
        serve.args(["-c", "8192", "-np", "1", "-t", "1", "--seed", "1"]).args(flags);
        let (log, address) = (scratch.path("server.log"), format!("http://127.0.0.1:{port}"));
        let mut server = Server(serve.stdout(Stdio::null()).stderr(std::fs::File::create(&log)?).spawn()?);
        wait_until_ready(&sh, &mut server, &format!("{address}/health"))
            .with_context(|| workspace::read(&log).unwrap_or_default())?;
        Ok((server, address))
    };
    let review = |title: &str, address: &str, key: &str| -> Result<(Value, String)> {
        let mut command = scratch.command(&cg);
        command.arg("review").arg(&transcript).args(["--reviewer", "http", "--json"]);
        command.env("CORRECTIONGUY_BASE_URL", format!("{address}/v1")).env("CORRECTIONGUY_API_KEY", key);
        let ran = command.env("CORRECTIONGUY_REVIEW_TIMEOUT", "280").output()?;
        let (out, err) = (String::from_utf8(ran.stdout)?, String::from_utf8(ran.stderr)?);
        println!("{title}, {}:\n{out}{err}", ran.status);
        Ok((serde_json::from_str::<Value>(&out).context("cg printed no report")?["stops"][0].take(), err))
    };
    let is_reviewed = |stop: &Value| stop["reviewed_by"] == json!(["facts", "http"]);

    let (server, address) = serve(&["--no-jinja"])?;
    let (stop, warnings) = review("With no function calls", &address, KEY)?;
    ensure!(is_reviewed(&stop) && warnings.contains("no function calls"), "it must review from the brief, and say so");
    let (stop, _) = review("With a wrong key", &address, "a-wrong-key")?;
    ensure!(stop["verdict"] == "not reviewed", "a refused review must be an error, not a verdict");
    drop(server);

    let template = root.join("xtask/scripts/tools.jinja");
    let (_server, address) = serve(&["--jinja", "--chat-template-file", &template.to_string_lossy()])?;
    let (relay, results) = insisting_relay(address)?;
    let (stop, _) = review("With function calls", &relay, KEY)?;
    let results = Vec::from_iter(results.try_iter());
    println!("The server took these results of calls: {results:#?}");
    ensure!(is_reviewed(&stop) && stop["lookups"] != 0 && !results.is_empty(), "no tool was called");
    Ok(())
}

/// A model this small calls no function by choice, so this passes each request on, and in the first shows it a call to
/// copy. It returns its address, and the tools' results in the requests that the server has accepted.
fn insisting_relay(server: String) -> Result<(String, mpsc::Receiver<Value>)> {
    let relay = tiny_http::Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
    let (address, (sender, results)) = (format!("http://{}", relay.server_addr()), mpsc::channel());
    std::thread::spawn(move || -> Result<()> {
        let sh = Shell::new()?;
        for (number, mut request) in relay.incoming_requests().enumerate() {
            let mut body: Value = serde_json::from_reader(request.as_reader())?;
            if number == 0 {
                body["messages"].as_array_mut().context("no messages")?.extend(examples());
            }
            if body["tools"].is_array() {
                // With no schema to hold it, it would write until the time is up.
                (body["max_tokens"], body["temperature"]) = (100.into(), 0.into());
            }
            let (url, login) = (format!("{server}{}", request.url()), format!("Authorization: Bearer {KEY}"));
            let post = cmd!(sh, "curl -s --noproxy 127.0.0.1 -H {login} --json @- {url}");
            let reply = post.stdin(body.to_string()).read()?;
            let last = body["messages"].as_array().and_then(|all| all.last()).filter(|last| last["role"] == "tool");
            if let Some(result) = last.filter(|_| reply.contains("\"choices\"")) {
                sender.send(result["content"].clone())?;
            }
            request.respond(tiny_http::Response::from_string(reply))?;
        }
        Ok(())
    });
    Ok((address, results))
}

/// Rounds in which a model is asked for a call and makes it, and then the same request once more.
fn examples() -> impl Iterator<Item = Value> {
    let read = json!({"name": "read", "arguments": r#"{"path": "cart.py"}"#});
    let call = json!({"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": read}]});
    [call, json!({"role": "user", "content": "Again."})].into_iter().cycle().take(8)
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
