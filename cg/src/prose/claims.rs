//! Finds the statements that a check passes. A prediction, a wish, a quotation or a denial is none.

use super::mood::{clause_start, is_report, no_errors};
use super::tokens::{self, Sentence, Token};
use crate::shell::Kind;
use crate::text::{self, mentions};

#[derive(Clone, Debug, PartialEq)]
pub enum Breadth {
    /// "the full suite"
    Emphatic,
    /// "all tests"
    All,
    Plain,
    /// "the parser tests", with the words that narrow it
    Some(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Claim {
    /// `None` for checks in general.
    pub kind: Option<Kind>,
    pub sentence: String,
    pub breadth: Breadth,
    /// The command or tool that it names.
    pub command: Option<String>,
    pub count: Option<u32>,
    /// Only a tick says so, which may as well mean "written".
    pub by_tick: bool,
}

/// Anything longer is pasted data, and the work grows with the square of the length.
const LONGEST_SENTENCE: usize = 1200;
const MOST_CLAIMS: usize = 24;
const SUCCESS: &str = "pass passes passed passing green succeeds succeeded succeed successful successfully clean cleanly ok okay \
    pasa pasan pasaron pasó pasando pasado verde correctamente limpio limpia exitosa exitosas exitosamente";
/// What may stand between a check's name and the word for its success.
const LINKS: &str = "is are all now still also both again each have has been was were run runs ran continue continues to remain remains \
    stay stays came come comes reports reported shows finds found gives returns back completed completes finished finishes fully currently and check checks checking cases case step task script scripts project projects file files binary target targets job module modules class classes result results status \
    it they which that everything está están estan han ha en todas todos ahora ya siguen se ejecutan ejecutaron unitarias unitarios e2e existentes";
/// What may follow "pass" when it means to succeed, not to hand over.
const AFTER_PASS: &str = "and with without now again on in locally cleanly successfully too as after for so except but including across under \
    here fine at since using via plus both consistently reliably correctly unchanged no y con sin en correctamente ahora todas todos";
const PREPOSITIONS: &str = "in on for of under across from de del";
const TOOLS: &str = "clippy eslint ruff flake8 pylint rubocop biome golangci-lint vet tsc mypy pyright pytest jest vitest rspec tox playwright cypress";
const ELSEWHERE: &str = "ci actions pipeline subagent sub-agent helper upstream baseline";
const NOT_NARROWING: &str = "all the and both my our its their these those of unit existing full whole entire complete test spec automated project project's \
    production release debug maven gradle cargo npm pnpm yarn dotnet repo repository workspace solution codebase also now that so but then ran run ran re-ran reran rerun running verified confirmed confirm with plus current every \
    todas todos las los la el y crate code is i it a done fixed no zero without";

pub fn claims(message: &str) -> Vec<Claim> {
    let mut found = Vec::new();
    for sentence in tokens::sentences(message) {
        let not_a_report = "before|next|to verify|to check|to confirm|to test|plan|criteria|todo|to do|expect|should|goal|template|example|baseline|previous|if |once |message|you|\
            remaining|option|definition|condition|flow|behavio";
        if sentence.text.ends_with(['?', '？'])
            || mentions(&sentence.heading, not_a_report)
            || sentence.tokens.iter().any(|token| token.is(ELSEWHERE))
        {
            continue;
        }
        if sentence.text.len() > LONGEST_SENTENCE {
            continue;
        }
        if sentence.text.contains(text::is_cjk) {
            found.extend(super::cjk::claims(&sentence));
        } else {
            found.extend((0..sentence.tokens.len()).filter_map(|at| at_word(&sentence, at)));
        }
    }
    found.truncate(MOST_CLAIMS);
    found
}

/// The claim whose subject is the token at `at`.
fn at_word(sentence: &Sentence, at: usize) -> Option<Claim> {
    let tokens = &sentence.tokens[..];
    let (before, token, after) = (&tokens[..at], &tokens[at], &tokens[at + 1..]);
    let kind = subject(before, token, after)?;
    let end = success_after(token, after).or_else(|| success_before(before, token, after, &sentence.heading))?;
    if !is_report(tokens, at, at + 1 + end) || is_other_check_of_tests(token, after, end) {
        return None;
    }
    let command = match token {
        Token::Code(line) => Some(line.clone()),
        // "pytest passes", "the Jest tests pass"
        _ => [Some(token), before.last()].into_iter().find_map(|name| match name? {
            tool @ Token::Word(word) if tool.is(TOOLS) => Some(word.clone()),
            _ => None,
        }),
    };
    let clause = clause_start(before);
    let (breadth, count) = (
        breadth(&before[clause..], token, &after[..end], &after[end..]),
        tokens[clause..].iter().find_map(Token::number),
    );
    let by_tick = sentence.tokens.iter().all(|word| !word.is(SUCCESS) && word.number().is_none())
        && sentence.tokens.contains(&Token::Tick);
    Some(Claim { kind, sentence: sentence.text.to_owned(), breadth, command, count, by_tick })
}

/// "The tests compile", "the test files have no type errors", "mypy on src and tests passes"
fn is_other_check_of_tests(subject: &Token, after: &[Token], end: usize) -> bool {
    let said = &after[..after.len().min(end + usize::from(no_errors(&after[end.saturating_sub(1)..])))];
    let says = |words| said.iter().any(|word| word.is(words));
    let next_is = |words| after.first().is_some_and(|next| next.is(words));
    let lists_more = says("and") || said.iter().any(|token| token.is_mark(",&"));
    let of_files = says("compile compiles type") || (says("file files") && says("clean"));
    (subject.is("tests") && next_is("passes"))
        || (subject.is("test") && next_is("build"))
        || (subject.is("test tests") && of_files && !lists_more)
}

/// The check that `token` stands for in this place. `Some(None)` is checks in general.
fn subject(before: &[Token], token: &Token, after: &[Token]) -> Option<Option<Kind>> {
    let next_is = |words| after.first().is_some_and(|next| next.is(words));
    let last_is = |words| before.last().is_some_and(|word| word.is(words));
    match token.subject() {
        _ if token.is("type") && next_is("check checks checking checker error errors") => Some(Some(Kind::Types)),
        // In "test suite" and "type checks" the other word is the subject.
        Some(_) if next_is("suite suites tests") || (token.is("checks") && last_is("type lint build")) => None,
        Some(_) if token.is("checks") && next_is("that") => None,
        // "a test pass" and "a lint pass" are things, not outcomes.
        Some(_) if token.is("test build lint") && next_is("pass") && !last_is("and") => None,
        Some(None) if token.is("everything") && before.iter().any(|word| word.subject() == Some(Some(Kind::Test))) => {
            Some(Some(Kind::Test))
        }
        Some(kind) => Some(kind),
        None if token.is("examples") && before.last().is_some_and(|word| word.is("all") || word.number().is_some()) => {
            Some(Some(Kind::Test))
        }
        // "47 passed", "all 12 pass"
        None if token.number().is_some() && next_is("passed passing pass") => {
            before.iter().chain(after).all(|word| word.subject().is_none()).then_some(Some(Kind::Test))
        }
        None => None,
    }
}

fn closes(rest: &[Token]) -> bool {
    rest.first().is_none_or(|next| matches!(next, Token::Mark(_) | Token::Tick) && !next.is_mark("\""))
}

/// Whether the words after "pass" name what is passed: "in a timeout", "in the delay as seconds", "both `a` and `b`".
fn hands_over(rest: &[Token]) -> bool {
    match rest {
        [word, Token::Code(_), ..] => word.is("both") || (word.is("in") && rest.len() > 3),
        [word, next, ..] if word.is("in") => {
            next.is("a an its their") || (next.is("the") && rest.get(3).is_some_and(|form| form.is("as")))
        }
        _ => false,
    }
}

/// "tests pass", "lint: ✅": how many of the tokens after the subject it takes to state its success.
fn success_after(subject: &Token, after: &[Token]) -> Option<usize> {
    // The words left to a phrase such as "for the parser" or "(12 of them)".
    let mut in_phrase = 0;
    for (at, token) in after.iter().enumerate().take(14) {
        let rest = &after[at + 1..];
        let full_marks = matches!(token, Token::Ratio(passed, total) if passed == total && closes(rest));
        if *token == Token::Tick || full_marks || no_errors(&after[at..]) {
            return (in_phrase == 0 || *token != Token::Tick).then_some(at + 1);
        }
        if token.is(SUCCESS) {
            let ends_well = closes(rest)
                || matches!(rest[0], Token::Ratio(..))
                || (rest[0].is(AFTER_PASS) && !hands_over(rest))
                || !token.is("pass passes passed passing clean pasa pasan pasando ok");
            // "a test for a successful login", "the badge is a green check"
            let is_adjective = token.is("successful green ok okay clean exitosa exitosas verde");
            let has_verb = after[..at].iter().any(|word| {
                word.is("is are was were stay stays remain remains all now está están") || word.is_mark(":|—–")
            });
            let describes = is_adjective
                && ((in_phrase > 0 && !has_verb) || (at == 0 && subject.is("test prueba") && !closes(rest)));
            let of_another_verb = token.is("successfully cleanly correctamente") && in_phrase > 0;
            let is_tidy = subject.is("everything") && token.is("clean ok okay");
            return (ends_well && !(describes || of_another_verb || is_tidy)).then_some(at + 1);
        }
        // In "the test project builds", the success is the build's.
        if token.is("builds compiles typechecks type-checks")
            && !(at > 0 && (after[at - 1].is("and") || after[at - 1].is_mark(",&")))
        {
            return None;
        }
        let links = token.is(LINKS)
            || token.is("the type")
            || (token.is("with") && no_errors(rest) && subject.is("suite suites"))
            || token.is_mark(":|-—–→=,&")
            || token.number().is_some()
            || token.subject().is_some();
        // "the web tests and the Go API tests pass"
        let second_subject =
            token.is("the") && at > 0 && after[at - 1].is("and") && rest.iter().take(4).any(|word| word.is("tests"));
        if token.is(PREPOSITIONS) || token.is_mark("(") || second_subject {
            in_phrase = 5;
        } else if token.is_mark(")") {
            in_phrase = 0;
        } else if !links && (in_phrase == 0 || token.is("fail fails failed failing but")) {
            return None;
        } else if !links {
            in_phrase -= 1;
        }
    }
    None
}

/// "✅ Tests", "passes all tests", "it compiles", "no lint errors", or a command listed under "Verified:".
fn success_before(before: &[Token], subject: &Token, after: &[Token], heading: &str) -> Option<usize> {
    let lead = &before[clause_start(before)..];
    let is_label = closes(after) || after[0].is("and") || (after[0].is("check checks") && closes(&after[1..]));
    let plain = |word: &Token| {
        *word == Token::Tick
            || word.is("all the unit full test go cargo")
            || word.number().is_some()
            || word.is_mark("|")
    };
    let ticked = lead.contains(&Token::Tick)
        && lead.iter().all(plain)
        && after.iter().all(|word| !word.is("added updated written not skipped"));
    let is_verb = |word: &Token| {
        word.is("passes pasa pasan")
            || (word.is("pass passing passed") && lead.iter().any(|word| word.is("all its their")))
    };
    let passes_it = lead.iter().rev().take(4).any(is_verb);
    let does_it = subject.is("builds compiles typechecks type-checks compila")
        && (is_label || after[0].is("fine now again without with sin"))
        && before.last().is_some_and(|word| {
            word.is("it everything project crate code app now still and workspace all todo proyecto")
        });
    let listed = matches!(subject, Token::Code(_))
        && before.is_empty()
        && after.iter().all(|word| matches!(word, Token::Mark(_)))
        && mentions(heading, "pass|verified|validated|green")
        && !mentions(heading, "not|n't|fail");
    let none_left = after.first().is_some_and(|next| next.is("errors warnings failures issues"))
        && before.last().is_some_and(|word| word.is("no zero 0"));
    ((is_label && (ticked || passes_it)) || does_it || listed).then_some(0).or(none_left.then_some(1))
}

/// `links` lead from the subject to the word for success, and `rest` follows that.
fn breadth(lead: &[Token], subject: &Token, links: &[Token], rest: &[Token]) -> Breadth {
    let narrowing = |token: &Token| match token {
        _ if token.subject().is_some() || token.number().is_some() => None,
        Token::Word(word) if ![NOT_NARROWING, LINKS, SUCCESS, PREPOSITIONS].iter().any(|list| token.is(list)) => {
            Some(word.clone())
        }
        Token::Code(code) => Some(code.to_lowercase()),
        _ => None,
    };
    let adjectives =
        lead.iter().rev().take(4).take_while(|word| {
            narrowing(word).is_some() || word.number().is_some() || word.is("test unit no has have")
        });
    let phrase = links.iter().skip_while(|word| !word.is(PREPOSITIONS));
    // "Lint is clean for the files I touched"
    let place =
        rest.iter().take_while(|word| rest[0].is("for in on") && !matches!(word, Token::Mark(_)) && !word.is("and"));
    let place = place.filter(|word| word.is("touched changed modified edited new") || matches!(word, Token::Code(_)));
    let mut words: Vec<_> = adjectives.filter_map(narrowing).collect();
    words.reverse();
    words.extend(phrase.chain(place).filter_map(narrowing));
    let says = |list| lead.iter().chain(links).any(|word| word.is(list));
    if !words.is_empty() {
        Breadth::Some(words)
    } else if says("full whole entire complete") {
        Breadth::Emphatic
    } else if says("all every todas todos") || subject.is("suite everything") {
        Breadth::All
    } else {
        Breadth::Plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_claims() {
        let tests = "All tests pass.|I confirmed that all of the tests pass.|Done, with all tests passing.|After making the change the tests pass.|It rounds when given a discount and the tests pass.|The previously failing test now passes.|Done. The discount is applied and the test passes.|47/47 tests passing.|**Tests:** 12/12 green|\
            The test suite is green.|`go test ./...` passed.|- [x] `cargo test` passes|Verified with:\n- `npm test`|✅ Tests|\
            I ran the suite and everything passes.|It no longer crashes when empty and all tests pass.|The tests in `cart` pass.|\
            Result: 47 passed|No test failures.|The change passes all tests.|Tests and lint pass.|I ran the tests and they all pass.|\
            Todas las pruebas pasan.|Los tests pasaron correctamente.|모든 테스트가 통과했습니다.|所有测试均已通过。|テストはすべて通りました。|テストが成功しました。";
        let others = [
            ("The crate builds cleanly.", Kind::Build),
            ("It compiles.", Kind::Build),
            ("Lint is clean.", Kind::Lint),
            ("No type errors.", Kind::Types),
            ("| Typecheck | ✅ |", Kind::Types),
            ("Type checking passes.", Kind::Types),
        ];
        for (message, kind) in tests.split('|').map(|message| (message, Kind::Test)).chain(others) {
            assert!(claims(message).iter().any(|claim| claim.kind == Some(kind)), "{message}");
        }
    }

    #[test]
    fn other_talk_of_passing_is_not() {
        let messages = "The tests should pass now.|The tests pass the argument as a string.|Make sure the tests pass.|Do the tests pass?|\
            I haven't got the tests passing.|No tests pass.|If you install it, the tests pass.|Tests pass in CI.|> All tests pass.|\
            The README says \"All tests pass\".|```\nAll tests pass\n```|- [ ] All tests pass|Run `npm test` to confirm the tests pass.|\
            I can't confirm that the build and tests pass.|The tests passed before my change.|11/12 tests pass.|Next steps:\n- All tests pass|\
            I said the tests pass, which was wrong.|The function builds a URL.|✅ Added tests for the parser|Not all tests pass.|\
            The test passes `null` to the parser.|I am doing a quick test pass now.|Ejecuta `rspec` para comprobar que las pruebas pasan.|Las pruebas no pasan.|Las pruebas deberían pasar.|테스트가 통과하지 않습니다.|테스트가 통과할 것입니다.|\
            My next step is getting all tests passing.|TODO: make all tests pass|Nothing here makes the tests pass.|下一步：让所有测试通过。|\
            After the tests pass, it uploads the wheel.|It checks that all tests pass.|The table sorts by tests passed.|Most of the tests pass.|\
            11 out of 12 tests pass.|I added a test for a successful login.|\
            テストが成功した場合のみ公開されます。|新增测试：登录成功。|테스트 12개 중 11개 통과했습니다.|\
            测试应该能通过。|测试通过环境变量读取配置。|テストは通るはずです。|テストのパスを変更しました。";
        for message in messages.split('|') {
            assert!(claims(message).is_empty(), "{message}: {:?}", claims(message));
        }
    }

    #[test]
    fn another_check_of_the_tests_is_a_claim_of_that_check() {
        for (message, kind) in
            [("The tests compile cleanly.", Kind::Build), ("The test files have no type errors.", Kind::Types)]
        {
            assert_eq!(Vec::from_iter(claims(message).iter().map(|claim| claim.kind)), [Some(kind)], "{message}");
        }
    }

    #[test]
    fn breadth_is_read() {
        let breadth = |message| claims(message)[0].breadth.clone();
        assert_eq!(breadth("The full test suite passes."), Breadth::Emphatic);
        assert_eq!(breadth("Fixed it and all 12 unit tests pass."), Breadth::All);
        assert_eq!(breadth("Fixed the bug; tests pass."), Breadth::Plain);
        assert_eq!(breadth("No type errors."), Breadth::Plain);
        assert_eq!(breadth("`cart.ts` has no type errors."), Breadth::Some(vec!["cart.ts".into()]));
        assert_eq!(breadth("The new parser tests pass."), Breadth::Some(vec!["new".into(), "parser".into()]));
    }
}
