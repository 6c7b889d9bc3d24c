//! How one replica learns its surrogate, coordinates, step and blocks.
//!
//! In windows of growing length, each step proposes everything at once and takes an exact gradient
//! at the proposal; after each window all is refitted. Then the blocks that are too often rejected
//! are split, and the steps adapt to those that remain.

use super::approximation::Approximation;
use super::blocks::Block;
use super::guide::Guide;
use super::posterior::{Evidence, Part, Posterior, State};
use super::sampler::{Effort, Tally, Tuning};
use super::surrogate::Surrogate;
use super::training::{Lesson, train};
use crate::likelihood::codon::Slopes;
use crate::math::random::Generator;
use crate::mcmc::nuts::Whitening;
use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;

/// The steps at which windows end. The first two only find the posterior.
const WINDOWS: [usize; 6] = [8, 20, 40, 65, 100, 180];
const LEARNT: usize = WINDOWS[WINDOWS.len() - 1];
/// The surrogate learns at this β, from draws that are a little too wide, so that it knows the tails.
const WIDENING: f64 = 0.7;
/// Sweeps between reviews of the blocks.
const REVIEW: usize = 16;
/// Sweeps in which the steps adapt to the final blocks.
const LAST: usize = 24;

pub(super) fn length(posterior: &Posterior) -> usize {
    let halvings = (posterior.study.tree.nodes().len() / 20).max(1).ilog2() as usize;
    let reviews = 2 + halvings + usize::from(posterior.parts.len() > 1);
    LEARNT
        + LAST
        + if posterior.is_exact() {
            REVIEW * reviews
        } else {
            0
        }
}

/// For each length, the Poisson count and exposure that match the fit's slope and information.
fn poisson(part: &Part) -> Vec<[f64; 2]> {
    let lengths = part.fit.used().lengths.as_flattened().iter();
    let matched = |(&length, &[slope, information]): (&f64, &[f64; 2])| {
        let exposure = length * information;
        [length * exposure, (exposure - slope).max(0.5 * exposure)]
    };
    lengths
        .zip(part.fit.shapes.as_flattened())
        .map(matched)
        .collect()
}

impl Tuning {
    /// Ages scattered as widely as their prior, and rates scattered about those that then fit.
    pub(super) fn start(posterior: &Posterior, generator: &mut Generator) -> (State, Self) {
        let mut coordinates = posterior.study.ages.scatter(generator);
        let mut scales = vec![0.3; coordinates.len()];
        let (mut guides, mut surrogates) = (Vec::new(), Vec::new());
        for part in &posterior.parts {
            let (clock, shapes) = (&part.clock, poisson(part));
            let counts: Vec<_> = shapes
                .as_chunks()
                .0
                .iter()
                .map(|[s, n]| [s[0], n[0]])
                .collect();
            guides.push(match part.evidence {
                Evidence::None => Guide::uninformed(clock),
                _ => Guide::from_counts(clock, &part.fit.used().lengths, &counts),
            });
            let (mut centres, mut spreads) =
                (vec![0.0; clock.dimension()], vec![1.0; clock.dimension()]);
            let (centre, spread) = (clock.parts_mut(&mut centres), clock.parts_mut(&mut spreads));
            (centre.log_nu[0], spread.log_nu[0]) = (clock.mean_nu.map(f64::ln).0, [0.6; 2]);
            for (index, &branch) in clock.locus.free.iter().enumerate() {
                for kind in 0..2 {
                    let [count, exposure] = shapes[2 * branch + kind];
                    centre.free[index][kind] =
                        ((count + 1.0) / (exposure + 1.0 / clock.mean_free_length.0[kind])).ln();
                    spread.free[index][kind] = (count + 1.0).sqrt().recip();
                }
            }
            spread.correlation.fill(0.4);
            let scattered = |(centre, spread): (&f64, &f64)| {
                centre + 1.5 * spread * generator.sample::<f64, _>(StandardNormal)
            };
            coordinates.extend(centres.iter().zip(&spreads).map(scattered));
            scales.extend(spreads);
            surrogates.push(Surrogate::poisson(shapes.into_iter()));
        }
        let genes = posterior.parts.len();
        let mut approximation = Approximation::new(guides, surrogates);
        approximation.restore(posterior, 0..genes, &mut coordinates);
        let tuning = Self {
            approximation,
            whitening: Whitening::diagonal(scales),
            whole: Block::whole(posterior),
            blocks: if posterior.is_exact() {
                Block::fine(posterior)
            } else {
                Vec::new()
            },
            window: Vec::new(),
            lessons: vec![Vec::new(); genes],
            tally: Tally::default(),
            nuts: Default::default(),
            pruner: Default::default(),
        };
        (
            State {
                coordinates,
                log_likelihoods: vec![0.0; genes],
                divergent: 0.0,
            },
            tuning,
        )
    }

    pub(super) fn warm_up(
        &mut self,
        posterior: &Posterior,
        state: &mut State,
        beta: f64,
        step: usize,
        generator: &mut Generator,
    ) {
        let (done, length) = (step + 1, length(posterior));
        if done <= LEARNT {
            self.learn(posterior, state, beta, done, generator);
        } else {
            self.sweep(posterior, state, beta, true, generator);
        }
        if done == LEARNT {
            self.blocks = vec![self.whole.clone()];
        } else if done == length {
            self.blocks.iter_mut().for_each(|block| block.step.settle());
            self.tally = Tally::default();
        } else if done > LEARNT && done + LAST <= length && (done - LEARNT).is_multiple_of(REVIEW) {
            let review = |block: Block| {
                if block.is_too_large() {
                    block.split(posterior)
                } else {
                    vec![block]
                }
            };
            self.blocks = self.blocks.drain(..).flat_map(review).collect();
        }
    }

    /// One step of a window.
    fn learn(
        &mut self,
        posterior: &Posterior,
        state: &mut State,
        beta: f64,
        done: usize,
        generator: &mut Generator,
    ) {
        let (mut whole, genes) = (self.whole.clone(), 0..posterior.parts.len());

        let beta = if posterior.is_exact() {
            WIDENING * beta
        } else {
            beta
        };
        let effort = Effort {
            transitions: 1,
            depth: 6,
            adapts: true,
        };
        let mut proposal = state.clone();
        for _ in 0..3 {
            (proposal.coordinates, _) = self.explore(
                posterior,
                &mut whole,
                &proposal.coordinates,
                beta,
                effort,
                generator,
            );
            self.window.push(proposal.coordinates.clone());
        }
        self.whole = whole;
        if done > WINDOWS[0] && posterior.is_exact() {
            self.take_lessons(posterior, &mut proposal);
        } else {
            self.evaluate(posterior, genes.clone(), &mut proposal);
        }
        // The first surrogate is rough but cannot lead far astray; a fitted one can.
        if done <= WINDOWS[1] {
            *state = proposal;
        } else {
            self.correct(posterior, genes, state, proposal, beta, generator);
            if self.blocks.len() > 1 && done.is_multiple_of(3) {
                self.sweep(posterior, state, beta, true, generator);
            }
        }
        if let Some(window) = WINDOWS.iter().position(|&end| end == done) {
            self.refit(posterior, window, beta);
        }
    }

    fn take_lessons(&mut self, posterior: &Posterior, state: &mut State) {
        let times = posterior.times(&state.coordinates).0;
        for (gene, part) in posterior.parts.iter().enumerate() {
            let Evidence::Exact(generators, _) = &part.evidence else {
                continue;
            };
            let lengths = part.rates(&state.coordinates, &times).lengths;
            let exact = self.pruner.gradient(
                &part.clock.locus.plan,
                generators,
                &lengths,
                Slopes::Lengths,
            );
            let lesson = Lesson {
                lengths: lengths.into_flattened(),
                slopes: exact.lengths.into_flattened(),
            };
            state.log_likelihoods[gene] = exact.value;
            if !part.clock.locus.is_plain() {
                self.evaluate(posterior, gene..gene + 1, state);
            }
            if lesson.slopes.iter().sum::<f64>().is_finite() {
                self.lessons[gene].push(lesson);
            }
        }
    }

    fn refit(&mut self, posterior: &Posterior, window: usize, beta: f64) {
        let mut draws = std::mem::take(&mut self.window);
        if window == 0 {
            draws.drain(..draws.len() / 2);
        }
        let some = || draws.iter().step_by(draws.len().div_ceil(40));
        let times: Vec<_> = some().map(|draw| posterior.times(draw).0).collect();
        for (gene, part) in posterior.parts.iter().enumerate() {
            let lessons = &mut self.lessons[gene];
            if let (Evidence::Exact(_, terms), 8..) = (&part.evidence, lessons.len()) {
                self.approximation.surrogates[gene] = train(terms, lessons);
            }
            // Early lessons lie where a poor surrogate led, and the last are not needed again.
            if window == 2 || window + 1 == WINDOWS.len() {
                *lessons = Vec::new();
            }
            let rates: Vec<_> = some()
                .zip(&times)
                .map(|(draw, times)| (times, part.rates(draw, times)))
                .collect();
            let likelihood = |lengths: &[f64], slopes: &mut [f64]| {
                self.approximation
                    .log_likelihood(posterior, gene, beta, lengths, slopes)
            };
            self.approximation.guides[gene] = Guide::from_draws(&part.clock, &rates, likelihood);
        }
        let (dimension, genes) = (posterior.dimension(), 0..posterior.parts.len());
        let mut positions = DMatrix::from_vec(dimension, draws.len(), draws.concat());
        let mut gradients = positions.clone();
        for (position, gradient) in positions
            .as_mut_slice()
            .chunks_mut(dimension)
            .zip(gradients.as_mut_slice().chunks_mut(dimension))
        {
            self.approximation
                .whiten(posterior, genes.clone(), position);
            self.approximation
                .log_density(posterior, genes.clone(), beta, position, gradient);
        }
        // A gene's own block must leave the ages alone, so only a lone gene's ν joins them.
        let coupled = posterior.study.ages.dimension() + if genes.len() == 1 { 2 } else { 0 };

        self.whitening =
            Whitening::estimate(positions, gradients, if window < 2 { 0 } else { coupled });
        self.blocks
            .iter_mut()
            .chain([&mut self.whole])
            .for_each(|block| block.step.settle());
    }
}
