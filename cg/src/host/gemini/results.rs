//! What Gemini CLI tells its model of a call.

use crate::host::speaker;
use crate::step::{Action, Status};
use crate::text;

/// The lines that can follow what a command printed, the last first.
const TRAILERS: [&str; 5] = ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"];

/// Of a call that the host counts as a success, as it does a command that fails.
pub fn read(action: &Action, told: &str) -> (String, Status) {
    let told = speaker::own_words(told);
    let told =
        told.strip_prefix("<untrusted_context>").map_or(told, |rest| rest.trim_end_matches("</untrusted_context>"));
    match action {
        Action::Shell(_) => of_command(told.trim()),
        _ => (told.trim().to_owned(), Status::Exit(0)),
    }
}

fn of_command(told: &str) -> (String, Status) {
    let mut body = told;
    for trailer in TRAILERS {
        body = body.rsplit_once('\n').filter(|(_, last)| last.starts_with(trailer)).map_or(body, |(rest, _)| rest);
    }
    let trailers = &told[body.len()..];
    // Older versions repeat the command first.
    let after_command = || Some(body.strip_prefix("Command: ")?.split_once("\nOutput: ")?.1);
    let printed = body.strip_prefix("Output: ").or_else(after_command);
    let was_killed = text::number_after(trailers, "Signal:").is_some_and(|signal| signal != 0);
    let status = match (
        text::number_after(trailers, "Exit Code:"),
        text::number_after(text::head(body, 80), "background (PID:"),
    ) {
        (_, Some(process)) if printed.is_none() => Status::Running(process.to_string()),
        _ if was_killed => Status::Unknown,
        (Some(code), _) => Status::Exit(code),
        (None, _) if trailers.contains("Exit Code:") || (printed.is_none() && trailers.is_empty()) => Status::Unknown,
        (None, _) => Status::Exit(0),
    };
    (printed.unwrap_or(body).to_owned(), status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_own_last_lines_give_the_status() {
        let old = "Command: ls\nDirectory: (root)\nOutput: a\nError: (none)\nExit Code: 2\nSignal: 0\nBackground PIDs: (none)\nProcess Group PGID: 7";
        let wrapped = "<untrusted_context>\nOutput: a\nExit Code: 1\nProcess Group PGID: 7\n</untrusted_context>\n\n<hook_context>b</hook_context>";
        let moved = "Command moved to background (PID: 7). Output hidden.";
        let cancelled = "Command was cancelled by user before it could complete.";
        for (told, output, status) in [
            (old, "a", Status::Exit(2)),
            (wrapped, "a", Status::Exit(1)),
            ("Output: Exit Code: 1\nok\nProcess Group PGID: 7", "Exit Code: 1\nok", Status::Exit(0)),
            ("Output: a\nSignal: 9\nProcess Group PGID: 7", "a", Status::Unknown),
            (moved, moved, Status::Running("7".into())),
            (cancelled, cancelled, Status::Unknown),
        ] {
            assert_eq!(read(&Action::Shell("ls".into()), told), (output.to_owned(), status), "{told}");
        }
    }
}
