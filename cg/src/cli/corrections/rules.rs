//! The flags that give a correction its rules.

use crate::rule::{MOST_RULES, On, Rule, Sanction};
use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
#[group(id = "rules")]
pub struct Flags {
    /// Refuse a command that matches, such as "git push --force*|-f", unless the agent repeats it
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    deny: Vec<String>,
    /// Always refuse a command that matches
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    forbid: Vec<String>,
    /// Refuse a write to these files, named from the project's root
    #[arg(long, value_name = "GLOB")]
    protect: Vec<String>,
    /// Any rule, such as {"on":"write","path":["blog/**"],"action":"remind"}
    #[arg(long, value_name = "JSON")]
    rule: Vec<String>,
}

impl Flags {
    pub fn rules(&self) -> Result<Vec<Rule>> {
        let of_flags = [
            ("--deny", Rule { run: self.deny.clone(), action: Sanction::Deny, ..Rule::default() }),
            ("--forbid", Rule { run: self.forbid.clone(), action: Sanction::Forbid, ..Rule::default() }),
            (
                "--protect",
                Rule { on: On::Write, path: self.protect.clone(), action: Sanction::Deny, ..Rule::default() },
            ),
        ];
        let mut rules = Vec::new();
        for (flag, rule) in of_flags.into_iter().filter(|(_, rule)| !rule.run.is_empty() || !rule.path.is_empty()) {
            rule.check().with_context(|| format!("nothing was saved: {flag}"))?;
            rules.push(rule);
        }
        for written in &self.rule {
            let value = crate::json::parse(written.as_bytes()).context("nothing was saved: --rule is not JSON")?;
            for rule in crate::json::items(&value) {
                rules.push(Rule::read(rule).context("nothing was saved: --rule")?);
            }
        }
        ensure!(
            rules.len() <= MOST_RULES,
            "nothing was saved: a correction may have {MOST_RULES} rules, and these flags make {}",
            rules.len()
        );
        if rules.iter().any(|rule| rule.action == Sanction::Forbid) {
            crate::cli::only_for_user("forbid something")?;
        }
        Ok(rules)
    }
}
