//! Finds the commands in a step's output, by the rules of GitHub's runner.

use std::collections::BTreeMap;

#[derive(Debug)]
pub struct WorkflowCommand {
    pub name: String,
    pub properties: BTreeMap<String, String>,
    pub message: String,
}

impl WorkflowCommand {
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }
}

/// Those that the runner would carry out, less the pair that switches them off and on.
pub fn in_log(log: &str) -> Vec<WorkflowCommand> {
    let (mut commands, mut stopped_until) = (Vec::new(), None);
    for command in log.split(['\n', '\r']).filter_map(|line| current_form(line).or_else(|| older_form(line))) {
        match &stopped_until {
            Some(token) if *token == command.name => stopped_until = None,
            Some(_) => {}
            None if command.name == "stop-commands" => stopped_until = Some(command.message),
            None => commands.push(command),
        }
    }
    assert_eq!(stopped_until, None, "commands stay off for the rest of the job:\n{log}");
    commands
}

/// `::NAME KEY=VALUE,KEY=VALUE::MESSAGE`, after any white space.
fn current_form(line: &str) -> Option<WorkflowCommand> {
    let (head, message) = line.trim_start().strip_prefix("::")?.split_once("::")?;
    let (name, properties) = head.split_once(' ').unwrap_or((head, ""));
    let unescape = |text: &str| text.replace("%0D", "\r").replace("%0A", "\n").replace("%25", "%");
    let pairs = properties.split(',').filter_map(|pair| pair.split_once('='));
    let properties = pairs.map(|(key, value)| (key.into(), unescape(&value.replace("%3A", ":").replace("%2C", ","))));
    Some(WorkflowCommand { name: name.into(), properties: properties.collect(), message: unescape(message) })
}

/// `##[NAME]MESSAGE`, anywhere in a line.
fn older_form(line: &str) -> Option<WorkflowCommand> {
    let (name, message) = line.split_once("##[")?.1.split_once(']')?;
    Some(WorkflowCommand { name: name.into(), properties: BTreeMap::new(), message: message.into() })
}
