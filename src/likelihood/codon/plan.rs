//! The order of pruning, and which sites look alike below each node.

use super::Generators;
use crate::seq::{Patterns, StateSet};
use crate::tree::{Taxa, Tree};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Where a step's partial likelihoods come from, by class of sites.
#[derive(Debug, Clone)]
pub(super) enum Source {
    /// The states that fit the tip.
    Tip(Vec<StateSet>),
    /// Two earlier steps, and the class in each of them.
    Join([usize; 2], Vec<[u32; 2]>),
}

/// A node of the tree, with polytomies resolved by steps that have no branch.
#[derive(Debug, Clone)]
pub(super) struct Step {
    pub source: Source,
    /// The branch above it.
    pub branch: Option<usize>,
    /// The number of sites in each class.
    pub weights: Vec<f64>,
    /// Its first row when only the rows still needed are kept.
    pub stacked: usize,
    /// Its first row when all rows are kept.
    pub kept: usize,
}

/// A tree and its data in post-order. Branch `k` is the one above node `k + 1`.
#[derive(Debug, Clone)]
pub struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) branches: usize,
    pub(super) merges_repeats: bool,
}

impl Plan {
    /// Sites that agree below a node are computed once there. A tip not among `taxa` is all gaps.
    pub fn new(tree: &Tree, taxa: &Taxa, patterns: &Patterns, frequencies: &[f64]) -> Self {
        Self::build(tree, taxa, patterns, frequencies, true)
    }

    /// Keeps the patterns apart, as their separate scores need.
    pub fn by_pattern(tree: &Tree, taxa: &Taxa, patterns: &Patterns, frequencies: &[f64]) -> Self {
        Self::build(tree, taxa, patterns, frequencies, false)
    }

    /// The multiply-adds in the matrices of one pruning, and in their products with partials.
    pub fn work(&self, model: &Generators, lengths: &[[f64; 2]]) -> usize {
        let of_step = |step: &Step| {
            let rows = if let Source::Join(..) = step.source {
                step.weights.len()
            } else {
                0
            };
            Some(model.work(lengths[step.branch?]) + rows * model.frequencies.len().pow(2))
        };
        self.steps.iter().filter_map(of_step).sum()
    }

    fn build(
        tree: &Tree,
        taxa: &Taxa,
        patterns: &Patterns,
        frequencies: &[f64],
        merge: bool,
    ) -> Self {
        let mut plan = Self {
            steps: Vec::new(),
            branches: tree.nodes().len() - 1,
            merges_repeats: merge,
        };
        let codons: Vec<_> = (0..frequencies.len())
            .filter(|&c| frequencies[c] > 0.0)
            .collect();
        let among_states = |set: StateSet| {
            let fitting = codons
                .iter()
                .enumerate()
                .map(|(state, codon)| (set >> codon & 1) << state);
            fitting.sum::<StateSet>()
        };
        // The finished subtrees: each one's last step, and the class of every pattern there.
        let mut stack: Vec<(usize, Vec<u32>)> = Vec::new();
        let order: Vec<usize> = tree.preorder(Tree::ROOT).collect();
        for &node in order.iter().rev() {
            if tree.is_tip(node) {
                let row = taxa
                    .index(&tree[node].name)
                    .map(|taxon| &patterns.rows[taxon]);
                let sets =
                    (0..patterns.weights.len()).map(|at| row.map_or(StateSet::MAX, |row| row[at]));
                let (sets, classes) = classify(sets, merge);
                let source = Source::Tip(sets.into_iter().map(among_states).collect());
                plan.push(source, classes, &patterns.weights, &mut stack);
            }
            for _ in 1..tree[node].children.len() {
                let tops = stack.split_off(stack.len() - 2);
                let pairs = tops[0].1.iter().zip(&tops[1].1).map(|(&a, &b)| [a, b]);
                let (pairs, classes) = classify(pairs, merge);
                let source = Source::Join([tops[0].0, tops[1].0], pairs);
                plan.push(source, classes, &patterns.weights, &mut stack);
            }
            let last = plan.steps.len() - 1;
            plan.steps[last].branch = node.checked_sub(1);
        }
        plan
    }

    fn push(
        &mut self,
        source: Source,
        classes: Vec<u32>,
        sites: &[u32],
        stack: &mut Vec<(usize, Vec<u32>)>,
    ) {
        let mut weights = vec![0.0; classes.iter().max().map_or(0, |&last| last as usize + 1)];
        for (&class, &count) in classes.iter().zip(sites) {
            weights[class as usize] += f64::from(count);
        }
        let below = stack.last().map(|&(step, _)| &self.steps[step]);
        self.steps.push(Step {
            source,
            branch: None,
            weights,
            stacked: below.map_or(0, |step| step.stacked + step.weights.len()),
            kept: self
                .steps
                .last()
                .map_or(0, |step| step.kept + step.weights.len()),
        });
        stack.push((self.steps.len() - 1, classes));
    }
}

/// The distinct keys, and each key's place among them.
fn classify<K: Copy + Eq + Hash>(keys: impl Iterator<Item = K>, merge: bool) -> (Vec<K>, Vec<u32>) {
    let (mut distinct, mut places) = (Vec::new(), FxHashMap::default());
    let classes = keys.map(|key| {
        let next = distinct.len() as u32;
        let class = if merge {
            *places.entry(key).or_insert(next)
        } else {
            next
        };
        if class == next {
            distinct.push(key);
        }
        class
    });
    let classes = classes.collect();
    (distinct, classes)
}
