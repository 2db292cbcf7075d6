//! Which messages may be corrections, going by their form alone.

use crate::correction::LONGEST_TEXT;
use crate::host::speaker::{command, is_all_tagged, is_person, own_words};
use crate::words::Phrases;

/// A message of nothing but these agrees or thanks.
const ASSENT: &[&str] = &[
    "ok", "okay", "k", "kk", "y", "yes", "yep", "yeah", "yup", "sure", "thanks", "thank", "you", "thx", "ty", "cheers",
    "great", "good", "nice", "cool", "perfect", "awesome", "lgtm", "looks", "sounds", "fine", "go", "ahead", "on",
    "continue", "proceed", "next", "please", "do", "it", "that", "works", "done", "got", "much", "very", "so", "a",
    "lot", "all", "right", "hi", "hello", "hey", "bye", "네", "응", "예", "좋아", "좋아요", "고마워", "고마워요",
    "감사합니다", "계속", "계속해", "好", "好的", "谢谢", "可以", "继续", "はい", "ありがとう", "ありがとうございます",
    "続けて",
];

/// Whether a message could be a correction: it is a person's own prose, within the limit, and more than assent.
pub fn may_be_correction(prompt: &str) -> bool {
    let words = own_words(prompt);
    let is_prose = is_person(prompt) && command(words).is_none() && !is_all_tagged(words);
    is_prose && words.len() <= LONGEST_TEXT && !is_assent(words)
}

/// Whether these words reach beyond the work in hand.
fn states_standing_rule(words: &str) -> bool {
    const STANDING: Phrases = Phrases(&[
        "always", "never", "ever", "from now on", "from here on", "going forward", "in future", "in the future",
        "every time", "whenever", "as a rule", "by default", "anymore", "any more", "remember", "convention*",
        "policy", "we use", "we only", "we don't", "we do not", "we prefer", "i prefer", "in this repo*",
        "in this project", "in this codebase", "any repo*", "any project", "every repo*", "every project", "all my",
        "siempre", "nunca", "de ahora en adelante", "sempre", "toujours", "jamais", "désormais", "immer", "niemals",
        "nie", "ab jetzt", "всегда", "никогда", "항상", "절대", "앞으로", "总是", "永远", "以后", "一律", "始终",
        "常に", "今後", "絶対", "必ず",
    ]);
    STANDING.occur_in(words)
}

/// Whether the words lay down a convention. "We always use tabs" does, and "fine this once" does not.
pub(super) fn states_convention(words: &str) -> bool {
    const ONCE: Phrases = Phrases(&[
        "once", "this time", "for now", "today", "this one", "this case", "this turn", "this session", "temporar*",
        "never mind", "esta vez", "cette fois", "diesmal", "이번", "这次", "今回",
    ]);
    states_standing_rule(words) && !ONCE.occur_in(words)
}

fn is_assent(words: &str) -> bool {
    // "All done?" and "Do it right" are made of the same words.
    let doubtful = words.contains(['?', '？']) || words.to_lowercase().contains("do it ");
    let words = words.to_lowercase();
    let mut words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    !doubtful && words.all(|word| ASSENT.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_correction_is_asked_about_and_no_automated_message() {
        let mut checked = 0;
        for line in include_str!("../../../tests/fixtures/recall/capture.jsonl").lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap();
            if case["is_correction"] == true || case["kind"] == "automated" {
                assert_eq!(case["is_correction"], may_be_correction(case["message"].as_str().unwrap()), "{case}");
                checked += 1;
            }
        }
        assert_eq!(checked, 43);
    }

    #[test]
    fn who_wrote_it_and_whether_to_ask() {
        for (prompt, person, ask) in [
            ("/tmp is the wrong place", true, true),
            ("/src/app.py was not yours to edit", true, true),
            ("[bug] iteration 3 of the loop is skipped", true, true),
            ("Iteration 2 of the design is worse", true, true),
            ("<div> tags are wrong here", true, true),
            ("Stop, the hook feedback: it was right", true, true),
            ("<system-reminder>x</system-reminder>\nNo, tabs", true, true),
            ("All done?", true, true),
            ("/review the parser", true, false),
            ("Great, thanks!", true, false),
            ("<pasted_content id=\"1\">Never do that</pasted_content id=\"1\">", true, false),
            ("[Correction Guy] Run the tests.", false, false),
            ("<timestamp>x</timestamp>\n<user_query>\n[Correction Guy] Run it.\n</user_query>", false, false),
            ("PostToolUse:Edit hook blocking error from command", false, false),
            ("<task-notification>x</task-notification>\nRead the output file.", false, false),
            ("🔄 Loop iteration 3 | keep going", false, false),
            (" ", false, false),
        ] {
            assert_eq!((is_person(prompt), may_be_correction(prompt)), (person, ask), "{prompt}");
        }
    }
}
