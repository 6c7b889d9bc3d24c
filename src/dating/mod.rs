//! Divergence times with separate synonymous and nonsynonymous clocks (Seo, Kishino & Thorne 2004).
//!
//! A [`Study`] is checked, each gene gets a [`Fit`], the engine samples the [`Posterior`], and a
//! [`Summary`] is made of the draws.

mod ages;
mod approximation;
mod blocks;
mod clock;
mod constraints;
mod fit;
mod guide;
mod hypotheses;
mod locus;
mod pair;
mod posterior;
mod priors;
mod results;
mod sampler;
mod settings;
mod study;
mod summary;
mod surrogate;
mod taylor;
mod terms;
#[cfg(test)]
mod tests;
mod training;
mod transport;
mod walls;
mod warm_up;

pub use fit::Fit;
pub use locus::Gene;
pub use posterior::Posterior;
pub use results::*;
pub use settings::Settings;
pub use study::Study;
