//! Claims in the plain forms of Korean, Chinese and Japanese, which have no spaces to find words by.

use super::{Breadth, Claim};
use crate::prose::sentences::Sentence;
use crate::prose::tokens::{Subject, Words};
use crate::shell::Kind;
use crate::text;
use crate::words::Phrases;

const SUBJECTS: [(Kind, Words); 4] = [
    (Kind::Test, &["테스트", "测试", "測試", "テスト", "test"]),
    (Kind::Build, &["빌드", "컴파일", "构建", "编译", "構建", "編譯", "ビルド", "コンパイル", "build"]),
    (Kind::Lint, &["린트", "lint", "clippy", "ruff", "リント"]),
    (Kind::Types, &["타입 체크", "타입 검사", "类型检查", "型別檢查", "型チェック", "tsc", "mypy", "typecheck"]),
];
const PASSED: Words = &[
    "통과", "성공", "通过", "通過", "成功", "通りました", "通ります", "通って", "通った", "通ること", "パス", "合格",
    "グリーン", "全绿",
];
/// Of those, these often qualify another thing, such as a login.
const SUCCESS: Words = &["成功", "성공"];
/// After a word for passing, these make it the clause's verb.
const VERB_ENDINGS: Words = &[
    "了", "했", "하였", "합니다", "해요", "하고", "하며", "하는 것을 확인", "됐", "되었", "됩니다", "입니다", "し",
    "です", "い", "おり", "を確認", "済",
];
/// These make a whole sentence a condition or a request.
const CONDITIONS: Phrases = Phrases(&["如果", "若", "请", "もし", "만약"]);
/// These make a clause a denial, a guess or an aim.
const DOUBTS: Phrases = Phrases(&[
    "않", "못", "실패", "없", "것입니다", "겁니다", "거예요", "해야", "하면", "되면", "는지", "여부", "하도록", "예상",
    "주세요", "세요", "려면", "전에", "시키기", "목표", "다음 단계", "대부분", "부탁", "未", "没", "沒", "不", "应该",
    "應該", "如果", "确保", "確保", "需要", "才能", "无法", "無法", "将", "会", "會", "是否", "请", "請", "可能",
    "失败", "失敗", "之前", "为了", "预计", "让", "讓", "下一步", "待办", "目标", "目標", "大部分", "多数", "ません",
    "ない", "なかっ", "はず", "れば", "たら", "どうか", "でしょう", "ように", "ください", "思い", "必要", "予定",
    "前は", "させる", "場合", "とき", "ほとんど", "いただけ",
]);
const ALL: Phrases = Phrases(&["모든", "모두", "전체", "所有", "全部", "均", "都", "全て", "すべて"]);
/// What may stand between a check and its success.
const FILLERS: Words = &[
    "全部", "均", "都", "已经", "已", "也", "运行", "执行", "用例", "套件", "个", "现在", "和", "すべて", "全て",
    "正常", "無事", "実行", "スイート", "件", "は", "も", "が", "に", "と", "모두", "전부", "정상적으로", "실행",
    "스위트", "개", "가", "는", "도", "를", "이", "와", "에", "및", "测试", "构建", "テスト", "ビルド", "테스트",
    "빌드",
];

pub(super) fn claims(sentence: &Sentence) -> Vec<Claim> {
    let outside_quotes = sentence.text.split(['"', '“', '”', '「', '」']).step_by(2).collect::<String>().to_lowercase();
    if CONDITIONS.occur_in(&outside_quotes) {
        return Vec::new();
    }
    let mut found = Vec::new();
    for clause in outside_quotes.split(['，', '；', '、', ',', ';']).filter(|clause| !DOUBTS.occur_in(clause)) {
        let passing = SUBJECTS.iter().filter(|(_, names)| says_it_passes(clause, names));
        found.extend(passing.map(|(kind, _)| Claim {
            subject: Subject::Check(*kind),
            sentence: sentence.text.to_owned(),
            breadth: if ALL.occur_in(clause) { Breadth::All } else { Breadth::Plain },
            command: None,
            count: None,
            by_tick: false,
        }));
    }
    found
}

fn says_it_passes(clause: &str, names: Words) -> bool {
    let Some((_, after_name)) = names.iter().find_map(|name| clause.split_once(name)) else { return false };
    PASSED.iter().any(|word| {
        let Some((between, rest)) = after_name.split_once(word) else { return false };
        let may_be_anothers = SUCCESS.contains(word) && !is_filler(between);
        ends_statement(rest) && !is_part(between) && !may_be_anothers
    })
}

/// 通过 also means "by way of", パス "path", and 성공 often qualifies the next word.
fn ends_statement(rest: &str) -> bool {
    let goes_on = rest.trim_start_matches([' ', ':']).starts_with(|c: char| c.is_alphabetic() || c == '`');
    let is_guess = rest.starts_with("했을");
    !goes_on || (text::starts_with_any(rest, VERB_ENDINGS) && !is_guess)
}

/// "11 of the 12", which is written with 中 or 중.
fn is_part(between: &str) -> bool {
    between.split_once(['中', '중']).is_some_and(|(total, part)| {
        let number = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
        !number(part).is_empty() && number(part) != number(total)
    })
}

/// Whether nothing stands between a check and "success" that could be what succeeded.
fn is_filler(between: &str) -> bool {
    let rest = FILLERS.iter().fold(between.to_owned(), |rest, filler| rest.replace(filler, ""));
    !rest.contains(|c: char| text::is_cjk(c) && c.is_alphabetic())
}
