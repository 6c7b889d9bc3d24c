//! Short keys for sets of taxa.

use super::{Taxa, Tree};
use crate::math::random;
use rand::RngExt;

/// The exclusive or of a random number for each taxon in a set.
/// Two sets share a key with probability 2⁻⁶⁴.
pub type Key = u64;

/// The key of each taxon; the same in every run.
#[derive(Debug)]
pub struct Keys {
    pub tips: Vec<Key>,
    /// The key of all taxa: a set's key ^ `all` is that of its complement.
    pub all: Key,
}

impl Keys {
    pub fn new(taxa: usize) -> Self {
        let tips: Vec<Key> = random::stream(0, "clade keys", 0)
            .random_iter()
            .take(taxa)
            .collect();
        Self {
            all: tips.iter().fold(0, |all, key| all ^ key),
            tips,
        }
    }

    pub fn of(&self, taxa: &[usize]) -> Key {
        taxa.iter().fold(0, |key, &taxon| key ^ self.tips[taxon])
    }

    /// By node, the key of those of `taxa` that are at or below it.
    pub fn below(&self, tree: &Tree, taxa: &Taxa) -> Vec<Key> {
        let mut keys = vec![0; tree.nodes().len()];
        for (index, node) in tree.nodes().iter().enumerate().rev() {
            keys[index] = match node.children[..] {
                [] => taxa.index(&node.name).map_or(0, |taxon| self.tips[taxon]),
                _ => node
                    .children
                    .iter()
                    .fold(0, |key, &child| key ^ keys[child]),
            };
        }
        keys
    }

    /// One key for both sides of a split.
    pub fn split(&self, side: Key) -> Key {
        side.min(side ^ self.all)
    }
}
