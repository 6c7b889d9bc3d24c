//! Gamma distributions for proposals.

use crate::math::random::Generator;
use rand::RngExt;
use statrs::function::gamma::ln_gamma;

#[derive(Debug, Clone, Copy)]
pub struct Gamma {
    pub shape: f64,
    pub rate: f64,
}

impl Gamma {
    /// NaN, which no move accepts, if the distribution is not proper.
    pub fn draw(self, generator: &mut Generator) -> f64 {
        rand_distr::Gamma::new(self.shape, 1.0 / self.rate)
            .map_or(f64::NAN, |gamma| generator.sample(gamma))
    }

    pub fn log_density(self, x: f64) -> f64 {
        self.shape * (self.rate * x).ln() - x.ln() - self.rate * x - ln_gamma(self.shape)
    }
}
