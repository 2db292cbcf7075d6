//! The one place where bytes become text. A byte order mark names their encoding, and else it is UTF-8.

use std::borrow::Cow;
use std::io::Read;

pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    checked(bytes).0
}

pub fn has_mark(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
}

/// With plain newlines.
pub fn lines(bytes: &[u8]) -> String {
    text(bytes).replace("\r\n", "\n")
}

/// The text, and whether some bytes had to be replaced.
pub fn checked(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, has_replaced) = encoding_rs::UTF_8.decode(bytes);
    (text, has_replaced)
}

/// The same for a source that is too large to hold. It gives UTF-8, and leaves bad bytes for [`text`].
pub fn stream(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}
