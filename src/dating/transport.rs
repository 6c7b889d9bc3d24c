//! Coordinates in which a gene's rates are near independent standard normals, whatever the ages
//! and ν are.
//!
//! A [`Guide`] pretends that each branch observes the mean of its two log rates with normal
//! error. The log rates would then be jointly normal: one pass from the tips gathers what each
//! subtree says of its top node, and one from the root gives each node's conditional mean and SD.
//! A node's *white* coordinate z counts SDs from that mean. Without data this is the non-centred
//! form, and with much data the centred one. The guide only changes coordinates, so a poor one
//! costs time and never accuracy.

use super::ages::Times;
use super::clock::{Clock, log_exponential};
use super::guide::{Guide, Observation, Smooth};
use super::pair::Pair;
use crate::math::elementary::{exp, ln};
use crate::math::log_product::LogProduct;

/// One node's part in the two passes.
#[derive(Debug, Clone, Copy, Default)]
struct Node {
    /// The subtree's message about this node's log rate y: exp(shift·y − precision·y²/2).
    precision: Pair,
    shift: Pair,
    /// √(ν·t), the prior SD of the change δ on the branch above.
    spread: Pair,
    /// The conditional SD of δ ÷ its prior SD.
    shrink: Pair,
    /// The data's log-likelihood of δ is (drive − drag·y_parent)·δ − stiffness·δ²/2.
    drive: Pair,
    drag: Pair,
    stiffness: Pair,
    /// z, with the correlation put back.
    noise: Pair,
    /// ε.
    change: Pair,
    /// Derivatives of the log density.
    by_log_rate: Pair,
    by_force: Pair,
    by_log_spread: Pair,
    by_shrink_squared: Pair,
    by_precision: Pair,
    by_shift: Pair,
}

/// Working memory for the map and its derivatives.
#[derive(Debug, Default)]
pub(super) struct Transport {
    nodes: Vec<Node>,
    log_rates: Vec<[f64; 2]>,
    rates: Vec<[f64; 2]>,
    /// By branch of the gene's tree, with one more for what it lacks.
    spans: Vec<f64>,
    log_spans: Vec<f64>,
    lengths: Vec<[f64; 2]>,
    slopes: Vec<[f64; 2]>,
    by_log_span: Vec<f64>,
}

fn reset<T: Default + Clone>(buffer: &mut Vec<T>, length: usize) {
    buffer.clear();
    buffer.resize(length, T::default());
}

impl Transport {
    /// The log of the time that each of the gene's branches spans.
    #[inline(always)]
    pub fn span(&mut self, clock: &Clock, times: &Times) -> &[f64] {
        self.spans.clear();
        self.spans
            .resize(clock.locus.branches() + 1, f64::MIN_POSITIVE);
        for (&branch, duration) in clock.locus.branch_of.iter().zip(&times.durations) {
            self.spans[branch] += duration;
        }
        self.log_spans.clone_from(&self.spans);
        for span in &mut self.log_spans {
            *span = ln(*span);
        }
        &self.log_spans
    }

    /// By node, the conditional SD of the change above it ÷ its prior SD.
    pub fn shrinks(&mut self, clock: &Clock, guide: &Guide, nu: Pair, times: &Times) -> Vec<Pair> {
        self.gather(clock, guide, nu, times);
        self.nodes.iter().map(|node| node.shrink).collect()
    }

    /// The pass from the tips.
    #[inline(always)]
    fn gather(&mut self, clock: &Clock, guide: &Guide, nu: Pair, times: &Times) {
        self.span(clock, times);
        self.nodes.resize(clock.parents.len(), Node::default());
        for node in &mut self.nodes {
            (node.precision, node.shift) = Default::default();
        }
        // The log of an exponential variable is near a unit normal about the log of its mean.
        (self.nodes[0].precision, self.nodes[0].shift) =
            (Pair::ONE, clock.mean_root_rate.map(f64::ln));
        let sqrt_nu = nu.map(f64::sqrt);
        for (index, &parent) in clock.parents.iter().enumerate().skip(1).rev() {
            let Observation {
                precision, pull, ..
            } = guide.0[index];
            let pull = pull - precision * self.log_spans[clock.locus.branch_of[index]];
            let node = &mut self.nodes[index];
            node.spread = sqrt_nu * clock.sqrt_time(times, index);
            node.drive = pull * 0.5 + node.shift;
            node.drag = precision * 0.5 + node.precision;
            node.stiffness = precision * 0.25 + node.precision;
            let prior_variance = node.spread * node.spread;
            let squared = Pair::ONE / (prior_variance * node.stiffness + 1.0);
            node.shrink = squared.map(f64::sqrt);
            let absorbed = prior_variance * squared * node.drag;
            let message = (
                precision + node.precision - absorbed * node.drag,
                pull + node.shift - absorbed * node.drive,
            );
            self.nodes[parent].precision += message.0;
            self.nodes[parent].shift += message.1;
        }
    }

    /// The pass from the root. `convert` gets each node with its natural coordinate's conditional
    /// mean and SD, and returns the natural coordinate.
    #[inline(always)]
    fn descend(
        &mut self,
        clock: &Clock,
        mut convert: impl FnMut(usize, &mut Node, Pair, Pair) -> Pair,
    ) {
        self.log_rates.resize(clock.parents.len(), [0.0; 2]);
        let root = &mut self.nodes[0];
        root.shrink = (Pair::ONE / root.precision).map(f64::sqrt);
        let (mean, sd) = (root.shift / root.precision, root.shrink);
        self.log_rates[0] = convert(0, root, mean, sd).0;
        for (index, (node, &parent)) in self.nodes.iter_mut().zip(clock.parents).enumerate().skip(1)
        {
            let above = Pair(self.log_rates[parent]);
            let (mean, sd) = (
                node.spread * node.shrink * node.shrink * (node.drive - node.drag * above),
                node.shrink,
            );
            node.change = convert(index, node, mean, sd);
            self.log_rates[index] = (above + node.spread * node.change).0;
        }
    }

    /// Turns natural coordinates into white ones.
    pub fn whiten(&mut self, clock: &Clock, guide: &Guide, times: &Times, coordinates: &mut [f64]) {
        let parts = clock.parts(coordinates);
        let rho = parts.correlation;
        self.gather(clock, guide, Pair(parts.log_nu[0]).map(f64::exp), times);
        let pairs = clock.parts_mut(coordinates).nodes;
        self.descend(clock, |index, _, mean, sd| {
            let (natural, tilt) = (
                Pair(pairs[index]),
                rho * guide.0[index].coupling * f64::from(index > 0),
            );
            let Pair([s, n]) = (natural - mean) / sd;
            pairs[index] = [s, (n - tilt * s) / (1.0 - tilt * tilt).sqrt()];
            natural
        });
    }

    /// Both passes from white coordinates. Returns the log of the Jacobian.
    #[inline(always)]
    fn colour(&mut self, clock: &Clock, guide: &Guide, times: &Times, white: &[f64]) -> f64 {
        let parts = clock.parts(white);
        self.gather(clock, guide, Pair(parts.log_nu[0]).map(f64::exp), times);
        let mut jacobian = LogProduct::default();
        self.descend(
            clock,
            #[inline(always)]
            |index, node, mean, sd| {
                node.noise = Pair(parts.nodes[index]);
                if clock.correlated && index > 0 {
                    let tilt = parts.correlation * guide.0[index].coupling;
                    let (upright, Pair([s, n])) = ((1.0 - tilt * tilt).sqrt(), node.noise);
                    node.noise = Pair([s, tilt * s + upright * n]);
                    jacobian.times(upright);
                }
                jacobian.times(sd.product());
                mean + sd * node.noise
            },
        );
        jacobian.ln()
    }

    /// Turns white coordinates into natural ones.
    pub fn restore(
        &mut self,
        clock: &Clock,
        guide: &Guide,
        times: &Times,
        coordinates: &mut [f64],
    ) {
        self.colour(clock, guide, times, coordinates);
        let pairs = clock.parts_mut(coordinates).nodes;
        pairs
            .iter_mut()
            .zip(&self.nodes)
            .for_each(|(pair, node)| *pair = node.change.0);
        pairs[0] = self.log_rates[0];
    }

    /// The gene's log density in white coordinates. Writes its gradient, and adds its derivatives
    /// in the durations to `times`.
    #[inline(always)]
    pub fn log_density(
        &mut self,
        (clock, guide): (&Clock, &Guide),
        times: &mut Times,
        white: &[f64],
        gradient: &mut [f64],
        likelihood: impl Smooth,
    ) -> f64 {
        let mut sum = self.colour(clock, guide, times, white);
        sum += self.weigh_lengths(clock, times, white, gradient, likelihood);
        sum += self.reverse_descent(clock, guide, white, gradient);
        let (value, slope) = log_exponential(clock.parts(white).log_nu[0], clock.mean_nu);
        clock.parts_mut(gradient).log_nu[0] =
            (slope + self.reverse_gathering(clock, guide, times)).0;
        sum + value
    }

    /// The likelihood and the prior of the free lengths. Starts `by_log_rate`.
    #[inline(always)]
    fn weigh_lengths(
        &mut self,
        clock: &Clock,
        times: &mut Times,
        white: &[f64],
        gradient: &mut [f64],
        mut likelihood: impl Smooth,
    ) -> f64 {
        let (locus, branches) = (clock.locus, clock.locus.branches());
        let free = clock.parts(white).free;
        self.rates.clear();
        self.rates.extend(self.log_rates.iter().chain(free));
        for rate in self.rates.as_flattened_mut() {
            *rate = exp(*rate);
        }
        let (rates, free_lengths) = self.rates.split_at(clock.parents.len());
        let mean_rate = |node: usize| (Pair(rates[node]) + Pair(rates[clock.parents[node]])) * 0.5;
        reset(&mut self.lengths, branches + 1);
        reset(&mut self.slopes, branches + 1);
        for (&branch, &length) in locus.free.iter().zip(free_lengths) {
            self.lengths[branch] = length;
        }
        for (node, &branch) in locus.branch_of.iter().enumerate() {
            self.lengths[branch] =
                (Pair(self.lengths[branch]) + mean_rate(node) * times.durations[node]).0;
        }
        let mut sum = likelihood(
            self.lengths[..branches].as_flattened(),
            self.slopes[..branches].as_flattened_mut(),
        );
        for (node, &branch) in locus.branch_of.iter().enumerate() {
            let (slope, parent) = (Pair(self.slopes[branch]), clock.parents[node]);
            times.duration_slopes[node] += (slope * mean_rate(node)).sum();
            let by_rate = slope * (0.5 * times.durations[node]);
            self.nodes[node].by_log_rate = by_rate * Pair(rates[node]);
            self.nodes[parent].by_log_rate += by_rate * Pair(rates[parent]);
        }
        for (index, out) in clock.parts_mut(gradient).free.iter_mut().enumerate() {
            let length = Pair(free_lengths[index]);
            let scaled = length / clock.mean_free_length;
            sum += (Pair(free[index]) - scaled).sum();
            *out = (Pair::ONE - scaled + length * Pair(self.slopes[locus.free[index]])).0;
        }
        sum
    }

    /// The prior of the rates, and the derivatives back through the pass from the root.
    #[inline(always)]
    fn reverse_descent(
        &mut self,
        clock: &Clock,
        guide: &Guide,
        white: &[f64],
        gradient: &mut [f64],
    ) -> f64 {
        let (parts, out) = (clock.parts(white), clock.parts_mut(gradient));
        let rho = parts.correlation;
        let (per_rest, mut by_rho) = (1.0 / (1.0 - rho * rho), 0.0);
        let (mut squares, mut products) = (Pair::default(), 0.0);
        for (index, &parent) in clock.parents.iter().enumerate().skip(1).rev() {
            let node = &mut self.nodes[index];
            let Node {
                spread,
                shrink,
                change,
                ..
            } = *node;
            squares += change * change;
            products += change.product();
            let by_change =
                spread * node.by_log_rate + (change.swapped() * rho - change) * per_rest;
            let force = node.drive - node.drag * Pair(self.log_rates[parent]);
            let squared = shrink * shrink;
            node.by_force = by_change * spread * squared;
            node.by_log_spread = node.by_log_rate * change * spread + node.by_force * force;
            // The derivative in shrink², times shrink².
            node.by_shrink_squared =
                by_change * node.noise * shrink * 0.5 + node.by_force * force + 0.5;
            out.nodes[index] = (by_change * shrink).0;
            if clock.correlated {
                let coupling = guide.0[index].coupling;
                let (tilt, [s, n], [by_s, by_n]) =
                    (rho * coupling, parts.nodes[index], out.nodes[index]);
                let upright = (1.0 - tilt * tilt).sqrt();
                out.nodes[index] = [by_s + tilt * by_n, upright * by_n];
                by_rho += coupling * (by_n * (s - tilt * n / upright) - tilt / (upright * upright));
            }
            let passed = node.by_log_rate - node.by_force * node.drag;
            self.nodes[parent].by_log_rate += passed;
        }
        let (root_prior, slope) = log_exponential(self.log_rates[0], clock.mean_root_rate);
        let root = &mut self.nodes[0];
        let (by_log_rate, variance) = (root.by_log_rate + slope, root.shrink * root.shrink);
        out.nodes[0] = (by_log_rate * root.shrink).0;
        root.by_shift = by_log_rate * variance;
        root.by_precision =
            (by_log_rate * (root.shift * variance + root.noise * root.shrink * 0.5) + 0.5)
                * variance
                * -1.0;
        let (changes, slope) = clock.log_changes(squares.sum(), products, rho);
        out.correlation.fill((by_rho + slope) / per_rest);
        root_prior + changes
    }

    /// The derivatives back through the pass from the tips. Returns those in log ν.
    #[inline(always)]
    fn reverse_gathering(&mut self, clock: &Clock, guide: &Guide, times: &mut Times) -> Pair {
        reset(&mut self.by_log_span, self.spans.len());
        let mut by_log_nu = Pair::default();
        for (index, &parent) in clock.parents.iter().enumerate().skip(1) {
            let Node {
                by_precision,
                by_shift,
                ..
            } = self.nodes[parent];
            let node = &mut self.nodes[index];
            let variance = node.spread * node.spread * node.shrink * node.shrink;
            let lost = by_precision * node.drag + by_shift * node.drive;
            let by_log_variance = lost * node.drag * variance * -1.0;
            let by_drive = node.by_force - variance * node.drag * by_shift;
            let against_drag = node.by_force * Pair(self.log_rates[parent])
                + variance * (lost + by_precision * node.drag);
            let against_stiffness = (node.by_shrink_squared + by_log_variance) * variance;
            node.by_precision = by_precision - against_drag - against_stiffness;
            node.by_shift = by_shift + by_drive;
            let by_log_prior_variance =
                by_log_variance - against_stiffness * node.stiffness + node.by_log_spread * 0.5;
            by_log_nu += by_log_prior_variance;
            times.duration_slopes[index] += by_log_prior_variance.sum() / times.durations[index];
            let by_pull = by_shift + by_drive * 0.5;
            self.by_log_span[clock.locus.branch_of[index]] -=
                (by_pull * guide.0[index].precision).sum();
        }
        for (slope, &branch) in times.duration_slopes.iter_mut().zip(&clock.locus.branch_of) {
            *slope += self.by_log_span[branch] / self.spans[branch];
        }
        by_log_nu
    }
}
