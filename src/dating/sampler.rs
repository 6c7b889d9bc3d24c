//! The Markov kernel: NUTS in white coordinates, corrected by pruning where it ran on a surrogate.
//!
//! Repeats of one NUTS kernel are reversible for the surrogate posterior, so accepting their end
//! with the ratio of exact ÷ surrogate likelihoods leaves the exact posterior invariant.

use super::approximation::Approximation;
use super::blocks::Block;
use super::posterior::{Evidence, Posterior, State};
use super::training::Lesson;
use crate::likelihood::codon::Pruner;
use crate::math::random::Generator;
use crate::mcmc::Count;
use crate::mcmc::nuts::{Nuts, Record, Whitening};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The mean acceptance within a trajectory that the step adapts to.
const AIM: f64 = 0.85;

/// What one replica has learnt in warm-up and counted since.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tuning {
    pub(super) approximation: Approximation,
    pub(super) whitening: Whitening,
    /// Everything at once, on which warm-up learns.
    pub(super) whole: Block,
    pub(super) blocks: Vec<Block>,
    /// The draws of the current warm-up window, and by gene the exact gradients kept.
    pub(super) window: Vec<Vec<f64>>,
    pub(super) lessons: Vec<Vec<Lesson>>,
    pub(super) tally: Tally,
    #[serde(skip)]
    pub(super) nuts: Nuts,
    #[serde(skip)]
    pub(super) pruner: Pruner<f32>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    corrections: u64,
    accepted: u64,
}

/// How far one call of NUTS goes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effort {
    pub transitions: usize,
    /// The most doublings of a trajectory.
    pub depth: u32,
    /// Whether the step size still adapts.
    pub adapts: bool,
}

impl Tuning {
    /// Runs NUTS on a block. Returns the natural coordinates where it ends, and the share of its
    /// transitions that diverged.
    pub(super) fn explore(
        &mut self,
        posterior: &Posterior,
        block: &mut Block,
        natural: &[f64],
        beta: f64,
        effort: Effort,
        generator: &mut Generator,
    ) -> (Vec<f64>, f64) {
        let Self {
            approximation,
            whitening,
            nuts,
            ..
        } = self;
        let (ranges, genes) = (block.coordinates(posterior), block.affected(posterior));
        let mut origin = natural.to_vec();
        approximation.whiten(posterior, genes.clone(), &mut origin);
        let (mut white, mut full_gradient) = (origin.clone(), origin.clone());
        let displace = |mut offsets: &[f64], white: &mut [f64]| {
            white.fill(0.0);
            for range in &ranges {
                white[range.clone()].copy_from_slice(&offsets[..range.len()]);
                offsets = &offsets[range.len()..];
            }
            whitening.push_forward(white);
            white
                .iter_mut()
                .zip(&origin)
                .for_each(|(x, origin)| *x += origin);
        };
        let mut density = |offsets: &[f64], mut gradient: &mut [f64]| {
            displace(offsets, &mut white);
            full_gradient.fill(0.0);
            let value = approximation.log_density(
                posterior,
                genes.clone(),
                beta,
                &white,
                &mut full_gradient,
            );
            whitening.pull_back(&mut full_gradient);
            for range in &ranges {
                gradient[..range.len()].copy_from_slice(&full_gradient[range.clone()]);
                gradient = &mut gradient[range.len()..];
            }
            value
        };
        nuts.begin(ranges.iter().map(Range::len).sum(), &mut density);
        let mut divergences = 0.0;
        for _ in 0..effort.transitions {
            let Record {
                acceptance,
                divergent,
                ..
            } = nuts.transition(&mut density, block.step.current, effort.depth, generator);
            if effort.adapts {
                block.step.update(acceptance, AIM);
            }
            divergences += f64::from(divergent);
        }
        displace(nuts.position(), &mut white);
        approximation.restore(posterior, genes, &mut white);
        (white, divergences / effort.transitions as f64)
    }

    /// Updates every block once.
    pub(super) fn sweep(
        &mut self,
        posterior: &Posterior,
        state: &mut State,
        beta: f64,
        adapts: bool,
        generator: &mut Generator,
    ) {
        let mut blocks = std::mem::take(&mut self.blocks);
        // A lone block must move far to be worth a pruning; in a sweep the others help.
        let transitions = 2 + usize::from(posterior.is_exact() && blocks.len() == 1);
        let mut divergent = 0.0;
        for block in &mut blocks {
            let effort = Effort {
                transitions,
                depth: 8,
                adapts,
            };
            let (coordinates, share) = self.explore(
                posterior,
                block,
                &state.coordinates,
                beta,
                effort,
                generator,
            );
            let genes = block.affected(posterior);
            let mut proposal = State {
                coordinates,
                log_likelihoods: state.log_likelihoods.clone(),
                divergent: 0.0,
            };
            divergent += share;
            self.evaluate(posterior, genes.clone(), &mut proposal);
            block.accepted += self.correct(posterior, genes, state, proposal, beta, generator);
            block.tries += 1;
        }
        state.divergent = divergent / blocks.len() as f64;
        self.blocks = blocks;
    }

    /// Brings the log-likelihoods of `genes` up to date.
    pub(super) fn evaluate(
        &mut self,
        posterior: &Posterior,
        genes: Range<usize>,
        state: &mut State,
    ) {
        let times = posterior.times(&state.coordinates).0;
        for gene in genes {
            let part = &posterior.parts[gene];
            state.log_likelihoods[gene] = match &part.evidence {
                Evidence::Exact(model, _) => part.clock.locus.log_likelihood(
                    &mut self.pruner,
                    model,
                    &part.rates(&state.coordinates, &times),
                ),
                _ => self
                    .approximation
                    .weigh(posterior, gene..gene + 1, &state.coordinates)[0],
            };
        }
    }

    /// Accepts or rejects a proposal that changed `genes`. Returns the chance that it had.
    pub(super) fn correct(
        &mut self,
        posterior: &Posterior,
        genes: Range<usize>,
        state: &mut State,
        proposal: State,
        beta: f64,
        generator: &mut Generator,
    ) -> f64 {
        let mut excess = |state: &State| -> f64 {
            let weighed = self
                .approximation
                .weigh(posterior, genes.clone(), &state.coordinates);
            weighed
                .iter()
                .zip(&state.log_likelihoods[genes.clone()])
                .map(|(seen, exact)| exact - seen)
                .sum()
        };
        let log_ratio = if posterior.is_exact() {
            excess(&proposal) - excess(state)
        } else {
            0.0
        };
        let chance = if log_ratio.is_nan() {
            0.0
        } else {
            (beta * log_ratio).exp().min(1.0)
        };
        self.tally.corrections += 1;
        if generator.random::<f64>() < chance {
            *state = proposal;
            self.tally.accepted += 1;
        }
        chance
    }

    pub(super) fn counts(&self, posterior: &Posterior) -> Vec<Count> {
        let corrections = Count {
            name: "exact correction".to_owned(),
            hits: self.tally.accepted,
            tries: self.tally.corrections,
        };
        Vec::from_iter(posterior.is_exact().then_some(corrections))
    }
}
