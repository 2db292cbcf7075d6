//! A setting's value: as it was written, and once it has been checked against its row.

use super::table::{Reviewer, Setting, Type};
use derive_more::Display;

pub const ON: [&str; 4] = ["true", "1", "on", "yes"];
pub const OFF: [&str; 4] = ["false", "0", "off", "no"];

#[derive(Clone, Debug, PartialEq, Display)]
#[display("{}", self.items().join(","))]
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Written {
    One(String),
    List(Vec<String>),
}

/// A setting's value. It is displayed in its one spelling, which reads back as the same value.
#[derive(Clone, Debug, PartialEq, Display)]
pub enum Value {
    Switch(bool),
    Number(u64),
    /// Empty when it is not set.
    Text(String),
    Reviewers(Reviewers),
    #[display("{}", serde_json::json!(_0))]
    List(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Display)]
#[display(rename_all = "lowercase")]
pub enum Reviewers {
    /// Those that are installed.
    #[default]
    Auto,
    None,
    /// In the order in which they are tried.
    #[display("{}", Vec::from_iter(_0.iter().map(Reviewer::to_string)).join(","))]
    Listed(Vec<Reviewer>),
}

impl Written {
    pub fn one(text: &str) -> Written {
        Written::One(text.to_owned())
    }

    fn items(&self) -> &[String] {
        match self {
            Written::One(text) => std::slice::from_ref(text),
            Written::List(items) => items,
        }
    }

    /// Brackets around one value, or around none, leave no doubt.
    fn single(&self) -> Result<&str, String> {
        match self.items() {
            [] => Ok(""),
            [text] => Ok(text.trim()),
            _ => Err("one value".into()),
        }
    }
}

impl Value {
    /// The error describes what would have been right.
    pub fn parse(kind: Type, written: &Written) -> Result<Value, String> {
        match kind {
            Type::Text | Type::Secret => Ok(Value::Text(written.single()?.to_owned())),
            Type::Url => url(written.single()?),
            Type::Commands => Ok(commands(written)),
            Type::Paths => Ok(list(written)),
            Type::Switch => switch(written.single()?),
            Type::Number(least, most) => match written.single()?.parse() {
                Ok(number) if (least..=most).contains(&number) => Ok(Value::Number(number)),
                _ => Err(format!("a whole number from {least} to {most}")),
            },
            Type::AutoOrNumber(_) if written.single()?.eq_ignore_ascii_case("auto") => Ok(Value::Text("auto".into())),
            Type::AutoOrNumber(most) => {
                Value::parse(Type::Number(0, most), written).map_err(|wanted| format!("auto or {wanted}"))
            }
            Type::Choice(choices) => {
                let choice = written.single()?.to_lowercase();
                if choices.contains(&choice.as_str()) { Ok(Value::Text(choice)) } else { Err(choices.join(" or ")) }
            }
            Type::Reviewers => reviewers(written.items())
                .map(Value::Reviewers)
                .ok_or_else(|| format!("auto, none or a list of {}", Reviewer::NAMES.join(", "))),
        }
    }

    pub fn default_of(row: &Setting) -> Value {
        Value::parse(row.kind, &Written::one(row.default)).unwrap_or(Value::Text(String::new()))
    }

    pub fn is_on(&self) -> bool {
        *self == Value::Switch(true)
    }

    pub fn number(&self) -> u64 {
        if let Value::Number(number) = self { *number } else { 0 }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Value::Text(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub fn is_unset(&self) -> bool {
        matches!(self, Value::Text(text) if text.is_empty())
    }
}

fn commands(written: &Written) -> Value {
    match written {
        Written::One(word) if word.trim().is_empty() || word.trim().eq_ignore_ascii_case("learned") => {
            Value::Text("learned".into())
        }
        _ => list(written),
    }
}

/// A variable has no lists, so it holds one item, or several in JSON.
fn list(written: &Written) -> Value {
    let items = match written {
        Written::One(text) => serde_json::from_str(text).unwrap_or_else(|_| vec![text.clone()]),
        Written::List(items) => items.clone(),
    };
    Value::List(items.iter().map(|item| item.trim().to_owned()).filter(|item| !item.is_empty()).collect())
}

fn url(text: &str) -> Result<Value, String> {
    let is_allowed = text.is_empty() || crate::text::starts_with_any(&text.to_lowercase(), &["http://", "https://"]);
    is_allowed.then(|| Value::Text(text.to_owned())).ok_or_else(|| "a URL that starts with http:// or https://".into())
}

fn switch(text: &str) -> Result<Value, String> {
    match text.to_lowercase().as_str() {
        word if ON.contains(&word) => Ok(Value::Switch(true)),
        word if OFF.contains(&word) => Ok(Value::Switch(false)),
        _ => Err("true or false".into()),
    }
}

/// A variable or a flag has no brackets, so one item may hold several names.
fn reviewers(items: &[String]) -> Option<Reviewers> {
    let words = items.iter().flat_map(|item| item.trim().split([',', ' ']));
    let names: Vec<_> = words.filter(|name| !name.is_empty()).map(str::to_lowercase).collect();
    match &names[..] {
        [] => None,
        [name] if name == "auto" => Some(Reviewers::Auto),
        [name] if name == "none" => Some(Reviewers::None),
        _ => names.iter().map(|name| name.parse().ok()).collect::<Option<_>>().map(Reviewers::Listed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::table::Key;

    fn list(items: &[&str]) -> Written {
        Written::List(items.iter().map(|item| (*item).to_owned()).collect())
    }

    #[test]
    fn every_default_is_valid_and_in_its_one_spelling() {
        for key in Key::ALL {
            let row = key.row();
            let value = Value::parse(row.kind, &Written::one(row.default));
            assert_eq!(value.map(|value| value.to_string()).as_deref(), Ok(row.default), "{key}");
        }
    }

    #[test]
    fn a_list_is_never_joined_into_one_value() {
        assert_eq!(Value::parse(Type::Text, &list(&["./review", "--json"])), Err("one value".into()));
        assert_eq!(Value::parse(Type::Text, &list(&["a,b"])), Ok(Value::Text("a,b".into())));
    }

    #[test]
    fn reviewers_are_the_same_in_brackets_or_with_commas() {
        let expected = Ok(Value::Reviewers(Reviewers::Listed(vec![Reviewer::Pi, Reviewer::Codex])));
        assert_eq!(Value::parse(Type::Reviewers, &list(&["Pi", "codex"])), expected);
        assert_eq!(Value::parse(Type::Reviewers, &Written::one("pi, codex")), expected);
    }
}
