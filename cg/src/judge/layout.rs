//! Fits sections of outside text into a budget, in a frame that the text cannot break out of.

use crate::text;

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
    /// Its claim on a section that is too small for all.
    weight: usize,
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
        let body = body.trim_matches('\n').lines().map(|line| format!("  {}\n", defuse(line.trim_end()))).collect();
        Item { label: defuse(&text::label(label, 260)), body, standing: Standing::Evidence, weight: 1 }
    }

    pub fn with(self, standing: Standing) -> Item {
        Item { standing, ..self }
    }

    /// What belongs to this turn gets more of the room.
    pub fn favoured_if(self, is_favoured: bool) -> Item {
        Item { weight: if is_favoured { 5 } else { 1 }, ..self }
    }

    fn size(&self) -> usize {
        self.label.len() + 1 + self.body.len()
    }
}

/// Keeps text from holding one of our tags.
fn defuse(line: &str) -> String {
    let is_ours =
        |rest: &str| rest.trim_start_matches(['/', ' ']).get(..3).is_some_and(|name| name.eq_ignore_ascii_case("cg:"));
    let mut pieces = line.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |done, piece| done + if is_ours(piece) { "‹" } else { "<" } + piece)
}

/// Room for a section's tags and its line on what was left out.
const FRAME: usize = 80;

/// Appends the sections to `out` in at most `budget` bytes. `each` sees every item as it was written.
/// Returns the names of the sections that had to be cut.
pub fn write(
    sections: &[Section],
    budget: usize,
    out: &mut String,
    mut each: impl FnMut(Standing, &str),
) -> Vec<&'static str> {
    let sections: Vec<_> = sections.iter().filter(|section| !section.items.is_empty()).collect();
    let mut cut = Vec::new();
    for (section, room) in sections.iter().zip(rooms(&sections, budget.saturating_sub(FRAME * sections.len()))) {
        if section.size() > room {
            cut.push(section.name);
        }
        let kept = section.kept(room);
        out.push_str(&format!("<cg:{}>\n", section.name));
        let wants: Vec<_> = kept.iter().map(|item| (item.body.len(), item.weight)).collect();
        let labels: usize = kept.iter().map(|item| item.label.len() + 1).sum();
        for (item, room) in kept.iter().zip(share(&wants, room.saturating_sub(labels))) {
            let body = match room {
                _ if item.body.len() <= room => item.body.clone(),
                0..40 => String::new(),
                _ => format!("{}\n", text::ends(item.body.trim_end(), room - 1)),
            };
            out.push_str(&format!("{}\n{body}", item.label));
            each(item.standing, &body);
        }
        let left_out = section.items.len() - kept.len();
        if left_out > 0 {
            out.push_str(&format!("[cut: {left_out} more left out]\n"));
        } else if wants.iter().map(|(size, _)| size).sum::<usize>() + labels > room {
            out.push_str("[cut to fit]\n");
        }
        out.push_str(&format!("</cg:{}>\n", section.name));
    }
    cut
}

/// Each section gets its share up to its usual size, and then what is left goes to those that want more.
fn rooms(sections: &[&Section], budget: usize) -> Vec<usize> {
    let usual: Vec<_> = sections.iter().map(|section| (section.size().min(section.usual), section.weight)).collect();
    let first = share(&usual, budget);
    let wanting: Vec<_> =
        sections.iter().zip(&first).map(|(section, given)| (section.size() - given, section.weight)).collect();
    let more = share(&wanting, budget - first.iter().sum::<usize>());
    first.iter().zip(more).map(|(first, more)| first + more).collect()
}

impl Section {
    fn size(&self) -> usize {
        self.items.iter().map(Item::size).sum()
    }

    /// As many items as leave each one enough to be of use.
    fn kept(&self, room: usize) -> Vec<&Item> {
        // Every changed file is named before any gets more than its name.
        let useful = if matches!(self.drops, Drops::Last) { 0 } else { 320 };
        let need = |item: &Item| item.size().min(item.label.len() + 1 + useful);
        let mut kept: std::collections::VecDeque<_> = self.items.iter().collect();
        let mut total: usize = self.items.iter().map(need).sum();
        while total > room && (kept.len() > 1 || kept.front().is_some_and(|item| item.label.len() >= room)) {
            let gone = match self.drops {
                Drops::Oldest => kept.pop_front(),
                Drops::AfterFirst if kept.len() > 1 => kept.remove(1),
                Drops::AfterFirst | Drops::Last => kept.pop_back(),
            };
            total -= gone.map_or(0, need);
        }
        kept.into()
    }
}

/// Divides `room` by weight among `(size, weight)` pairs. What a small one does not need goes to the rest.
fn share(wants: &[(usize, usize)], mut room: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..wants.len()).collect();
    // By size for each unit of weight. A rounded quotient would cut an item where all of them just fit.
    order.sort_by(|a, b| (wants[*a].0 * wants[*b].1).cmp(&(wants[*b].0 * wants[*a].1)));
    let mut weights: usize = wants.iter().map(|(_, weight)| weight).sum();
    let mut given = vec![0; wants.len()];
    for at in order {
        let (size, weight) = wants[at];
        given[at] = size.min(room * weight / weights);
        room -= given[at];
        weights -= weight;
    }
    given
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #[test]
        fn what_just_fits_is_not_cut(wants in proptest::collection::vec((0..60usize, 1..6usize), 1..6)) {
            let sizes: Vec<_> = wants.iter().map(|(size, _)| *size).collect();
            proptest::prop_assert_eq!(super::share(&wants, sizes.iter().sum()), sizes);
        }
    }
}
