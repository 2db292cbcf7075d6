//! The time at which a limit resets, from a CLI's prose.

use crate::clock::{DAY, HOUR, MINUTE};
use jiff::{ToSpan, ZonedDateTime, civil::Date};
use regex_lite::Regex;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Both CLIs print the machine's local time, which is the zone of `now`.
pub fn stated(message: &str, now: &ZonedDateTime) -> Option<i64> {
    let message = message.to_lowercase();
    let (_, rest) = message.split_once("try again").or_else(|| message.split_once("reset"))?;
    at_clock_time(rest, now).or_else(|| Some(now.timestamp().as_second() + wait(rest)?))
}

fn at_clock_time(text: &str, now: &ZonedDateTime) -> Option<i64> {
    let pattern = r"(?:([a-z]{3})[a-z]* (\d{1,2})[a-z]*,? (?:\d{4},? )?(?:at )?)?(\d{1,2})(?::(\d\d))? ?([ap])m\b";
    let found = Regex::new(pattern).ok()?.captures(text)?;
    let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<i8>().ok());
    let hour = number(3)? % 12 + if &found[5] == "p" { 12 } else { 0 };
    let time = jiff::civil::Time::new(hour, number(4).unwrap_or(0), 0, 0).ok()?;
    let month = found.get(1).and_then(|name| (1..).zip(MONTHS).find(|(_, month)| *month == name.as_str()));
    let (date, period) = match month {
        Some((month, _)) => (Date::new(now.year(), month, number(2)?).ok()?, 1.year()),
        None => (now.date(), 1.day()),
    };
    let at = date.to_datetime(time).to_zoned_datetime(now.time_zone().clone()).ok()?;
    // The seconds are not printed, so a time in this very minute is not tomorrow's.
    let is_past = at.timestamp().as_second() + MINUTE < now.timestamp().as_second();
    Some(if is_past { at.checked_add(period).ok()? } else { at }.timestamp().as_second())
}

fn wait(text: &str) -> Option<i64> {
    let pattern = Regex::new(r"(\d{1,6})(?:\.\d+)? ?(ms|[dhms])").ok()?;
    let seconds = |part: regex_lite::Captures| {
        let unit = [("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1)].into_iter().find(|(name, _)| *name == &part[2]);
        Some(part[1].parse::<i64>().ok()? * unit?.1)
    };
    pattern.captures_iter(text.split_once("in ")?.1).filter_map(seconds).reduce(|sum, part| sum + part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reset_times() {
        let now = jiff::civil::date(2026, 12, 30).at(9, 0, 0, 0).to_zoned_datetime(jiff::tz::TimeZone::UTC).unwrap();
        for (message, wait) in [
            ("or try again at 9:30 AM.", Some(30 * MINUTE)),
            ("or try again at 8:00 AM.", Some(23 * HOUR)),
            ("try again at Jan 1st, 2027 12:00 PM.", Some(2 * DAY + 3 * HOUR)),
            ("limit reached, resets 2pm (UTC)", Some(5 * HOUR)),
            ("resets Dec 31, 9am", Some(DAY)),
            ("Please try again in 1 hour 20 minutes.", Some(80 * MINUTE)),
            ("try again later", None),
            ("try again at 9:99 AM", None),
        ] {
            assert_eq!(stated(message, &now).map(|at| at - now.timestamp().as_second()), wait, "{message}");
        }
    }
}
