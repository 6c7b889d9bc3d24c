//! The prior of the node ages, in coordinates that keep every age within its hard bounds.
//!
//! Ages are in units of the root's prior age. They are mapped from the root down: with s the age
//! less its lower bound, d the time to the parent and c the share of the bounds' gap still unused,
//! a node's coordinate is ln s − ln d − ln c. All three are measured in the time that the node's
//! [`Walls`] warp.

use super::settings::{AgePrior, Settings};
use super::walls::{Wall, Walls, Warped};
use crate::math::log_product::LogProduct;
use crate::math::random::Generator;
use crate::model::calibration::Density;
use crate::tree::Tree;
use rand::RngExt;
use rand_distr::StandardNormal;

/// What is stated of one node's age, in the user's unit.
#[derive(Debug, Clone)]
pub(super) struct Constraint {
    /// Both are a tip's age.
    pub min: f64,
    pub max: f64,
    pub density: Option<Density>,
}

#[derive(Debug, Clone)]
struct Inner {
    node: usize,
    walls: Walls,
    /// The greatest hard minimum at or below the node, warped.
    low: f64,
    /// 1 ÷ (warped hard maximum − `low`).
    narrowness: f64,
    /// The first parameter of the node's beta prior, ÷ the second.
    height: f64,
    density: Option<Density>,
}

/// Each age, as a share of the way from its floor to its parent's age, is Beta(a·h, a).
///
/// The floor is the oldest of the nearest tips or nodes with a density below, and h counts
/// branches down to those. The factors then integrate to 1 whatever the ages of those nodes, so a
/// stated density is that node's marginal prior, as in MCMCTree.
#[derive(Debug, Clone)]
pub(super) struct Ages {
    /// The user's time that is 1 here.
    pub unit: f64,
    /// By node; the root is its own parent.
    pub parents: Vec<usize>,
    /// By node; 0 for inner nodes.
    tip_ages: Vec<f64>,
    /// By node: whether it can be a floor.
    anchors: Vec<bool>,
    inner: Vec<Inner>,
    concentration: f64,
    /// The shape of the root's gamma prior, whose mean is 1.
    root_shape: Option<f64>,
}

/// The ages at one position, and room for their derivatives.
#[derive(Debug, Clone, Default)]
pub(super) struct Times {
    pub ages: Vec<f64>,
    /// Of the branch above each node; 0 for the root.
    pub durations: Vec<f64>,
    pub sqrt_durations: Vec<f64>,
    /// The derivatives in `durations` of everything but the age prior.
    pub duration_slopes: Vec<f64>,
    age_slopes: Vec<f64>,
    floors: Vec<usize>,
    /// By inner node.
    placements: Vec<Placement>,
}

/// The derivatives of one node's map.
#[derive(Debug, Clone, Copy)]
struct Placement {
    /// 1/s, 1/d and narrowness/c.
    reciprocals: [f64; 3],
    /// 1 ÷ their sum, which is ∂ warped age ÷ ∂ coordinate.
    stretch: f64,
    own: Warped,
    /// The slope of the same warp at the parent's age.
    above: f64,
}

impl Ages {
    pub fn new(tree: &Tree, constraints: &[Constraint], settings: &Settings, unit: f64) -> Self {
        let count = tree.nodes().len();
        let parents = tree.parents();
        let anchors: Vec<_> = (0..count)
            .map(|node| tree.is_tip(node) || constraints[node].density.is_some())
            .collect();
        let mut lows: Vec<f64> = constraints
            .iter()
            .map(|constraint| constraint.min / unit)
            .collect();
        let around = |stated: &Constraint| {
            stated
                .density
                .map_or([None; 2], |density| Wall::around(&density, unit))
        };
        let (mut floors, ceilings): (Vec<_>, Vec<_>) =
            constraints.iter().map(around).map(<(_, _)>::from).unzip();
        let mut heights = vec![1.0_f64; count];
        for node in (1..count).rev() {
            let parent = parents[node];
            lows[parent] = lows[parent].max(lows[node]);
            let [own, below] = [parent, node].map(|at| floors[at].map(|wall| wall.at));
            if below > own {
                floors[parent] = floors[node];
            }
            let below = if anchors[node] { 0.0 } else { heights[node] };
            // Uniform ordered ages are the same product of betas, with h counting inner nodes.
            heights[parent] = match settings.age_prior {
                AgePrior::Dirichlet => heights[parent].max(below + 1.0),
                AgePrior::Flat => heights[parent] + below,
            };
        }
        let inner = (0..count).filter(|&node| !tree.is_tip(node)).map(|node| {
            let floor = floors[node].filter(|wall| wall.at > lows[node]);
            let (walls, max) = (
                Walls::new(floor, ceilings[node]),
                constraints[node].max / unit,
            );
            let low = walls.warp(lows[node]).time;
            // Below the root, the parent's warped age already stops at a ceiling.
            let is_capped = max.is_finite() || node == Tree::ROOT;
            Inner {
                node,
                low,
                narrowness: if is_capped {
                    1.0 / (walls.warp(max).time - low)
                } else {
                    0.0
                },
                walls,
                height: heights[node],
                density: constraints[node].density,
            }
        });
        Self {
            unit,
            inner: inner.collect(),
            tip_ages: (0..count)
                .map(|node| if tree.is_tip(node) { lows[node] } else { 0.0 })
                .collect(),
            parents,
            anchors,
            concentration: settings.age_concentration,
            root_shape: settings
                .root_age
                .map(|prior| Density::gamma_parameters(prior.0)[0]),
        }
    }

    /// The node of each coordinate.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = usize> + '_ {
        self.inner.iter().map(|inner| inner.node)
    }

    pub fn dimension(&self) -> usize {
        self.inner.len()
    }

    /// Coordinates scattered about as widely as the prior. Any coordinates give valid ages.
    pub fn scatter(&self, generator: &mut Generator) -> Vec<f64> {
        let coordinates = self.inner.iter().map(|inner| {
            let noise: f64 = generator.sample(StandardNormal);
            match inner.node {
                Tree::ROOT if inner.narrowness > 0.0 => noise - inner.narrowness.ln(),
                Tree::ROOT => (inner.walls.warp(1.0).time - inner.low).max(0.1).ln() + 0.3 * noise,
                _ => inner.height.ln() + noise,
            }
        });
        coordinates.collect()
    }

    /// Fills `times`, and returns the log prior density of the coordinates.
    #[inline(always)]
    pub fn place(&self, coordinates: &[f64], times: &mut Times) -> f64 {
        times.ages.clone_from(&self.tip_ages);
        times.placements.clear();
        let mut jacobian = LogProduct::default();
        for (inner, x) in self.inner.iter().zip(coordinates) {
            let (odds, narrowness) = (x.exp(), inner.narrowness);
            let parent = inner.walls.warp(times.ages[self.parents[inner.node]]);
            let room = parent.time - inner.low;
            let (s, per_d) = if inner.node == Tree::ROOT {
                (odds / (1.0 + odds * narrowness), 0.0)
            } else {
                // The lesser root of odds·(room − s)·(1 − s·narrowness) = s.
                let (a, b) = (odds * room * narrowness, odds + 1.0);
                let s = 2.0 * odds * room / (a + b + ((a - b) * (a - b) + 4.0 * a).sqrt());
                (s, 1.0 / (room - s))
            };
            let (per_s, per_c) = (1.0 / s, narrowness / (1.0 - s * narrowness));
            let stretch = 1.0 / (per_s + per_d + per_c);
            times.ages[inner.node] = inner.walls.restore(inner.low + s);
            let own = inner.walls.warp(times.ages[inner.node]);
            times.placements.push(Placement {
                reciprocals: [per_s, per_d, per_c],
                stretch,
                own,
                above: parent.slope,
            });
            jacobian.times(stretch / own.slope);
        }
        times.durations.clear();
        times.durations.extend(
            self.parents
                .iter()
                .zip(&times.ages)
                .map(|(&parent, age)| times.ages[parent] - age),
        );
        times.sqrt_durations.clear();
        times
            .sqrt_durations
            .extend(times.durations.iter().map(|duration| duration.sqrt()));
        times.duration_slopes.clear();
        times.duration_slopes.resize(self.parents.len(), 0.0);
        jacobian.ln() + self.log_prior(times)
    }

    /// The log density of the ages; its derivatives go to `age_slopes`.
    #[inline(always)]
    fn log_prior(&self, times: &mut Times) -> f64 {
        let Times {
            ages,
            floors,
            age_slopes: slopes,
            ..
        } = times;
        let last = self.parents.len() - 1;
        floors.clear();
        floors.resize(last + 1, usize::MAX);
        for node in (1..=last).rev() {
            let own = if self.anchors[node] {
                node
            } else {
                floors[node]
            };
            let floor = &mut floors[self.parents[node]];
            if ages.get(*floor).is_none_or(|&oldest| ages[own] > oldest) {
                *floor = own;
            }
        }
        slopes.clear();
        slopes.resize(last + 1, 0.0);
        let (a, mut sum, mut spans) = (self.concentration, 0.0, LogProduct::default());
        for &Inner {
            node,
            height,
            ref density,
            ..
        } in &self.inner
        {
            let (age, parent, floor) = (ages[node], self.parents[node], floors[node]);
            if let Some(density) = density {
                let (value, slope) = density.log_density(age * self.unit);
                sum += value + self.unit.ln();
                slopes[node] += slope * self.unit;
            } else if node != Tree::ROOT {
                let (risen, span) = (age - ages[floor], ages[parent] - ages[floor]);
                let (by_risen, by_span) =
                    ((a * height - 1.0) / risen, (a * height + a - 1.0) / span);
                sum += (a * height - 1.0) * (risen / span).ln();
                spans.times(span);
                slopes[node] += by_risen;
                slopes[parent] -= by_span;
                slopes[floor] += by_span - by_risen;
                if a != 1.0 {
                    let duration = ages[parent] - age;
                    sum += (a - 1.0) * duration.ln();
                    slopes[node] -= (a - 1.0) / duration;
                    slopes[parent] += (a - 1.0) / duration;
                }
            }
        }
        if let Some(shape) = self.root_shape {
            sum += (shape - 1.0) * ages[0].ln() - shape * (ages[0] - 1.0);
            slopes[0] += (shape - 1.0) / ages[0] - shape;
        }
        sum - a * spans.ln()
    }

    /// The gradient in the coordinates of the prior plus whatever filled `duration_slopes`.
    #[inline(always)]
    pub fn gradient(&self, times: &mut Times, gradient: &mut [f64]) {
        let slopes = &mut times.age_slopes;
        for (node, &slope) in times.duration_slopes.iter().enumerate().skip(1) {
            slopes[self.parents[node]] += slope;
            slopes[node] -= slope;
        }
        for ((inner, placement), out) in
            self.inner.iter().zip(&times.placements).zip(gradient).rev()
        {
            let &Placement {
                reciprocals: [per_s, per_d, per_c],
                stretch,
                own,
                above,
            } = placement;
            let slope = (slopes[inner.node] - own.bend) / own.slope
                + stretch * (per_s * per_s - per_d * per_d - per_c * per_c);
            *out = slope * stretch;
            slopes[self.parents[inner.node]] += above * per_d * stretch * (slope + per_d);
        }
    }
}
