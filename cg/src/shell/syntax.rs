//! The shell parser, behind the limits that keep it from a crash or a stall.

use brush_parser::word::{WordPiece, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, ast};

const MAX_BYTES: usize = 64 * 1024;
/// The parser recurses, and backtracks at every level.
const MAX_NESTING: usize = 10;
/// It also recurses for each of these, without backtracking.
const MAX_EXPANSIONS: usize = 200;
const MAX_OPERATORS_IN_CONDITION: usize = 50;

/// `None` for a line that is not shell, or is beyond the limits.
pub fn items(line: &str) -> Option<Vec<ast::CompoundListItem>> {
    if !can_be_split(line) {
        return None;
    }
    let parse = || {
        let options = ParserOptions::default();
        let tokens = brush_parser::uncached_tokenize_str(line, &options.tokenizer_options()).ok()?;
        is_shallow(&tokens).then(|| brush_parser::parse_tokens(&tokens, &options).ok())?
    };
    let program = std::panic::catch_unwind(parse).ok()??;
    Some(program.complete_commands.into_iter().flat_map(|list| list.0).collect())
}

pub fn unquoted(word: &ast::Word) -> String {
    // In PowerShell and cmd a backslash parts folders, and escapes nothing.
    let is_windows_path = word.value.get(1..3) == Some(":\\")
        || word.value.trim_start_matches('.').starts_with('\\') && word.value.starts_with('.');
    if is_windows_path && !word.value.contains(['"', '\'']) {
        return word.value.clone();
    }
    shlex::split(&word.value)
        .filter(|parts| parts.len() == 1)
        .and_then(|mut parts| parts.pop())
        .unwrap_or_else(|| word.value.clone())
}

/// The lines that a word runs through `$(…)` and backticks.
pub fn substitutions(word: &str) -> Vec<String> {
    fn collect(pieces: Vec<WordPieceWithSource>) -> Vec<String> {
        let lines = pieces.into_iter().flat_map(|piece| match piece.piece {
            WordPiece::CommandSubstitution(line) | WordPiece::BackquotedCommandSubstitution(line) => vec![line],
            WordPiece::DoubleQuotedSequence(inner) => collect(inner),
            _ => Vec::new(),
        });
        lines.collect()
    }
    if !(word.contains("$(") || word.contains('`')) {
        return Vec::new();
    }
    let (word, documents) = without_documents(word);
    if word.matches(['(', '{', '[']).count() > MAX_NESTING {
        return Vec::new();
    }
    let pieces = std::panic::catch_unwind(|| brush_parser::word::parse(&word, &ParserOptions::default()));
    let whole = |line: String| {
        documents.iter().enumerate().fold(line, |line, (place, text)| line.replace(&format!("\0{place}\0\n"), text))
    };
    collect(pieces.ok().and_then(Result::ok).unwrap_or_default()).into_iter().map(whole).collect()
}

/// A word with a number in place of each here-document's text, and those texts. The parser of words does not know
/// here-documents, and would take a bracket in one for the end of `$(…)`, and what follows for commands.
fn without_documents(word: &str) -> (String, Vec<String>) {
    let (mut rest, mut documents) = (String::new(), Vec::new());
    let mut lines = word.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        rest += line;
        let after_mark = line.split_once("<<").map(|(_, after)| after.trim_start_matches(['-', ' ', '\'', '"', '\\']));
        let end = after_mark.and_then(|after| after.split(|c: char| !c.is_alphanumeric() && c != '_').next());
        if let Some(end) = end.filter(|end| !end.is_empty() && lines.clone().any(|line| line.trim() == *end)) {
            rest += &format!("\0{}\0\n", documents.len());
            documents.push(std::iter::from_fn(|| lines.next_if(|line| line.trim() != end)).collect());
        }
    }
    (rest, documents)
}

fn can_be_split(line: &str) -> bool {
    // The parser panics on a file descriptor that overflows, as in `99999999999>x`.
    let overflows = |before: &str| before.bytes().rev().take_while(u8::is_ascii_digit).count() > 9;
    let expansions = || ["$(", "${", "$["].iter().map(|opening| line.matches(opening).count()).sum::<usize>();
    line.len() <= MAX_BYTES && expansions() <= MAX_EXPANSIONS && !line.split(['<', '>']).rev().skip(1).any(overflows)
}

/// By tokens, since the brackets of a message or a here-document cost the parser nothing.
fn is_shallow(tokens: &[Token]) -> bool {
    let mut depth = 0usize;
    let mut in_condition = None;
    tokens.iter().map(Token::to_str).all(|token| {
        match token {
            "(" | "{" | "if" | "while" | "until" | "for" | "case" => depth += 1,
            ")" | "}" | "fi" | "done" | "esac" => depth = depth.saturating_sub(1),
            "[[" => in_condition = in_condition.or(Some(0)),
            "]]" => in_condition = None,
            "!" | "&&" | "||" => in_condition = in_condition.map(|operators| operators + 1),
            _ => {}
        }
        depth <= MAX_NESTING && in_condition <= Some(MAX_OPERATORS_IN_CONDITION) && !is_deep_subscript(token)
    })
}

/// The parser looks into the name of `a[b[…]]=c`.
fn is_deep_subscript(word: &str) -> bool {
    let name = word.split(['=', '\n']).next().unwrap_or(word);
    let is_subscripted = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with('[');
    is_subscripted && name.matches(['(', '{', '[']).count() > MAX_NESTING
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_past_the_limits_is_unknown() {
        for line in [
            format!("[[ {} a ]]", "! ".repeat(20_000)),
            format!("[[ {} a ]]", "a && ".repeat(9_000)),
            format!("{}ls{}", "( ".repeat(9_000), " )".repeat(9_000)),
            format!("echo {}ls{}", "$(".repeat(9_000), ")".repeat(9_000)),
            format!("{}1{}=2", "a[".repeat(9_000), "]".repeat(9_000)),
            format!("{}ls", "if ".repeat(9_000)),
        ] {
            assert!(items(&line).is_none(), "{}", &line[..20]);
        }
    }

    #[test]
    fn brackets_and_keywords_in_text_are_no_nesting() {
        let text = "then do {[( ".repeat(30);
        assert_eq!(items(&format!("cat > a <<'END'\n{text}\nEND\ngit commit -m '{text}'")).unwrap().len(), 2);
    }
}
