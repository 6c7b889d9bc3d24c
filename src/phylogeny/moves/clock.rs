//! Moves on clock trees.

use super::Move;
use super::regraft::Regraft;
use crate::phylogeny::binary::Binary;
use crate::phylogeny::chain::Chain;
use rand::RngExt;

/// The heights between which an inner node other than the root can lie.
fn window(tree: &Binary, node: usize) -> (f64, f64) {
    let [left, right] = tree.children(node);
    (
        tree.sizes[left].max(tree.sizes[right]),
        tree.sizes[tree.parent(node)],
    )
}

impl Chain<'_> {
    /// Mau, Newton & Larget (1999): order children at random, read the heights from left to right,
    /// move each a little with reflection at 0, and rebuild. The proposal is symmetric.
    pub(super) fn mau(&mut self) {
        let mut tree = self.state.tree.clone();
        let (mut line, mut pending) = (Vec::new(), vec![(tree.top, false)]);
        while let Some((node, opened)) = pending.pop() {
            if opened || tree.is_tip(node) {
                line.push(node);
            } else {
                let (children, first) = (tree.children(node), self.generator.random_range(0..2));
                pending.extend([
                    (children[1 - first], false),
                    (node, true),
                    (children[first], false),
                ]);
            }
        }
        let width = self.tuning.mau.0 * self.log_uniform(0.3, 3.0);
        for node in tree.inner_nodes() {
            tree.sizes[node] =
                (tree.sizes[node] + width * self.generator.random_range(-1.0..1.0)).abs();
        }
        // `spine` is the right edge of the tree built so far, with each node's left child.
        let mut spine: Vec<[usize; 2]> = Vec::new();
        for pair in line.chunks(2) {
            let (mut last, next) = (pair[0], pair.get(1));
            while let Some([node, left]) = spine
                .pop_if(|[node, _]| next.is_none_or(|&next| tree.sizes[*node] < tree.sizes[next]))
            {
                tree.join(node, [left, last]);
                last = node;
            }
            match next {
                Some(&next) => spine.push([next, last]),
                None => tree.set_top(last),
            }
        }
        let accepted = self.propose(Move::Mau, tree, None, 0.0);
        if self.stage.steers {
            self.tuning.mau.steer(accepted, 0.25);
        }
    }

    /// Li, Pearl & Doss (2000): of a node's two children and its sibling, any one becomes the
    /// sibling, and the node's height is redrawn in its window.
    pub(super) fn li(&mut self, node: usize) {
        let mut tree = self.state.tree.clone();
        let (old_low, high) = window(&tree, node);
        if let Some(&child) = tree.children(node).get(self.generator.random_range(0..3)) {
            tree.exchange(child, tree.sibling(node));
        }
        let (low, _) = window(&tree, node);
        tree.sizes[node] = low + (high - low) * self.generator.random::<f64>();
        self.propose(
            Move::Li,
            tree,
            Some(node),
            ((high - low) / (high - old_low)).ln(),
        );
    }

    /// Slides one node within its window; the root's lead over its older child is multiplied.
    pub(super) fn age(&mut self, node: usize) {
        let mut tree = self.state.tree.clone();

        let step = self.log_uniform(0.05, 1.0) * self.generator.random_range(-1.0..1.0);
        let mut log_hastings = 0.0;
        tree.sizes[node] = if node == tree.top {
            let [left, right] = tree.children(node).map(|child| tree.sizes[child]);
            log_hastings = 2.0 * step;
            left.max(right) + (tree.sizes[node] - left.max(right)) * log_hastings.exp()
        } else {
            let (low, high) = window(&tree, node);
            let moved = tree.sizes[node] + step * (high - low);
            moved.max(2.0 * low - moved).min(2.0 * high - moved)
        };
        self.propose(Move::Age, tree, Some(node), log_hastings);
    }

    /// Moves a subtree to a branch that parsimony favours: either at the same height, or at a height
    /// drawn uniformly on that branch.
    pub(super) fn regraft_in_time(&mut self, subtree: usize) {
        let keeps_height: bool = self.generator.random();
        let room = |tree: &Binary, subtree: usize, branch: usize| {
            (
                tree.sizes[subtree].max(tree.sizes[branch]),
                tree.sizes[tree.parent(branch)],
            )
        };
        let open = |tree: &Binary, subtree: usize, branch: usize| {
            let height = tree.sizes[tree.parent(subtree)];
            branch != tree.top && {
                let (low, high) = room(tree, subtree, branch);
                if keeps_height {
                    low < height && height < high
                } else {
                    low < high
                }
            }
        };

        let Some(Regraft {
            mut tree,
            places,
            mut log_hastings,
            ..
        }) = self.plan_regraft(subtree, open)
        else {
            return;
        };
        if !keeps_height {
            let [(old_low, old_high), (low, high)] =
                places.map(|branch| room(&tree, subtree, branch));
            let joint = tree.parent(subtree);
            tree.sizes[joint] = low + (high - low) * self.generator.random::<f64>();
            log_hastings += ((high - low) / (old_high - old_low)).ln();
        }
        tree.regraft(subtree, places[1]);
        tree.shuffle(tree.parent(subtree), self.generator);
        self.propose(Move::Regraft, tree, Some(subtree), log_hastings);
    }
}
