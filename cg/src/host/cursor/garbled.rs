//! Windows PowerShell 5.1 passes Cursor's payload through the system's code page. Its transcript stays right.

use crate::host::chats;
use std::path::Path;

/// Whether the prompt may have been damaged on its way.
/// The damage cannot be told from real words, so on Windows all that is not ASCII is in doubt.
pub fn may_be(prompt: &str, is_from_windows: bool) -> bool {
    let has_lost_letters = prompt.contains("???");
    is_from_windows && (!prompt.is_ascii() || has_lost_letters)
}

pub fn last_prompt(transcript: &Path) -> Option<String> {
    Some(chats::exchanges(transcript, &Default::default()).ok()?.pop()?.message)
}
