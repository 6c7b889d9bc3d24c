//! Subtree pruning and regrafting, with parsimony choosing the place.

use super::Move;
use crate::phylogeny::binary::Binary;
use crate::phylogeny::chain::Chain;
use crate::phylogeny::gamma::Gamma;
use rand::RngExt;
use statrs::function::beta::ln_beta;

/// The range of what one more change is taken to cost, in log-likelihood. Each try draws from it.
const COST_OF_A_CHANGE: (f64, f64) = (0.25, 2.5);
/// The factor on the weight of staying put, which spares the likelihood of hopeless moves.
const STAYING: f64 = 0.05;
/// Places further than this many changes from the best all have the same small weight.
const WORST: usize = 63;

/// A tree with one subtree taken out, and a new place for it.
pub struct Regraft {
    pub tree: Binary,
    /// The branches that it came from and goes to.
    pub places: [usize; 2],
    /// The changes that it adds at each.
    pub costs: [u32; 2],
    pub log_hastings: f64,
}

impl Chain<'_> {
    /// Prunes a subtree, other than the top, and picks a place among the branches that are `open` to it.
    /// `open` must not depend on where the subtree was.
    pub(super) fn plan_regraft(
        &mut self,
        subtree: usize,
        open: impl Fn(&Binary, usize, usize) -> bool,
    ) -> Option<Regraft> {
        let mut tree = self.state.tree.clone();
        let origin = tree.sibling(subtree);
        tree.prune(subtree);
        if !open(&tree, subtree, origin) {
            return None;
        }
        let mut places =
            self.posterior
                .parsimony
                .regraft_costs(&tree, subtree, &mut self.state.sets);
        places.retain(|&(branch, _)| open(&tree, subtree, branch));

        let least = places.iter().map(|&(_, cost)| cost).min()?;
        let step = (-self.beta * self.log_uniform(COST_OF_A_CHANGE.0, COST_OF_A_CHANGE.1)).exp();
        let mut weights = [1.0; WORST + 1];
        (1..=WORST).for_each(|excess| weights[excess] = weights[excess - 1] * step);
        let weight = |cost: u32| weights[((cost - least) as usize).min(WORST)];
        let from = |here: usize| {
            places.iter().map(move |&(branch, cost)| {
                weight(cost) * if branch == here { STAYING } else { 1.0 }
            })
        };
        let total: f64 = from(origin).sum();
        let mut mass = total * self.generator.random::<f64>();
        let (target, cost) = places[from(origin).position(|weight| {
            mass -= weight;
            mass < 0.0
        })?];
        let &(_, old_cost) = places
            .iter()
            .find(|&&(branch, _)| branch == origin && branch != target)?;
        let log_hastings =
            (weight(old_cost) / from(target).sum::<f64>() * total / weight(cost)).ln();
        Some(Regraft {
            tree,
            places: [origin, target],
            costs: [old_cost, cost],
            log_hastings,
        })
    }

    /// The two branches left behind become one. The target is cut, and the subtree's own branch
    /// stretched, as the changes that parsimony puts on them suggest.
    pub(super) fn spr(&mut self, subtree: usize) -> bool {
        let Some(Regraft {
            mut tree,
            places,
            costs,
            log_hastings,
        }) = self.plan_regraft(subtree, |_, _, _| true)
        else {
            return false;
        };
        let ([origin, target], joint) = (places, tree.parent(subtree));
        let [old_cut, new_cut] = places.map(|branch| {
            let changes =
                self.posterior
                    .parsimony
                    .changes_around(&self.state.sets, subtree, branch);
            changes.map(|count| 1.0 + 0.5 * self.beta * f64::from(count))
        });
        let old_parts = [tree.sizes[origin], tree.sizes[joint]];
        let shares = new_cut.map(|shape| Gamma { shape, rate: 1.0 }.draw(self.generator));
        let new_parts = shares.map(|share| tree.sizes[target] * share / (shares[0] + shares[1]));
        let stretch = (f64::from(costs[1]) + 2.0) / (f64::from(costs[0]) + 2.0);

        tree.regraft(subtree, target);
        tree.shuffle(joint, self.generator);
        tree.sizes[origin] = old_parts[0] + old_parts[1];
        [tree.sizes[target], tree.sizes[joint]] = new_parts;
        tree.sizes[subtree] *= stretch;
        let log_cuts = log_cut_density(old_parts, old_cut) - log_cut_density(new_parts, new_cut);
        self.propose(
            Move::Spr,
            tree,
            Some(subtree),
            log_hastings + log_cuts + stretch.ln(),
        )
    }
}

/// The density of cutting a branch into `parts` at a beta-distributed share of its length.
fn log_cut_density(parts: [f64; 2], [a, b]: [f64; 2]) -> f64 {
    let whole = parts[0] + parts[1];
    (a - 1.0) * (parts[0] / whole).ln() + (b - 1.0) * (parts[1] / whole).ln()
        - ln_beta(a, b)
        - whole.ln()
}
