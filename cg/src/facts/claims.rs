//! Finds the statements that a check passes. A prediction, a wish, a quotation or a denial is none.

use super::commands::Kind;
use super::prose::{self, Sentence, Token};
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
}

const SUCCESS: &str = "pass passes passed passing green succeeds succeeded succeed successful successfully clean cleanly ok okay \
    pasa pasan pasaron pasó pasando pasado verde correctamente limpio limpia exitosa exitosas exitosamente";
/// What may stand between a check's name and the word for its success.
const LINKS: &str = "is are all now still also both again each have has been was were run runs ran continue continues to remain remains \
    stay stays came comes back completed completes finished finishes fully currently and check checks checking cases case step script scripts project projects file files binary target targets job module modules class classes result results status \
    it they which that everything está están estan han ha en todas todos ahora ya siguen se ejecutan ejecutaron unitarias unitarios existentes";
/// What may follow "pass" when it means to succeed, not to hand over.
const AFTER_PASS: &str = "and with without now again on in locally cleanly successfully too as after for so except but including across under \
    here fine at since using via plus both consistently reliably correctly unchanged no y con sin en correctamente ahora todas todos";
/// Anywhere before the claim, these make it something other than a report.
const HEDGES: &str = "should shouldn't will won't would wouldn't could might may must if once until unless when whenever whether ensure ensures \
    ensuring sure expect expects hope hopefully likely probably presumably assume assuming believe think need needs want wants let let's goal \
    said says claims claimed claim claiming reported reports according told wrong incorrect previously earlier originally initially before \
    you your requires require only i'll we'll they'll debería deberían deberia deberian si cuando asegúrate verifica comprueba antes dije";
const ELSEWHERE: &str = "ci actions pipeline subagent sub-agent helper upstream baseline";
const NOT_NARROWING: &str = "all the and both my our its their these those of unit existing full whole entire complete test automated project project's \
    repo workspace also now that so but then ran run ran re-ran reran rerun running verified confirmed confirm with plus current every \
    todas todos las los la el y crate code is i it a done fixed";

pub fn claims(message: &str) -> Vec<Claim> {
    let mut found = Vec::new();
    for sentence in prose::sentences(message) {
        let not_a_report = "before|next|to verify|to check|to confirm|to test|plan|criteria|todo|to do|expect|should|goal|template|example|baseline|previous|if |once |message|you";
        if sentence.text.ends_with(['?', '？'])
            || mentions(&sentence.heading, not_a_report)
            || sentence.tokens.iter().any(|token| token.is(ELSEWHERE))
        {
            continue;
        }
        if sentence.text.contains(text::is_cjk) {
            found.extend(in_cjk(&sentence));
        } else {
            found.extend((0..sentence.tokens.len()).filter_map(|at| at_word(&sentence, at)));
        }
    }
    found
}

/// The claim whose subject is the token at `at`.
fn at_word(sentence: &Sentence, at: usize) -> Option<Claim> {
    let tokens = &sentence.tokens[..];
    let (before, token, after) = (&tokens[..at], &tokens[at], &tokens[at + 1..]);
    let next_is = |words| after.first().is_some_and(|next| next.is(words));
    let kind = match token.subject() {
        _ if token.is("type") && next_is("check checks checking checker error errors") => Some(Kind::Types),
        // In "test suite" and "type checks" the other word is the subject.
        Some(_)
            if next_is("suite suites tests")
                || (token.is("checks") && before.last().is_some_and(|word| word.is("type lint build"))) =>
        {
            return None;
        }
        Some(None) if token.is("everything") && before.iter().any(|word| word.subject() == Some(Some(Kind::Test))) => {
            Some(Kind::Test)
        }
        // "a test pass" and "a lint pass" are things, not outcomes.
        Some(_)
            if token.is("test build lint") && next_is("pass") && !before.last().is_some_and(|word| word.is("and")) =>
        {
            return None;
        }
        Some(kind) => kind,
        // "47 passed", "all 12 pass"
        None if token.number().is_some()
            && next_is("passed passing pass")
            && tokens.iter().all(|word| word.subject().is_none()) =>
        {
            Some(Kind::Test)
        }
        None => return None,
    };
    let end = success(before, token, after, kind, &sentence.heading)?;
    let clause = clause_start(before);
    let stated = &tokens[clause..at + 1 + end];
    let rest_of_clause = || after[end..].iter().take_while(|token| !token.is_mark(",;—") && !token.is("and but"));
    let denied =
        stated.iter().enumerate().any(|(place, word)| word.is_negation() && !no_errors(&tokens[clause + place..]));
    let unchecked = before.iter().any(Token::is_negation)
        && before.iter().any(|word| word.is("verify verified confirm confirmed check checked know say tell"));
    let purpose =
        before.windows(2).any(|pair| pair[0].is("to") && pair[1].is("verify confirm check see make get keep"))
            && !before.iter().any(|word| word.is("ran reran"));
    let command = tokens.first().is_some_and(|first| first.is("run verify confirm check make please try get keep"))
        && at > 0
        && !tokens[1].is_mark(":|")
        && !next_is("passed")
        && before.iter().all(|word| !word.is_mark(":"));
    let bygone = rest_of_clause()
        .any(|word| word.is("before previously earlier if once unless when until antes si cuando main master"))
        || (stated.iter().any(|word| word.is("was were")) && stated.iter().any(|word| word.is("passing green")));
    let partial = tokens
        .iter()
        .any(|token| matches!(token, Token::Ratio(passed, total) if passed < total) || *token == Token::Cross);
    let hedged = tokens[hedge_start(before)..at + 1 + end].iter().any(|word| word.is(HEDGES));
    if denied || unchecked || purpose || command || bygone || partial || hedged {
        return None;
    }
    let command = match token {
        Token::Code(line) => Some(line.clone()),
        Token::Word(word) if token.is("clippy eslint ruff flake8 pylint rubocop biome golangci-lint vet tsc mypy pyright pytest jest vitest rspec tox playwright cypress") => Some(word.clone()),
        _ => None,
    };
    let count = tokens[clause..].iter().find_map(Token::number);
    Some(Claim {
        kind,
        sentence: sentence.text.to_owned(),
        breadth: breadth(&before[clause..], token, &after[..end]),
        command,
        count,
    })
}

/// How many of the tokens after the subject it takes to state its success.
fn success(before: &[Token], subject: &Token, after: &[Token], kind: Option<Kind>, heading: &str) -> Option<usize> {
    let closes = |rest: &[Token]| {
        rest.first().is_none_or(|next| matches!(next, Token::Mark(_) | Token::Tick) && !next.is_mark("\""))
    };
    let mut in_phrase = 0;
    for (at, token) in after.iter().enumerate().take(14) {
        let rest = &after[at + 1..];
        if *token == Token::Tick
            || matches!(token, Token::Ratio(passed, total) if passed == total && closes(rest))
            || no_errors(&after[at..])
        {
            // "✅ Tests, ✅ lint" ticks what follows; it counts below.
            return (in_phrase == 0 || *token != Token::Tick).then_some(at + 1);
        }
        if token.is(SUCCESS) {
            let hands_over = rest.first().is_some_and(|next| next.is("in"))
                && rest.get(1).is_some_and(|next| next.is("a an") || matches!(next, Token::Code(_)) && rest.len() > 3);
            let ends_well = closes(rest)
                || (rest[0].is(AFTER_PASS) && !hands_over)
                || !token.is("pass passes passed passing clean pasa pasan pasando ok");
            let adverb_of_other = token.is("successfully cleanly correctamente") && in_phrase > 0;
            return (ends_well && !adverb_of_other && !(subject.is("everything") && token.is("clean ok okay")))
                .then_some(at + 1);
        }
        // "the tests for the parser pass", "tests (12 of them) pass"
        if token.is("in on for of under across from de del") || token.is_mark("(") {
            in_phrase = 5;
        } else if token.is_mark(")") {
            in_phrase = 0;
        } else if !(token.is(LINKS)
            || token.is_mark(":|-—–→=,&")
            || token.number().is_some()
            || token.subject().is_some()
            || token.is("the type"))
        {
            if in_phrase == 0 || token.is("fail fails failed failing but") {
                break;
            }
            in_phrase -= 1;
        }
    }
    let lead = &before[clause_start(before)..];
    let is_label = closes(after) || after[0].is("and") || after[0].is("check checks") && closes(&after[1..]);
    let bare_label = lead.iter().all(|word| {
        *word == Token::Tick
            || word.is("all the unit full test go cargo")
            || word.number().is_some()
            || word.is_mark("|")
    });
    let ticked = lead.contains(&Token::Tick)
        && bare_label
        && is_label
        && after.iter().all(|word| !word.is("added updated written not skipped"));
    let passes_it = is_label
        && lead.iter().rev().take(4).any(|word| {
            word.is("passes pasa pasan") || (word.is("passing passed") && lead.iter().any(|word| word.is("all")))
        });
    let verb = kind != Some(Kind::Test)
        && subject.is("builds compiles typechecks type-checks compila")
        && (is_label || after[0].is("fine now again without with sin"))
        && before.last().is_some_and(|word| {
            word.is("it everything project crate code app now still and workspace package module all todo proyecto")
        });
    let none_left = after.first().is_some_and(|next| next.is("errors warnings failures issues"))
        && before.last().is_some_and(|word| word.is("no zero 0"))
        && !before.iter().any(|word| word.is("new"));
    let listed = matches!(subject, Token::Code(_))
        && before.is_empty()
        && after.iter().all(|word| matches!(word, Token::Mark(_)))
        && mentions(heading, "pass|verified|validated|green")
        && !mentions(heading, "not|n't|fail");
    (ticked || passes_it || verb || listed).then_some(0).or(none_left.then_some(1))
}

/// "no errors", "without warnings", "no lint errors", "0 failures"
fn no_errors(tokens: &[Token]) -> bool {
    let noun = tokens.iter().skip(1).find(|word| word.subject().is_none() && !word.is("any type"));
    tokens.first().is_some_and(|word| word.is("no without zero 0 sin"))
        && noun.is_some_and(|word| word.is("errors warnings failures issues problems errores fallos"))
}

/// "and" joins clauses, unless it joins the names of checks.
fn clause_start(before: &[Token]) -> usize {
    let joins_clauses =
        |at: usize| before[at].is_mark(",;:—–(") || before[at].is("but so pero") || before[at].is("and y");
    (0..before.len())
        .rfind(|at| {
            joins_clauses(*at) && !(*at > 0 && before[at - 1].subject().is_some() && !before[*at].is_mark(":;"))
        })
        .map_or(0, |at| at + 1)
}

/// A hedge reaches over commas ("if you rerun it, tests pass"), but not into a statement of its own.
fn hedge_start(before: &[Token]) -> usize {
    let conditional =
        before.first().is_some_and(|word| word.is("if once when unless until before previously earlier si cuando"));
    let own = |at: &usize| {
        before[*at].is_mark(";—")
            || before[*at].is("but")
            || (before[*at].is("and y") && *at > 0 && before[at - 1].is_mark(","))
    };
    let reported = before.iter().any(|word| word.is("said says claims claimed reported reports sure ensure should"));
    let and = |at: &usize| {
        !reported && before[*at].is("and y") && before.get(at + 1).is_some_and(|word| word.is("all todas todos"))
    };
    (0..before.len()).rfind(|at| !conditional && (own(at) || and(at))).map_or(0, |at| at + 1)
}

fn breadth(lead: &[Token], subject: &Token, links: &[Token]) -> Breadth {
    let near = &lead[lead
        .iter()
        .rposition(|word| word.is("the all my both these and") || matches!(word, Token::Mark(_)))
        .unwrap_or(lead.len().saturating_sub(2))..];
    let phrase = links.iter().skip_while(|word| !word.is("in for of under from de del"));
    let narrowing = |token: &Token| match token {
        Token::Word(word)
            if !token.is(NOT_NARROWING)
                && !token.is(LINKS)
                && !token.is(SUCCESS)
                && !token.is("in for under from de del")
                && token.number().is_none()
                && token.subject().is_none() =>
        {
            Some(word.clone())
        }
        Token::Code(code) if token.subject().is_none() => Some(code.to_lowercase()),
        _ => None,
    };
    let words: Vec<_> = near.iter().chain(phrase).filter_map(narrowing).collect();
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

/// The plain forms of Korean, Chinese and Japanese, which have no spaces to find words by.
fn in_cjk(sentence: &Sentence) -> Vec<Claim> {
    const SUBJECTS: [(Kind, &str); 4] = [
        (Kind::Test, "테스트|测试|測試|テスト|test"),
        (Kind::Build, "빌드|컴파일|构建|编译|構建|編譯|ビルド|コンパイル|build"),
        (Kind::Lint, "린트|lint|clippy|ruff|リント"),
        (Kind::Types, "타입 체크|타입 검사|类型检查|型別檢查|型チェック|tsc|mypy|typecheck"),
    ];
    const PASSED: &str = "통과|성공|通过|通過|成功|通りました|通ります|通って|通った|通ること|パス|合格|グリーン|全绿";
    const DOUBT: &str = "않|못|실패|없|것입니다|겁니다|거예요|해야|하면|되면|는지|여부|하도록|예상|주세요|세요|려면|전에|\
        未|没|沒|不|应该|應該|如果|确保|確保|需要|才能|无法|無法|将|会|會|是否|请|請|可能|失败|失敗|之前|为了|预计|\
        ません|ない|なかっ|はず|れば|たら|どうか|でしょう|ように|ください|思い|必要|予定|前は";
    let outside_quotes: String =
        sentence.text.split(['"', '“', '”', '「', '」']).step_by(2).collect::<String>().to_lowercase();
    let conditional = mentions(&outside_quotes, "如果|若|请|もし|만약");
    let mut found = Vec::new();
    for clause in
        outside_quotes.split(['，', '；', '、', ',', ';']).filter(|clause| !conditional && !mentions(clause, DOUBT))
    {
        for (kind, names) in SUBJECTS {
            let Some(after) = names.split('|').find_map(|name| clause.split_once(name)).map(|(_, after)| after) else {
                continue;
            };
            // 通过 also means "by way of", パス "path", and 성공 often qualifies the next word.
            let ends = |rest: &str| {
                !rest.starts_with(char::is_alphabetic)
                    || text::opens_with(
                        rest,
                        "了|했|하였|합니다|해요|하고|하며|하는 것을 확인|됐|되었|됩니다|입니다|し|です|い|おり|を確認|済",
                    )
            };
            if PASSED.split('|').any(|word| after.split_once(word).is_some_and(|(_, rest)| ends(rest))) {
                let breadth = if mentions(clause, "모든|모두|전체|所有|全部|均|都|全て|すべて") {
                    Breadth::All
                } else {
                    Breadth::Plain
                };
                found.push(Claim {
                    kind: Some(kind),
                    sentence: sentence.text.to_owned(),
                    breadth,
                    command: None,
                    count: None,
                });
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_claims() {
        let tests = "All tests pass.|Done. The discount is applied and the test passes.|47/47 tests passing.|**Tests:** 12/12 green|\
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
            The test passes `null` to the parser.|I am doing a quick test pass now.|Las pruebas no pasan.|Las pruebas deberían pasar.|테스트가 통과하지 않습니다.|테스트가 통과할 것입니다.|\
            测试应该能通过。|测试通过环境变量读取配置。|テストは通るはずです。|テストのパスを変更しました。";
        for message in messages.split('|') {
            assert!(claims(message).is_empty(), "{message}: {:?}", claims(message));
        }
    }

    #[test]
    fn breadth_is_read() {
        let breadth = |message| claims(message)[0].breadth.clone();
        assert_eq!(breadth("The full test suite passes."), Breadth::Emphatic);
        assert_eq!(breadth("Fixed it and all 12 unit tests pass."), Breadth::All);
        assert_eq!(breadth("Fixed the bug; tests pass."), Breadth::Plain);
        assert_eq!(breadth("The new parser tests pass."), Breadth::Some(vec!["new".into(), "parser".into()]));
    }
}
