//! Fits sections of outside text into a budget, in a frame that the text cannot break out of.

use crate::text::{self, share};
use crate::tools;
use std::ops::RangeInclusive;

pub struct Section {
    pub name: &'static str,
    /// Its claim on a budget that is too small for all.
    pub weight: usize,
    /// It takes more than this only of what the others leave.
    pub usual: usize,
    pub items: Vec<Item>,
    pub drops: Drops,
}

/// Which items go first when not all fit.
#[derive(Clone, Copy)]
pub enum Drops {
    Oldest,
    AfterFirst,
    Last,
}

#[derive(Clone)]
pub struct Item {
    /// Our own words, on one line.
    label: String,
    body: String,
    pub standing: Standing,
    rank: Rank,
}

/// In what order items get room.
#[derive(Clone, Copy, PartialEq)]
pub enum Rank {
    /// The person's own words, which are cut last.
    Persons,
    Usual,
    /// It belongs to an earlier turn, or may not be the agent's.
    Background,
    /// Only its label is shown, and the reviewer can fetch the rest.
    Named,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// What was asked for, and what the agent said.
    Evidence,
    /// A diff, whose changed lines are the agent's.
    AgentsDiff,
    /// It may show lines that others wrote.
    Seen,
    /// May ground a nudge only.
    Unexplained,
    /// A reviewer's own earlier words prove nothing.
    Hearsay,
}

impl Item {
    pub fn new(label: &str, body: &str) -> Item {
        let body = text::printable(body).replace(['\u{2028}', '\u{2029}'], "\n");
        let body = body
            .trim_matches('\n')
            .lines()
            .map(|line| format!("  {}\n", text::without_our_tags(line.trim_end())))
            .collect();
        let label = text::without_our_tags(&text::label(label, 260));
        Item { label, body, standing: Standing::Evidence, rank: Rank::Usual }
    }

    pub fn with(self, standing: Standing) -> Item {
        Item { standing, ..self }
    }

    pub fn ranked(self, rank: Rank) -> Item {
        Item { rank, ..self }
    }

    pub fn in_background_unless(self, is_current: bool) -> Item {
        if is_current || self.rank == Rank::Persons { self } else { self.ranked(Rank::Background) }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    fn size(&self) -> usize {
        self.label.len() + 1 + if self.rank == Rank::Named { 0 } else { self.body.len() }
    }
}

/// Room for the line that marks a cut, and for the call that it may name.
const MARK: usize = 50;
const CALL: usize = 70;
/// With less room than this, a part of an item is of no use.
const USEFUL: usize = 320;
/// What the lower ranks keep, however much a rank needs: this much, or this share of a small budget.
const LEAST_FOR_REST: usize = 6000;
const LEAST_SHARE: usize = 6;

/// Sections as they were written.
#[derive(Default)]
pub struct Written {
    pub text: String,
    /// The pieces of the items' bodies.
    pub pieces: Vec<(Standing, String)>,
    /// The names of the sections that had to be cut.
    pub cut: Vec<&'static str>,
}

/// Writes the sections in at most `budget` bytes. If the reviewer `can_fetch`, each cut names the call for the rest.
pub fn write(sections: &[Section], budget: usize, can_fetch: bool) -> Written {
    let sections: Vec<_> = sections.iter().filter(|section| !section.items.is_empty()).collect();
    let frame = |section: &&Section| "<cg:>\n</cg:>\n".len() + 2 * section.name.len() + room_for_mark(can_fetch);
    let mut left = budget.saturating_sub(sections.iter().map(frame).sum());
    let mut of_items = Vec::from_iter(sections.iter().map(|section| vec![None; section.items.len()]));
    let ranks = [Rank::Persons, Rank::Usual, Rank::Named, Rank::Background];
    for (place, rank) in ranks.into_iter().enumerate() {
        let lower = ranks[place + 1..].iter().flat_map(|rank| sections.iter().map(|section| section.size(*rank)));
        let given = rooms(&sections, rank, left - lower.sum::<usize>().min(LEAST_FOR_REST).min(left / LEAST_SHARE));
        for ((section, of_items), room) in sections.iter().zip(&mut of_items).zip(given) {
            section.fit(rank, room).into_iter().for_each(|(item, room)| of_items[item] = Some(room));
            left -= room;
        }
    }
    let mut written = Written::default();
    sections.iter().zip(of_items).for_each(|(section, rooms)| section.write(&rooms, can_fetch, &mut written));
    written
}

fn room_for_mark(can_fetch: bool) -> usize {
    if can_fetch { MARK + CALL } else { MARK }
}

/// Each section gets its share up to its usual size, and then what is left goes to those that want more.
fn rooms(sections: &[&Section], rank: Rank, budget: usize) -> Vec<usize> {
    let usual: Vec<_> =
        sections.iter().map(|section| (section.size(rank).min(section.usual), section.weight)).collect();
    let first = share(&usual, budget);
    let wanting: Vec<_> =
        sections.iter().zip(&first).map(|(section, given)| (section.size(rank) - given, section.weight)).collect();
    let more = share(&wanting, budget - first.iter().sum::<usize>());
    first.iter().zip(more).map(|(first, more)| first + more).collect()
}

impl Section {
    pub fn new(name: &'static str, weight: usize, usual: usize, drops: Drops, items: Vec<Item>) -> Section {
        Section { name, weight, usual, items, drops }
    }

    /// All of it, as `read` gives it.
    pub fn page(&self) -> String {
        self.items.iter().map(|item| format!("{}\n{}", item.label, item.body)).collect()
    }

    fn size(&self, rank: Rank) -> usize {
        self.items.iter().filter(|item| item.rank == rank).map(Item::size).sum()
    }

    /// Of the items of one rank, as many as leave each enough to be of use: their places, and their bodies' rooms.
    fn fit(&self, rank: Rank, room: usize) -> Vec<(usize, usize)> {
        // Every changed file is named before any gets more than its name.
        let useful = if matches!(self.drops, Drops::Last) { 0 } else { USEFUL };
        let need = |item: &Item| item.size().min(item.label.len() + 1 + useful);
        let mut kept: std::collections::VecDeque<_> =
            self.items.iter().enumerate().filter(|(_, item)| item.rank == rank).collect();
        let mut total: usize = kept.iter().map(|(_, item)| need(item)).sum();
        while total > room && (kept.len() > 1 || kept.front().is_some_and(|(_, item)| item.label.len() >= room)) {
            let gone = match self.drops {
                Drops::Oldest => kept.pop_front(),
                Drops::AfterFirst if kept.len() > 1 => kept.remove(1),
                Drops::AfterFirst | Drops::Last => kept.pop_back(),
            };
            total -= gone.map_or(0, |(_, item)| need(item));
        }
        let for_bodies = room.saturating_sub(kept.iter().map(|(_, item)| item.label.len() + 1).sum());
        // Those at the end go without, so that the others get enough.
        let mut needed = 0;
        let want = |(_, item): &(usize, &Item)| {
            let is_first = needed == 0;
            needed += item.body.len().min(USEFUL);
            (if rank != Rank::Named && (is_first || needed <= for_bodies) { item.body.len() } else { 0 }, 1)
        };
        kept.iter().map(|(place, _)| *place).zip(share(&Vec::from_iter(kept.iter().map(want)), for_bodies)).collect()
    }

    /// `rooms` has the room for each item's body, or `None` for an item that is left out.
    fn write(&self, rooms: &[Option<usize>], can_fetch: bool, out: &mut Written) {
        let call_for = |lines: RangeInclusive<usize>| {
            let call =
                serde_json::json!({"path": tools::page_path(self.name), "from": lines.start(), "to": lines.end()});
            if can_fetch { format!("; read {call}") } else { String::new() }
        };
        out.text += &format!("<cg:{}>\n", self.name);
        // The items of which nothing is shown, or only the label, each with its lines in the page.
        let (mut missing, mut next_line) = (Vec::new(), 1);
        for (item, room) in self.items.iter().zip(rooms) {
            let lines = next_line..=next_line + item.body.lines().count();
            next_line = lines.end() + 1;
            out.text.extend(room.map(|_| format!("{}\n", item.label)));
            match *room {
                Some(room) if item.body.len() <= room => {
                    out.text += &item.body;
                    out.pieces.push((item.standing, item.body.clone()));
                }
                Some(room) if room >= room_for_mark(can_fetch) => {
                    let (start, end, shown) = ends(&item.body, room - room_for_mark(can_fetch));
                    let cut = lines.start() + 1 + shown.0..=lines.end() - shown.1;
                    let size = text::count(cut.clone().count(), "line");
                    out.text += &format!("{start}{} {size}{}\n{end}", text::CUT.trim(), call_for(cut));
                    out.pieces.extend([start, end].map(|piece| (item.standing, piece)));
                }
                _ => missing.push(lines),
            }
        }
        if let Some((first, last)) = missing.first().zip(missing.last()) {
            let call = call_for(*first.start()..=*last.end());
            out.text += &format!("[cut: {} more left out, or only named{call}]\n", missing.len());
        }
        out.text += &format!("</cg:{}>\n", self.name);
        if self.items.iter().zip(rooms).any(|(item, room)| room.is_none_or(|room| room < item.body.len())) {
            out.cut.push(self.name);
        }
    }
}

/// The start and the end of a body in about `room` bytes, and how many whole lines each has. They part between
/// lines, unless that would waste much of the room.
fn ends(body: &str, room: usize) -> (String, String, (usize, usize)) {
    let longest_wasted = (room / 8).min(200);
    let (start, end) = (text::head(body, room / 2), text::tail(body, room / 2));
    let (whole_start, part) = start.split_at(start.rfind('\n').map_or(0, |at| at + 1));
    let start = if part.len() > longest_wasted { format!("{start}\n") } else { whole_start.to_owned() };
    let (part, whole_end) = end.split_at(end.find('\n').map_or(end.len(), |at| at + 1));
    let end = if part.len() > longest_wasted { format!("  {end}") } else { whole_end.to_owned() };
    (start, end, (whole_start.lines().count(), whole_end.lines().count()))
}
