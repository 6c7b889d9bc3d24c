//! The clades of the current tree, by node and by key.

use crate::phylogeny::binary::Binary;
use crate::tree::{Key, Keys};
use rustc_hash::FxHashMap;

pub struct Clades {
    pub keys: Vec<Key>,
    pub nodes: FxHashMap<Key, usize>,
}

impl Clades {
    pub fn new(tree: &Binary, keys: &Keys) -> Self {
        let keys = tree.clades(keys);
        Self {
            nodes: keys.iter().copied().zip(0..).collect(),
            keys,
        }
    }

    /// Follows a change to one node's clade alone.
    pub fn update(&mut self, tree: &Binary, node: usize) {
        let [left, right] = tree.children(node);
        self.nodes.remove(&self.keys[node]);
        self.keys[node] = self.keys[left] ^ self.keys[right];
        self.nodes.insert(self.keys[node], node);
    }
}
