//! Wall-clock time, in seconds since 1970. The clock may jump either way, so no caller assumes an order.

use anyhow::{Context, Result, ensure};
use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, tz::TimeZone};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub fn now() -> i64 {
    Timestamp::now().as_second()
}

/// Whether `then` lies less than `span` away. A time far in the future is a clock fault and counts as long past.
pub fn within(then: i64, now: i64, span: i64) -> bool {
    now.abs_diff(then) < span.unsigned_abs()
}

pub fn parse(timestamp: &str) -> Option<i64> {
    timestamp.parse::<Timestamp>().ok().map(Timestamp::as_second)
}

/// A moment. With no offset it is in local time, and a day stands for its start.
pub fn parse_date(text: &str) -> Option<i64> {
    let local = || TimeZone::system().to_timestamp(text.parse::<DateTime>().ok()?).ok();
    parse(text).or_else(|| local().map(Timestamp::as_second))
}

fn civil(at: i64) -> DateTime {
    TimeZone::system().to_datetime(Timestamp::from_second(at).unwrap_or_default())
}

/// The day in the user's time zone.
pub fn date(at: i64) -> Date {
    civil(at).date()
}

/// The day and the minute in the user's time zone.
pub fn local(at: i64) -> String {
    civil(at).strftime("%Y-%m-%d %H:%M").to_string()
}

/// A rough length of time, such as "3 min".
pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        s if s < 2 * MINUTE => format!("{s} s"),
        s if s < 2 * HOUR => format!("{} min", (s + MINUTE / 2) / MINUTE),
        s if s < 2 * DAY => format!("{} h", (s + HOUR / 2) / HOUR),
        s => format!("{} days", s / DAY),
    }
}

pub fn ago(at: i64) -> String {
    format!("{} ago", span(now() - at))
}

/// Reads "30m", "2 hours" or "1d". A bare number is minutes.
pub fn duration(text: &str) -> Result<i64> {
    let text = text.trim().to_lowercase();
    let problem = || format!("`{}` is not a length of time; try 30m, 2h or 1d", crate::text::label(&text, 40));
    let seconds = match text.parse::<u32>() {
        Ok(minutes) => i64::from(minutes) * MINUTE,
        Err(_) => {
            let span: jiff::Span = text.parse().ok().with_context(problem)?;
            span.to_duration(&Timestamp::now().to_zoned_datetime(TimeZone::UTC)).ok().with_context(problem)?.as_secs()
        }
    };
    ensure!(seconds > 0, problem());
    Ok(seconds)
}

/// For comparing the times of steps with those of files.
pub fn now_in_millis() -> i64 {
    Timestamp::now().as_millisecond()
}

pub fn parse_millis(timestamp: &str) -> Option<i64> {
    timestamp.parse::<Timestamp>().ok().map(Timestamp::as_millisecond)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        for (text, seconds) in [("30m", 1800), ("2 Hours", 7200), ("1d", DAY), ("15", 900), ("1h30m", 5400)] {
            assert_eq!(duration(text).unwrap(), seconds);
        }
        assert!(duration("soon").is_err());
        assert!(duration("0").is_err());
        assert!(duration("-5m").is_err());
    }

    #[test]
    fn a_clock_set_back_does_not_extend_a_wait() {
        assert!(within(1000, 1010, MINUTE));
        assert!(!within(1000 + DAY, 1000, MINUTE));
    }
}
