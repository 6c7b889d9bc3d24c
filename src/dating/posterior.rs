//! The posterior of ages and rates, as a target for the chain engine.

use super::ages::Times;
use super::clock::{Clock, Rates};
use super::fit::Fit;
use super::priors::Priors;
use super::sampler::Tuning;
use super::settings::Likelihood;
use super::study::Study;
use super::taylor::Taylor;
use super::terms::Terms;
use crate::draws::DIVERGENT;
use crate::likelihood::codon::Generators;
use crate::math::random::Generator;
use crate::mcmc::{Count, Phase, Target};
use crate::tree::{Taxa, Tree};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What weighs a gene's lengths.
#[derive(Debug, Clone)]
pub(super) enum Evidence {
    Exact(Generators, Terms),
    Taylor(Taylor),
    None,
}

/// One gene's share of the posterior.
#[derive(Debug, Clone)]
pub(super) struct Part<'a> {
    pub clock: Clock<'a>,
    pub fit: Fit,
    pub evidence: Evidence,
    /// Its coordinates, which follow those of the ages and of earlier genes.
    pub range: Range<usize>,
}

/// The joint posterior of a study.
#[derive(Debug, Clone)]
pub struct Posterior<'a> {
    pub(super) study: &'a Study,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) priors: Priors,
}

/// A position in natural coordinates, with each gene's log-likelihood there.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub(super) coordinates: Vec<f64>,
    pub(super) log_likelihoods: Vec<f64>,
    /// The share of the last sweep's transitions that diverged.
    pub(super) divergent: f64,
}

impl<'a> Posterior<'a> {
    /// `fits` holds the finished fit of each gene.
    pub fn new(study: &'a Study, fits: &[Fit]) -> Result<Self> {
        assert_eq!(fits.len(), study.genes());
        let (settings, priors) = (&study.settings, Priors::new(study, fits));
        // The paper holds the rates on any one branch from the root. The larger clade's tends to
        // be the shorter, and so distorts least.
        let sizes = study.tree.count_tips(|_| true);
        let larger = study.tree[Tree::ROOT]
            .children
            .iter()
            .copied()
            .max_by_key(|&child| sizes[child]);
        let held = larger.filter(|_| settings.likelihood == Likelihood::Taylor);
        let (mut parts, mut end) = (Vec::new(), study.ages.dimension());
        for ((locus, fit), priors) in study.loci.iter().zip(fits).zip(&priors.genes) {
            if !fit.used().log_likelihood.is_finite() {
                let problem = format!(
                    "no branch lengths make the codons of {} possible",
                    locus.gene.name
                );
                return Err(Error::new(problem, "use --codon-frequencies equal"));
            }
            let clock = Clock::new(locus, &study.ages, priors, held, settings.rate_correlation);
            let evidence = match settings.likelihood {
                Likelihood::Exact => {
                    Evidence::Exact(locus.generators(fit.kappa()), Terms::new(&locus.tree))
                }
                Likelihood::Taylor => Evidence::Taylor(Taylor::new(locus, fit)?),
                Likelihood::None => Evidence::None,
            };
            let range = end..end + clock.dimension();
            end = range.end;
            parts.push(Part {
                clock,
                fit: fit.clone(),
                evidence,
                range,
            });
        }
        Ok(Self {
            study,
            parts,
            priors,
        })
    }

    /// The prior of the ages alone. That of the rates has a closed form.
    pub fn prior(&self) -> Self {
        Self {
            study: self.study,
            parts: Vec::new(),
            priors: self.priors.clone(),
        }
    }

    /// The taxa that are dated.
    pub fn taxa(&self) -> Taxa {
        self.study.tree.taxa()
    }

    /// The model and sampler, as sentences for a paper's methods.
    pub fn methods(&self) -> String {
        let likelihood = match self.study.settings.likelihood {
            Likelihood::Exact => {
                "The likelihood was the exact one of the codon model: the No-U-Turn sampler proposed on a fitted surrogate, and each proposal was accepted or rejected by pruning."
            }
            Likelihood::Taylor => {
                "The likelihood was that paper's quadratic approximation, with the rates held constant on one branch from the root, and the No-U-Turn sampler drew from the posterior."
            }
            Likelihood::None => {
                "The likelihood was left out, so the No-U-Turn sampler drew from the prior."
            }
        };
        format!(
            "Ages were estimated on a fixed tree with separate autocorrelated lognormal clocks for synonymous and nonsynonymous change (Seo, Kishino & Thorne 2004). {likelihood} {}",
            super::priors::sentences(self.study)
        )
    }

    /// The resolved priors, then what the user should know of the inputs and the fits.
    pub fn describe(&self) -> Vec<String> {
        let saturated = self
            .parts
            .iter()
            .filter(|part| !part.fit.saturated.is_empty());
        let note = |part: &Part| {
            let (locus, branches) = (part.clock.locus, &part.fit.saturated);
            let named: Vec<_> = branches
                .iter()
                .take(3)
                .map(|branch| locus.describe(branch + 1))
                .collect();
            format!(
                "{}: synonymous change is saturated on {} of {} branches ({}{}), so kappa and the default priors come from a penalised fit.",
                locus.gene.name,
                branches.len(),
                locus.branches(),
                named.join("; "),
                if branches.len() > named.len() {
                    "; and others"
                } else {
                    ""
                }
            )
        };
        let notes = self.study.notes.iter().cloned().chain(saturated.map(note));
        self.priors.lines().into_iter().chain(notes).collect()
    }

    /// The time tree of a state.
    pub fn tree(&self, state: &State) -> Tree {
        let mut tree = self.study.tree.clone();
        for (node, duration) in self
            .times(&state.coordinates)
            .0
            .durations
            .iter()
            .enumerate()
        {
            tree.set_length(
                node,
                (node != Tree::ROOT).then_some(duration * self.study.ages.unit),
            );
            if !tree.is_tip(node) {
                tree.set_name(node, "");
            }
        }
        tree
    }

    pub(super) fn dimension(&self) -> usize {
        self.parts
            .last()
            .map_or(self.study.ages.dimension(), |part| part.range.end)
    }

    pub(super) fn is_exact(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part.evidence, Evidence::Exact(..)))
    }

    /// The ages, and their log prior.
    pub(super) fn times(&self, coordinates: &[f64]) -> (Times, f64) {
        let mut times = Times::default();
        let log_prior = self.study.ages.place(coordinates, &mut times);
        (times, log_prior)
    }

    pub(super) fn age_column(&self, node: usize) -> String {
        format!("age_{}", self.study.tree[node].name)
    }

    /// A gene's column: `stem`, then the gene's name if there are several.
    pub(super) fn gene_column(&self, stem: &str, part: &Part) -> String {
        match self.parts.len() {
            1 => stem.to_owned(),
            _ => format!("{stem}[{}]", part.clock.locus.gene.name),
        }
    }

    pub(super) fn rate_columns(&self, node: usize, part: &Part) -> [String; 2] {
        ["s", "n"].map(|kind| {
            self.gene_column(&format!("rate_{kind}_{}", self.study.tree[node].name), part)
        })
    }

    fn variation_columns(&self) -> &'static [&'static str] {
        &["nu_s", "nu_n", "rho"][..2 + usize::from(self.study.settings.rate_correlation)]
    }
}

impl Part<'_> {
    pub fn rates(&self, natural: &[f64], times: &Times) -> Rates {
        self.clock.rates(&natural[self.range.clone()], times)
    }
}

impl Target for Posterior<'_> {
    type State = State;
    type Tuning = Tuning;

    fn start(&self, generator: &mut Generator) -> (State, Tuning) {
        Tuning::start(self, generator)
    }

    fn step(
        &self,
        state: &mut State,
        tuning: &mut Tuning,
        beta: f64,
        phase: Phase,
        generator: &mut Generator,
    ) {
        match phase {
            Phase::WarmUp { step, .. } => tuning.warm_up(self, state, beta, step, generator),
            Phase::Sampling => tuning.sweep(self, state, beta, false, generator),
        }
    }

    fn heated_log_density(&self, state: &State) -> f64 {
        state
            .log_likelihoods
            .iter()
            .fold(0.0, |sum, part| sum + part)
    }

    fn columns(&self) -> Vec<String> {
        let mut columns = vec!["log_posterior".to_owned(), "log_likelihood".to_owned()];
        columns.extend(self.study.ages.nodes().map(|node| self.age_column(node)));
        for part in &self.parts {
            columns.extend(
                self.variation_columns()
                    .iter()
                    .map(|stem| self.gene_column(stem, part)),
            );
        }
        for part in &self.parts {
            columns.extend(
                (0..self.study.tree.nodes().len()).flat_map(|node| self.rate_columns(node, part)),
            );
        }
        columns.push(DIVERGENT.to_owned());
        columns
    }

    fn values(&self, state: &State) -> Vec<f64> {
        let (natural, unit) = (&state.coordinates, self.study.ages.unit);
        let (times, age_prior) = self.times(natural);
        let rate_prior: f64 = self
            .parts
            .iter()
            .map(|part| part.clock.log_prior(&natural[part.range.clone()]))
            .sum();
        let log_likelihood = self.heated_log_density(state);
        let mut values = vec![age_prior + rate_prior + log_likelihood, log_likelihood];
        values.extend(self.study.ages.nodes().map(|node| times.ages[node] * unit));
        let genes: Vec<Rates> = self
            .parts
            .iter()
            .map(|part| part.rates(natural, &times))
            .collect();
        for Rates { nu, rho, .. } in &genes {
            values
                .extend(&[nu.0[0] / unit, nu.0[1] / unit, *rho][..self.variation_columns().len()]);
        }
        let log_rates = genes
            .iter()
            .flat_map(|rates| &rates.log_rates)
            .flat_map(|pair| pair.0);
        values.extend(log_rates.map(|log_rate| log_rate.exp() / unit));
        values.push(state.divergent);
        values
    }

    fn warm_up_steps(&self) -> usize {
        super::warm_up::length(self)
    }

    /// Temperatures can differ by about one part in √dimension.
    fn beta_ratio(&self) -> f64 {
        (-2.0 / (self.dimension() as f64).sqrt()).exp()
    }

    fn counts(&self, tuning: &Tuning) -> Vec<Count> {
        tuning.counts(self)
    }
}
