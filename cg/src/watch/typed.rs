//! A command's arguments as people type them in a prompt, where words need no quotes.

/// The options that take no value. Any other word with two dashes is text, as in "never use --force".
const SWITCHES: &[&str] = &["--global", "--project", "--lasting", "--once", "--no-rules", "--all", "--yes", "--json"];
const WITH_VALUE: &[&str] = &["--deny", "--forbid", "--protect", "--rule", "--request", "--run", "--write"];
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('`', '`')];

pub(super) fn arguments(verb: &str, typed: &str) -> Vec<String> {
    // These take options alone.
    if let Some(words) = matches!(verb, "log" | "stats").then(|| shlex::split(typed)).flatten() {
        return words;
    }
    let mut rest = typed.trim();
    let mut options = Vec::new();
    let mut operands = Vec::new();
    if matches!(verb, "edit" | "wrong") {
        let (number, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        operands.push(number.to_owned());
        rest = after;
    }
    while let Some(word) = rest.split_whitespace().next() {
        let name = word.split('=').next().unwrap_or(word);
        let after_name = || rest.trim_start()[name.len()..].trim_start_matches('=');
        rest = if SWITCHES.contains(&word) {
            options.push(word.to_owned());
            after_name()
        } else if WITH_VALUE.contains(&name) {
            let (value, after) = text_at(after_name());
            options.push(format!("{name}={value}"));
            after
        } else {
            let (text, after) = text_at(rest);
            operands.push(text);
            after
        };
    }
    if verb == "forget" {
        operands = operands.join(" ").split([' ', ',']).filter(|number| !number.is_empty()).map(Into::into).collect();
        options.extend((options.is_empty() && !operands.is_empty()).then(|| "--yes".into()));
    }
    options.into_iter().chain(["--".into()]).chain(operands).collect()
}

/// Whether these arguments give a correction its rules, or say that it is to have none.
pub(super) fn settle_rules(arguments: &[String]) -> bool {
    let mut options = arguments.iter().take_while(|word| *word != "--").filter_map(|word| word.split('=').next());
    options.any(|name| matches!(name, "--deny" | "--forbid" | "--protect" | "--rule" | "--no-rules"))
}

/// The text up to the next option, and what follows it. Inside quotes nothing is an option.
fn text_at(rest: &str) -> (String, &str) {
    let rest = rest.trim_start();
    let is_option =
        |word: &str| SWITCHES.contains(&word) || WITH_VALUE.contains(&word.split('=').next().unwrap_or(word));
    let ends_text = |after: &str| after.split_whitespace().next().is_none_or(is_option) && !after.starts_with('-');
    let quoted = QUOTES.iter().find_map(|(open, close)| {
        let inside = rest.strip_prefix(*open)?;
        let (end, _) = inside.match_indices(*close).find(|(at, _)| ends_text(&inside[at + close.len_utf8()..]))?;
        let text = if *open == '"' { inside[..end].replace("\\\"", "\"") } else { inside[..end].to_owned() };
        Some((text, &inside[end + close.len_utf8()..]))
    });
    quoted.unwrap_or_else(|| {
        let mut gaps = rest.match_indices(char::is_whitespace).map(|(at, _)| at);
        let (text, after) = rest.split_at(gaps.find(|at| ends_text(&rest[*at..])).unwrap_or(rest.len()));
        (text.to_owned(), after)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_and_values_need_no_quotes_and_may_have_any() {
        for (verb, typed, expected) in [
            ("remember", "Use pnpm --deny npm install --global", "--deny=npm install|--global|--|Use pnpm"),
            ("remember", "“never npm i --global” --deny=‘npm i -g’", "--deny=npm i -g|--|never npm i --global"),
            ("remember", "\"a\" is not \"b\", and don't --force", "--|\"a\" is not \"b\", and don't --force"),
            ("edit", r#"7 --rule {"on": "run"}"#, r#"--rule={"on": "run"}|--|7"#),
            ("forget", "7, #9", "--yes|--|7|#9"),
            ("forget", "--all", "--all|--"),
            ("log", "--verdict blocked --search 'npm test'", "--verdict|blocked|--search|npm test"),
        ] {
            assert_eq!(super::arguments(verb, typed).join("|"), expected);
        }
    }
}
