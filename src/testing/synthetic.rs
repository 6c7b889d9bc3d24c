//! Seeded draws with known properties, for the tests.

use crate::draws::Draws;
use crate::io::{newick, samples};
use crate::math::random::{self, Generator};
use crate::tree::Tree;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Distribution, StandardNormal};
use std::collections::BTreeSet;

/// A stationary standard normal series with lag-one correlation `rho`.
pub fn autoregressive(seed: u64, length: usize, rho: f64) -> Vec<f64> {
    let mut generator = random::stream(seed, "autoregressive", 0);
    let mut noise = || -> f64 { StandardNormal.sample(&mut generator) };
    let first = noise();
    let next = |value: &f64| Some(rho * value + (1.0 - rho * rho).sqrt() * noise());
    std::iter::successors(Some(first), next)
        .take(length)
        .collect()
}

/// Independent autoregressive series, named `x0`, `x1`, ...
pub fn normal_draws(seed: u64, [chains, columns, length]: [usize; 3], rho: f64) -> Draws {
    let series = |chain: usize, column: usize| {
        autoregressive(seed << 32 | (chain << 16 | column) as u64, length, rho)
    };
    let values =
        (0..chains).map(|chain| (0..columns).map(|column| series(chain, column)).collect());
    let names: Vec<_> = (0..columns).map(|column| format!("x{column}")).collect();
    Draws::new(&names, values.collect()).unwrap()
}

/// Writes files, given as (path, content), to a new folder and reads it.
pub fn read_files<P: AsRef<str>, C: AsRef<[u8]>>(files: &[(P, C)]) -> crate::Result<Vec<Draws>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name.as_ref());
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    samples::read(&[folder.path().to_owned()])
}

/// One analysis from each chain's Newick trees.
pub fn tree_draws(chains: &[Vec<String>]) -> Draws {
    let file =
        |(chain, trees): (usize, &Vec<String>)| (format!("run{chain}.trees"), trees.join("\n"));
    let mut analyses =
        read_files(&chains.iter().enumerate().map(file).collect::<Vec<_>>()).unwrap();
    assert_eq!(
        (analyses.len(), analyses[0].chains.len()),
        (1, chains.len())
    );
    analyses.remove(0)
}

/// A rooted tree on `t0`, `t1`, ..., in which a node has a third child with probability `polytomy`.
pub fn random_tree(generator: &mut Generator, taxa: usize, polytomy: f64) -> Tree {
    let mut subtrees: Vec<_> = (0..taxa).map(|taxon| format!("t{taxon}")).collect();
    while subtrees.len() > 1 {
        subtrees.shuffle(generator);
        let mut count = 2;
        while count < subtrees.len() && generator.random_bool(polytomy) {
            count += 1;
        }
        let children = subtrees.drain(..count).map(|child| {
            format!(
                "{child}:{}",
                f64::from(generator.random_range(1..640)) / 64.0
            )
        });
        let joined = format!("({})", children.collect::<Vec<_>>().join(","));
        subtrees.push(joined);
    }
    newick::parse(&format!("{};", subtrees[0])).unwrap()
}

/// The names below each node.
pub fn clades(tree: &Tree) -> Vec<BTreeSet<String>> {
    let tips = |node| {
        tree.preorder(node)
            .filter(|&below| tree.is_tip(below))
            .map(|tip| tree[tip].name.clone())
            .collect()
    };
    (0..tree.nodes().len()).map(tips).collect()
}

/// A Markov chain on unrooted trees with a known posterior: `sites` triples of taxa hang from a fixed
/// backbone, each resolved in one of three ways with probabilities 0.6, 0.3 and 0.1.
#[derive(Clone, Copy)]
pub struct TreeWalk {
    pub sites: usize,
    /// The chance that a step draws a triple's resolution afresh.
    pub refresh: f64,
    /// The mass of a second island, on which the backbone differs by one split.
    pub island: f64,
}

impl TreeWalk {
    pub fn sample(self, seed: u64, chain: usize, length: usize) -> Vec<String> {
        let mut generator = random::stream(seed, "tree walk", chain);
        let (mut turns, mut on_island) = (vec![0; self.sites], false);
        let step = |index: usize| {
            let refresh = if index == 0 { 1.0 } else { self.refresh };
            for turn in &mut turns {
                if generator.random_bool(refresh) {
                    *turn = [0, 0, 0, 0, 0, 0, 1, 1, 1, 2][generator.random_range(0..10)];
                }
            }
            if generator.random_bool(refresh) {
                on_island = generator.random_bool(self.island);
            }
            let tip = if on_island { "((x,z),y)" } else { "((x,y),z)" };
            let hang = |below: String, (site, turn): (usize, &usize)| {
                let [a, b, c] = [0, 1, 2].map(|taxon| 3 * site + (taxon + turn) % 3);
                format!("({below},((t{a},t{b}),t{c}))")
            };
            format!(
                "(a,b,{});",
                turns.iter().enumerate().fold(tip.to_owned(), hang)
            )
        };
        (0..length).map(step).collect()
    }

    pub fn draws(self, seed: u64, chains: usize, length: usize) -> Draws {
        tree_draws(
            &(0..chains)
                .map(|chain| self.sample(seed, chain, length))
                .collect::<Vec<_>>(),
        )
    }
}
