//! What a dating analysis found, as plain data for tables and figures.

use crate::diagnostics::Estimate;
use crate::tree::Tree;

/// The synonymous value, then the nonsynonymous one.
pub type ByKind<T> = [T; 2];

/// Everything that is reported of a dating posterior.
#[derive(Debug, Clone)]
pub struct Summary {
    /// The ingroup. Lengths are differences of mean ages; inner nodes are named too.
    pub tree: Tree,
    /// By node of `tree`.
    pub nodes: Vec<NodeSummary>,
    pub genes: Vec<GeneSummary>,
    /// For each pair of genes and each kind of rate.
    pub rank_tests: Vec<RankTest>,
    /// The root, then every other calibrated node.
    pub calibrated: Vec<CalibratedNode>,
}

/// One node of the time tree.
#[derive(Debug, Clone)]
pub struct NodeSummary {
    /// A tip's name, a calibration's name, `root`, or `n` and a number.
    pub name: String,
    /// Two tips whose common ancestor this is; a tip's own name twice.
    pub taxa: [String; 2],
    /// The logged column of its age; tips have none.
    pub column: Option<String>,
    pub age: Estimate,
}

/// One gene's fit, rates and tests.
#[derive(Debug, Clone)]
pub struct GeneSummary {
    pub name: String,
    /// The greatest log-likelihood that any lengths reach.
    pub log_likelihood: f64,
    pub kappa: f64,
    /// The gene's own taxa, outgroup included, with fitted lengths in substitutions per codon.
    /// Both trees number their nodes alike. If any branch is saturated, the fit is penalised.
    pub fitted: ByKind<Tree>,
    /// The nodes of `fitted` above which the synonymous length has no upper confidence limit.
    pub saturated: Vec<usize>,
    /// By node of the time tree, for the branch above it; for the root, at the root itself.
    pub branches: Vec<BranchSummary>,
    pub concordance: Concordance,
    pub nu_ratio: NuRatio,
}

/// A branch of the time tree in one gene.
#[derive(Debug, Clone)]
pub struct BranchSummary {
    /// Substitutions per codon and unit of time: the mean of the rates at the two ends.
    pub rates: ByKind<Estimate>,
    pub omega: Estimate,
    /// The probability that both rates change the same way; `None` where they cannot change.
    pub concordance: Option<f64>,
}

/// The test of Seo, Kishino & Thorne (2004) for concordant change of the two rates.
#[derive(Debug, Clone)]
pub struct Concordance {
    /// The mean concordance over branches.
    pub s: f64,
    /// Draws of S under independent change.
    pub null: Vec<f64>,
    pub p_one_tailed: f64,
    pub p_two_tailed: f64,
}

/// ν_n ÷ ν_s.
#[derive(Debug, Clone)]
pub struct NuRatio {
    pub posterior: Estimate,
    pub posterior_draws: Vec<f64>,
    /// Evenly spaced quantiles of the prior, which serve as draws.
    pub prior_draws: Vec<f64>,
    pub p_nu_n_exceeds_nu_s: f64,
}

/// The test of Thorne & Kishino (2002) for correlated rate change in two genes.
#[derive(Debug, Clone)]
pub struct RankTest {
    pub genes: [String; 2],
    /// `synonymous` or `nonsynonymous`.
    pub kind: &'static str,
    /// The rank correlation of the two genes' node rates.
    pub correlation: f64,
    pub p_one_tailed: f64,
    pub p_two_tailed: f64,
}

/// What was stated of a node's age, what the whole prior makes of that, and the posterior.
#[derive(Debug, Clone)]
pub struct CalibratedNode {
    /// In the time tree.
    pub node: usize,
    /// The bounds and density in words.
    pub description: String,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// (age, density) across the range of the draws; empty for a lone hard bound.
    pub stated: Vec<(f64, f64)>,
    pub prior_draws: Vec<f64>,
    pub posterior_draws: Vec<f64>,
}
