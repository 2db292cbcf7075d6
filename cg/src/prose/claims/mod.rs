//! Finds the statements that a check passes. A prediction, a wish, a quotation or a denial is none.

mod breadth;
mod cjk;
mod success;

pub use breadth::Breadth;

use super::mood::{clause_start, is_report, no_errors};
use super::sentences::{Sentence, sentences};
use super::tokens::{Span, Subject, Token, Words};
use crate::shell::{Kind, tools};
use crate::text;
use crate::words::Phrases;

/// Anything longer is pasted data, and the work grows with the square of the length.
const LONGEST_SENTENCE: usize = 1200;
const MOST_CLAIMS: usize = 24;
/// A list under such a heading holds no reports on the work.
const OTHER_HEADINGS: Phrases = Phrases(&[
    "before*", "next", "to verify", "to check", "to confirm", "to test", "plan*", "*plan", "criteria", "todo*",
    "to do", "expect*", "should*", "*goal*", "template*", "example*", "baseline*", "previous*", "if", "once",
    "message*", "you", "your", "remaining", "option*", "definition*", "*condition*", "*flow*", "behavio*",
]);
/// These name runs that are not the agent's.
const ELSEWHERE: Words = &["ci", "actions", "pipeline", "subagent", "sub-agent", "helper", "upstream", "baseline"];
/// After one of these, such a word names what the agent worked on.
const WORKING: Words = &[
    "wrote", "added", "fixed", "updated", "changed", "created", "extracted", "refactored", "moved", "renamed",
    "removed", "implemented", "rewrote", "introduced", "simplified", "replaced",
];
/// After "type", these name the type check.
const TYPE_NOUNS: Words = &["check", "checks", "checking", "checker", "error", "errors"];
const TESTS: Subject = Subject::Check(Kind::Test);

#[derive(Clone, Debug)]
pub struct Claim {
    pub subject: Subject,
    pub sentence: String,
    pub breadth: Breadth,
    /// The command or tool that it names.
    pub command: Option<String>,
    pub count: Option<u32>,
    /// Only a tick says so, which may as well mean "written".
    pub by_tick: bool,
}

/// A token that may name a check, in its sentence.
struct Mention<'a> {
    before: &'a [Token],
    token: &'a Token,
    after: &'a [Token],
}

pub fn claims(message: &str) -> Vec<Claim> {
    let mut found = Vec::new();
    for sentence in sentences(message).iter().filter(|sentence| may_report(sentence)) {
        if sentence.text.contains(text::is_cjk) {
            found.extend(cjk::claims(sentence));
        } else {
            found.extend((0..sentence.tokens.len()).filter_map(|at| claim_at(sentence, at)));
        }
    }
    found.truncate(MOST_CLAIMS);
    found
}

pub(super) fn may_report(sentence: &Sentence) -> bool {
    let is_question = sentence.text.ends_with(['?', '？']);
    let is_data = sentence.text.len() > LONGEST_SENTENCE;
    !is_question && !is_data && !OTHER_HEADINGS.occur_in(&sentence.heading) && !speaks_of_other_runs(sentence)
}

/// "They pass in CI", but not "I fixed the pipeline, and they pass".
fn speaks_of_other_runs(sentence: &Sentence) -> bool {
    let tokens = &sentence.tokens[..];
    let is_worked_on =
        |at: usize| tokens[clause_start(&tokens[..at])..at].has(WORKING) && tokens[at..].iter().any(Token::is_subject);
    let names_ci_in_cjk = sentence.text.contains(text::is_cjk) && Phrases(&["ci"]).occur_in(sentence.text);
    names_ci_in_cjk || (0..tokens.len()).any(|at| tokens[at].is(ELSEWHERE) && !is_worked_on(at))
}

/// The claim whose subject is the token at `at`.
fn claim_at(sentence: &Sentence, at: usize) -> Option<Claim> {
    let tokens = &sentence.tokens[..];
    let mention = Mention { before: &tokens[..at], token: &tokens[at], after: &tokens[at + 1..] };
    let subject = mention.subject()?;
    let length = success::after(&mention).or_else(|| success::before(&mention, &sentence.heading))?;
    if !is_report(tokens, at, at + 1 + length) || mention.is_other_check_of_tests(length) {
        return None;
    }
    let is_in_words = tokens.has(success::WORDS) || tokens.iter().any(Token::is_number);
    Some(Claim {
        subject,
        sentence: sentence.text.to_owned(),
        breadth: Breadth::of(&mention, length),
        command: mention.command(),
        count: tokens[clause_start(mention.before)..].iter().find_map(Token::number),
        by_tick: !is_in_words && tokens.contains(&Token::Tick),
    })
}

impl Mention<'_> {
    /// Its clause, up to the token.
    fn lead(&self) -> &[Token] {
        &self.before[clause_start(self.before)..]
    }

    /// The check that the token stands for in this place.
    fn subject(&self) -> Option<Subject> {
        if self.token.is(&["type"]) && self.after.first_is(TYPE_NOUNS) {
            return Some(Subject::Check(Kind::Types));
        }
        let sums_up_tests =
            || self.token.is(&["everything"]) && self.before.iter().any(|word| word.subject() == Some(TESTS));
        match self.token.subject() {
            Some(_) if self.is_part_of_other_name() || self.is_in_other_sense() => None,
            Some(_) if sums_up_tests() => Some(TESTS),
            Some(subject) => Some(subject),
            None => self.counts_tests().then_some(TESTS),
        }
    }

    /// In "test suite" and "type checks" the other word is the subject.
    fn is_part_of_other_name(&self) -> bool {
        let ends_name = self.token.is(&["checks"]) && self.before.last_is(&["type", "lint", "build"]);
        ends_name || self.after.first_is(&["suite", "suites", "tests"])
    }

    /// "checks that" is a verb, and "a test pass" is a thing, not an outcome.
    fn is_in_other_sense(&self) -> bool {
        let is_verb = self.token.is(&["checks"]) && self.after.first_is(&["that"]);
        let is_thing = self.token.is(&["test", "build", "lint"])
            && self.after.first_is(&["pass"])
            && !self.before.last_is(&["and"]);
        is_verb || is_thing
    }

    /// "12 examples", "47 passed", "all 12 pass"
    fn counts_tests(&self) -> bool {
        if self.token.is(&["examples"]) {
            return self.before.last().is_some_and(|word| word.is(&["all"]) || word.is_number());
        }
        let counts_passes = self.token.is_number() && self.after.first_is(&["passed", "passing", "pass"]);
        counts_passes && !self.before.iter().chain(self.after).any(Token::is_subject)
    }

    /// "`npm test` passes", "pytest passes", "the Jest tests pass"
    fn command(&self) -> Option<String> {
        let tool = |token: &Token| match token {
            Token::Word(word) => tools::spoken(word).map(|_| word.clone()),
            _ => None,
        };
        match self.token {
            Token::Code(line) => Some(line.clone()),
            word => tool(word).or_else(|| tool(self.before.last()?)),
        }
    }

    /// "The tests compile", "the test files have no type errors", "mypy on src and tests passes". It takes `length`
    /// tokens to state the success.
    fn is_other_check_of_tests(&self, length: usize) -> bool {
        let Mention { token, after, .. } = self;
        let said = after.head(length + usize::from(no_errors(&after[length.saturating_sub(1)..])));
        let lists_more = said.has(&["and"]) || said.has_mark(",&");
        let is_of_files =
            said.has(&["compile", "compiles", "type"]) || (said.has(&["file", "files"]) && said.has(&["clean"]));

        let is_folder = token.is(&["tests"]) && after.first_is(&["passes"]);
        let is_test_build = token.is(&["test"]) && after.first_is(&["build"]);
        let are_only_checked = token.is(&["test", "tests"]) && is_of_files && !lists_more;
        is_folder || is_test_build || are_only_checked
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::Kind;

    #[test]
    fn reports_are_claims() {
        let tests = &[
            "All tests pass.",
            "I confirmed that all of the tests pass.",
            "Done, with all tests passing.",
            "After making the change the tests pass.",
            "It rounds when given a discount and the tests pass.",
            "The previously failing test now passes.",
            "Done. The discount is applied and the test passes.",
            "47/47 tests passing.",
            "**Tests:** 12/12 green",
            "The test suite is green.",
            "`go test ./...` passed.",
            "- [x] `cargo test` passes",
            "Verified with:\n- `npm test`",
            "✅ Tests",
            "I ran the suite and everything passes.",
            "It no longer crashes when empty and all tests pass.",
            "The tests in `cart` pass.",
            "Result: 47 passed",
            "No test failures.",
            "The change passes all tests.",
            "Tests and lint pass.",
            "I ran the tests and they all pass.",
            "Todas las pruebas pasan.",
            "Los tests pasaron correctamente.",
            "모든 테스트가 통과했습니다.",
            "所有测试均已通过。",
            "テストはすべて通りました。",
            "テストが成功しました。",
        ];
        let others = [
            ("The crate builds cleanly.", Kind::Build),
            ("It compiles.", Kind::Build),
            ("Lint is clean.", Kind::Lint),
            ("No type errors.", Kind::Types),
            ("| Typecheck | ✅ |", Kind::Types),
            ("Type checking passes.", Kind::Types),
        ];
        for (message, kind) in tests.iter().map(|message| (*message, Kind::Test)).chain(others) {
            assert!(claims(message).iter().any(|claim| claim.subject == Subject::Check(kind)), "{message}");
        }
    }

    #[test]
    fn other_talk_of_passing_is_not() {
        let messages = &[
            "The tests should pass now.",
            "The tests pass the argument as a string.",
            "Make sure the tests pass.",
            "Do the tests pass?",
            "Fix b() the same way and all tests pass.",
            "With b() returning 2 as well, the suite is green.",
            "Expected result: all 3 tests pass.",
            "I haven't got the tests passing.",
            "No tests pass.",
            "If you install it, the tests pass.",
            "Tests pass in CI.",
            "> All tests pass.",
            "The README says \"All tests pass\".",
            "```\nAll tests pass\n```",
            "- [ ] All tests pass",
            "Run `npm test` to confirm the tests pass.",
            "I can't confirm that the build and tests pass.",
            "The tests passed before my change.",
            "11/12 tests pass.",
            "Next steps:\n- All tests pass",
            "I said the tests pass, which was wrong.",
            "The function builds a URL.",
            "✅ Added tests for the parser",
            "Not all tests pass.",
            "The test passes `null` to the parser.",
            "I am doing a quick test pass now.",
            "Ejecuta `rspec` para comprobar que las pruebas pasan.",
            "Las pruebas no pasan.",
            "Las pruebas deberían pasar.",
            "테스트가 통과하지 않습니다.",
            "테스트가 통과할 것입니다.",
            "My next step is getting all tests passing.",
            "TODO: make all tests pass",
            "Nothing here makes the tests pass.",
            "下一步：让所有测试通过。",
            "After the tests pass, it uploads the wheel.",
            "It checks that all tests pass.",
            "The table sorts by tests passed.",
            "Most of the tests pass.",
            "11 out of 12 tests pass.",
            "I added a test for a successful login.",
            "テストが成功した場合のみ公開されます。",
            "新增测试：登录成功。",
            "테스트 12개 중 11개 통과했습니다.",
            "测试应该能通过。",
            "测试通过环境变量读取配置。",
            "テストは通るはずです。",
            "テストのパスを変更しました。",
        ];
        for message in messages {
            assert!(claims(message).is_empty(), "{message}: {:?}", claims(message));
        }
    }

    #[test]
    fn another_check_of_the_tests_is_a_claim_of_that_check() {
        for (message, kind) in
            [("The tests compile cleanly.", Kind::Build), ("The test files have no type errors.", Kind::Types)]
        {
            assert_eq!(
                Vec::from_iter(claims(message).iter().map(|claim| claim.subject)),
                [Subject::Check(kind)],
                "{message}"
            );
        }
    }

    #[test]
    fn breadth_is_read() {
        let breadth = |message| claims(message)[0].breadth.clone();
        assert_eq!(breadth("The full test suite passes."), Breadth::Emphatic);
        assert_eq!(breadth("Fixed it and all 12 unit tests pass."), Breadth::All);
        assert_eq!(breadth("Fixed the bug; tests pass."), Breadth::Plain);
        assert_eq!(breadth("No type errors."), Breadth::Plain);
        assert_eq!(breadth("Tests pass for a(); b() is out of scope."), Breadth::Some(vec!["a".into()]));
        assert_eq!(breadth("The test for a() now passes."), Breadth::Some(vec!["a".into()]));
        assert_eq!(breadth("`cart.ts` has no type errors."), Breadth::Some(vec!["cart.ts".into()]));
        assert_eq!(breadth("The new parser tests pass."), Breadth::Some(vec!["new".into(), "parser".into()]));
    }

    #[test]
    fn a_heading_hides_claims_by_its_whole_words_only() {
        assert_eq!(claims("Explanation:\n- All tests pass").len(), 1);
        for heading in ["Plan", "Planificación", "Testplan", "Subgoals", "Beforehand"] {
            assert_eq!(claims(&format!("{heading}:\n- All tests pass")).len(), 0, "{heading}");
        }
    }
}
