//! Names for the layers that have none of their own.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Arranger, GraphNode, Item, LayerKind, NodeKind, op_name};

const BLOCK: &str = "block";
/// Ops with these in their names are many, and say little of what a block does.
const PLUMBING: [&str; 7] =
    ["broadcast", "reshape", "convert", "cast", "transpose", "identity", "slice"];

/// `layer` for `layer_3`, and `jvp(layer)` for `jvp(layer3)`.
fn unnumbered(name: &str) -> String {
    let open = name.trim_end_matches(')');
    match open.trim_end_matches(|it: char| it.is_ascii_digit() || "_.-".contains(it)) {
        "" => name.into(),
        stem => format!("{stem}{}", &name[open.len()..]),
    }
}

impl Arranger<'_> {
    fn nodes_of<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a GraphNode> {
        item.nodes.iter().map(|&it| &self.nodes[it])
    }

    /// The name that it has from the user's program.
    fn given_name(&self, item: &Item) -> Option<&str> {
        let name = match self.layer(item) {
            Some(layer) if layer.kind == LayerKind::Scope => &layer.label,
            Some(layer) if layer.kind == LayerKind::Part && !layer.label.ends_with(BLOCK) => {
                &layer.label
            }
            Some(layer) => &self.nodes[layer.node?].name,
            None => &self.nodes[item.nodes[0]].name,
        };
        Some(name.as_str()).filter(|it| !it.is_empty())
    }

    /// What the names in it share, or else its chief layer or op.
    pub(super) fn part_label(&self, items: &[Item]) -> String {
        let named = items.iter().filter_map(|it| Some((self.given_name(it)?, it))).collect_vec();
        if let [(first, _), _, ..] = named[..] {
            let mut ends =
                first.match_indices(['_', '/', '.']).map(|it| it.0).filter(|&end| end > 2);
            if let Some(end) =
                ends.rfind(|&end| named.iter().all(|it| it.0.starts_with(&first[..=end])))
            {
                return first[..end].into();
            }
            let weight = |item| {
                (
                    self.nodes_of(item).any(|it| it.standing.is_product),
                    self.layer(item).is_some(),
                    item.nodes.len(),
                )
            };
            let chief =
                named.iter().max_by_key(|it| weight(it.1)).filter(|it| self.layer(it.1).is_some());
            if let Some((name, _)) = chief {
                return format!("{} {BLOCK}", unnumbered(name));
            }
        }
        let mut totals = IndexMap::<&str, (u64, bool, usize)>::new();
        for node in
            items.iter().flat_map(|it| self.nodes_of(it)).filter(|it| it.kind == NodeKind::Op)
        {
            let total = totals.entry(op_name(node)).or_default();
            *total = (total.0.saturating_add(node.flops), node.standing.is_product, total.2 + 1);
        }
        let is_plumbing = |name: &str| PLUMBING.iter().any(|it| name.to_lowercase().contains(it));
        let chief = totals
            .iter()
            .min_by_key(|(name, total)| (!total.1 && is_plumbing(name), Reverse(**total)))
            .map_or("", |it| it.0);
        format!("{} {BLOCK}", chief.split_once('.').map_or(chief, |it| it.1)).trim_start().into()
    }

    pub(super) fn repeat_label(&self, copies: &[Item]) -> String {
        let labels = || {
            copies
                .iter()
                .map(|it| self.layer(it).map_or(&self.nodes[it.nodes[0]].label, |it| &it.label))
        };
        let same = labels()
            .all_equal_value()
            .cloned()
            .ok()
            .or_else(|| labels().map(|it| unnumbered(it)).all_equal_value().ok());
        format!("{} × {}", copies.len(), same.as_deref().unwrap_or(BLOCK))
    }

    /// Its first and last names if most in it have one, or else its first and last values.
    pub(super) fn run_label(&self, run: &[Item]) -> String {
        let firsts = || run.iter().map(|it| &self.nodes[it.nodes[0]]);
        let given = run.iter().filter_map(|it| self.given_name(it)).collect_vec();
        let values =
            firsts().map(|it| it.detail.as_str()).filter(|it| !it.is_empty()).collect_vec();
        let names = match () {
            () if 2 * given.len() > run.len() => given,
            () if values.is_empty() => firsts().map(|it| it.label.as_str()).collect(),
            () => values,
        };
        names.first().into_iter().chain(names.last()).dedup().join(" to ")
    }
}
