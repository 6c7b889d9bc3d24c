//! The sampler's tree: binary, in flat arrays, and cheap to copy and edit.

use crate::likelihood::pruning::Source;
use crate::math::random::Generator;
use crate::tree::{Key, Keys, Taxa, Tree};
use rand::RngExt;
use serde::{Deserialize, Serialize};

/// The parent of the top node, and of a subtree that has been pruned.
const NO_NODE: usize = usize::MAX;

/// Nodes below `taxa` are the tips. A branch has the number of the node below it.
///
/// An unrooted tree hangs from one tip, its *anchor*: the branch above `top` leads there, and the
/// anchor's own number is unused. A clock tree has no anchor, and `top` is its root.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Binary {
    taxa: usize,
    parents: Vec<usize>,
    children: Vec<[usize; 2]>,
    /// Unrooted: the length of each node's branch. Clock: each node's height.
    pub sizes: Vec<f64>,
    pub top: usize,
    pub anchor: Option<usize>,
}

impl Binary {
    /// Loose nodes, to be put together by [`Binary::join`]. The last one will be the top.
    pub fn loose(taxa: usize, anchor: Option<usize>) -> Self {
        let nodes = 2 * taxa - 1 - usize::from(anchor.is_some());
        Self {
            taxa,
            parents: vec![NO_NODE; nodes],
            children: vec![[NO_NODE; 2]; nodes],
            sizes: vec![0.0; nodes],
            top: nodes - 1,
            anchor,
        }
    }

    pub fn taxa(&self) -> usize {
        self.taxa
    }

    pub fn nodes(&self) -> usize {
        self.parents.len()
    }

    pub fn inner_nodes(&self) -> std::ops::Range<usize> {
        self.taxa..self.nodes()
    }

    pub fn is_tip(&self, node: usize) -> bool {
        node < self.taxa
    }

    pub fn parent(&self, node: usize) -> usize {
        self.parents[node]
    }

    pub fn children(&self, node: usize) -> [usize; 2] {
        self.children[node]
    }

    pub fn sibling(&self, node: usize) -> usize {
        let [left, right] = self.children[self.parents[node]];
        left ^ right ^ node
    }

    pub fn length(&self, node: usize) -> f64 {
        match self.anchor {
            Some(_) => self.sizes[node],
            None => self.sizes[self.parents[node]] - self.sizes[node],
        }
    }

    /// The sum of all branch lengths.
    pub fn total_length(&self) -> f64 {
        match self.anchor {
            Some(_) => self.sizes.iter().sum(),
            None => self.sizes.iter().sum::<f64>() + self.sizes[self.top],
        }
    }

    /// What the prior of the sizes speaks of: the total length, or a clock tree's height.
    pub fn scale(&self) -> f64 {
        match self.anchor {
            Some(_) => self.total_length(),
            None => self.sizes[self.top],
        }
    }

    /// The number of free lengths or heights.
    pub fn dimension(&self) -> usize {
        match self.anchor {
            Some(_) => 2 * self.taxa - 3,
            None => self.taxa - 1,
        }
    }

    /// Whether the node has a branch: all do but the root of a clock tree.
    pub fn has_branch(&self, node: usize) -> bool {
        self.anchor.is_some() || node != self.top
    }

    /// The lower end of a node's branch.
    pub fn below(&self, node: usize) -> Source {
        if self.is_tip(node) {
            Source::Tip(node)
        } else {
            Source::Join(self.children[node])
        }
    }

    /// The upper end of a node's branch. The root of a clock tree has none.
    pub fn above(&self, node: usize) -> Source {
        match self.anchor {
            Some(anchor) if node == self.top => Source::Tip(anchor),
            None if self.parents[node] == self.top => Source::Root(self.sibling(node)),
            _ => Source::Join([self.parents[node], self.sibling(node)]),
        }
    }

    /// `top` and the nodes below it, each before its children.
    pub fn descend(&self, top: usize) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.nodes());
        order.push(top);
        let mut done = 0;
        while let Some(&node) = order.get(done) {
            if !self.is_tip(node) {
                order.extend(self.children[node]);
            }
            done += 1;
        }
        order
    }

    /// Each branch with the end that its message comes from, after the messages that it needs.
    /// Those of `focus` and the branches above it go down, and the others up.
    pub fn messages_toward(&self, focus: usize) -> Vec<(usize, Source)> {
        let upward = |&node: &usize| (node != self.top).then(|| self.parents[node]);
        let path: Vec<_> = std::iter::successors(Some(focus), upward).collect();
        let mut is_on_path = vec![false; self.nodes()];
        path.iter().for_each(|&node| is_on_path[node] = true);
        let mut messages = Vec::with_capacity(self.nodes());
        let others = self
            .descend(self.top)
            .into_iter()
            .rev()
            .filter(|&node| !is_on_path[node]);
        messages.extend(others.map(|node| (node, self.below(node))));
        let path = path.into_iter().rev().filter(|&node| self.has_branch(node));
        messages.extend(path.map(|node| (node, self.above(node))));
        messages
    }

    /// A value for each node: `tip` of a tip, and `join` of the values of an inner node's children.
    pub fn fold<T: Copy + Default>(
        &self,
        tip: impl Fn(usize) -> T,
        join: impl Fn(T, T) -> T,
    ) -> Vec<T> {
        let mut values = vec![T::default(); self.nodes()];
        for &node in self.descend(self.top).iter().rev() {
            let [left, right] = self.children[node];
            values[node] = if self.is_tip(node) {
                tip(node)
            } else {
                join(values[left], values[right])
            };
        }
        values
    }

    /// The key of the taxa below each node.
    pub fn clades(&self, keys: &Keys) -> Vec<Key> {
        self.fold(|tip| keys.tips[tip], |left, right| left ^ right)
    }

    pub fn join(&mut self, node: usize, children: [usize; 2]) {
        self.children[node] = children;
        for child in children {
            self.parents[child] = node;
        }
    }

    /// Puts a node's children in random order.
    pub fn shuffle(&mut self, node: usize, generator: &mut Generator) {
        if generator.random() {
            self.children[node].reverse();
        }
    }

    pub fn set_top(&mut self, node: usize) {
        self.top = node;
        self.parents[node] = NO_NODE;
    }

    /// Puts `new` where `old` hangs from `parent`.
    fn replace(&mut self, parent: usize, old: usize, new: usize) {
        if parent == NO_NODE {
            self.set_top(new);
        } else {
            self.join(
                parent,
                self.children[parent].map(|child| if child == old { new } else { child }),
            );
        }
    }

    /// Lets two subtrees that are not siblings change places.
    pub fn exchange(&mut self, a: usize, b: usize) {
        let (above_a, above_b) = (self.parents[a], self.parents[b]);
        self.replace(above_a, a, b);
        self.replace(above_b, b, a);
    }

    /// Takes out a subtree together with its parent, whose place the sibling takes.
    pub fn prune(&mut self, node: usize) {
        let parent = self.parents[node];
        self.replace(self.parents[parent], parent, self.sibling(node));
    }

    /// Puts the parent of a pruned subtree on the branch above `target`.
    pub fn regraft(&mut self, node: usize, target: usize) {
        let parent = self.parents[node];
        self.replace(self.parents[target], target, parent);
        self.join(parent, [node, target]);
    }

    /// Hangs the same unrooted tree from another tip.
    pub fn hang_from(&mut self, tip: usize) {
        let Some(old_anchor) = self.anchor.filter(|&anchor| anchor != tip) else {
            return;
        };
        let top = self.parents[tip];
        let (mut from, mut node) = (tip, top);
        let mut length = std::mem::take(&mut self.sizes[tip]);
        let mut new_parent = NO_NODE;
        while node != old_anchor {
            let next = if node == self.top {
                old_anchor
            } else {
                self.parents[node]
            };
            self.children[node] =
                self.children[node].map(|child| if child == from { next } else { child });
            self.parents[node] = new_parent;
            length = std::mem::replace(&mut self.sizes[node], length);
            (new_parent, from, node) = (node, node, next);
        }
        (self.parents[old_anchor], self.sizes[old_anchor]) = (new_parent, length);
        (self.top, self.anchor) = (top, Some(tip));
    }

    /// The tree with its names, children in order of their first taxon. An unrooted tree has
    /// three basal children, of which the first taxon is one.
    pub fn named(&self, taxa: &Taxa) -> Tree {
        let mut own = self.clone();
        own.hang_from(0);
        let first = own.fold(|tip| tip, usize::min);
        let mut tree = Tree::default();
        if own.anchor.is_some() {
            tree.add_child(Tree::ROOT, &taxa.names()[0], Some(own.length(own.top)));
        }
        let mut pending = vec![(own.top, Tree::ROOT)];
        while let Some((node, copy)) = pending.pop() {
            let mut children = own.children[node];
            children.sort_by_key(|&child| first[child]);
            for child in children {
                let name = taxa.names().get(child).map_or("", String::as_str);
                let added = tree.add_child(copy, name, Some(own.length(child)));
                if !own.is_tip(child) {
                    pending.push((child, added));
                }
            }
        }
        tree
    }
}
