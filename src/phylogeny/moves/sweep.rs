//! A walk around the tree that makes its moves where it is, so that each recomputes only
//! the messages of the branches that it changes.
//!
//! The walk's order depends on the topology, so it is a kernel on a larger state: the tree, an
//! order of each node's children, and a directed branch in focus, the last two uniform. The moves
//! at the focus are reversible there, going on to the next focus is a bijection, and the number of
//! steps is fixed. So each part keeps the posterior.

use super::Move;
use super::clades::Clades;
use crate::likelihood::pruning::Source;
use crate::phylogeny::binary::Binary;
use crate::phylogeny::chain::Chain;
use rand::RngExt;

/// Length updates at each visit to a branch. A tip's branch has one visit, an inner branch two.
const BRANCH_UPDATES: f64 = 0.5;
/// Jumps at each visit to an inner branch.
const JUMPS: f64 = 1.5;
/// Regraftings of the subtree below a branch, at the one visit that leaves it.
const REGRAFTINGS: f64 = 0.25;

/// A branch and the direction of travel. All other branches' messages point at it.
#[derive(Debug, Clone, Copy)]
pub struct Focus {
    pub branch: usize,
    down: bool,
}

impl Focus {
    /// The end behind and the end ahead.
    pub fn ends(self, tree: &Binary) -> [Source; 2] {
        let (above, below) = (tree.above(self.branch), tree.below(self.branch));
        if self.down {
            [above, below]
        } else {
            [below, above]
        }
    }

    /// Whether there are branches beyond it; the walk only turns where there are none.
    fn leads_on(self, tree: &Binary) -> bool {
        if self.down {
            !tree.is_tip(self.branch)
        } else {
            self.branch != tree.top
        }
    }

    fn next(self, tree: &Binary) -> Self {
        let Self { branch, down } = self;
        let (branch, down) = match down {
            true if tree.is_tip(branch) => (branch, false),
            true => (tree.children(branch)[0], true),
            false if branch == tree.top => (branch, true),
            false if tree.children(tree.parent(branch))[0] == branch => {
                (tree.sibling(branch), true)
            }
            false => (tree.parent(branch), false),
        };
        Self { branch, down }
    }
}

impl Chain<'_> {
    /// Leaves every message pointing at the top.
    pub(super) fn sweep(&mut self) {
        let posterior = self.posterior;
        let mut focus = self.random_focus();
        self.state.settle(posterior, Some(focus.branch));
        let mut clades = Clades::new(&self.state.tree, &posterior.keys);
        let mut total = self.state.tree.total_length();
        let visited = self.state.tree.nodes() - usize::from(!posterior.is_rooted());
        for _ in 0..2 * visited {
            if focus.leads_on(&self.state.tree) {
                if posterior.is_rooted() {
                    self.visit_in_time(focus);
                } else {
                    self.visit(focus, &mut clades, &mut total);
                }
                let (tree, branch) = (&self.state.tree, focus.branch);
                if tree.has_branch(branch) {
                    self.state
                        .send(posterior, branch, focus.ends(tree)[0], tree.length(branch));
                    self.state.commit();
                }
            }
            focus = focus.next(&self.state.tree);
        }
        self.state.settle(posterior, None);
    }

    fn random_focus(&mut self) -> Focus {
        let tree = &mut self.state.tree;
        tree.inner_nodes()
            .for_each(|node| tree.shuffle(node, self.generator));
        let order = tree.descend(tree.top);
        Focus {
            branch: order[self.generator.random_range(0..order.len())],
            down: self.generator.random(),
        }
    }

    fn visit_in_time(&mut self, Focus { branch, down }: Focus) {
        if down {
            return self.repeat(Move::Age, 1.0, |chain| chain.age(branch));
        }
        if !self.state.tree.is_tip(branch) {
            self.repeat(Move::Li, 0.5, |chain| chain.li(branch));
        }
        self.repeat(Move::Regraft, REGRAFTINGS, |chain| {
            chain.regraft_in_time(branch)
        });
    }

    /// In an unrooted tree. `clades` and the tree's `total` length follow the moves.
    fn visit(&mut self, focus: Focus, clades: &mut Clades, total: &mut f64) {
        let (posterior, branch) = (self.posterior, focus.branch);
        let is_inner = !self.state.tree.is_tip(branch);
        if is_inner
            && branch != self.state.tree.top
            && !posterior.constraints.requires(clades.keys[branch])
        {
            self.repeat(Move::Nni, 1.0, |chain| {
                if chain.nni(focus) {
                    clades.update(&chain.state.tree, branch)
                }
            });
        }
        let mut follow = |tree: &Binary, clades: &mut Clades| {
            (*clades, *total) = (Clades::new(tree, &posterior.keys), tree.total_length());
        };
        if is_inner && self.stage.jumps {
            self.repeat(Move::Jump, JUMPS, |chain| {
                if chain.jump(branch, clades) {
                    follow(&chain.state.tree, clades)
                }
            });
        }
        if !focus.down {
            self.repeat(Move::Spr, REGRAFTINGS, |chain| {
                if chain.spr(branch) {
                    follow(&chain.state.tree, clades)
                }
            });
        }
        self.repeat(Move::Branch, BRANCH_UPDATES, |chain| {
            chain.resize(focus, total)
        });
    }
}
