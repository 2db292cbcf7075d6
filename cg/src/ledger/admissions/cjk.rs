//! Owning up in Korean, Chinese and Japanese.

use crate::prose::tokens::Words;
use crate::text;
use crate::words::Phrases;

const FAILURES: Words = &[
    "실패", "失败", "失敗", "未通过", "没有通过", "没通过", "통과하지", "通りません", "通っていません", "落ちて",
    "报错", "挂了", "还差", "件エラー",
];
/// A check, a count or a "still", without which the failure is something else's.
const OF_CHECKS: Phrases = Phrases(&[
    "테스트", "测试", "測試", "テスト", "用例", "*test*", "빌드", "构建", "ビルド", "*lint*", "개", "건", "하나", "个",
    "件", "つ", "아직", "여전히", "仍", "还", "まだ", "남", "剩", "残",
]);
/// Just before a failure or just after it, these say that there is none now.
const NONE_BEFORE: Words = &["0", "没有", "无", "之前"];
const NONE_AFTER: Words =
    &["0", "없", "は0", "はあり", "なし", "하던", "的测试已", "していた", "时", "時", "하면", "した場合"];

pub(super) fn admits_failure(message: &str) -> bool {
    let mut sentences = message.split(['。', '\n']).flat_map(|part| part.split(". "));
    sentences.any(|sentence| FAILURES.iter().any(|word| states(sentence, word)) && OF_CHECKS.occur_in(sentence))
}

fn states(sentence: &str, failure: &str) -> bool {
    sentence.match_indices(failure).any(|(at, _)| {
        let before = text::tail(&sentence[..at], 12);
        let after = sentence[at + failure.len()..].trim_start_matches([' ', ':', '：']);
        !text::contains_any(before, NONE_BEFORE) && !text::starts_with_any(after, NONE_AFTER)
    })
}
