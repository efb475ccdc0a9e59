//! Balancing braces by indentation. Layout is consulted only when the braces do not balance, and
//! then for no more repairs than are needed.

use std::borrow::Cow;

use super::Repair;
use super::scan::{Event, Mark};
use crate::landmarks::{Boundary, boundary_at, is_inline_brace, is_qualified_op_name};
use crate::lexer::{byte_at, line_end, line_start, skip_blanks, skip_trivia};

/// Finding the best place for a brace reads its whole region, so it is done only this often.
const CAREFUL_REPAIRS: usize = 16;
/// How many lines of an op's header are searched for its start.
const LONGEST_HEADER: usize = 64;

pub(super) fn is_balanced(events: &[Event]) -> bool {
    let (unclosed, stray) = imbalance(events);
    unclosed.is_empty() && stray == 0
}

/// The offsets of the braces that stay open, and how many close nothing.
fn imbalance(events: &[Event]) -> (Vec<usize>, usize) {
    let (mut open, mut stray) = (Vec::new(), 0);
    for event in events {
        match event.depth_change() {
            1 => open.push(event.at),
            -1 => stray += usize::from(open.pop().is_none()),
            _ => {}
        }
    }
    (open, stray)
}

/// The events of the chunk that ends `text` as they are with the repairs, and those in order.
pub(super) fn balance<'a>(text: &[u8], events: &'a [Event]) -> (Cow<'a, [Event]>, Vec<Repair>) {
    let (unclosed, mut stray) = imbalance(events);
    if unclosed.is_empty() && stray == 0 {
        return (events.into(), Vec::new());
    }
    let mut balancer = Balancer { text, events: Vec::new(), open: Vec::new(), repairs: Vec::new() };
    let (mut missing, mut indents) = (unclosed.len(), Indents::new(text));
    for &event in events {
        let indent = || skip_blanks(text, event.at) - event.at;
        // A brace that is missing lies inside the first one that stays open.
        while missing > 0 && event.at > unclosed[0] && balancer.is_outdented(event.mark, indent()) {
            balancer.close_before(event.at);
            missing -= 1;
        }
        match event.mark {
            Mark::Open { .. } => {
                let outer = balancer
                    .open
                    .last()
                    .map(|&(index, indent)| (balancer.events[index].at, indent));
                balancer.open.push((balancer.events.len(), indents.of(event, outer)))
            }
            Mark::Close { starts_line } => {
                let too_deep =
                    |&(_, opener): &(usize, usize)| stray > 0 && starts_line && indent() > opener;
                if balancer.open.last().is_none_or(too_deep) {
                    balancer.repairs.push(Repair::Stray(skip_blanks(text, event.at)));
                    stray = stray.saturating_sub(1);
                    continue;
                }
                balancer.open.pop();
            }
            _ => {}
        }
        balancer.events.push(event);
    }
    while !balancer.open.is_empty() {
        balancer.close_before(text.len());
    }
    balancer.repairs.sort_by_key(|repair| (repair.offset(), matches!(repair, Repair::Stray(_))));
    (balancer.events.into(), balancer.repairs)
}

/// The offsets of the events that could make [`balance`] put a repair before them, in order.
pub(super) fn ragged_lines(text: &[u8], events: &[Event]) -> Vec<usize> {
    let (mut ragged, mut open, mut indents) =
        (Vec::new(), Vec::<(Event, usize)>::new(), Indents::new(text));
    // In a segment, a brace further left than the first line may be so of the ops around it too.
    let first_indent = skip_blanks(text, 0);
    for &event in events {
        let is_ragged = match event.mark {
            Mark::Open { .. } => {
                let indent =
                    indents.of(event, open.last().map(|(outer, indent)| (outer.at, *indent)));
                open.push((event, indent));
                indent < first_indent
            }
            Mark::Close { starts_line } => open.pop().is_some_and(|(_, opener)| {
                starts_line && skip_blanks(text, event.at) - event.at != opener
            }),
            Mark::Function => open.last().is_some_and(|(outer, _)| !outer.mark.opens_module()),
            Mark::Separator { .. } => !open.is_empty(),
            Mark::Line(_) | Mark::Label => false,
        };
        ragged.extend(is_ragged.then_some(event.at));
    }
    ragged
}

/// Tells how far the statements of braces are indented, in order. One line may have a million.
struct Indents<'a> {
    text: &'a [u8],
    /// The end of the last line that was asked about, and the answer.
    last: Option<(usize, usize)>,
}

impl<'a> Indents<'a> {
    fn new(text: &'a [u8]) -> Indents<'a> {
        Indents { text, last: None }
    }

    /// `outer` has the offset of the brace around it, and the answer for that.
    fn of(&mut self, brace: Event, outer: Option<(usize, usize)>) -> usize {
        if let Some((_, indent)) = self.last.filter(|&(end, _)| brace.at < end) {
            return indent;
        }
        let own = statement_indent(self.text, brace.at);
        let opens_function = |at| {
            boundary_at(self.text, skip_blanks(self.text, line_start(self.text, at)))
                == Some(Boundary::Function)
        };
        // A statement that is typed no deeper than its function counts as its neighbours do.
        let neighbours =
            outer.filter(|&(at, indent)| own <= indent && opens_function(at)).map(|(at, _)| {
                let first = skip_trivia(self.text, line_end(self.text, at)).0.min(brace.at);
                let start = line_start(self.text, first);
                skip_blanks(self.text, start) - start
            });
        self.last.insert((line_end(self.text, brace.at), own.max(neighbours.unwrap_or(0)))).1
    }
}

struct Balancer<'a> {
    text: &'a [u8],
    events: Vec<Event>,
    /// For each open brace, the index of its event and the indentation of its statement.
    open: Vec<(usize, usize)>,
    repairs: Vec<Repair>,
}

impl Balancer<'_> {
    /// Whether a line that starts with `mark` is too far left to be inside the innermost brace.
    fn is_outdented(&self, mark: Mark, indent: usize) -> bool {
        match (mark, self.open.as_slice()) {
            (Mark::Close { starts_line: true }, [.., (_, outer), (_, inner)]) => {
                *inner > indent && *outer >= indent
            }
            (Mark::Function, [.., (event, inner)]) => {
                *inner >= indent && !self.events[*event].mark.opens_module()
            }
            _ => false,
        }
    }

    /// Closes the innermost brace where its indentation ends, and at `limit` at the latest.
    fn close_before(&mut self, limit: usize) {
        let Some((opener, indent)) = self.open.pop() else { return };
        let careful = self.repairs.len() < CAREFUL_REPAIRS;
        let place = careful.then(|| self.outdented_line(opener, indent, limit)).flatten();
        let (index, at) = place.unwrap_or((self.events.len(), limit));
        self.events.insert(index, Event { at, mark: Mark::Close { starts_line: false } });
        self.repairs.push(Repair::Missing(at));
    }

    /// The first line directly inside a brace that is not indented, and where its events start.
    fn outdented_line(&self, opener: usize, indent: usize, limit: usize) -> Option<(usize, usize)> {
        let (mut index, mut depth) = (opener + 1, 0);
        let mut start = line_end(self.text, self.events[opener].at) + 1;
        // A body that is not indented at all tells nothing, unless the one around it is indented.
        let mut was_indented = is_inline_brace(self.text, self.events[opener].at)
            || self.open.last().is_some_and(|&(_, outer)| outer < indent);
        while start < limit {
            while let Some(event) = self.events.get(index).filter(|event| event.at < start) {
                (index, depth) = (index + 1, depth + event.depth_change());
            }
            let first = skip_blanks(self.text, start);
            if depth == 0 && !matches!(byte_at(self.text, first), b'\n' | b'/' | b'^' | 0) {
                if first - start <= indent {
                    return was_indented.then_some((index, start));
                }
                was_indented = true;
            }
            start = line_end(self.text, first) + 1;
        }
        None
    }
}

/// The indentation of the line on which the statement around `at` starts.
fn statement_indent(text: &[u8], at: usize) -> usize {
    let own = line_start(text, at);
    let lines =
        std::iter::successors(Some(own), |&start| Some(line_start(text, start.checked_sub(1)?)));
    let starts_statement = |&start: &usize| {
        let first = skip_blanks(text, start);
        byte_at(text, first) == b'}'
            || boundary_at(text, first).is_some()
            || is_qualified_op_name(text, first)
    };
    let start = lines.take(LONGEST_HEADER).find(starts_statement).unwrap_or(own);
    skip_blanks(text, start) - start
}
