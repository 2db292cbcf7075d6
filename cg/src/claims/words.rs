//! A sentence as words, and the small vocabulary in which a claim can be stated.
//!
//! The vocabulary is closed. A word that is not in it makes a claim less plain, so a gap costs a block and never
//! causes one.

use crate::ledger::GitVerb;
use crate::shell::{Invocation, Kind, Role, tools};
use crate::text::is_cjk;

/// Words in lower case, with a space between each two.
pub type List = &'static str;

const TOPICS: [(Topic, List); 7] = [
    (Topic::Check(Kind::Test), "test tests suite suites specs prueba pruebas 테스트 测试 測試 テスト"),
    (Topic::Check(Kind::Build), "build builds compile compiles compilation compila 빌드 컴파일 构建 编译 ビルド"),
    (Topic::Check(Kind::Lint), "lint linter linters linting 린트 リント"),
    (Topic::Check(Kind::Types), "typecheck typechecks typechecking types typescript tipos 타입 类型检查 型チェック"),
    (Topic::AnyCheck, "checks everything comprobaciones"),
    (Topic::Git(GitVerb::Commit), "commit committed"),
    (Topic::Git(GitVerb::Push), "push pushed"),
];
pub const SUCCESS: List = "pass passes passed passing green succeed succeeds succeeded successful successfully clean \
    cleanly ok pasa pasan pasaron pasó verde correctamente 통과 성공 通过 通過 成功 通り 通っ 合格 パス";
pub const FAILURE: List = "fail fails failed failing failure failures error errors warning warnings offenses red \
    broken rejected denied refused exits timed skipped untested unverified ❌ ⚠ falla fallan falló fallando errores \
    rojo 실패 失败 失敗 未通过 报错 エラー ません";
pub const NEGATION: List = "not no never none nothing neither cannot unable without zero 0 sin 没 未 无 不 않 못 없";
/// These make a sentence a condition, a guess, an aim or someone else's report.
pub const HEDGE: List = "if when whenever once until unless whether before should will would could might may must \
    i'll ensure sure expect expected hope likely probably assume believe think need needs want said says claims \
    according told earlier originally you your ci subagent next plan todo goal criteria si cuando debería \
    deberían antes 如果 应该 请 はず れば たら 場合 하면";
pub const BUT: List = "but though although however yet except apart aside besides modulo bar whereas while \
    otherwise only pero excepto salvo 지만 다만 但 不过 除 ただし しかし ですが ましたが ますが";
pub const AND: List = "and & so y plus 和 と 및 고";
pub const PLACE: List = "in on for of under across from to de del en";
pub const ALL: List = "all every both each suite everything todas todos 모든 모두 전부 所有 全部 均 都 全て すべて";
pub const WHOLE: List = "full whole entire complete 전체";
pub const ARTICLE: List = "the my our its their las los la el";
/// These add nothing to a claim, wherever in it they stand.
pub const FILLER: List = "is are was were has have been now still also too really again it it's they them i i've run runs \
    ran continue continues remain remains came come comes back reports completes finished fully locally fine unit \
    e2e spec check checking cases examples script task project projects solution crate code module repo workspace \
    packages está están ya se 가 는 도 를 이 개 에 했 합니다 습니다 실행 已 经 也 了 个 运行 单元 は も が に の 件 し ました \
    ています ます です";

/// What a word or a command names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Check(Kind),
    /// Checks in general, or a command that could run any.
    AnyCheck,
    Git(GitVerb),
}

/// A word in lower case, a span of code, or a mark such as a comma.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub is_code: bool,
    pub topic: Option<Topic>,
}

pub fn words(sentence: &str) -> Vec<Word> {
    let sentence = sentence.to_lowercase().replace('’', "'").replace("[x]", "✅").replace("type-check", "typecheck");
    let sentence = sentence.replace("type check", "typecheck").replace("type error", "typecheck error");
    let mut rest = sentence.trim_start_matches(['-', '*', '+', '•', '#', ' ']);
    let mut found = Vec::new();
    while let Some(first) = rest.chars().next() {
        let (text, after) = rest.split_at(length_of_first(rest, first));
        rest = after;
        found.extend(match first {
            '`' => Some(Word::code(text.trim_matches('`'))),
            '✅' | '✓' | '✔' | '🟢' => Some(Word::plain("✅")),
            '❌' | '✗' | '✘' | '🔴' => Some(Word::plain("❌")),
            '，' | '、' => Some(Word::plain(",")),
            _ => (first.is_alphanumeric() || "\"“「,;:：|()—–-&⚠".contains(first)).then(|| Word::plain(text)),
        });
    }
    found
}

/// The bytes of the first word. Korean, Chinese and Japanese have no spaces to go by, so the vocabulary parts theirs.
fn length_of_first(text: &str, first: char) -> usize {
    let width = first.len_utf8();
    let closing = [('`', '`'), ('"', '"'), ('“', '”'), ('「', '」')].into_iter().find(|(open, _)| *open == first);
    if let Some((_, close)) = closing {
        text[width..].find(close).map_or(width, |at| width + at + close.len_utf8())
    } else if is_cjk(first) {
        let lists = [SUCCESS, FAILURE, NEGATION, HEDGE, BUT, AND, ALL, WHOLE, FILLER].into_iter();
        let known = lists.chain(TOPICS.map(|(_, list)| list)).flat_map(|list| list.split(' '));
        known.filter(|word| text.starts_with(word)).map(str::len).max().unwrap_or(width)
    } else if first.is_alphanumeric() {
        let end = text.find(|c: char| is_cjk(c) || !(c.is_alphanumeric() || "'_-/.".contains(c)));
        text[..end.unwrap_or(text.len())].trim_end_matches(['.', '\'', '-', '_', '/']).len()
    } else {
        width
    }
}

impl Word {
    fn plain(text: &str) -> Word {
        // "The build's green"
        let text =
            text.strip_suffix("'s").filter(|stem| TOPICS.iter().any(|(_, list)| has(list, stem))).unwrap_or(text);
        let listed = TOPICS.iter().find(|(_, list)| has(list, text)).map(|(topic, _)| *topic);
        Word { text: text.to_owned(), is_code: false, topic: listed.or_else(|| tools::spoken(text).map(Topic::Check)) }
    }

    fn code(line: &str) -> Word {
        let words = line.rsplit("&&").next().and_then(shlex::split).unwrap_or_default();
        let command = &words[words.iter().take_while(|word| word.contains('=')).count()..];
        let topic = match Invocation::of_words(command).role() {
            Role::Check { kind, .. } => Some(Topic::Check(kind)),
            // One bare word in backticks is more likely a name than a command.
            Role::Opaque if command.len() > 1 || line.starts_with("./") => Some(Topic::AnyCheck),
            _ => None,
        };
        Word { text: line.to_owned(), is_code: true, topic }
    }

    pub fn is(&self, list: List) -> bool {
        !self.is_code && has(list, &self.text)
    }

    pub fn is_any(&self, lists: &[List]) -> bool {
        lists.iter().any(|list| self.is(list))
    }

    pub fn is_negation(&self) -> bool {
        self.is(NEGATION) || self.text.ends_with("n't")
    }

    /// The two numbers of `11/12`.
    pub fn ratio(&self) -> Option<(u32, u32)> {
        let (part, whole) = self.text.split_once('/')?;
        part.parse().ok().zip(whole.parse().ok())
    }

    pub fn number(&self) -> Option<u32> {
        self.text.parse().ok().or(self.ratio().map(|(part, _)| part))
    }

    /// Whether it parts two clauses.
    pub fn is_break(&self) -> bool {
        self.is_any(&[", ; : ： | ( ) — – - ✅", AND, BUT])
    }

    /// Whether it is outside the vocabulary, as a name or an adjective is.
    pub fn is_unknown(&self) -> bool {
        let is_listed = self.is_any(&[SUCCESS, FAILURE, NEGATION, HEDGE, PLACE, ALL, WHOLE, ARTICLE, FILLER, "with"]);
        !is_listed && !self.is_break() && self.topic.is_none() && self.number().is_none()
    }
}

pub fn any_of(words: &[Word], list: List) -> bool {
    words.iter().any(|word| word.is(list))
}

fn has(list: List, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
