//! Finds the answer in what a model wrote, which may wrap it in a code fence, prose or its own thinking.

use super::{Fault, Kind};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub fn read<T: DeserializeOwned>(
    text: &str,
    schema: &Value,
    prompt: &str,
    is_all_clear: fn(&Value) -> bool,
) -> Result<T, Fault> {
    let malformed = |detail: String| Fault::new(Kind::Malformed, detail);
    // A command that echoes its input would otherwise answer with the prompt's own example.
    let text = text.split_once(prompt.trim()).filter(|_| !prompt.trim().is_empty()).map_or(text, |(_, rest)| rest);
    let text = text.trim();
    let text = text.strip_prefix("<think>").map_or(text, |rest| rest.split_once("</think>").unwrap_or_default().1);
    if text.trim().is_empty() {
        return Err(malformed("it was empty".into()));
    }
    let objects = objects(text).ok_or_else(|| malformed("the JSON was cut off".into()))?;
    // The last one, since a model may try out an answer before it settles.
    let is_asked_for = |key: &String| schema["properties"].get(key).is_some();
    let is_answer = |object: &Value| object.as_object().is_some_and(|object| object.keys().any(is_asked_for));
    // An all-clear within a sentence may be only an example of the form, and would pass work that was not reviewed.
    let meant = objects.into_iter().filter(|(object, stands_alone)| *stands_alone || !is_all_clear(object));
    let answer = meant.map(|(object, _)| object).rfind(is_answer);
    let answer = answer.ok_or_else(|| malformed(format!("not the JSON that was asked for: {text}")))?;
    serde_json::from_value(answer).map_err(|error| malformed(error.to_string()))
}

/// The outermost JSON objects, each with whether no word shares a line with it. `None` if the text ends inside one.
fn objects(whole: &str) -> Option<Vec<(Value, bool)>> {
    let (mut found, mut text) = (Vec::new(), whole);
    let is_bare = |part: Option<&str>| !part.unwrap_or_default().replace("```json", "").contains(char::is_alphabetic);
    while let Some(start) = text.find('{') {
        text = &text[start..];
        let mut values = serde_json::Deserializer::from_str(text).into_iter();
        match values.next()? {
            Ok(value) => {
                let before = whole[..whole.len() - text.len()].rsplit('\n').next();
                text = &text[values.byte_offset()..];
                found.push((value, is_bare(before) && is_bare(text.split('\n').next())));
            }
            Err(error) if error.is_eof() => return None,
            Err(_) => text = &text[1..],
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(serde::Deserialize)]
    struct Numbers {
        found: Vec<u8>,
    }

    const PROMPT: &str = r#"With nothing to say, answer {"found":[]}."#;

    fn numbers(text: &str) -> Result<Vec<u8>, String> {
        let schema = serde_json::json!({"properties": {"found": {}}});
        read::<Numbers>(text, &schema, PROMPT, |answer| answer["found"] == serde_json::json!([]))
            .map(|answer| answer.found)
            .map_err(|fault| fault.detail)
    }

    #[test]
    fn wrapping_is_forgiven() {
        for text in [
            "```json\n{\"found\":[1]}\n```",
            r#"In fn main() { x } I see it: {"found":[1]} and {"more":2}"#,
            r#"Not {"found":[]} but {"found":[1]}"#,
            "{\"found\":[1]}\nOtherwise it would be {\"found\":[]}",
            r#"<think>{"found": "</think>{"found":[1]}"#,
        ] {
            assert_eq!(numbers(text), Ok(vec![1]), "{text}");
        }
        assert_eq!(numbers("I see no fault.\n```json\n{\"found\":[]}\n```\nThat is all."), Ok(vec![]));
    }

    #[test]
    fn no_answer_is_never_taken_for_an_empty_one() {
        for (text, cause) in [
            (" \n", "empty"),
            (PROMPT, "empty"),
            (r#"<think>perhaps {"found":[]}"#, "empty"),
            ("Looks fine.", "not the JSON"),
            (r#"I could not look. The form would be {"found":[]}"#, "not the JSON"),
            ("{}", "not the JSON"),
            (r#"Not {"found":[]} but {"found":[1,"#, "cut off"),
            (r#"Not {"found":[]} but {"found":"one"}"#, "invalid type"),
        ] {
            assert!(numbers(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
