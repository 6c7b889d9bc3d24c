//! Single trees that stand for the sample.

use super::kept::KeptTrees;
use super::splits::{self, SplitRecord, SplitSupport};
use super::{Clade, Estimate, SummaryTree, SummaryTrees};
use crate::tree::{Cladogram, SplitId, Tree};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// `central` is the central tree's splits.
pub fn summarise(
    kept: &KeptTrees,
    support: &SplitSupport,
    central: Option<Vec<SplitId>>,
) -> Option<SummaryTrees> {
    let table = &*kept.set.splits;
    let credible = most_credible(kept, support)?;
    let listed = support.listed.iter();
    let majority = listed.clone().filter(|record| record.frequency > 0.5);
    let consensus = Cladogram::new(table, majority.map(|record| record.id));
    let mut greedy = Cladogram::new(
        table,
        listed
            .map(|record| record.id)
            .chain(credible.iter().copied()),
    );
    greedy.make_binary();

    let shape = |cladogram: Cladogram| cladogram.to_tree(&kept.set.taxa);
    let shapes = [consensus, Cladogram::new(table, credible), greedy].map(shape);
    let central = central.map(|splits| shape(Cladogram::new(table, splits)));
    let ids = shapes
        .iter()
        .chain(&central)
        .flat_map(|(_, splits)| splits.iter().flatten().copied());
    let annotator = Annotator::new(kept, support, ids.collect());
    let [consensus, maximum_credibility, best_supported] =
        shapes.map(|shape| annotator.annotate(shape));
    Some(SummaryTrees {
        consensus,
        maximum_credibility,
        best_supported,
        central: central.map(|shape| annotator.annotate(shape)),
    })
}

/// The splits of the sampled tree whose splits have the greatest product of frequencies.
fn most_credible(kept: &KeptTrees, support: &SplitSupport) -> Option<Vec<SplitId>> {
    let total = kept.total() as f64;
    let logs: Vec<_> = support
        .counts
        .iter()
        .map(|&count| (f64::from(count) / total).ln())
        .collect();
    let scored = kept.chains.iter().flat_map(|chain| {
        let scores = chain
            .trees
            .totals(logs.len(), chain.range.clone(), |split| logs[split.index()]);
        scores
            .into_iter()
            .enumerate()
            .map(move |(tree, score)| (score, chain, tree))
    });
    // Running sums carry rounding, which must not choose among equals.
    let (_, chain, tree) =
        scored.reduce(|best, next| if next.0 > best.0 + 1e-7 { next } else { best })?;
    chain.splits_of(&[tree]).pop()
}

/// What is known of each clade of the summary trees.
struct Annotator<'a> {
    kept: &'a KeptTrees<'a>,
    clades: FxHashMap<SplitId, Clade>,
    root: Clade,
}

impl<'a> Annotator<'a> {
    fn new(kept: &'a KeptTrees<'a>, support: &SplitSupport, mut ids: Vec<SplitId>) -> Self {
        ids.sort_unstable();
        ids.dedup();
        let table = &*kept.set.splits;
        let slots: FxHashMap<_, _> = ids.iter().zip(0..).map(|(&id, slot)| (id, slot)).collect();
        // Lengths and heights of each split, and last of the root.
        let mut values = vec![[Vec::new(), Vec::new()]; ids.len() + 1];
        let trees = kept.chains.iter().flat_map(|chain| chain.measured());
        for branch in trees.flat_map(|(_, branches)| branches.iter()) {
            let root = || (table.size(branch.split) == table.taxa()).then_some(ids.len());
            if let Some(slot) = slots.get(&branch.split).copied().or_else(root) {
                for (values, value) in values[slot].iter_mut().zip([branch.length, branch.height]) {
                    values.extend(Some(value).filter(|value| value.is_finite()));
                }
            }
        }
        let interval = |values: Vec<f32>| {
            let values: Vec<_> = values.into_iter().map(f64::from).collect();
            (!values.is_empty()).then(|| Estimate::of(&values))
        };
        let intervals: Vec<_> = values
            .into_par_iter()
            .map(|pair| pair.map(interval))
            .collect();

        let disputed: Vec<_> = support
            .listed
            .iter()
            .filter(|record| record.is_disputed())
            .map(|record| record.id)
            .collect();
        let clade = |(record, &[length, height]): (SplitRecord, &[Option<Estimate>; 2])| {
            let clade = match table.is_informative(record.id) {
                true => Clade {
                    support: record.frequency,
                    by_chain: kept.by_chain(record.by_chain, f64::NAN),
                    disputed: disputed.contains(&record.id),
                    length,
                    height,
                },
                false => Clade {
                    length,
                    height,
                    ..unanimous(kept, 1.0)
                },
            };
            (record.id, clade)
        };
        Self {
            kept,
            clades: splits::records(kept, &ids)
                .into_iter()
                .zip(&intervals)
                .map(clade)
                .collect(),
            root: Clade {
                height: intervals[ids.len()][1],
                ..unanimous(kept, 1.0)
            },
        }
    }

    fn annotate(&self, (mut tree, splits): (Tree, Vec<Option<SplitId>>)) -> SummaryTree {
        let clade = |split: &Option<SplitId>| {
            split.map_or_else(
                || unanimous(self.kept, 0.0),
                |split| self.clades[&split].clone(),
            )
        };
        let mut clades: Vec<_> = splits.iter().map(clade).collect();
        clades[Tree::ROOT] = self.root.clone();
        let median = |interval: Option<Estimate>| interval.map(|interval| interval.median);
        let has_lengths = clades.iter().any(|clade| clade.length.is_some());
        // A node is never put below its children, which medians over different trees could do.
        let mut heights: Vec<_> = clades
            .iter()
            .map(|clade| median(clade.height).unwrap_or(0.0))
            .collect();
        let parents = tree.parents();
        for node in (1..clades.len()).rev() {
            heights[parents[node]] = heights[parents[node]].max(heights[node]);
        }
        for node in (1..clades.len()).filter(|_| has_lengths) {
            let length = match self.root.height {
                Some(_) => heights[parents[node]] - heights[node],
                None => median(clades[node].length).unwrap_or(0.0),
            };
            tree.set_length(node, Some(length));
        }
        if self.kept.set.is_rooted() {
            return SummaryTree { tree, clades };
        }
        let (tree, origins) = tree.centred();
        let clades = origins
            .into_iter()
            .map(|node| clades[node].clone())
            .collect();
        SummaryTree { tree, clades }
    }
}

/// A clade with one support in every chain, and no measurements.
fn unanimous(kept: &KeptTrees, support: f64) -> Clade {
    Clade {
        support,
        by_chain: kept.by_chain(std::iter::repeat(support), f64::NAN),
        disputed: false,
        length: None,
        height: None,
    }
}
