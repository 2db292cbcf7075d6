//! The report as one page, with no script and nothing to fetch.

use super::{Found, Group, Report};
use crate::clock::{self, DAY};
use crate::text;
use std::collections::BTreeMap;

const MOST_WEEKS: i64 = 26;
/// 1970 began on a Thursday.
const FIRST_MONDAY: i64 = 4 * DAY;
const WEEK: i64 = 7 * DAY;

pub fn page(report: &Report) -> String {
    let body = match report.kinds.is_empty() {
        true => String::new(),
        false => by_kind(report) + &by_week(report) + &report.kinds.iter().map(quotes).collect::<String>(),
    };
    let content = format!("<p class=\"summary\">{}</p>\n{body}", escape(&report.summary()));
    include_str!("page.html").replacen("<!-- report -->", &content, 1)
}

fn by_kind(report: &Report) -> String {
    let most = report.kinds.iter().map(|group| group.count).max().unwrap_or(1);
    let row = |Group { kind, title, count, .. }: &Group| {
        let width = count * 100 / most;
        format!(
            "<tr class=\"{kind}\"><th scope=\"row\"><a href=\"#{kind}\">{title}</a></th><td>{count}</td>\
             <td><div class=\"bar\" style=\"width:{width}%\"></div></td></tr>\n"
        )
    };
    format!("<h2>By kind</h2>\n<table>\n{}</table>\n", report.kinds.iter().map(row).collect::<String>())
}

fn by_week(report: &Report) -> String {
    // For each week, the count of each group.
    let mut weeks: BTreeMap<i64, Vec<usize>> = BTreeMap::new();
    for (place, group) in report.kinds.iter().enumerate() {
        for at in group.corrections.iter().filter_map(|found| found.at) {
            weeks.entry((at - FIRST_MONDAY).div_euclid(WEEK)).or_insert_with(|| vec![0; report.kinds.len()])[place] +=
                1;
        }
    }
    let (Some(&oldest), Some(&last)) = (weeks.keys().next(), weeks.keys().last()) else { return String::new() };
    let first = oldest.max(last - MOST_WEEKS + 1);
    let most = weeks.range(first..).map(|(_, counts)| counts.iter().sum()).max().unwrap_or(1);
    let column = |week: i64| {
        let counts = weeks.get(&week).map_or(&[][..], Vec::as_slice);
        let part = |(Group { kind, title, .. }, count): (&Group, &usize)| {
            let height = *count as f32 * 9.0 / most as f32;
            format!("<div class=\"bar {kind}\" style=\"height:{height:.2}rem\" title=\"{title}: {count}\"></div>")
        };
        let parts: String = report.kinds.iter().zip(counts).filter(|(_, count)| **count > 0).rev().map(part).collect();
        let total = counts.iter().sum::<usize>();
        let monday = clock::date(week * WEEK + FIRST_MONDAY).to_string();
        format!("<li><b>{total}</b>{parts}<time datetime=\"{monday}\">{}</time></li>\n", text::tail(&monday, 5))
    };
    let span = if first > oldest { format!("The last {MOST_WEEKS} weeks") } else { "Weeks".to_owned() };
    format!(
        "<h2>By week</h2>\n<p class=\"note\">{span} from Monday {}, in the colours above.</p>\n\
         <ol class=\"weeks\">\n{}</ol>\n",
        clock::date(first * WEEK + FIRST_MONDAY),
        (first..=last).map(column).collect::<String>()
    )
}

fn quotes(Group { kind, title, count, corrections }: &Group) -> String {
    let quote = |found: &Found| {
        let folder = found.folder.as_ref().and_then(|folder| Some(folder.file_name()?.to_string_lossy().into_owned()));
        let facts = [found.at.map(|at| clock::date(at).to_string()), Some(found.host.spec().title.to_owned()), folder];
        format!(
            "<figure><blockquote dir=\"auto\">{}</blockquote><figcaption>{}</figcaption></figure>\n",
            escape(&text::shorten(&found.correction, 1000)),
            escape(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
        )
    };
    let quotes: String = corrections.iter().map(quote).collect();
    format!("<section class=\"{kind}\" id=\"{kind}\"><h2>{title} <small>{count}</small></h2>\n{quotes}</section>\n")
}

fn escape(outside: &str) -> String {
    text::printable(outside).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
