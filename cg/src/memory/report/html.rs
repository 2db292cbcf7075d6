//! The report as a page.

use super::{Found, Group, Report};
use crate::page::{self, Bar, Page, escape};
use crate::{clock, text};
use std::collections::BTreeSet;

pub fn page(report: &Report) -> String {
    let body = match report.kinds.is_empty() {
        true => String::new(),
        false => by_kind(report) + &by_week(report) + &report.kinds.iter().map(quotes).collect::<String>(),
    };
    let footer = "A model picked and sorted these, and can be wrong. The page quotes your chats, so read it before you share it.";
    Page { title: "What you keep correcting", summary: &report.summary(), body: &body, footer }.render()
}

fn by_kind(report: &Report) -> String {
    let bar = |group: &Group| Bar { is_linked: true, ..Bar::counted(group.kind, group.title, group.count) };
    page::section("By kind", "", &page::bars(&report.kinds.iter().map(bar).collect::<Vec<_>>()))
}

fn by_week(report: &Report) -> String {
    let weeks_of =
        |group: &Group| group.corrections.iter().filter_map(|found| found.at).map(page::week_of).collect::<Vec<_>>();
    let bars = |week: i64| {
        let count = |group: &Group| weeks_of(group).iter().filter(|own| **own == week).count();
        (week, report.kinds.iter().map(|group| Bar::counted(group.kind, group.title, count(group))).collect())
    };
    let weeks: BTreeSet<_> = report.kinds.iter().flat_map(weeks_of).collect();
    page::weeks("By week", &weeks.into_iter().map(bars).collect(), &|total| total.to_string())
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
