//! Claims in the plain forms of Korean, Chinese and Japanese, which have no spaces to find words by.

use super::claims::{Breadth, Claim};
use super::tokens::Sentence;
use crate::shell::Kind;
use crate::text::{self, mentions};

pub fn claims(sentence: &Sentence) -> Vec<Claim> {
    const SUBJECTS: [(Kind, &str); 4] = [
        (Kind::Test, "테스트|测试|測試|テスト|test"),
        (Kind::Build, "빌드|컴파일|构建|编译|構建|編譯|ビルド|コンパイル|build"),
        (Kind::Lint, "린트|lint|clippy|ruff|リント"),
        (Kind::Types, "타입 체크|타입 검사|类型检查|型別檢查|型チェック|tsc|mypy|typecheck"),
    ];
    const PASSED: &str = "통과|성공|通过|通過|成功|通りました|通ります|通って|通った|通ること|パス|合格|グリーン|全绿";
    const DOUBT: &str = "않|못|실패|없|것입니다|겁니다|거예요|해야|하면|되면|는지|여부|하도록|예상|주세요|세요|려면|전에|시키기|목표|다음 단계|대부분|부탁|\
        未|没|沒|不|应该|應該|如果|确保|確保|需要|才能|无法|無法|将|会|會|是否|请|請|可能|失败|失敗|之前|为了|预计|让|讓|下一步|待办|目标|目標|大部分|多数|\
        ません|ない|なかっ|はず|れば|たら|どうか|でしょう|ように|ください|思い|必要|予定|前は|させる|場合|とき|ほとんど|いただけ";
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
                let next = rest.trim_start_matches([' ', ':']);
                !(next.starts_with(char::is_alphabetic) || next.starts_with('`'))
                    || (text::opens_with(
                        rest,
                        "了|했|하였|합니다|해요|하고|하며|하는 것을 확인|됐|되었|됩니다|입니다|し|です|い|おり|を確認|済",
                    ) && !rest.starts_with("했을"))
            };
            let is_stated = |word: &str| {
                after.split_once(word).is_some_and(|(between, rest)| {
                    ends(rest) && !is_part(between) && (!text::among(word, "成功 성공") || is_filler(between))
                })
            };
            if PASSED.split('|').any(is_stated) {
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
                    by_tick: false,
                });
            }
        }
    }
    found
}

/// "11 of the 12", which is written with 中 or 중.
fn is_part(between: &str) -> bool {
    between.split_once(['中', '중']).is_some_and(|(total, part)| {
        let number = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
        !number(part).is_empty() && number(part) != number(total)
    })
}

/// Whether nothing else stands between a check and "success" that could be what succeeded, such as a login.
fn is_filler(between: &str) -> bool {
    const FILLERS: &str = "全部 均 都 已经 已 也 运行 执行 用例 套件 个 现在 和 すべて 全て 正常 無事 実行 スイート 件 は も が に と \
        모두 전부 정상적으로 실행 스위트 개 가 는 도 를 이 와 에 및 测试 构建 テスト ビルド 테스트 빌드";
    let rest = FILLERS.split_whitespace().fold(between.to_owned(), |rest, filler| rest.replace(filler, ""));
    !rest.contains(|c: char| text::is_cjk(c) && c.is_alphabetic())
}
