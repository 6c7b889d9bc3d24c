//! Proposals for a vector of real numbers that learn its distribution during warm-up.

use super::gamma::Gamma;
use crate::math::random::Generator;
use crate::math::vector::dot;
use nalgebra::DMatrix;
use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// Degrees of freedom of the independence proposal.
const FREEDOM: usize = 8;

/// The width of a random walk, steered toward an acceptance rate.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Width(pub f64);

impl Width {
    pub fn steer(&mut self, accepted: bool, goal: f64) {
        self.0 = (self.0 * (0.1 * (f64::from(u8::from(accepted)) - goal)).exp()).clamp(1e-9, 10.0);
    }
}

/// How a proposal was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A normal step in one coordinate.
    Single(usize),
    /// A normal step with the learnt covariance.
    Walk,
    /// A draw from a multivariate t with the learnt mean and covariance.
    Independent,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Adaptive {
    singles: Vec<Width>,
    walk: Width,
    /// The recent acceptance rate of independent draws.
    independent_rate: f64,
    /// Weighted sums of 1, x and x·xᵀ.
    count: f64,
    sums: Vec<f64>,
    products: Vec<f64>,
    mean: Vec<f64>,
    /// The covariance's Cholesky factor, row by row; empty before the first refit.
    factor: Vec<f64>,
}

impl Adaptive {
    pub fn new(dimension: usize) -> Self {
        Self {
            singles: vec![Width(0.3); dimension],
            walk: Width(2.0 / (dimension as f64).sqrt()),
            independent_rate: 0.2,
            count: 0.0,
            sums: vec![0.0; dimension],
            products: vec![0.0; dimension * dimension],
            mean: Vec::new(),
            factor: Vec::new(),
        }
    }

    /// The proposals that it takes to get about one fresh point.
    pub fn round(&self) -> f64 {
        let dimension = self.singles.len() as f64;
        if self.factor.is_empty() {
            dimension
        } else {
            (0.8 / self.independent_rate).min(dimension)
        }
    }

    /// Moves `point`, and returns the kind of move and its log Hastings ratio.
    pub fn propose(&self, point: &mut [f64], generator: &mut Generator) -> (Kind, f64) {
        let dimension = point.len();
        // Some long steps cross the flat ridges that weak data leave.
        let reach = if generator.random_bool(0.2) { 3.0 } else { 1.0 };
        if self.factor.is_empty() || generator.random_bool(0.15) {
            let at = generator.random_range(0..dimension);
            point[at] += reach * self.singles[at].0 * generator.sample::<f64, _>(StandardNormal);
            return (Kind::Single(at), 0.0);
        }
        let normal: Vec<f64> = (0..dimension)
            .map(|_| generator.sample(StandardNormal))
            .collect();
        let steps = self.factor.chunks(dimension).map(|row| dot(row, &normal));
        if !generator.random_bool((3.0 * self.independent_rate).clamp(0.2, 0.85)) {
            point
                .iter_mut()
                .zip(steps)
                .for_each(|(x, step)| *x += reach * self.walk.0 * step);
            return (Kind::Walk, 0.0);
        }
        let chi_square = Gamma {
            shape: 0.5 * FREEDOM as f64,
            rate: 0.5,
        }
        .draw(generator);
        let stretch = (FREEDOM as f64 / chi_square).sqrt();
        let before = self.log_density(point);
        for ((x, mean), step) in point.iter_mut().zip(&self.mean).zip(steps) {
            *x = mean + stretch * step;
        }
        (Kind::Independent, before - self.log_density(point))
    }

    /// Of the multivariate t, up to a constant.
    fn log_density(&self, point: &[f64]) -> f64 {
        let mut standard = Vec::with_capacity(point.len());
        for (at, row) in self.factor.chunks(point.len()).enumerate() {
            standard.push((point[at] - self.mean[at] - dot(&standard, row)) / row[at]);
        }
        -0.5 * (FREEDOM + point.len()) as f64 * (dot(&standard, &standard) / FREEDOM as f64).ln_1p()
    }

    pub fn steer(&mut self, kind: Kind, accepted: bool) {
        match kind {
            Kind::Single(at) => self.singles[at].steer(accepted, 0.39),
            Kind::Walk => self.walk.steer(accepted, 0.23),
            Kind::Independent => {
                self.independent_rate +=
                    0.02 * (f64::from(u8::from(accepted)) - self.independent_rate)
            }
        }
    }

    pub fn record(&mut self, point: &[f64]) {
        self.count += 1.0;
        for ((row, sum), x) in self
            .products
            .chunks_mut(point.len())
            .zip(&mut self.sums)
            .zip(point)
        {
            *sum += x;
            row.iter_mut()
                .zip(point)
                .for_each(|(product, y)| *product += x * y);
        }
    }

    /// Fits the mean and covariance, the latter shrunk toward what the single steps suggest.
    /// What has been recorded so far then keeps the share `memory` of its weight.
    pub fn refit(&mut self, memory: f64) {
        let (dimension, count) = (self.sums.len(), self.count);
        let mean: Vec<_> = self.sums.iter().map(|sum| sum / count).collect();
        let guesses = 2.0 * dimension as f64;
        let covariance = DMatrix::from_fn(dimension, dimension, |i, j| {
            let guess = if i == j {
                (self.singles[i].0 / 2.4).powi(2)
            } else {
                0.0
            };
            (self.products[i * dimension + j] - count * mean[i] * mean[j] + guesses * guess)
                / (count + guesses)
        });
        if let Some(cholesky) = covariance.cholesky().filter(|_| count > 0.0) {
            self.factor = cholesky.l().transpose().as_slice().to_vec();
            self.mean = mean;
        }
        self.count *= memory;
        self.sums
            .iter_mut()
            .chain(&mut self.products)
            .for_each(|sum| *sum *= memory);
    }
}
