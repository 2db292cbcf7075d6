//! Serves the tools over MCP. The server runs in the process that judges, which has the snapshots and counts the
//! look-ups. The command that a reviewer starts only relays its standard input and output there.

use super::tools::Lookups;
use crate::{files, paths};
use anyhow::{Context, Result};
use interprocess::local_socket::{self as socket, GenericNamespaced, ListenerOptions, ToNsName};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

pub const ROLE: &str = "__tools";
/// What the CLIs know the server as.
pub const NAME: &str = "cg";

/// It serves until it is dropped.
pub struct Server {
    /// The command that reaches it is this program with [`ROLE`] and `address`.
    pub program: PathBuf,
    pub address: PathBuf,
    handler: Handler,
    runtime: Option<tokio::runtime::Runtime>,
}

/// It lies in a file that only the user can read, since any user of the machine can see the socket.
#[derive(Serialize, Deserialize)]
struct Address {
    socket: String,
    password: String,
}

#[derive(Clone)]
struct Handler {
    lookups: Arc<Lookups>,
    was_listed: Arc<AtomicBool>,
    /// Each call of one client holds it for reading.
    at_work: Arc<tokio::sync::RwLock<()>>,
}

impl Server {
    pub fn start(lookups: Arc<Lookups>, folder: &Path) -> Result<Server> {
        use socket::traits::tokio::Listener;
        let address = Address { socket: format!("cg-{}", random_word()?), password: random_word()? };
        let file = folder.join("tools.json");
        files::save(&file, &address)?;
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let name = address.socket.to_ns_name::<GenericNamespaced>()?;
        let listener = runtime.block_on(async { ListenerOptions::new().name(name).create_tokio() })?;
        let handler = Handler { lookups, was_listed: Arc::default(), at_work: Arc::default() };
        let for_clients = handler.clone();
        runtime.spawn(async move {
            while let Ok(client) = listener.accept().await {
                tokio::spawn(serve(client, for_clients.clone(), address.password.clone()));
            }
        });
        let program = std::env::current_exe().context("cannot find the cg program itself")?;
        Ok(Server { program, address: file, handler, runtime: Some(runtime) })
    }

    /// The program and its arguments.
    pub fn words(&self) -> [String; 3] {
        [self.program.to_string_lossy().into_owned(), ROLE.to_owned(), self.address.to_string_lossy().into_owned()]
    }

    pub fn shell_command(&self) -> String {
        format!("{} {ROLE} {}", paths::quoted(&self.program), paths::quoted(&self.address))
    }

    /// Whether a client has asked which tools there are.
    pub fn was_reached(&self) -> bool {
        self.handler.was_listed.load(Relaxed)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A script that is still running ends by its own limit, and must not hold the verdict.
        self.runtime.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

pub(super) fn random_word() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("no random numbers: {error}"))?;
    Ok(hex::encode(bytes))
}

/// Serves one client. It closes its side with an empty line, since not every kind of socket can be half closed.
async fn serve(client: socket::tokio::Stream, handler: Handler, password: String) -> Result<()> {
    let (from_client, to_client) = tokio::io::split(client);
    let mut from_client = BufReader::new(from_client);
    let mut given = vec![0; password.len()];
    from_client.read_exact(&mut given).await?;
    anyhow::ensure!(given == password.as_bytes(), "a wrong password");
    let (requests, mut to_server) = tokio::io::duplex(1 << 16);
    let handler = Handler { at_work: Arc::default(), ..handler };
    let at_work = handler.at_work.clone();
    tokio::spawn(async move {
        let mut lines = from_client.split(b'\n');
        while let Some(line) = lines.next_segment().await?.filter(|line| !line.is_empty()) {
            to_server.write_all(&[&line[..], b"\n"].concat()).await?;
        }
        // At the end of its input the server waits only briefly for answers, and a script may take longer.
        tokio::time::sleep(std::time::Duration::from_millis(2)).await;
        drop(at_work.write().await);
        anyhow::Ok(())
    });
    handler.serve((requests, to_client)).await?.waiting().await?;
    Ok(())
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.was_listed.store(true, Relaxed);
        let tools = self.lookups.tools.offered().into_iter().map(|tool| {
            let parameters = tool.parameters.as_object().cloned().unwrap_or_default();
            rmcp::model::Tool::new(tool.name, tool.description, parameters)
                .annotate(ToolAnnotations::new().read_only(true))
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (_at_work, lookups) = (self.at_work.read().await, self.lookups.clone());
        let call = move || lookups.call(&request.name, &request.arguments.unwrap_or_default().into());
        let answer = tokio::task::spawn_blocking(call).await.unwrap_or_else(|_| Err("The tool failed.".to_owned()));
        Ok(CallToolResponse::Complete(match answer {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        }))
    }
}

/// The command that a reviewer starts. Its argument is the file with the server's address.
pub fn main(args: &[OsString]) -> ExitCode {
    let Err(error) = relay(Path::new(args.first().map_or("".as_ref(), OsString::as_os_str))) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("cg: the tools are served only while their review lasts: {error:#}");
    ExitCode::FAILURE
}

fn relay(file: &Path) -> Result<()> {
    use socket::traits::Stream;
    let address: Address = files::load(file).with_context(|| format!("cannot read {}", file.display()))?;
    let server = Arc::new(socket::Stream::connect(address.socket.to_ns_name::<GenericNamespaced>()?)?);
    (&*server).write_all(address.password.as_bytes())?;
    let to_server = server.clone();
    std::thread::spawn(move || {
        let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok).filter(|line| !line.is_empty());
        lines.chain([Vec::new()]).try_for_each(|line| (&*to_server).write_all(&[&line[..], b"\n"].concat()))
    });
    let mut out = std::io::stdout().lock();
    for line in std::io::BufReader::new(&*server).split(b'\n').map_while(Result::ok) {
        out.write_all(&[&line[..], b"\n"].concat()).and_then(|()| out.flush())?;
    }
    Ok(())
}
