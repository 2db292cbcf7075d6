//! JSON as other programs write it.

use serde::{Deserialize, Deserializer, de::DeserializeOwned};

/// Parses one value, forgiving a byte order mark, invalid UTF-8 and half a surrogate pair (JavaScript writes
/// one when it cuts a string inside an emoji).
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    let text = crate::decode::text(bytes);
    serde_json::from_str(&text).or_else(|error| match error.is_syntax() {
        true => serde_json::from_str(&mend_surrogates(&text)),
        false => Err(error),
    })
}

/// Why a text was refused, without quoting any of it.
pub fn cause(error: &serde_json::Error) -> String {
    match error.classify() {
        serde_json::error::Category::Data => "a field is not of the expected type".into(),
        serde_json::error::Category::Eof => "the JSON is empty or cut short".into(),
        _ => format!("not JSON: {}", error.to_string().split(" at line").next().unwrap_or_default()),
    }
}

fn mend_surrogates(text: &str) -> String {
    let unit = |s: &str| u16::from_str_radix(s.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        mended.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, lone) = match unit(rest) {
            Some(0xd800..=0xdbff) if matches!(unit(&rest[6..]), Some(0xdc00..=0xdfff)) => (12, false),
            Some(0xd800..=0xdfff) => (6, true),
            _ => (rest.ceil_char_boundary(2), false),
        };
        mended.push_str(if lone { "\u{fffd}" } else { &rest[..length] });
        rest = &rest[length..];
    }
    mended + rest
}

/// For a field that a host may drop, null or retype: the field is lost and the record is kept.
pub fn loose<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(field: D) -> Result<T, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(field)?).unwrap_or_default())
}

/// For a text that must say something. `fault` is the error if it does not.
pub fn not_blank<'de, D: Deserializer<'de>>(field: D, fault: &str) -> Result<String, D::Error> {
    let text = Some(String::deserialize(field)?).filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| serde::de::Error::custom(fault))
}

/// A list's items, where one may stand for a list of one.
pub fn items(value: &serde_json::Value) -> &[serde_json::Value] {
    match value {
        serde_json::Value::Null => &[],
        serde_json::Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_a_pair_costs_one_character() {
        let text: String = super::parse(br#""a\ud83d b\ud83d\ude00 \\ud83d""#).unwrap();
        assert_eq!(text, "a\u{fffd} b😀 \\ud83d");
    }
}
