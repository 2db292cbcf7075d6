//! A page of charts, with no script and nothing to fetch. Every text is escaped here.

use crate::{clock, text};
use jiff::{SignedDuration, civil::Date};
use std::collections::BTreeMap;

const MOST_WEEKS: i64 = 26;
const HOURS_A_WEEK: i64 = 7 * 24;
/// Weeks are numbered from the one that began on this day.
const FIRST_MONDAY: Date = jiff::civil::date(1970, 1, 5);

pub struct Page<'a> {
    pub title: &'a str,
    pub summary: &'a str,
    /// HTML.
    pub body: &'a str,
    pub footer: &'a str,
}

pub struct Bar {
    /// The class that gives it its colour.
    pub kind: String,
    pub label: String,
    pub value: u64,
    pub shown: String,
    /// The page has a section whose id is `kind`.
    pub is_linked: bool,
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let title = escape(self.title);
        let main = format!("<h1>{title}</h1>\n<p class=\"summary\">{}</p>\n{}", prose(self.summary), self.body);
        let frame = include_str!("page.html").replacen("<!-- title -->", &title, 1);
        frame.replacen("<!-- footer -->", &escape(self.footer), 1).replacen("<!-- main -->", &main, 1)
    }
}

impl Bar {
    pub fn counted(kind: &str, label: &str, count: usize) -> Bar {
        Bar { kind: kind.into(), label: label.into(), value: count as u64, shown: count.to_string(), is_linked: false }
    }
}

pub fn section(heading: &str, note: &str, html: &str) -> String {
    let tagged = |open: &str, text: &str, close: &str| {
        if text.is_empty() { String::new() } else { format!("<{open}>{}</{close}>\n", prose(text)) }
    };
    tagged("h2", heading, "h2") + &tagged("p class=\"note\"", note, "p") + html
}

pub fn bars(bars: &[Bar]) -> String {
    let most = bars.iter().map(|bar| bar.value).max().unwrap_or(0).max(1);
    let row = |Bar { kind, label, value, shown, is_linked }: &Bar| {
        let width = value.saturating_mul(100).div_ceil(most);
        let label = if *is_linked { format!("<a href=\"#{kind}\">{}</a>", escape(label)) } else { escape(label) };
        format!(
            "<tr class=\"{kind}\"><th scope=\"row\">{label}</th><td>{}</td>\
             <td><div class=\"bar\" style=\"width:{width}%\"></div></td></tr>\n",
            escape(shown)
        )
    };
    if bars.is_empty() {
        String::new()
    } else {
        format!("<table>\n{}</table>\n", bars.iter().map(row).collect::<String>())
    }
}

/// A stack of bars for each week, with `total` in words on top.
pub fn weeks(heading: &str, weeks: &BTreeMap<i64, Vec<Bar>>, total: &dyn Fn(u64) -> String) -> String {
    let (Some(&oldest), Some(&last)) = (weeks.keys().next(), weeks.keys().last()) else { return String::new() };
    let first = oldest.max(last - MOST_WEEKS + 1);
    let sum = |bars: &[Bar]| bars.iter().map(|bar| bar.value).sum::<u64>();
    let most = weeks.range(first..).map(|(_, bars)| sum(bars)).max().unwrap_or(0).max(1);
    let column = |week: i64| {
        let bars = weeks.get(&week).map_or(&[][..], Vec::as_slice);
        let part = |Bar { kind, label, value, shown, .. }: &Bar| {
            let height = *value as f32 * 9.0 / most as f32;
            format!(
                "<div class=\"bar {kind}\" style=\"height:{height:.2}rem\" title=\"{}: {}\"></div>",
                escape(label),
                escape(shown)
            )
        };
        let parts: String = bars.iter().filter(|bar| bar.value > 0).rev().map(part).collect();
        let monday = monday_of(week).to_string();
        format!(
            "<li><b>{}</b>{parts}<time datetime=\"{monday}\">{}</time></li>\n",
            total(sum(bars)),
            text::tail(&monday, 5)
        )
    };
    let span = if first > oldest { format!("The last {MOST_WEEKS} weeks") } else { "Weeks".to_owned() };
    let colours = if weeks.values().any(|bars| bars.len() > 1) { ", in the colours above" } else { "" };
    let note = format!("{span} from Monday {}{colours}.", monday_of(first));
    section(heading, &note, &format!("<ol class=\"weeks\">\n{}</ol>\n", (first..=last).map(column).collect::<String>()))
}

pub fn week_of(at: i64) -> i64 {
    clock::date(at).duration_since(FIRST_MONDAY).as_hours().div_euclid(HOURS_A_WEEK)
}

pub fn monday_of(week: i64) -> Date {
    FIRST_MONDAY.saturating_add(SignedDuration::from_hours(week * HOURS_A_WEEK))
}

/// A text with what stands between backticks set as code.
pub fn prose(outside: &str) -> String {
    let escaped = escape(outside);
    if !escaped.matches('`').count().is_multiple_of(2) {
        return escaped;
    }
    let part = |(at, part): (usize, &str)| if at % 2 == 1 { format!("<code>{part}</code>") } else { part.to_owned() };
    escaped.split('`').enumerate().map(part).collect()
}

pub fn escape(outside: &str) -> String {
    text::printable(outside).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
