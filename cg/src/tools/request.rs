//! The tools' names and arguments. The comments on the arguments are what a model reads.

use crate::model::{Tool, schema};
use crate::text;
use anyhow::{Result, anyhow, bail};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::{DefaultOnNull, DisplayFromStr, PickFirst, serde_as};

pub enum Request {
    Read(Read),
    Search(Search),
    List(List),
    History(History),
    Run(Run),
}

/// Small models put numbers and switches in quotes.
type Lenient = PickFirst<(serde_with::Same, DisplayFromStr)>;

#[serde_as]
#[serde_with::skip_serializing_none]
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Read {
    /// From the workspace's root.
    pub path: String,
    /// The first line, counted from 1.
    #[serde(default)]
    #[serde_as(deserialize_as = "Option<Lenient>")]
    #[schemars(with = "usize")]
    pub from: Option<usize>,
    /// The last line.
    #[serde(default)]
    #[serde_as(deserialize_as = "Option<Lenient>")]
    #[schemars(with = "usize")]
    pub to: Option<usize>,
    /// True for the file as it was at the start of the turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde_as(deserialize_as = "DefaultOnNull<Lenient>")]
    #[schemars(with = "bool")]
    pub before: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// A regular expression in ripgrep's syntax, for one line. Start with (?i) to ignore case.
    pub pattern: String,
    /// Only the files that match, such as *.go, src/api or node_modules/zod/**/*.d.ts.
    #[serde(default)]
    #[schemars(with = "String")]
    pub glob: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Only the files that match, such as *_test.go or src/api.
    #[serde(default)]
    #[schemars(with = "String")]
    pub glob: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Only the commits that changed this file or folder.
    #[serde(default)]
    #[schemars(with = "String")]
    pub path: Option<String>,
}

#[serde_as]
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// A script for sh. It starts in the workspace's root.
    pub script: String,
    /// True to run it on the files as they were at the start of the turn.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[serde_as(deserialize_as = "DefaultOnNull<Lenient>")]
    #[schemars(with = "bool")]
    pub before: bool,
}

pub fn tools(can_run: bool) -> Vec<Tool> {
    let tool = |name, description, parameters| Tool { name, description, parameters };
    let run = "Runs a script in a throwaway copy of the workspace with no network, and gives its exit status and \
               output. Each call gets a fresh copy.";
    let mut tools = vec![
        tool("read", "Gives a file's numbered lines, about 500 at a time.", schema::of_arguments::<Read>()),
        tool("search", "Gives the lines that match, as path:line: text.", schema::of_arguments::<Search>()),
        tool("list", "Gives the names of files.", schema::of_arguments::<List>()),
        tool("history", "Gives the dates and subjects of recent commits.", schema::of_arguments::<History>()),
    ];
    tools.extend(can_run.then(|| tool("run", run, schema::of_arguments::<Run>())));
    tools
}

impl Request {
    pub fn parse(name: &str, arguments: &Value) -> Result<Request> {
        Ok(match name {
            "read" => Request::Read(arguments_of(name, arguments)?),
            "search" => Request::Search(arguments_of(name, arguments)?),
            "list" => Request::List(arguments_of(name, arguments)?),
            "history" => Request::History(arguments_of(name, arguments)?),
            "run" => Request::Run(arguments_of(name, arguments)?),
            _ => bail!("There is no tool `{}`. Use read, search, list, history or run.", text::label(name, 40)),
        })
    }

    pub fn is_of_before(&self) -> bool {
        matches!(self, Request::Read(Read { before: true, .. }))
    }

    /// The section of the brief that it reads, if it does.
    pub fn page(&self) -> Option<&str> {
        if let Request::Read(read) = self { read.path.strip_prefix(super::PAGE) } else { None }
    }
}

fn arguments_of<T: DeserializeOwned + JsonSchema>(tool: &str, arguments: &Value) -> Result<T> {
    let parsed = match arguments {
        Value::Null => T::deserialize(Value::Object(Default::default())).map_err(|error| error.to_string()),
        Value::Object(_) => T::deserialize(arguments).map_err(|error| error.to_string()),
        _ => Err("they are not a JSON object".to_owned()),
    };
    parsed.map_err(|cause| {
        let schema = schema::of_arguments::<T>();
        let properties = schema["properties"].as_object().into_iter().flatten();
        let names = properties.map(|(name, about)| format!("`{name}` ({})", about["type"].as_str().unwrap_or("")));
        let cause = text::label(cause.lines().next().unwrap_or_default(), 200);
        anyhow!("The arguments are wrong: {cause}. `{tool}` takes {}.", Vec::from_iter(names).join(", "))
    })
}

/// The call as a model could repeat it.
impl std::fmt::Display for Request {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use serde_json::json;
        match self {
            Request::Read(read) => write!(f, "read {}", json!(read)),
            Request::Search(search) => write!(f, "search {}", json!(search)),
            Request::List(list) => write!(f, "list {}", json!(list)),
            Request::History(history) => write!(f, "history {}", json!(history)),
            Request::Run(run) => write!(f, "run {}", json!(run)),
        }
    }
}
