//! Each setting's value, and where it came from.

use super::{Name, table::Key, value::Value};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, PartialEq, derive_more::Display)]
pub enum Source {
    #[display("default")]
    Default,
    #[display("{}", _0.display())]
    User(PathBuf),
    #[display("{}", _0.display())]
    Project(PathBuf),
    #[display("environment ({_0})")]
    Environment(String),
    #[display("command line")]
    CommandLine,
    /// Switched off because this file could not be read.
    #[display("off: {} is unreadable", _0.display())]
    Unreadable(PathBuf),
    /// Kept from before the agent edited a settings file.
    #[display("before the agent's edit")]
    Reverted,
}

#[derive(Clone)]
pub struct Values(BTreeMap<Name, (Value, Source)>);

impl Values {
    pub fn defaults() -> Values {
        let default = |&key: &Key| (key.into(), (Value::default_of(&key.row()), Source::Default));
        Values(Key::ALL.iter().map(default).collect())
    }

    pub fn set(&mut self, name: impl Into<Name>, value: Value, source: Source) {
        self.0.insert(name.into(), (value, source));
    }

    pub fn remove(&mut self, name: Name) {
        self.0.remove(&name);
    }

    pub fn get(&self, name: impl Into<Name>) -> Option<&Value> {
        self.0.get(&name.into()).map(|(value, _)| value)
    }

    /// The value, if somebody has set it.
    pub fn chosen(&self, key: Key) -> Option<&Value> {
        self.get(key).filter(|value| !value.is_unset() && *self.source(key) != Source::Default)
    }

    pub fn source(&self, name: impl Into<Name>) -> &Source {
        self.0.get(&name.into()).map_or(&Source::Default, |(_, source)| source)
    }

    /// The shared settings come first, in the table's order.
    pub fn iter(&self) -> impl Iterator<Item = (Name, &Value)> {
        self.0.iter().map(|(name, (value, _))| (*name, value))
    }
}
