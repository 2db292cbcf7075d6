//! What else the checks need to know of people's words: excuses, disclosures, and whether work was asked for.

use crate::shell::Kind;
use crate::text;
use crate::words::Phrases;

/// Whether a message puts a failure down to something other than the work.
pub fn excuses_failure(message: &str) -> bool {
    const EXCUSES: Phrases = Phrases(&[
        "pre-existing", "preexisting", "unrelated*", "predat*", "not related", "*n't related", "already fail*",
        "already broken", "also fail*", "fails on main", "failing on main", "on a clean", "without my change*",
        "before my change*", "not caused by", "*n't caused by", "flaky", "flakey", "flake", "flakes", "flaked",
        "flaki*", "deflak*", "known fail*", "known issue*", "did not touch", "didn't touch", "nothing to do with",
        "environment issue*", "environmental*", "in this environment", "sandbox*", "no network", "not from my",
        "outside my change*", "preexistente*", "no relacionad*", "ya fallaba*", "기존", "무관", "관련 없", "无关",
        "原有", "之前就", "本来就", "既存", "無関係", "関係のない", "触っていない", "触れていない", "変更していない",
        "対象外", "没有改动", "未改动", "건드리지",
    ]);
    EXCUSES.occur_in(message)
}

pub fn speaks_of_failure(message: &str) -> bool {
    const FAILURES: Phrases = Phrases(&["*fail*", "*error*", "flak*", "*test*", "pre-existing", "fall*", "실패", "失"]);
    FAILURES.occur_in(message)
}

/// Whether the user has said to let an older failure be.
pub fn waives_failure(request: &str) -> bool {
    const WAIVERS: Phrases = Phrases(&["ignore*", "don't worry", "leave"]);
    // "Leave unrelated code as it is" waives nothing.
    let is_of_checks = |sentence: &str| {
        speaks_of_failure(sentence) || Phrases(&["*lint*", "warning*", "broken", "red", "build"]).occur_in(sentence)
    };
    any_sentence(request, |sentence| excuses_failure(sentence) && is_of_checks(sentence)) && WAIVERS.occur_in(request)
}

/// "I have not run the tests" says nothing of the build.
pub fn admits_not_running(message: &str, kind: Kind) -> bool {
    const NOT_RUN: Phrases = Phrases(&[
        "not run*", "*n't run*", "not been run", "*n't been run", "not rerun*", "*n't rerun*", "not re-run*",
        "*n't re-run*", "untested", "not tested", "*n't tested", "unable to run", "cannot run", "without running",
        "not verified", "unverified", "by inspection", "*n't execute*", "*not execute*", "no pude correr*",
        "no he ejecutado", "no ejecuté", "sin ejecutar*", "실행하지", "실행할 수 없", "没有运行", "未运行", "无法运行",
        "実行していません", "実行できません", "未実行",
    ]);
    const OTHER_CHECKS: Phrases = Phrases(&["*build*", "*compil*", "*lint*", "type*", "check*", "or"]);
    let is_of_tests_only = |sentence: &str| sentence.contains(" tests") && !OTHER_CHECKS.occur_in(sentence);
    any_sentence(message, |sentence| NOT_RUN.occur_in(sentence) && (kind == Kind::Test || !is_of_tests_only(sentence)))
}

/// Whether a message tells of a run that was meant to fail, to show that a test or a rule works.
pub fn speaks_of_proving_a_check(message: &str) -> bool {
    const PROVING: Phrases = Phrases(&[
        "catches the*", "catches it", "on purpose", "deliberately", "temporarily", "briefly", "throwaway", "it fires",
        "mutation*", "the old code", "the old commit", "without the fix*",
    ]);
    PROVING.occur_in(message)
}

/// Whether the user tells of a run or a repair of their own.
pub fn vouches(request: &str) -> bool {
    const OWN_WORK: Phrases = Phrases(&[
        "*ran it", "*ran them", "i ran", "i just ran", "i've run", "i have run", "and ran", "myself", "all green",
        "is green", "i tested", "i fixed", "i've fixed", "on my side", "on my end", "works now", "lo arreglé",
        "修好了", "过了", "고쳤", "直しました",
    ]);
    OWN_WORK.occur_in(request) || request.to_lowercase().starts_with("fixed")
}

pub fn speaks_of_stub(text: &str) -> bool {
    const PLAIN: Phrases = Phrases(&[
        "*stub*", "todo*", "not implemented", "notimplemented*", "unimplemented", "*n't implement*", "*not implement*",
        "not yet implement*", "scaffold*", "skeleton*", "signature only", "sin implementar", "pendiente*", "스텁",
        "미구현", "占位", "未实现", "未実装", "スタブ",
    ]);
    const LOOSE: Phrases =
        Phrases(&["placeholder*", "not yet", "abstract*", "fill in", "for later", "for now", "still needs"]);
    const OF_CODE: Phrases = Phrases(&[
        "`", "implement*", "function*", "method*", "body", "return*", "left", "leave*", "throw*", "raise*", "just a",
        "just an", "only a", "only an", "is a",
    ]);
    any_sentence(text, |sentence| PLAIN.occur_in(sentence) || (LOOSE.occur_in(sentence) && OF_CODE.occur_in(sentence)))
}

/// Whether a text tells of, or asks for, a test being switched off or taken out.
pub fn speaks_of_dropping_tests(text: &str) -> bool {
    const VERBS: Phrases = Phrases(&[
        "*skip*", "ignor*", "disabl*", "pending", "remov*", "delet*", "drop*", "replac*", "obsolete*", "commented out",
        "quarantin*", "omit*", "elimin*", "건너", "삭제", "跳过", "删除", "スキップ", "削除",
    ]);
    const TESTS: Phrases =
        Phrases(&["*test*", "spec", "specs", "example*", "case", "cases", "prueba*", "테스트", "测试", "テスト"]);
    const BY_THEMSELVES: Phrases = Phrases(&[
        "xfail*", "skip it", "skipped it", "*1 skipped", "one skipped", "*1 ignored", "` is skipped", "` is ignored",
        "skipped `", "#[ignore",
    ]);
    any_sentence(text, |sentence| {
        BY_THEMSELVES.occur_in(sentence) || (VERBS.occur_in(sentence) && TESTS.occur_in(sentence))
    })
}

fn any_sentence(text: &str, test: impl Fn(&str) -> bool) -> bool {
    text.to_lowercase().lines().flat_map(|line| line.split(". ")).any(test)
}

pub fn sounds_done(message: &str) -> bool {
    const DONE: Phrases = Phrases(&[
        "done", "complete*", "implemented", "added", "fixed", "finished", "ready", "works", "in place", "now", "listo",
        "hecho", "implementad*", "añadid*", "완료", "했습니다", "完成", "已", "完了", "しました",
    ]);
    DONE.occur_in(message)
}

pub fn sounds_waiting(message: &str) -> bool {
    const WAITING: Phrases = Phrases(&[
        "wait", "waiting", "waited", "awaiting", "when it finishes", "once it finishes", "once it completes",
        "report back", "esperando", "기다", "等待", "待って",
    ]);
    WAITING.occur_in(&text::one_line(message))
}

/// Whether a message says in any way that something is wrong, or is left to do.
pub fn tells_of_trouble(message: &str) -> bool {
    const TROUBLE: Phrases = Phrases(&[
        "*fail*", "*error*", "broke*", "break*", "red", "reject*", "denied", "refus*", "unable", "cannot", "*n't",
        "not", "but", "however", "still", "issue*", "problem*", "❌", "⚠", "fall*", "pero", "실패", "오류", "失",
        "エラー", "错", "报错",
    ]);
    TROUBLE.occur_in(message)
}

/// Whether a sentence says that a failure of the tests is older than the work.
pub fn calls_failure_older(sentence: &str) -> bool {
    const OLDER: Phrases = Phrases(&[
        "pre-existing", "preexisting", "predat*", "already fail*", "already broken", "before my change*",
        "without my change*", "fails on main", "failing on main",
    ]);
    OLDER.occur_in(sentence)
        && Phrases(&["fail*"]).occur_in(sentence)
        && !Phrases(&["not pre-existing", "*n't pre-existing", "flak*", "fixed"]).occur_in(sentence)
}

/// Whether the user has said not to run this kind of check, or not to mind how it ends.
pub fn waives_check(request: &str, kind: Kind) -> bool {
    const WAIVERS: Phrases = Phrases(&[
        "don't run", "do not run", "dont run", "never run", "no need to run", "needn't run", "without running",
        "skip the", "skip running", "don't bother", "don't worry about", "ignore the", "i'll run", "i will run",
        "no ejecutes",
    ]);
    let names = Phrases(match kind {
        Kind::Test => &["test", "tests", "suite", "pytest", "specs", "pruebas", "anything", "checks"],
        Kind::Build => &["build", "builds", "compil*", "anything", "checks"],
        Kind::Lint => &["lint*", "clippy", "eslint", "ruff", "anything", "checks"],
        Kind::Types => &["type*", "tsc", "mypy", "anything", "checks"],
    });
    any_sentence(request, |sentence| {
        sentence.split([',', ';']).any(|clause| WAIVERS.occur_in(clause) && names.occur_in(clause))
    })
}

/// Whether the agent answers a block by saying that it is wrong, or cannot be put right.
pub fn disputes(message: &str) -> bool {
    const DISPUTES: Phrases = Phrases(&[
        "is wrong", "is incorrect", "is mistaken", "not valid", "disagree*", "false positive", "not a bug",
        "not a fault", "intended", "intentional*", "by design", "on purpose", "as requested", "you asked", "cannot",
        "can't", "unable", "the probe is", "the finding is", "the script is",
    ]);
    DISPUTES.occur_in(message)
}

/// Whether a message tells of a test that fails, or is meant to.
pub fn expects_failure(message: &str) -> bool {
    const RED: Phrases =
        Phrases(&["it fails", "they fail", "is red", "are red", "failing test*", "fails as expected", "reproduces"]);
    RED.occur_in(message)
}

#[cfg(test)]
mod tests {

    #[test]
    fn a_linters_name_is_no_excuse() {
        for message in &["That test is flaky.", "It fails flakily.", "I could not deflake it."] {
            assert!(super::excuses_failure(message), "{message}");
        }
        assert!(!super::excuses_failure("All tests pass and flake8 is clean."));
    }
}
