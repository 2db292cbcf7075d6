//! A rule in plain words.

use super::{On, Rule, Sanction};
use crate::text;
use std::fmt;

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.action {
            Sanction::Remind => "reminds the agent on",
            Sanction::Deny => "refuses",
            Sanction::Forbid => "always refuses",
        };
        let (subject, of_paths, of_text) = match self.on {
            On::Run if self.run.is_empty() => ("any command".to_owned(), "on", "with"),
            On::Run => (any_of(&self.run), "on", "with"),
            On::Write => ("a write".to_owned(), "to", "that adds"),
            On::Tool => (format!("the tool {}", any_of(&self.tool)), "on", "with"),
            On::Stop => ("ending a turn after a change".to_owned(), "to", "that adds"),
        };
        let conditions = [
            clause("by", if self.on == On::Write { &self.run } else { &[] }),
            clause("through", if self.on == On::Tool { &[] } else { &self.tool }),
            clause(of_paths, &self.path),
            clause(of_text, self.text.as_slice()),
            clause("on branch", &self.branch),
        ];
        write!(f, "{verb} {subject}")?;
        conditions.iter().flatten().try_for_each(|condition| write!(f, " {condition}"))?;
        let excuses = [
            clause("it is", &self.unless.run),
            clause("it has", self.unless.text.as_slice()),
            clause("", &self.unless.ran).map(|shapes| shapes + " has passed since the last edit"),
            clause("", &self.unless.changed).map(|paths| paths + " has changed"),
        ];
        let excuses: Vec<_> = excuses.into_iter().flatten().collect();
        if excuses.is_empty() { Ok(()) } else { write!(f, ", unless {}", excuses.join(" or ")) }
    }
}

fn clause(opening: &str, items: &[String]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{opening} {}", any_of(items)).trim_start().to_owned())
}

fn any_of(items: &[String]) -> String {
    items.iter().map(|item| format!("`{}`", text::label(item, 200))).collect::<Vec<_>>().join(" or ")
}
