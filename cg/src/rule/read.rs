//! Reads a rule as a person or a model wrote it. A bad one is refused with the field and the cause.

use super::{MOST_RULES, On, Rule, Unless};
use crate::glob::Glob;
use crate::json::items;
use crate::shell::shape::Shape;
use crate::{redact, text};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use std::str::FromStr;
use strum::VariantNames;

const MOST_ITEMS: usize = 32;
const LONGEST_ITEM: usize = 500;
const LARGEST_REGEX: usize = 256 * 1024;

impl Rule {
    /// A correction's `rules`, which may also be one rule or none.
    pub fn read_all(value: &Value) -> Result<Vec<Rule>> {
        let rules = items(value);
        ensure!(rules.len() <= MOST_RULES, "a correction may have {MOST_RULES} rules, and this has {}", rules.len());
        (1..).zip(rules).map(|(number, rule)| Rule::read(rule).with_context(|| format!("rule {number}"))).collect()
    }

    pub fn read(value: &Value) -> Result<Rule> {
        let rule = Rule::read_form(value)?;
        rule.check()?;
        Ok(rule)
    }

    /// Without [`Rule::check`], which is too slow for a whole file of them. A bad pattern matches nothing.
    pub fn read_form(value: &Value) -> Result<Rule> {
        let fields = Fields::of(value, "", &["on", "run", "path", "tool", "text", "branch", "unless", "action"])?;
        let unless = match &value["unless"] {
            Value::Null => Unless::default(),
            unless => {
                let fields = Fields::of(unless, "unless.", &["run", "text", "ran", "changed"])?;
                Unless {
                    run: fields.list("run")?,
                    text: fields.text()?,
                    ran: fields.list("ran")?,
                    changed: fields.list("changed")?,
                }
            }
        };
        Ok(Rule {
            on: fields.choice("on")?,
            run: fields.list("run")?,
            path: fields.list("path")?,
            tool: fields.list("tool")?,
            text: fields.text()?,
            branch: fields.list("branch")?,
            unless,
            action: fields.choice("action")?,
        })
    }

    pub fn check(&self) -> Result<()> {
        let shape = |item: &str| Shape::parse(item).map_or_else(Some, |shape| shape.fault());
        let glob = |item: &str| Glob::of_path(item).fault();
        let regex = |item: &str| regex(item).err().map(|error| error.to_string());
        check_items("run", &self.run, shape)?;
        check_items("path", &self.path, glob)?;
        check_items("tool", &self.tool, glob)?;
        check_items("text", self.text.as_slice(), regex)?;
        check_items("branch", &self.branch, glob)?;
        check_items("unless.run", &self.unless.run, shape)?;
        check_items("unless.text", self.unless.text.as_slice(), regex)?;
        check_items("unless.ran", &self.unless.ran, shape)?;
        check_items("unless.changed", &self.unless.changed, glob)?;
        self.check_fit()
    }

    /// A rule that would match every call, or none, is a slip.
    fn check_fit(&self) -> Result<()> {
        let says_which = !self.path.is_empty() || self.text.is_some();
        let is_of_commands = !self.run.is_empty() || !self.unless.run.is_empty();
        match self.on {
            On::Run if self.run.is_empty() && !says_which => {
                bail!("`run`: a rule on `run` needs `run`, `path` or `text`")
            }
            On::Write if !says_which && self.branch.is_empty() => {
                bail!("`path`: a rule on `write` needs `path`, `text` or `branch`")
            }
            On::Tool if self.tool.is_empty() => bail!("`tool`: a rule on `tool` needs it"),
            On::Tool | On::Stop if is_of_commands => bail!("`run`: a rule on `{}` sees no command", self.on),
            On::Stop if !self.tool.is_empty() => bail!("`tool`: a rule on `stop` sees no tool"),
            _ => Ok(()),
        }
    }
}

/// It takes time linear in the text. `^` and `$` stand for the ends of a line.
pub(super) fn regex(pattern: &str) -> Result<regex_lite::Regex, regex_lite::Error> {
    regex_lite::RegexBuilder::new(pattern).multi_line(true).crlf(true).size_limit(LARGEST_REGEX).build()
}

fn check_items(field: &str, items: &[String], fault: impl Fn(&str) -> Option<String>) -> Result<()> {
    ensure!(items.len() <= MOST_ITEMS, "`{field}`: it is over the limit of {MOST_ITEMS} items");
    for item in items {
        ensure!(!item.trim().is_empty(), "`{field}`: an item is empty");
        ensure!(item.len() <= LONGEST_ITEM, "`{field}`: an item is over the limit of {LONGEST_ITEM} bytes");
        ensure!(redact::redact(item) == *item, "`{field}`: an item holds a secret");
        if let Some(cause) = fault(item) {
            bail!("`{field}`: in `{}`, {cause}", text::label(item, 80));
        }
    }
    Ok(())
}

struct Fields<'a> {
    object: &'a Value,
    prefix: &'static str,
}

impl<'a> Fields<'a> {
    fn of(value: &'a Value, prefix: &'static str, known: &[&str]) -> Result<Fields<'a>> {
        let what = if prefix.is_empty() { "a rule" } else { "`unless`" };
        let members =
            value.as_object().with_context(|| format!("{what} must be an object with {}", known.join(", ")))?;
        match members.keys().find(|name| !known.contains(&name.as_str())) {
            Some(name) => {
                bail!("`{prefix}{}`: there is no such field; {what} has {}", text::label(name, 40), known.join(", "))
            }
            None => Ok(Fields { object: value, prefix }),
        }
    }

    fn list(&self, name: &str) -> Result<Vec<String>> {
        let texts: Option<_> = items(&self.object[name]).iter().map(|item| item.as_str().map(str::to_owned)).collect();
        texts.with_context(|| format!("`{}{name}`: it must be a list of texts", self.prefix))
    }

    fn text(&self) -> Result<Option<String>> {
        match &self.object["text"] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
            _ => bail!("`{}text`: it must be one regular expression", self.prefix),
        }
    }

    fn choice<T: FromStr + VariantNames>(&self, name: &str) -> Result<T> {
        let chosen = self.object[name].as_str().and_then(|word| word.trim().to_lowercase().parse().ok());
        chosen.ok_or_else(|| anyhow!("`{name}`: it must be one of {}", T::VARIANTS.join(", ")))
    }
}
