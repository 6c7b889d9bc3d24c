//! Runs: a log with its tree files, and how the runs of one analysis are related.

use super::file::Part;
use super::generations::offset_after;
use super::names;
use super::origin::{Origin, Program};
use super::table::Table;
use super::tree_reader::Trees;
use crate::draws::{Fingerprint, Recorder};
use crate::words::make_distinct;
use rayon::prelude::*;
use std::path::PathBuf;

/// What may be one chain.
pub struct Run {
    /// The log, if there is one, comes first.
    pub files: Vec<PathBuf>,
    pub replicate: Option<String>,
    pub origin: Origin,
    pub table: Option<Table>,
    /// In the order of their names.
    pub trees: Vec<Trees>,
    pub notes: Vec<String>,
}

impl From<Part> for Run {
    fn from(part: Part) -> Self {
        Self {
            files: vec![part.path],
            replicate: part.replicate,
            origin: part.origin,
            table: part.table.filter(|table| !table.columns.is_empty()),
            trees: part.trees,
            notes: part.notes,
        }
    }
}

/// A tree file goes with the log of its folder whose name is the longest part of its own name, or
/// with the folder's only log if that has no other trees. The rest of its name names the tree set.
pub fn pair(parts: Vec<Part>) -> Vec<Run> {
    let (logs, tree_files): (Vec<_>, Vec<_>) = parts
        .into_iter()
        .partition(|part| part.table.is_some() && part.trees.is_empty());
    let words: Vec<_> = logs.iter().map(|log| names::words(&log.path)).collect();
    let neighbours = |part: &Part| {
        let is_near = |&log: &usize| {
            logs[log].path.parent() == part.path.parent() && logs[log].replicate == part.replicate
        };
        (0..logs.len()).filter(is_near).collect::<Vec<_>>()
    };
    let by_name = |part: &Part| {
        let own = names::words(&part.path);
        let matches = neighbours(part)
            .into_iter()
            .filter_map(|log| Some((log, names::without(&own, &words[log])?)));
        matches.min_by_key(|(_, rest)| rest.len())
    };
    let named: Vec<_> = tree_files.iter().map(by_name).collect();
    let partner = |(part, own): (&Part, &Option<(usize, Vec<String>)>)| match neighbours(part)[..] {
        [log] if named.iter().flatten().all(|(taken, _)| *taken != log) => {
            Some((log, names::words(&part.path)))
        }
        _ => own.clone(),
    };
    let partners: Vec<_> = tree_files.iter().zip(&named).map(partner).collect();

    let mut runs: Vec<_> = logs.into_iter().map(Run::from).collect();
    for (part, partner) in tree_files.into_iter().zip(partners) {
        match partner {
            Some((log, rest)) => runs[log].take_trees(part, &rest.join(".")),
            None if part.trees.is_empty()
                && part.origin.program != Program::Mixwell
                && !runs.is_empty() => {}
            None => runs.push(part.into()),
        }
    }
    for run in &mut runs {
        run.trees.sort_by(|a, b| a.name.cmp(&b.name));
        make_distinct(run.trees.iter_mut().map(|trees| &mut trees.name));
    }
    runs
}

impl Run {
    /// Trees without generations take those of the rows, by position.
    fn take_trees(&mut self, part: Part, name: &str) {
        let rows = self
            .table
            .as_ref()
            .map_or(&[][..], |table| &table.generations);
        let several = part.trees.len() > 1;
        for mut trees in part.trees {
            if let (false, [.., before, last]) = (part.is_numbered, rows) {
                for place in &mut trees.chain.generations {
                    let beyond = place
                        .saturating_sub(rows.len() as u64)
                        .saturating_mul(last - before);
                    *place = rows
                        .get(*place as usize - 1)
                        .copied()
                        .unwrap_or(last.saturating_add(beyond));
                }
            }
            trees.name = if several {
                format!("{name} {}", trees.name).trim().to_owned()
            } else {
                name.to_owned()
            };
            self.trees.push(trees);
        }
        self.files.push(part.path);
        self.notes.extend(part.notes);
    }

    /// Of the rows, or else of the trees.
    pub fn generations(&self) -> &[u64] {
        let trees = self.trees.first().map(|trees| &trees.chain.generations);
        self.table
            .as_ref()
            .map(|table| &table.generations)
            .or(trees)
            .map_or(&[], Vec::as_slice)
    }

    fn title(&self) -> String {
        let file = self.files[0].display();
        self.replicate
            .as_ref()
            .map_or(file.to_string(), |replicate| {
                format!("chain {replicate} of {file}")
            })
    }

    fn fingerprints(&self) -> [Option<Fingerprint>; 2] {
        [
            self.table
                .as_ref()
                .map(|table| Fingerprint::of_rows(&table.values)),
            self.trees
                .first()
                .map(|trees| Fingerprint::of_trees(&trees.chain)),
        ]
    }

    /// Goes on with the samples of a later part, counting on where it has begun again.
    fn append(&mut self, mut later: Self, repeats_a_state: bool) {
        let (Some(&last), Some(&next)) = (self.generations().last(), later.generations().first())
        else {
            return;
        };
        let before = self
            .generations()
            .iter()
            .rev()
            .nth(1)
            .copied()
            .unwrap_or(last);
        let offset = match next {
            _ if next >= last => 0,
            _ if repeats_a_state => last - next,
            _ => offset_after(before, last, next),
        };
        let shifted = |generations: &[u64], last: Option<&u64>| -> Vec<_> {
            let samples = generations
                .iter()
                .map(|generation| generation.saturating_add(offset))
                .enumerate();
            samples
                .filter(|(_, generation)| Some(generation) > last)
                .collect()
        };
        if let (Some(table), Some(more)) = (&mut self.table, &later.table) {
            let more = more.select(&shifted(&more.generations, table.generations.last()));
            table.generations.extend(more.generations);
            table.divergent.extend(more.divergent);
            table
                .values
                .iter_mut()
                .zip(more.values)
                .for_each(|(column, more)| column.extend(more));
        }
        for (trees, mut more) in self.trees.iter_mut().zip(std::mem::take(&mut later.trees)) {
            more.chain.rename_splits(&trees.splits.absorb(more.splits));
            let mut recorder = Recorder::default();
            recorder.copy(
                &trees.splits,
                &trees.chain,
                trees.chain.generations.iter().copied().enumerate(),
            );
            recorder.copy(
                &trees.splits,
                &more.chain,
                shifted(&more.chain.generations, trees.chain.generations.last()),
            );
            trees.chain = recorder.finish();
        }
        self.notes.push(format!(
            "{} continues {}; they are read as one chain.",
            later.title(),
            self.title()
        ));
        self.notes.extend(later.notes);
        self.files.extend(later.files);
    }
}

fn either(
    a: &[Option<Fingerprint>; 2],
    b: &[Option<Fingerprint>; 2],
    test: fn(&Fingerprint, &Fingerprint) -> bool,
) -> bool {
    a.iter()
        .zip(b)
        .any(|pair| matches!(pair, (Some(a), Some(b)) if test(a, b)))
}

/// Leaves out runs that repeat the samples of others: first a combination of several, then the shorter.
pub fn drop_copies(runs: &mut Vec<Run>) {
    let mut prints: Vec<_> = runs.par_iter().map(Run::fingerprints).collect();
    loop {
        let twins = |run: usize| -> Vec<_> {
            (0..runs.len())
                .filter(|&other| {
                    other != run && either(&prints[run], &prints[other], Fingerprint::overlaps)
                })
                .collect()
        };
        let copies = (0..runs.len())
            .map(|run| (run, twins(run)))
            .filter(|(_, twins)| !twins.is_empty());
        let worst = copies.max_by_key(|(run, twins)| {
            let run = &runs[*run];
            (
                twins.len(),
                run.replicate.is_some(),
                std::cmp::Reverse((run.files.len(), run.generations().len())),
            )
        });
        let Some((copy, twins)) = worst else {
            return;
        };
        let note = format!(
            "{} repeats the samples of {}, and is left out.",
            runs[copy].title(),
            runs[twins[0]].title()
        );
        runs[twins[0]].notes.push(note);
        runs.remove(copy);
        prints.remove(copy);
    }
}

/// Of runs with one seed, keeps the longest.
pub fn drop_equal_seeds(runs: &mut Vec<Run>) {
    let same = |a: &Run, b: &Run| {
        a.origin.seed.is_some() && a.origin.seed == b.origin.seed && a.files[0] != b.files[0]
    };
    while let Some((a, b)) =
        (0..runs.len()).find_map(|b| Some(((0..b).find(|&a| same(&runs[a], &runs[b]))?, b)))
    {
        if runs[b].generations().len() > runs[a].generations().len() {
            runs.swap(a, b);
        }
        let twin = runs.remove(b);
        let note = format!(
            "{} has the same seed as {}, so it is no independent run, and is left out.",
            twin.title(),
            runs[a].title()
        );
        runs[a].notes.push(note);
    }
}

/// Joins each resumed part to the run that it continues: one in which its first state occurs, or
/// else the one most alike in name among those that it may follow.
pub fn join_parts(runs: &mut Vec<Run>) {
    let mut prints: Vec<_> = runs.par_iter().map(Run::fingerprints).collect();
    loop {
        let link = |(earlier, later): (usize, usize)| {
            let (a, b) = (&runs[earlier], &runs[later]);
            let (&[first, .., last], &[next, ..]) = (a.generations(), b.generations()) else {
                return None;
            };
            let shares_state = either(&prints[later], &prints[earlier], Fingerprint::starts_within);
            let is_declared =
                b.origin.is_resumed && (!a.origin.is_resumed || earlier < later) && next >= first;
            let likeness = names::common_prefix(&a.title(), &b.title()).len();
            let gap = std::cmp::Reverse(next.abs_diff(last));
            (a.files[0] != b.files[0] && (shares_state || is_declared || next >= last)).then_some((
                (shares_state, gap, likeness),
                earlier,
                later,
            ))
        };
        let pairs =
            (0..runs.len()).flat_map(|later| (0..runs.len()).map(move |earlier| (earlier, later)));
        let Some(((shares_state, ..), earlier, later)) =
            pairs.rev().filter_map(link).max_by_key(|link| link.0)
        else {
            return;
        };
        let part = runs.remove(later);
        prints.remove(later);
        let earlier = earlier - usize::from(earlier > later);
        runs[earlier].append(part, shares_state);
        prints[earlier] = runs[earlier].fingerprints();
    }
}
