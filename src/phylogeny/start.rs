//! Starting trees: random, but for the constraints and whatever the user's tree fixes.

use super::binary::Binary;
use super::constraints::{Clade, Constraints, are_compatible, clade};
use crate::math::random::Generator;
use crate::tree::{Key, Keys, Taxa, Tree};
use crate::{Error, Result};
use rand::RngExt;
use rustc_hash::FxHashMap;

/// Given lengths are brought into this range, in substitutions per site.
const LENGTHS: (f64, f64) = (1e-6, 10.0);

/// What all starting trees have in common.
#[derive(Debug)]
pub struct Start {
    taxa: usize,
    rooted: bool,
    /// Smallest first; the last holds every tip below the top.
    clades: Vec<Clade>,
    /// The given branch lengths, by the key of the clade.
    lengths: FxHashMap<Key, f64>,
}

impl Start {
    pub fn new(
        given: Option<&Tree>,
        taxa: &Taxa,
        keys: &Keys,
        constraints: &Constraints,
        rooted: bool,
    ) -> Result<Self> {
        let mut clades: Vec<_> = constraints
            .clades
            .iter()
            .map(|(_, clade)| clade.clone())
            .collect();
        let mut lengths = FxHashMap::default();
        for (members, length) in given.map_or(Ok(Vec::new()), |tree| branches(tree, taxa))? {
            let clade = clade(members, taxa.len(), rooted);
            if let Some((text, _)) = constraints
                .clades
                .iter()
                .find(|(_, other)| !are_compatible(&clade, other))
            {
                return Err(Error::new(
                    format!("the starting tree breaks the constraint `{text}`"),
                    "give a tree that has this clade, or no starting tree",
                ));
            }
            if let Some(length) = length.filter(|length| length.is_finite()) {
                *lengths.entry(keys.of(&clade)).or_default() += length;
            }
            clades.push(clade);
        }
        clades.push((usize::from(!rooted)..taxa.len()).collect());
        clades.sort_by_key(Vec::len);
        Ok(Self {
            taxa: taxa.len(),
            rooted,
            clades,
            lengths,
        })
    }

    pub fn draw(&self, keys: &Keys, generator: &mut Generator) -> Binary {
        let mut tree = Binary::loose(self.taxa, (!self.rooted).then_some(0));
        // The largest subtree built so far around each taxon.
        let mut around: Vec<_> = (0..self.taxa).collect();
        let mut next = self.taxa;
        for clade in &self.clades {
            let mut loose: Vec<_> = clade.iter().map(|&taxon| around[taxon]).collect();
            loose.sort_unstable();
            loose.dedup();
            while loose.len() > 1 {
                tree.join(
                    next,
                    [(); 2].map(|()| loose.swap_remove(generator.random_range(0..loose.len()))),
                );
                loose.push(next);
                next += 1;
            }
            clade.iter().for_each(|&taxon| around[taxon] = loose[0]);
        }
        let typical = 0.03 * generator.random_range(-1.5..1.5_f64).exp();
        let clades = tree.clades(keys);
        for node in tree.descend(tree.top).into_iter().rev() {
            let given = self.lengths.get(&clades[node]).copied();
            let length = given.unwrap_or_else(|| typical * generator.random_range(0.2..1.8));
            let length = length.clamp(LENGTHS.0, LENGTHS.1);
            if !self.rooted {
                tree.sizes[node] = length;
            } else if node != tree.top {
                let parent = tree.parent(node);
                tree.sizes[parent] = tree.sizes[parent].max(tree.sizes[node] + length);
            }
        }
        tree
    }
}

/// The alignment's taxa below each branch of the user's tree, and the branch's length.
fn branches(tree: &Tree, taxa: &Taxa) -> Result<Vec<(Vec<usize>, Option<f64>)>> {
    let mut below = vec![Vec::new(); tree.nodes().len()];
    for (node, own) in tree.nodes().iter().enumerate().rev() {
        below[node] = match tree.is_tip(node) {
            true => taxa.index(&own.name).into_iter().collect(),
            false => own
                .children
                .iter()
                .flat_map(|&child| below[child].clone())
                .collect(),
        };
    }
    let mut times = vec![0; taxa.len()];
    below[Tree::ROOT]
        .iter()
        .for_each(|&taxon| times[taxon] += 1);
    if let Some(taxon) = times.iter().position(|&times| times != 1) {
        let fault = if times[taxon] == 0 {
            "lacks"
        } else {
            "repeats"
        };
        return Err(Error::new(
            format!("the starting tree {fault} `{}`", taxa.names()[taxon]),
            "give a tree that holds each taxon of the alignment once",
        ));
    }
    Ok(below
        .into_iter()
        .zip(tree.nodes().iter().map(|node| node.length))
        .collect())
}
