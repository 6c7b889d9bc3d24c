//! A walk around an unrooted tree that updates each branch as it passes, at a constant cost.
//!
//! The walk's order depends on the topology, so it is a kernel on a larger state: the tree, an
//! order of each node's children, and a directed branch in focus, the last two uniform. The moves
//! at the focus are reversible there, going on to the next focus is a bijection, and the number of
//! steps is fixed. So each part keeps the posterior.

use super::Move;
use crate::likelihood::pruning::Source;
use crate::phylogeny::binary::Binary;
use crate::phylogeny::chain::Chain;
use crate::phylogeny::gamma::Gamma;
use rand::RngExt;

/// Length updates at each visit to a branch. A tip's branch has one visit, an inner branch two.
const BRANCH_UPDATES: f64 = 0.5;
/// The share of length updates that are blind multipliers, in case the fitted gamma is poor.
const MULTIPLIERS: f64 = 0.15;

/// A branch and the direction of travel. All other branches' messages point at it.
#[derive(Debug, Clone, Copy)]
struct Focus {
    branch: usize,
    down: bool,
}

impl Focus {
    /// The end behind and the end ahead.
    fn ends(self, tree: &Binary) -> [Source; 2] {
        let (above, below) = (tree.above(self.branch), tree.below(self.branch));
        if self.down {
            [above, below]
        } else {
            [below, above]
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
    /// Expects every message to point at the top, and leaves them so.
    pub(super) fn sweep(&mut self) {
        let posterior = self.posterior;
        let mut focus = self.random_focus();
        let mut clades = self.state.tree.clades(&posterior.keys);
        let mut total = self.state.tree.total_length();
        for _ in 0..2 * self.state.tree.dimension() {
            let branch = focus.branch;
            if let [behind, Source::Join(_)] = focus.ends(&self.state.tree) {
                if matches!(behind, Source::Join(_))
                    && !posterior.constraints.requires(clades[branch])
                {
                    self.repeat(Move::Nni, 1.0, |chain| chain.nni(focus));
                    let [left, right] = self.state.tree.children(branch);
                    clades[branch] = clades[left] ^ clades[right];
                }
                self.repeat(Move::Branch, BRANCH_UPDATES, |chain| {
                    chain.resize(focus, &mut total)
                });
                let tree = &self.state.tree;
                self.state
                    .send(posterior, branch, focus.ends(tree)[0], tree.length(branch));
                self.state.commit();
            }
            focus = focus.next(&self.state.tree);
        }
        self.state.settle(posterior);
    }

    fn random_focus(&mut self) -> Focus {
        let tree = &mut self.state.tree;
        for node in tree.inner_nodes().filter(|_| self.generator.random()) {
            let [left, right] = tree.children(node);
            tree.join(node, [right, left]);
        }
        let order = tree.descend(tree.top);
        let branch = order[self.generator.random_range(0..order.len())];
        let path = std::iter::successors(Some(branch), |&node| {
            (node != tree.top).then(|| tree.parent(node))
        });
        for node in path.skip(1).collect::<Vec<_>>().into_iter().rev() {
            let tree = &self.state.tree;
            self.state
                .send(self.posterior, node, tree.above(node), tree.length(node));
        }
        self.state.commit();
        Focus {
            branch,
            down: self.generator.random(),
        }
    }

    /// Exchanges one of the branch's children with its sibling. Every subtree keeps its length.
    fn nni(&mut self, focus: Focus) {
        let tree = &mut self.state.tree;
        let child = tree.children(focus.branch)[self.generator.random_range(0..2)];
        let sibling = tree.sibling(focus.branch);
        tree.exchange(child, sibling);
        let (ends, length) = (focus.ends(tree), tree.length(focus.branch));
        let log_likelihood = self
            .state
            .evaluate_across(self.posterior, focus.branch, ends, length);
        if !self.decide(Move::Nni, log_likelihood, 0.0) {
            self.state.tree.exchange(child, sibling);
        }
    }

    /// Proposes a new length. `total` follows the length of the tree.
    fn resize(&mut self, focus: Focus, total: &mut f64) {
        let (ends, old) = (
            focus.ends(&self.state.tree),
            self.state.tree.length(focus.branch),
        );
        let rest = (*total - old).max(0.0);
        let (new, log_hastings) = if self.generator.random_bool(MULTIPLIERS) {
            let log_factor = self.log_uniform(0.3, 4.0) * self.generator.random_range(-1.0..1.0);
            (old * log_factor.exp(), log_factor)
        } else {
            self.state.tabulate(self.posterior, ends);
            let forward = self.fitted_gamma(old, rest);
            let new = forward.draw(self.generator);
            (
                new,
                self.fitted_gamma(new, rest).log_density(old) - forward.log_density(new),
            )
        };
        let prior = &self.posterior.prior;
        let log_ratio =
            log_hastings + prior.log_density_at(rest + new) - prior.log_density_at(rest + old);
        let log_likelihood = match log_ratio.is_finite() {
            true => self
                .state
                .evaluate_across(self.posterior, focus.branch, ends, new),
            false => f64::NAN,
        };
        if self.decide(Move::Branch, log_likelihood, log_ratio) {
            self.state.tree.sizes[focus.branch] = new;
            *total = rest + new;
        }
    }

    /// A Newton step among gamma distributions: the one whose log density has the target's first two
    /// derivatives at `length`. It is exact from any length if changes are a Poisson count.
    fn fitted_gamma(&mut self, length: f64, rest: f64) -> Gamma {
        let [first, second] = self.state.slopes(self.posterior, length);
        let slope = self.beta * first + self.posterior.prior.slope_at(rest + length);
        let curvature = (-self.beta * second).max(0.0);
        let shape = 1.0 + curvature * length * length;
        let rate = curvature * length - slope;
        let reach = curvature.sqrt().recip();
        if rate > shape / (50.0 * length + 3.0 * reach) {
            Gamma { shape, rate }
        } else {
            Gamma {
                shape: 1.0,
                rate: 1.0 / (length + reach.min(0.1)),
            }
        }
    }
}
