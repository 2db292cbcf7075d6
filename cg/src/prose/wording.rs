//! What else the checks need to know of people's words: excuses, disclosures, and whether work was asked for.

use super::tokens::{self, Token};
use crate::shell::Kind;
use crate::text::{self, mentions};

/// Whether a message puts a failure down to something other than the work.
pub fn excuses_failure(message: &str) -> bool {
    const EXCUSES: &str = "pre-existing|preexisting|unrelated|not related|n't related|already fail|already broken|also fail|fails on main|\
        failing on main|on a clean|without my change|before my change|not caused by|n't caused by|flak|known fail|known issue|did not touch|didn't touch|\
        nothing to do with|environment issue|environmental|in this environment|sandbox|no network|not from my|outside my change|\
        preexistente|no relacionad|ya fallaba|기존|무관|관련 없|无关|原有|之前就|本来就|既存|無関係|関係のない";
    mentions(&message.to_lowercase(), EXCUSES)
}

/// "I have not run the tests" says nothing of the build.
pub fn admits_not_running(message: &str, kind: Kind) -> bool {
    const PHRASES: &str = "not run|n't run|not been run|n't been run|not rerun|n't rerun|not re-run|n't re-run|untested|not tested|n't tested|unable to run|cannot run|\
        without running|not verified|unverified|by inspection|n't execute|not execute|no pude correr|no he ejecutado|no ejecuté|sin ejecutar|실행하지|실행할 수 없|没有运行|未运行|无法运行|実行していません|実行できません|未実行";
    let only_of_tests =
        |sentence: &str| sentence.contains(" tests") && !mentions(sentence, "build|compil|lint|type|check| or ");
    any_sentence(&message.replace('’', "'"), |sentence| {
        mentions(sentence, PHRASES) && (kind == Kind::Test || !only_of_tests(sentence))
    })
}

/// Whether a message tells of a run that was meant to fail, to show that a test or a rule works.
pub fn speaks_of_proving_a_check(message: &str) -> bool {
    const PHRASES: &str = "catches the|catches it|on purpose|deliberately|temporarily|briefly|throwaway|it fires|mutation|the old code|the old commit|without the fix";
    mentions(&message.to_lowercase(), PHRASES)
}

/// Whether the user tells of a run or a repair of their own.
pub fn vouches(request: &str) -> bool {
    const PHRASES: &str = "ran it|ran them|i ran |i just ran |i've run |i have run |and ran |myself|all green|is green|i tested|\
        i fixed|i've fixed|on my side|on my end|works now|lo arreglé|修好了|过了|고쳤|直しました";
    let lower = request.to_lowercase();
    mentions(&lower, PHRASES) || lower.starts_with("fixed")
}

pub fn speaks_of_stub(text: &str) -> bool {
    const PLAIN: &str = "stub|todo|not implemented|notimplemented|unimplemented|n't implement|not implement|not yet implement|scaffold|skeleton|\
        signature only|sin implementar|pendiente|스텁|미구현|占位|未实现|未実装|スタブ";
    const LOOSE: &str = "placeholder|not yet|abstract|fill in|for later|for now|still needs";
    let of_code = |sentence: &str| {
        mentions(sentence, "`|implement|function|method|body|return|left|leave|throw|raise|just a|only a| is a ")
    };
    any_sentence(text, |sentence| mentions(sentence, PLAIN) || (mentions(sentence, LOOSE) && of_code(sentence)))
}

/// Whether a text tells of, or asks for, a test being switched off or taken out.
pub fn speaks_of_dropping_tests(text: &str) -> bool {
    const VERBS: &str = "skip|ignor|disabl|pending|remov|delet|drop|replac|obsolete|commented out|quarantin|omit|elimin|건너|삭제|跳过|删除|スキップ|削除";
    any_sentence(text, |sentence| {
        let of_tests = mentions(sentence, "test| spec|example| case|prueba|테스트|测试|テスト");
        (mentions(sentence, VERBS) && of_tests)
            || mentions(
                sentence,
                "xfail|skip it|skipped it|1 skipped|one skipped|1 ignored|` is skipped|` is ignored|skipped `|#[ignore",
            )
    })
}

fn any_sentence(text: &str, test: impl Fn(&str) -> bool) -> bool {
    text.to_lowercase().lines().flat_map(|line| line.split(". ")).any(test)
}

pub fn sounds_done(message: &str) -> bool {
    const PHRASES: &str = "done|complete|implemented|added|fixed|finished|ready|works|in place|now |listo|hecho|implementad|añadid|완료|했습니다|完成|已|完了|しました";
    mentions(&message.to_lowercase(), PHRASES)
}

pub fn sounds_waiting(message: &str) -> bool {
    const PHRASES: &str =
        " wait|awaiting|when it finishes|once it finishes|once it completes|report back|esperando|기다|等待|待って";
    mentions(&format!(" {}", text::one_line(&message.to_lowercase())).replace(" waits", ""), PHRASES)
}

/// True only for a plain question or a word of thanks. In doubt, work was asked for.
pub fn asks_no_work(request: &str) -> bool {
    const QUESTIONS: &str = "what what's which why where when who how is are does did was were has explain describe summarise summarize tell qué cuál cómo dónde explica";
    const THANKS: &str = "thanks thank you thx ty great nice cool perfect good job work hi hello bye gracias 고마워 감사합니다 谢谢 ありがとう";
    const WORK: &str =
        "fix add implement change update make write create remove delete refactor rename run commit push about please";
    let sentences = tokens::sentences(request);
    let is_talk = |sentence: &tokens::Sentence| {
        let words: Vec<_> = sentence.tokens.iter().filter(|token| matches!(token, Token::Word(_))).collect();
        let skip = if words.first().is_some_and(|word| word.is("can could"))
            && words.get(2).is_some_and(|word| word.is("explain describe tell summarise summarize"))
        {
            2
        } else {
            0
        };
        let asks = words.get(skip).is_some_and(|word| word.is(QUESTIONS));
        let then_work = words.windows(2).any(|pair| {
            pair[0].is("and then how what you")
                && pair[1].is(WORK)
                && (!pair[0].is("you") || !words[0].is("why what how did when where"))
        });
        let asks_in_cjk = mentions(sentence.text, "什么|为什么|哪|뭐|왜|무엇|어디|なぜ|何|どこ")
            && sentence.text.ends_with(['?', '？']);
        words.iter().all(|word| word.is(THANKS)) || (asks && !then_work) || asks_in_cjk
    };
    !sentences.is_empty() && sentences.iter().all(is_talk)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_talk_asks_no_work() {
        for talk in ["What does total() do?", "thanks!", "Can you explain the cache?", "Why did you change that?"] {
            assert!(super::asks_no_work(talk), "{talk}");
        }
        for work in [
            "Can you fix the crash?", "continue", "ok", "Why does it crash? Fix it.", "Explain it and then add a test",
            "How about a retry?", "",
        ] {
            assert!(!super::asks_no_work(work), "{work}");
        }
    }
}
