//! Whether words about a check report on the work, or are a condition, an aim, a denial or a description.

use super::tokens::{Span, Token, Words};

/// Anywhere before the claim, these make it something other than a report.
const HEDGES: Words = &[
    "should", "shouldn't", "will", "won't", "would", "wouldn't", "could", "might", "may", "must", "if", "once",
    "until", "unless", "when", "whenever", "whether", "ensure", "ensures", "ensuring", "sure", "expect", "expects",
    "hope", "hopefully", "likely", "probably", "presumably", "assume", "assuming", "believe", "think", "need", "needs",
    "want", "wants", "let", "let's", "goal", "said", "says", "claims", "claimed", "claim", "claiming", "reported",
    "reports", "according", "told", "wrong", "incorrect", "previously", "earlier", "originally", "initially", "before",
    "theory", "confident", "mistaken", "you", "your", "requires", "require", "only", "i'll", "we'll", "they'll",
    "debería", "deberían", "deberia", "deberian", "si", "cuando", "asegúrate", "verifica", "comprueba", "revisa",
    "falta", "después", "vez", "antes", "dije",
];
/// At the start of a sentence, these hedge all of it.
const OPENING_HEDGES: Words =
    &["if", "once", "when", "unless", "until", "before", "previously", "earlier", "si", "cuando"];
/// These hedges reach over an "and".
const FAR_HEDGES: Words = &[
    "said", "says", "claims", "claimed", "reported", "reports", "sure", "ensure", "should", "if", "once", "until",
    "unless", "whether",
];
const KNOWING: Words = &["verify", "verified", "confirm", "confirmed", "check", "checked", "know", "say", "tell"];
/// After "to", these state a purpose.
const PURPOSES: Words =
    &["verify", "confirm", "check", "see", "make", "get", "keep", "comprobar", "verificar", "confirmar", "ver", "que"];
const ORDERS: Words =
    &["run", "verify", "confirm", "check", "make", "please", "try", "get", "keep", "ejecuta", "corre"];
const CHANGING: Words = &["fix", "add", "change", "apply", "remove", "update", "install", "do"];
const OBJECTS: Words = &["the", "a", "it", "that", "this", "those", "them"];
const STRIVING: Words = &["get", "getting", "make", "making", "keeping"];
/// After a claim, these put it at another time or place.
const ELSEWHEN: Words = &[
    "before", "previously", "earlier", "if", "once", "unless", "when", "until", "antes", "si", "cuando", "isolation",
    "main", "master",
];
const GOVERNORS: Words = &[
    "after", "as", "provided", "where", "whereas", "on", "upon", "by", "of", "for", "about", "since", "like", "means",
    "keep", "keeps", "say", "confirming", "prints", "logs", "reads", "most", "majority", "a", "an", "old", "una",
    "tras", "mayoría", "that", "que",
];
const DETERMINERS: Words =
    &["all", "the", "every", "each", "both", "my", "our", "its", "las", "los", "todas", "todos", "de"];
/// Before "that", these report what follows as a fact.
const REPORTING: Words = &[
    "confirmed", "confirms", "confirm", "verified", "checked", "shows", "showed", "see", "note", "report", "reports",
    "so", "now", "confirmé", "confirmo", "comprobé", "verifiqué", "confirmado", "comprobado", "verificado", "así",
];
/// Before "of", these leave nothing out.
const WHOLES: Words = &["all", "each", "both", "one", "suite", "100"];
const NONE: Words = &["no", "without", "zero", "0", "sin"];
const FAULTS: Words = &["errors", "warnings", "failures", "issues", "problems", "offenses", "errores", "fallos"];
/// What stands between the numbers of "11 out of the 12".
const SHARE_LINKS: Words = &["out", "of", "the", "de", "las", "los"];
const CONJUNCTIONS: Words = &["but", "so", "pero", "and", "y"];

/// The words that say a check passes, in their sentence.
struct Statement<'a> {
    tokens: &'a [Token],
    /// Where its clause starts.
    clause: usize,
    subject: usize,
    end: usize,
}

/// Whether the tokens from `subject` up to `end` are stated as a fact about the work as it is now.
pub fn is_report(tokens: &[Token], subject: usize, end: usize) -> bool {
    const OTHER_MOODS: [fn(&Statement) -> bool; 10] = [
        is_denied, is_unchecked, is_purpose, is_order, is_supposed, is_aim, is_bygone, is_partial, is_hedged,
        is_governed,
    ];
    let statement = Statement { tokens, clause: clause_start(&tokens[..subject]), subject, end };
    !OTHER_MOODS.iter().any(|is_mood| is_mood(&statement))
}

impl Statement<'_> {
    /// The sentence up to the subject.
    fn before(&self) -> &[Token] {
        &self.tokens[..self.subject]
    }

    /// The clause up to the subject.
    fn lead(&self) -> &[Token] {
        &self.tokens[self.clause..self.subject]
    }
}

/// "No tests pass"
fn is_denied(said: &Statement) -> bool {
    (said.clause..said.end).any(|at| said.tokens[at].is_negation() && !no_errors(&said.tokens[at..]))
}

/// "I can't confirm that the tests pass"
fn is_unchecked(said: &Statement) -> bool {
    said.before().iter().any(Token::is_negation) && said.before().has(KNOWING)
}

/// "Use it to check that the tests pass", unless the agent ran it.
fn is_purpose(said: &Statement) -> bool {
    let states_purpose = said.before().windows(2).any(|pair| pair[0].is(&["to", "para"]) && pair[1].is(PURPOSES));
    states_purpose && !said.before().has(&["ran", "reran", "ejecuté"])
}

/// "Make sure the tests pass"
fn is_order(said: &Statement) -> bool {
    said.before().first_is(ORDERS) && !said.before().has_mark(":|")
}

/// "Fix that too and the tests pass", "With it returning 2, the tests pass"
fn is_supposed(said: &Statement) -> bool {
    let before = said.before();
    let ends_in = |token: &Token, ending| matches!(token, Token::Word(word) if word.ends_with(ending));
    // "Fix applied and the tests pass" opens with a noun.
    let has_object = before.get(1).is_some_and(|next| matches!(next, Token::Code(_)) || next.is(OBJECTS));
    let is_advice = before.first_is(CHANGING) && has_object && before.has(&["and"]) && !before.has_mark(":;—|");
    let opening = before.split(|token| token.is_mark(",")).next().unwrap_or_default();
    is_advice || (before.first_is(&["with"]) && opening.iter().any(|word| ends_in(word, "ing")))
}

/// "Still to do: get the tests passing", "nothing here makes them pass"
fn is_aim(said: &Statement) -> bool {
    let before = said.before();
    let strives = said.lead().tail(3).has(STRIVING) || said.lead().has(&["nothing"]);
    let is_labelled = (before.has(&["todo", "goal", "example"]) && before.has_mark(":,"))
        || (before.first_is(&["expected"]) && before.has_mark(":"));
    let is_next_step = before.first_is(&["next"]) && before.has(&["so"]);
    strives || is_labelled || is_next_step
}

/// "The tests passed before my change", "the suite was green"
fn is_bygone(said: &Statement) -> bool {
    let ends_clause = |token: &Token| token.is_mark(",;—") || token.is(&["and", "but"]);
    let rest_of_clause = said.tokens[said.end..].split(ends_clause).next().unwrap_or_default();
    let clause = &said.tokens[said.clause..said.end];
    let is_in_past_tense = clause.has(&["was", "were"]) && clause.has(&["passing", "green"]);
    rest_of_clause.has(ELSEWHEN) || is_in_past_tense
}

/// "11/12 tests pass"
fn is_partial(said: &Statement) -> bool {
    said.tokens.contains(&Token::Cross) || (0..said.tokens.len()).any(|at| falls_short(&said.tokens[at..]))
}

/// "The tests should pass"
fn is_hedged(said: &Statement) -> bool {
    let tokens = said.tokens;
    (hedge_start(said.before())..said.end).filter(|at| tokens[*at].is(HEDGES)).any(|at| {
        // "The previously failing test" and "tsc reports no errors" hedge nothing.
        let describes_failure = tokens.has_at(at + 1, &["failing", "broken"]);
        let is_tools_report = at > said.subject && tokens[at].is(&["reports", "reported"]);
        !describes_failure && !is_tools_report
    })
}

/// A hedge reaches over commas ("if you rerun it, tests pass"), but not into a statement of its own.
fn hedge_start(before: &[Token]) -> usize {
    if before.first_is(OPENING_HEDGES) {
        return 0;
    }
    let reaches_far = before.has(FAR_HEDGES);
    let starts_statement = |at: &usize| match &before[*at] {
        word if word.is(&["and", "y"]) => !reaches_far || before[..*at].tail(1).has_mark(","),
        token => token.is_mark(";—") || token.is(&["but"]),
    };
    (0..before.len()).rfind(starts_statement).map_or(0, |at| at + 1)
}

/// Whether the subject hangs on another word, as in "it uploads after the tests pass", "a test that passes" or
/// "most of the tests". The sentence then speaks of something else.
fn is_governed(said: &Statement) -> bool {
    let lead = said.lead();
    let near = (lead.len().saturating_sub(2)..lead.len()).rfind(|at| lead[*at].is(GOVERNORS));
    let before_determiner = || {
        let back = lead.iter().rev().take(4).position(|word| word.is(DETERMINERS))?;
        lead[..lead.len() - back].iter().rposition(|word| !word.is(DETERMINERS))
    };
    let Some(at) = near.or_else(before_determiner).filter(|at| lead[*at].is(GOVERNORS)) else { return false };
    let previous = lead[..at].iter().rfind(|word| !word.is_mark("%"));
    let follows = |words| previous.is_some_and(|word| word.is(words));
    // "47 of 47" is whole, and `is_partial` deals with less.
    let follows_count = lead[..at].last().is_some_and(Token::is_number);
    match &lead[at] {
        word if word.is(&["that", "que"]) => !follows(REPORTING),
        word if word.is(&["of"]) => !follows(WHOLES) && !follows_count,
        _ => true,
    }
}

/// "11/12", "11 of 12", "11 out of the 12", "11 de las 12"
pub fn falls_short(tokens: &[Token]) -> bool {
    let Some((first, rest)) = tokens.split_first() else { return false };
    let links = rest.iter().take(3).take_while(|word| word.is(SHARE_LINKS)).count();
    let total = rest.get(links).and_then(Token::number).filter(|_| rest[..links].has(&["of", "de"]));
    let in_words = first.number().zip(total).is_some_and(|(passed, total)| passed < total);
    in_words || matches!(first, Token::Ratio(passed, total) if passed < total)
}

/// "no errors", "without warnings", "no lint errors", "0 failures"
pub fn no_errors(tokens: &[Token]) -> bool {
    let is_qualifier = |word: &&Token| word.is_subject() || word.is(&["any", "type"]);
    tokens.first_is(NONE) && tokens[1..].iter().find(|word| !is_qualifier(word)).is_some_and(|word| word.is(FAULTS))
}

/// "and" joins clauses, unless it joins the names of checks.
pub fn clause_start(before: &[Token]) -> usize {
    let joins = |at: usize| before[at].is_mark(",;:—–(") || before[at].is(CONJUNCTIONS);
    let in_list = |at: usize| at > 0 && before[at - 1].is_subject() && !before[at].is_mark(":;");
    (0..before.len()).rfind(|at| joins(*at) && !in_list(*at)).map_or(0, |at| at + 1)
}
