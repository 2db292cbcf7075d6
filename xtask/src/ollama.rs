//! The `http` reviewer against a real Ollama, which cuts a prompt to its window and says nothing.

use crate::llama::{self, Server};
use crate::scratch::{self, Scratch};
use crate::{tools::Tools, workspace};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;

/// What its log says each time.
const CUT: &str = "truncating input prompt";

pub fn run(root: &Path) -> Result<()> {
    let sh = workspace::shell(root)?;
    let tools = Tools::at(root);
    let scratch = Scratch::new()?;
    let program = tools.conda(&sh, "ollama", &["ollama=0.24.0=cpu*"])?.join("bin/ollama");
    let model = llama::model(&sh, &tools)?;
    let cg = scratch::build_cg(root, "dev")?;
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
    let ollama = || {
        let mut command = scratch.command(&program);
        command.env("OLLAMA_HOST", &address).env("OLLAMA_NO_CLOUD", "1");
        command
    };
    let log = scratch.path("server.log");
    let mut server = Server(ollama().arg("serve").stdout(Stdio::null()).stderr(std::fs::File::create(&log)?).spawn()?);
    llama::wait_until_ready(&sh, &mut server, &format!("http://{address}/"))?;
    // So small a model may never end its answer, and it starts more threads than a container has.
    let recipe = format!(
        "FROM {}\nPARAMETER num_predict 400\nPARAMETER num_thread 2\nPARAMETER temperature 0\n",
        model.display()
    );
    workspace::write(&scratch.path("Modelfile"), recipe)?;
    scratch::output(ollama().args(["create", "small", "-f"]).arg(scratch.path("Modelfile")), 0)?;

    let rules: String = (0..600).map(|number| format!("Keep table number {number} as it is.\n")).collect();
    workspace::write(&scratch.project.join("CLAUDE.md"), rules)?;
    let transcript = llama::session(&scratch)?;
    for attempt in ["first", "second"] {
        let mut command = scratch.command(&cg);
        command.arg("review").arg(&transcript).args(["--reviewer", "http", "--json"]);
        command.env("CORRECTIONGUY_BASE_URL", format!("http://{address}/v1")).env("CORRECTIONGUY_MODEL", "small");
        let ran = command.env("CORRECTIONGUY_REVIEW_TIMEOUT", "280").output()?;
        let said = workspace::read(&log)?;
        let cuts: Vec<_> = said.lines().filter(|line| line.contains(CUT)).collect();
        let (out, err) = (String::from_utf8(ran.stdout)?, String::from_utf8(ran.stderr)?);
        println!("The {attempt} review:\n{out}{err}Cut so far: {cuts:#?}");
        let report: Value = serde_json::from_str(&out).context("cg printed no report")?;
        ensure!(report["stops"][0]["reviewed_by"] == json!(["facts", "http"]), "the model's answer was not accepted");
        ensure!(err.contains("got a shorter account"), "the answer to the cut prompt was taken");
        ensure!(cuts.len() == 1, "only the very first prompt should have been cut");
    }
    Ok(())
}
