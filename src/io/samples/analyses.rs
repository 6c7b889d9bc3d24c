//! Analyses: the runs that aim at one distribution.

use super::names;
use super::origin::Program;
use super::runs::{self, Run};
use super::table::Table;
use super::tree_reader::Trees;
use crate::draws::{Chain, Draws, LIKELIHOODS, TreeChain, TreeSet};
use crate::words::{make_distinct, some_of};
use std::path::Path;
use std::sync::Arc;

/// What RevBayes's tutorials call vectors with one item for each node.
const NODE_VECTORS: [&str; 6] = [
    "bl[",
    "br_lens[",
    "brlens[",
    "branch_lengths[",
    "branch_rates[",
    "branch_rate[",
];

pub fn group(mut runs: Vec<Run>) -> Vec<Draws> {
    // A run that lacks its log or its trees joins an analysis that fuller runs have begun.
    let mut numbered: Vec<_> = runs.drain(..).enumerate().collect();
    numbered.sort_by_key(|(_, run)| run.table.is_none() || run.trees.is_empty());
    let mut kinds: Vec<Vec<(usize, Run)>> = Vec::new();
    for (number, run) in numbered {
        let fitting = kinds
            .iter_mut()
            .filter(|kind| is_same_kind(&kind[0].1, &run));
        match fitting
            .min_by_key(|kind| names::family(&kind[0].1.files[0]) != names::family(&run.files[0]))
        {
            Some(kind) => kind.push((number, run)),
            None => kinds.push(vec![(number, run)]),
        }
    }
    kinds
        .iter_mut()
        .for_each(|kind| kind.sort_by_key(|(number, _)| *number));
    kinds.sort_by_key(|kind| kind[0].0);

    let mut analyses = Vec::new();
    for kind in kinds {
        let mut runs: Vec<_> = kind.into_iter().map(|(_, run)| run).collect();
        align_columns(&mut runs);
        runs::drop_copies(&mut runs);
        runs::join_parts(&mut runs);
        for mut family in families(runs) {
            runs::drop_equal_seeds(&mut family);
            analyses.push(assemble(family));
        }
    }
    let labels: Vec<_> = analyses.iter().map(|draws| draws.label.clone()).collect();
    for draws in &mut analyses {
        let is_shared = labels.iter().filter(|label| **label == draws.label).count() > 1;
        if let (true, Some(folder)) = (
            is_shared,
            draws.chains[0].files[0].parent().and_then(Path::file_name),
        ) {
            draws.label = format!("{} in {}", draws.label, folder.display());
        }
    }
    make_distinct(analyses.iter_mut().map(|draws| &mut draws.label));
    analyses
}

/// The same columns and taxa, as far as both runs show them, and data in both or in neither.
fn is_same_kind(a: &Run, b: &Run) -> bool {
    let header = |table: &Table| {
        let mut names = [&table.columns[..], &table.text].concat();
        names.sort_unstable();
        names
    };
    let tables = a.table.as_ref().zip(b.table.as_ref()).map(|(a, b)| {
        header(a) == header(b) && has_data(a).zip(has_data(b)).is_none_or(|(a, b)| a == b)
    });
    let is_same_set =
        |(a, b): (&Trees, &Trees)| a.taxa == b.taxa && a.splits.is_rooted() == b.splits.is_rooted();
    let trees = (!a.trees.is_empty() && !b.trees.is_empty())
        .then(|| a.trees.len() == b.trees.len() && a.trees.iter().zip(&b.trees).all(is_same_set));
    let is_blank = |run: &Run| run.table.is_none() && run.trees.is_empty();
    tables.or(trees).unwrap_or(is_blank(a) || is_blank(b)) && trees != Some(false)
}

/// A run on the prior alone logs a likelihood of 0.
fn has_data(table: &Table) -> Option<bool> {
    let column = table
        .columns
        .iter()
        .position(|name| LIKELIHOODS.contains(&name.to_lowercase().as_str()))?;
    let values = &table.values[column];
    (!values.is_empty()).then(|| values.iter().any(|&value| value != 0.0))
}

/// Gives every table the columns that are numeric in all, in the order of the first.
fn align_columns(runs: &mut [Run]) {
    let mut tables: Vec<_> = runs
        .iter_mut()
        .filter_map(|run| run.table.as_mut())
        .collect();
    let mut text: Vec<_> = tables.iter().flat_map(|table| table.text.clone()).collect();
    text.sort_unstable();
    text.dedup();
    let mut columns = tables
        .first()
        .map_or(Vec::new(), |table| table.columns.clone());
    columns.retain(|name| !text.contains(name));
    for table in tables.iter_mut().filter(|table| table.columns != columns) {
        let places = columns
            .iter()
            .filter_map(|name| table.columns.iter().position(|own| own == name));
        table.values = places
            .map(|place| std::mem::take(&mut table.values[place]))
            .collect();
        table.columns.clone_from(&columns);
    }
    tables
        .iter_mut()
        .for_each(|table| table.text.clone_from(&text));
}

/// Equal headers do not prove one analysis. Where the files fall by name into sets of two or more
/// numbered runs, each set is an analysis of its own.
fn families(runs: Vec<Run>) -> Vec<Vec<Run>> {
    let keys: Vec<_> = runs
        .iter()
        .map(|run| names::family(&run.files[0]))
        .collect();
    let size = |key| keys.iter().filter(|other| *other == key).count();
    if keys
        .iter()
        .any(|key| size(key) < 2 || size(key) == keys.len())
    {
        return vec![runs];
    }
    let mut families: Vec<Vec<Run>> = std::iter::repeat_with(Vec::new).take(keys.len()).collect();
    for (run, key) in runs.into_iter().zip(&keys) {
        families[keys.iter().position(|other| other == key).unwrap_or(0)].push(run);
    }
    families.retain(|family| !family.is_empty());
    for family in &mut families {
        family[0].notes.push("Other runs have the same columns and taxa but are named as another analysis, and are judged apart. To judge them together, give the files one name and different numbers.".into());
    }
    families
}

fn assemble(mut runs: Vec<Run>) -> Draws {
    let paths: Vec<&Path> = runs.iter().map(|run| run.files[0].as_path()).collect();
    let (label, labels) = (names::analysis_label(&paths), names::chain_labels(&paths));
    let is_one_file = paths.iter().all(|path| *path == paths[0]);
    let program = runs
        .iter()
        .map(|run| run.origin.program)
        .find(|&program| program != Program::Unknown)
        .unwrap_or_default();
    let tree_sets = tree_sets(&mut runs);
    let mut notes: Vec<_> = runs
        .iter_mut()
        .flat_map(|run| std::mem::take(&mut run.notes))
        .collect();
    if runs.iter().all(|run| run.table.is_none()) {
        for (chain, run) in runs.iter_mut().enumerate() {
            run.table = tree_sets.first().and_then(|set| tree_lengths(set, chain));
        }
    }
    let first = runs.iter().find_map(|run| run.table.as_ref());
    let columns = first.map_or(Vec::new(), |table| table.columns.clone());
    if let Some(text) = first
        .map(|table| &table.text)
        .filter(|text| !text.is_empty())
    {
        notes.push(format!("Columns of text are left out: {}.", some_of(text)));
    }

    let topologies = |set: &TreeSet| {
        set.chains
            .iter()
            .flat_map(|chain| chain.topologies.clone())
            .collect::<Vec<_>>()
    };
    let is_fixed = !tree_sets.is_empty()
        && tree_sets
            .iter()
            .all(|set| topologies(set).is_sorted_by(|a, b| a == b));
    let follows_node = |&column: &usize| {
        program == Program::RevBayes
            && !is_fixed
            && NODE_VECTORS
                .iter()
                .any(|start| columns[column].starts_with(start))
    };
    let chain = |(run, label): (Run, String)| {
        let blank = || Table {
            values: vec![Vec::new(); columns.len()],
            ..Table::default()
        };
        let table = run.table.unwrap_or_else(blank);
        Chain {
            label: match run.replicate {
                Some(replicate) if is_one_file => format!("chain {replicate}"),
                Some(replicate) => format!("{label} chain {replicate}"),
                None => label,
            },
            files: run.files,
            generations: table.generations,
            values: table.values,
            divergent: table.divergent,
            warm_up_removed: run.origin.program.removes_warm_up(),
        }
    };
    let mut chains: Vec<_> = runs.into_iter().zip(labels).map(chain).collect();
    make_distinct(chains.iter_mut().map(|chain| &mut chain.label));
    Draws {
        label,
        program: program.name().to_owned(),
        stops_itself: program == Program::Mixwell,
        node_indexed: (0..columns.len()).filter(follows_node).collect(),
        columns,
        chains,
        tree_sets,
        notes,
    }
}

/// Puts each set's chains on one split table.
fn tree_sets(runs: &mut [Run]) -> Vec<TreeSet> {
    let count = runs.iter().map(|run| run.trees.len()).max().unwrap_or(0);
    let mut own: Vec<_> = runs
        .iter_mut()
        .map(|run| std::mem::take(&mut run.trees).into_iter())
        .collect();
    let set = |_| {
        let mut shared: Option<Trees> = None;
        let chains = own
            .iter_mut()
            .map(|trees| match (trees.next(), &mut shared) {
                (None, _) => TreeChain::default(),
                (Some(trees), None) => std::mem::take(&mut shared.insert(trees).chain),
                (Some(mut trees), Some(shared)) => {
                    trees
                        .chain
                        .rename_splits(&shared.splits.absorb(trees.splits));
                    trees.chain
                }
            });
        let chains = chains.collect();
        let Trees {
            name, taxa, splits, ..
        } = shared?;
        Some(TreeSet {
            name: if count > 1 { name } else { String::new() },
            taxa,
            splits: Arc::new(splits),
            chains,
        })
    };
    (0..count).filter_map(set).collect()
}

/// Without a log, the trees' own length is the one parameter, if they all have one.
fn tree_lengths(set: &TreeSet, chain: usize) -> Option<Table> {
    let all_measured = set
        .chains
        .iter()
        .flat_map(|trees| &trees.lengths)
        .all(|length| length.is_finite());
    all_measured.then(|| Table {
        columns: vec!["tree_length".to_owned()],
        generations: set.chains[chain].generations.clone(),
        values: vec![set.chains[chain].lengths.clone()],
        ..Table::default()
    })
}
