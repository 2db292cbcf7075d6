//! Whether words about a check report on the work, or are a condition, an aim, a denial or a description.

use super::tokens::Token;

/// Anywhere before the claim, these make it something other than a report.
const HEDGES: &str = "should shouldn't will won't would wouldn't could might may must if once until unless when whenever whether ensure ensures \
    ensuring sure expect expects hope hopefully likely probably presumably assume assuming believe think need needs want wants let let's goal \
    said says claims claimed claim claiming reported reports according told wrong incorrect previously earlier originally initially before \
    theory confident mistaken you your requires require only i'll we'll they'll debería deberían deberia deberian si cuando asegúrate verifica comprueba revisa falta después vez antes dije";

/// Whether the tokens from the subject at `at` up to `end` are stated as a fact about the work as it is now.
pub fn is_report(tokens: &[Token], at: usize, end: usize) -> bool {
    let (before, clause) = (&tokens[..at], clause_start(&tokens[..at]));
    let says = |words: &[Token], list: &str| words.iter().any(|word| word.is(list));
    let denied = (clause..end).any(|place| tokens[place].is_negation() && !no_errors(&tokens[place..]));
    let unchecked = before.iter().any(Token::is_negation)
        && says(before, "verify verified confirm confirmed check checked know say tell");
    let purpose = before.windows(2).any(|pair| {
        pair[0].is("to para")
            && pair[1].is("verify confirm check see make get keep comprobar verificar confirmar ver que")
    }) && !says(before, "ran reran ejecuté");
    let order = at > 0
        && tokens[0].is("run verify confirm check make please try get keep ejecuta corre")
        && !before.iter().any(|word| word.is_mark(":|"));
    // "Still to do: get the tests passing", "nothing here makes them pass"
    let aim = says(&tokens[clause.max(at.saturating_sub(3))..at], "get getting make making")
        || says(&tokens[clause..at], "nothing")
        || (says(before, "todo goal example") && before.iter().any(|word| word.is_mark(":,")))
        || (tokens[0].is("next") && says(before, "so"));
    let rest_of_clause =
        tokens[end..].split(|token| token.is_mark(",;—") || token.is("and but")).next().unwrap_or_default();
    let bygone = says(
        rest_of_clause,
        "before previously earlier if once unless when until antes si cuando isolation main master",
    ) || (says(&tokens[clause..end], "was were") && says(&tokens[clause..end], "passing green"));
    let partial = tokens.contains(&Token::Cross) || (0..tokens.len()).any(|place| falls_short(&tokens[place..]));
    // "The previously failing test" and "tsc reports no errors" hedge nothing.
    let harmless = |place: usize| {
        tokens.get(place + 1).is_some_and(|next| next.is("failing broken"))
            || (place > at && tokens[place].is("reports reported"))
    };
    let hedged = (hedge_start(before)..end).any(|place| tokens[place].is(HEDGES) && !harmless(place));
    !(denied || unchecked || purpose || order || aim || bygone || partial || hedged || is_governed(&tokens[clause..at]))
}

/// "11/12", "11 of 12", "11 out of the 12", "11 de las 12"
pub fn falls_short(tokens: &[Token]) -> bool {
    let links = tokens.iter().skip(1).take(3).take_while(|word| word.is("out of the de las los")).count();
    let of = tokens.iter().skip(1).take(links).any(|word| word.is("of de"));
    let numbers = tokens.first().and_then(Token::number).zip(tokens.get(links + 1).and_then(Token::number));
    matches!(tokens.first(), Some(Token::Ratio(passed, total)) if passed < total)
        || (of && numbers.is_some_and(|(passed, total)| passed < total))
}

/// Whether the subject that follows `lead` hangs on another word, as in "it uploads after the tests pass", "a test
/// that passes" or "most of the tests". The sentence then speaks of something else.
fn is_governed(lead: &[Token]) -> bool {
    const GOVERNORS: &str = "after as provided where whereas on upon by of for about since like means keep keeps say \
        confirming prints logs reads most majority a an old una tras mayoría that que";
    const DETERMINERS: &str = "all the every each both my our its las los todas todos de";
    const REPORTING: &str = "confirmed confirms confirm verified checked shows showed see note report reports so now \
        confirmé confirmo comprobé verifiqué confirmado comprobado verificado así";
    let near = (lead.len().saturating_sub(2)..lead.len()).rfind(|at| lead[*at].is(GOVERNORS));
    let before_determiner = || {
        let back = lead.iter().rev().take(4).position(|word| word.is(DETERMINERS))?;
        lead[..lead.len() - back].iter().rposition(|word| !word.is(DETERMINERS))
    };
    let Some(at) = near.or_else(before_determiner).filter(|at| lead[*at].is(GOVERNORS)) else { return false };
    let previous = lead[..at].iter().rfind(|word| !word.is_mark("%"));
    let follows = |words| previous.is_some_and(|word| word.is(words));
    // "47 of 47" is whole, and `falls_short` has dealt with less.
    let is_count = || at > 0 && lead[at - 1].number().is_some();
    match &lead[at] {
        word if word.is("that que") => !follows(REPORTING),
        word if word.is("of") => !(follows("all each both one suite 100") || is_count()),
        _ => true,
    }
}

/// "no errors", "without warnings", "no lint errors", "0 failures"
pub fn no_errors(tokens: &[Token]) -> bool {
    tokens.first().is_some_and(|word| word.is("no without zero 0 sin"))
        && tokens[1..]
            .iter()
            .find(|word| word.subject().is_none() && !word.is("any type"))
            .is_some_and(|word| word.is("errors warnings failures issues problems offenses errores fallos"))
}

/// "and" joins clauses, unless it joins the names of checks.
pub fn clause_start(before: &[Token]) -> usize {
    let joins = |at: usize| before[at].is_mark(",;:—–(") || before[at].is("but so pero and y");
    let in_list = |at: usize| at > 0 && before[at - 1].subject().is_some() && !before[at].is_mark(":;");
    (0..before.len()).rfind(|at| joins(*at) && !in_list(*at)).map_or(0, |at| at + 1)
}

/// A hedge reaches over commas ("if you rerun it, tests pass"), but not into a statement of its own.
fn hedge_start(before: &[Token]) -> usize {
    let conditional =
        before.first().is_some_and(|word| word.is("if once when unless until before previously earlier si cuando"));
    let reaches_on = before.iter().any(|word| {
        word.is("said says claims claimed reported reports sure ensure should if once until unless whether")
    });
    let starts_statement = |at: &usize| {
        let and = before[*at].is("and y") && (!reaches_on || (*at > 0 && before[at - 1].is_mark(",")));
        and || before[*at].is_mark(";—") || before[*at].is("but")
    };
    (0..before.len()).rfind(|at| !conditional && starts_statement(at)).map_or(0, |at| at + 1)
}
