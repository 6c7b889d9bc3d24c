//! The priors, with every default filled in.

use super::fit::Fit;
use super::locus::Locus;
use super::settings::AgePrior;
use super::study::Study;
use crate::diagnostics::Estimate;
use crate::text_form::TwoNumbers;
use crate::tree::Tree;
use crate::words::significant;
use serde::{Deserialize, Serialize};

/// The paper's prior mean of ν, 0.01 a million years, times its root age.
const VARIATION_SINCE_ROOT: f64 = 0.815;

/// The resolved priors, in the user's unit of time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Priors {
    /// The age that the defaults are scaled by.
    pub root_age: f64,
    /// The prior of the ages in words.
    pub ages: Vec<String>,
    pub genes: Vec<GenePriors>,
}

/// One gene's exponential priors, synonymous first, and its fixed κ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GenePriors {
    pub gene: String,
    pub kappa: f64,
    /// Medians.
    pub root_rates: [f64; 2],
    /// Means.
    pub rate_variation: [f64; 2],
    /// Means.
    pub outgroup_lengths: [f64; 2],
}

impl Priors {
    pub(super) fn new(study: &Study, fits: &[Fit]) -> Self {
        let (settings, root_age) = (&study.settings, study.constraints.root_age);
        let given = |numbers: Option<TwoNumbers>| numbers.map(|numbers| numbers.0);
        let gene = |(locus, fit): (&Locus, &Fit)| {
            let root_rates = given(settings.root_rates)
                .unwrap_or_else(|| [0, 1].map(|kind| median_rate(study, locus, fit, kind)));
            GenePriors {
                gene: locus.gene.name.clone(),
                kappa: fit.kappa(),
                root_rates,
                rate_variation: given(settings.rate_variation)
                    .unwrap_or([VARIATION_SINCE_ROOT / root_age; 2]),
                outgroup_lengths: given(settings.outgroup_lengths)
                    .unwrap_or(root_rates.map(|rate| rate * root_age)),
            }
        };
        let others = match settings.age_prior {
            AgePrior::Dirichlet => format!(
                "Dirichlet with concentration {}",
                settings.age_concentration
            ),
            AgePrior::Flat => "flat".to_owned(),
        };
        let calibrated = study.calibrated().map(|node| {
            format!(
                "age of {}: {}",
                study.tree[node].name,
                study.statement(node)
            )
        });
        Self {
            root_age,
            ages: calibrated
                .chain([format!("other ages: {others}")])
                .collect(),
            genes: study.loci.iter().zip(fits).map(gene).collect(),
        }
    }

    /// One line for each calibrated node and each gene.
    pub fn lines(&self) -> Vec<String> {
        let both = |[s, n]: [f64; 2]| format!("{}, {}", significant(s, 4), significant(n, 4));
        let gene = |priors: &GenePriors| {
            format!(
                "{}: kappa {:.3}; exponential priors (syn, nonsyn): root rates of median {}; nu of mean {}; outgroup lengths of mean {}",
                priors.gene,
                priors.kappa,
                both(priors.root_rates),
                both(priors.rate_variation),
                both(priors.outgroup_lengths)
            )
        };
        self.ages
            .iter()
            .cloned()
            .chain(self.genes.iter().map(gene))
            .collect()
    }
}

/// The priors as prose. Their many numbers are left to [`Priors::lines`].
pub(super) fn sentences(study: &Study) -> String {
    let (settings, root_age) = (&study.settings, study.constraints.root_age);
    let others = match settings.age_prior {
        AgePrior::Dirichlet => format!(
            "the Dirichlet prior of Kishino, Thorne & Bruno (2001) with concentration {}",
            settings.age_concentration
        ),
        AgePrior::Flat => "a flat prior".to_owned(),
    };
    let root_rates = match settings.root_rates {
        Some(TwoNumbers([s, n])) => format!("medians {s} and {n}"),
        None => "medians taken from the fitted root-to-tip lengths".to_owned(),
    };
    let [nu_s, nu_n] = settings
        .rate_variation
        .map_or([VARIATION_SINCE_ROOT / root_age; 2], |means| means.0)
        .map(|mean| significant(mean, 4));
    format!(
        "The prior of the root's age was {}; {} of the other nodes had a calibration, and ages otherwise had {others}. \
         The synonymous and nonsynonymous rates at the root had exponential priors with {root_rates}, and their variances per unit of time had exponential priors with means {nu_s} and {nu_n}. \
         The two rates changed {}. Kappa and the codon frequencies were held fixed.",
        study.statement(Tree::ROOT),
        study.calibrated().count() - 1,
        if settings.rate_correlation {
            "with a correlation that had a uniform prior"
        } else {
            "independently"
        },
    )
}

impl Study {
    /// The root, and every other inner node of whose age something is stated.
    pub(super) fn calibrated(&self) -> impl Iterator<Item = usize> + '_ {
        self.ages
            .nodes()
            .filter(|&node| !self.statement(node).is_empty())
    }

    /// What is stated of an inner node's age, in words.
    pub(super) fn statement(&self, node: usize) -> String {
        let stated = &self.constraints.nodes[node];
        let gamma = self.settings.root_age.filter(|_| node == Tree::ROOT);
        let parts = [
            gamma.map(|TwoNumbers([mean, sd])| format!("gamma with mean {mean} and SD {sd}")),
            stated.density.map(|density| density.to_string()),
            (stated.min > 0.0).then(|| format!("at least {}", stated.min)),
            stated
                .max
                .is_finite()
                .then(|| format!("at most {}", stated.max)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

/// The median over the gene's ingroup tips of length from the root ÷ time from the root.
/// A length counts as at least half a substitution, so that the prior is proper.
fn median_rate(study: &Study, locus: &Locus, fit: &Fit, kind: usize) -> f64 {
    let (members, root_age) = (locus.members(), study.constraints.root_age);
    let mut depths = vec![0.0; locus.branch_of.len()];
    let mut rates = Vec::new();
    for (node, &branch) in locus.branch_of.iter().enumerate().skip(1) {
        let length = fit
            .used()
            .lengths
            .get(branch)
            .map(|pair| pair[kind] / members[branch]);
        depths[node] = depths[study.ages.parents[node]] + length.unwrap_or(0.0);
        if study.tree.is_tip(node) && length.is_some() {
            let time = (root_age - study.constraints.nodes[node].min).max(0.01 * root_age);
            rates.push(depths[node].max(0.5 / locus.codons()) / time);
        }
    }
    Estimate::of(&rates).median
}
