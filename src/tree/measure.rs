//! What can be read off a tree.

use super::{Taxa, Tree};

impl Tree {
    /// For each node, how many of the tips at or below it have a name that `counts`.
    pub fn count_tips(&self, counts: impl Fn(&str) -> bool) -> Vec<usize> {
        let mut below = vec![0; self.nodes().len()];
        for (index, node) in self.nodes().iter().enumerate().rev() {
            below[index] += usize::from(node.children.is_empty() && counts(&node.name));
            if let Some(parent) = node.parent {
                below[parent] += below[index];
            }
        }
        below
    }

    /// Two tips whose common ancestor is `node`: the first, by name, of each of two children.
    pub fn spanning_tips(&self, node: usize) -> [&str; 2] {
        let first_tip = |&top: &usize| {
            self.preorder(top)
                .filter(|&below| self.is_tip(below))
                .map(|tip| &*self[tip].name)
                .min()
        };
        let mut firsts: Vec<&str> = self[node].children.iter().filter_map(first_tip).collect();
        firsts.sort_unstable();
        [0, 1].map(|side| {
            firsts
                .get(side)
                .or(firsts.first())
                .copied()
                .unwrap_or(&self[node].name)
        })
    }

    pub fn taxa(&self) -> Taxa {
        Taxa::new(self.tips().map(|tip| &self[tip].name))
    }

    /// By node; the root is its own parent.
    pub fn parents(&self) -> Vec<usize> {
        self.nodes()
            .iter()
            .map(|node| node.parent.unwrap_or(Tree::ROOT))
            .collect()
    }

    /// Each node's distance from the root, given the `length` of the branch above each.
    pub fn depths(&self, length: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut depths = vec![0.0; self.nodes().len()];
        for (node, parent) in self.parents().into_iter().enumerate().skip(1) {
            depths[node] = depths[parent] + length(node);
        }
        depths
    }
}
