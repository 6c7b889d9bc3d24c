//! The inner loops, generic over the number of states.

use super::Sites;
use super::partial::{Factor, Lanes, Partial, Product, Sheets, four_rows, load};
use super::spectrum::Spectrum;
use crate::math::simd::level;
use fearless_simd::{dispatch, f32x16, f64x8, i32x16, prelude::*};
use fearless_simd_macros::simd;
use std::f64::consts::LN_2;

/// A pattern's partials are rescaled once their largest is below this.
const RESCALE_BELOW: f32 = 1.0 / 65536.0;
/// Smaller transition probabilities are rounding noise of the eigendecomposition.
const LEAST_PROBABILITY: f64 = 1e-15;
/// The exponent of a term that is absent.
const NO_EXPONENT: i32 = -(1 << 29);

/// 2^exponent, or 0 below the normal range.
#[inline(always)]
fn power_of_two<S: Simd>(exponent: i32x16<S>) -> f32x16<S> {
    ((exponent + 127).max(0) << 23).bitcast()
}

/// ⌊log₂ x⌋ of a positive number.
#[inline(always)]
fn exponent_of<S: Simd>(x: f32x16<S>) -> i32x16<S> {
    (x.bitcast::<i32x16<S>>() >> 23) - 127
}

/// Σ π_i · term_i, in two interleaved sums.
#[inline(always)]
fn weighted_sum<S: Simd>(frequencies: &[f32], term: impl Fn(usize) -> f32x16<S>) -> f32x16<S> {
    let mut sums = [term(0) * frequencies[0], term(1) * frequencies[1]];
    for pair in 1..frequencies.len() / 2 {
        for (half, sum) in sums.iter_mut().enumerate() {
            let state = 2 * pair + half;
            *sum = term(state).mul_add(frequencies[state], *sum);
        }
    }
    sums[0] + sums[1]
}

/// Calls a kernel at the processor's SIMD level and for the given number of states.
macro_rules! run {
    ($width:expr, $kernel:ident($($argument:expr),*)) => {
        match $width {
            4 => dispatch!(level(), simd => $kernel::<_, 4>(simd, $($argument),*)),
            20 => dispatch!(level(), simd => $kernel::<_, 20>(simd, $($argument),*)),
            _ => dispatch!(level(), simd => $kernel::<_, 64>(simd, $($argument),*)),
        }
    };
}

/// P = I + left · diag(e^(λ·rate·length) − 1) · right for each category, in double precision.
pub fn transitions(spectrum: &Spectrum, length: f64, matrices: &mut Vec<f32>) {
    matrices.resize(spectrum.category_rates.len() * spectrum.width.pow(2), 0.0);
    run!(spectrum.width, transitions_of(spectrum, length, matrices));
}

#[simd]
fn transitions_of<S: Simd, const N: usize>(
    _: S,
    spectrum: &Spectrum,
    length: f64,
    matrices: &mut [f32],
) {
    let left = &spectrum.left.as_chunks::<N>().0[..N];
    let right = &spectrum.right.as_chunks::<N>().0[..N];
    let matrices = matrices.as_chunks_mut::<N>().0.as_chunks_mut::<N>().0;
    for (matrix, rate) in matrices.iter_mut().zip(&spectrum.category_rates) {
        let mut decay = [0.0; N];
        for (decay, eigenvalue) in decay.iter_mut().zip(&spectrum.eigenvalues).skip(1) {
            *decay = (eigenvalue * rate * length).exp_m1();
        }
        for from in 0..N {
            let mut row = [0.0; N];
            for k in 1..N {
                let factor = left[from][k] * decay[k];
                for to in 0..N {
                    row[to] += factor * right[k][to];
                }
            }
            for to in 0..N {
                let identity = if to == from { 1.0 } else { 0.0 };
                matrix[from][to] = (row[to] + identity).max(LEAST_PROBABILITY) as f32;
            }
        }
    }
}

/// message_i = Σ_j P_ij · source_j.
pub fn send(sites: &Sites, source: Product, matrices: &[f32], message: &mut Partial) {
    let (blocks, categories) = (sites.weights.len(), matrices.len() / sites.width.pow(2));
    message
        .values
        .resize(categories * blocks * sites.width, Lanes::default());
    message
        .exponents
        .resize(categories * blocks, Lanes::default());
    message.first_scaled.resize(categories, 0);
    run!(sites.width, send_of(blocks, source, matrices, message));
}

#[simd]
fn send_of<S: Simd, const N: usize>(
    simd: S,
    blocks: usize,
    source: Product,
    matrices: &[f32],
    message: &mut Partial,
) {
    let mut input = [f32x16::splat(simd, 0.0); N];
    for (category, matrix) in matrices
        .as_chunks::<N>()
        .0
        .as_chunks::<N>()
        .0
        .iter()
        .enumerate()
    {
        let sheets = Sheets::<N>::new(source, category, blocks);
        let values = &mut message.values.as_chunks_mut::<N>().0[category * blocks..][..blocks];
        let exponents = &mut message.exponents[category * blocks..][..blocks];
        let mut first_scaled = sheets.first_scaled();
        for (block, output) in values.iter_mut().enumerate() {
            sheets.read(simd, block, &mut input);
            if source.1.is_some() {
                let mut largest = input[0];
                for &value in &input[1..] {
                    largest = largest.max(value);
                }
                if block >= first_scaled || largest.simd_lt(RESCALE_BELOW).any_true() {
                    first_scaled = first_scaled.min(block);
                    let shift = exponent_of(largest);
                    (sheets.exponent(simd, block) + shift).store_array(&mut exponents[block].0);
                    let factor = power_of_two(-shift);
                    for value in &mut input {
                        *value *= factor;
                    }
                }
            } else if block >= first_scaled {
                sheets
                    .exponent(simd, block)
                    .store_array(&mut exponents[block].0);
            }
            for (rows, output) in matrix
                .as_chunks()
                .0
                .iter()
                .zip(output.as_chunks_mut::<4>().0)
            {
                let sums = four_rows(rows, &input);
                for row in 0..4 {
                    sums[row].store_array(&mut output[row].0);
                }
            }
        }
        message.first_scaled[category] = first_scaled;
    }
}

/// The exponent of the invariant sites' term.
#[inline(always)]
fn invariant_exponent<S: Simd>(simd: S, invariant: f32x16<S>) -> i32x16<S> {
    invariant
        .simd_gt(0.0)
        .select(i32x16::splat(simd, 0), i32x16::splat(simd, NO_EXPONENT))
}

/// Σ weight · log(invariant + share · Σ_category Σ_i π_i · message_i · target_i).
pub fn log_likelihood(sites: &Sites, spectrum: &Spectrum, message: Factor, target: Product) -> f64 {
    run!(
        sites.width,
        log_likelihood_of(sites, spectrum, message, target)
    )
}

#[simd]
fn log_likelihood_of<S: Simd, const N: usize>(
    simd: S,
    sites: &Sites,
    spectrum: &Spectrum,
    message: Factor,
    target: Product,
) -> f64 {
    let blocks = sites.weights.len();
    let frequencies = &spectrum.frequencies[..N];
    let categories = 0..spectrum.category_rates.len();
    let sheets: Vec<_> = categories
        .map(|at| {
            (
                message.sheet::<N>(at, blocks),
                Sheets::<N>::new(target, at, blocks),
            )
        })
        .collect();
    let mut input = [f32x16::splat(simd, 0.0); N];
    let first_scaled = sheets.iter().fold(blocks, |first, (a, b)| {
        first.min(a.first_scaled).min(b.first_scaled())
    });
    let (mut logs, mut powers) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
    for block in 0..blocks {
        let mut site = load(simd, &spectrum.invariant[block]);
        let mut exponent = if block < first_scaled {
            i32x16::splat(simd, 0)
        } else {
            invariant_exponent(simd, site)
        };
        for (message, target) in &sheets {
            target.read(simd, block, &mut input);
            message.read(
                simd,
                block,
                #[inline(always)]
                |state, value| input[state] *= value,
            );
            let term = weighted_sum(
                frequencies,
                #[inline(always)]
                |state| input[state],
            );
            if block < first_scaled {
                site = term.mul_add(spectrum.category_share, site);
                continue;
            }
            let own = message.exponent(simd, block) + target.exponent(simd, block);
            let common = exponent.max(own);
            site = (term * spectrum.category_share).mul_add(
                power_of_two(own - common),
                site * power_of_two(exponent - common),
            );
            exponent = common;
        }
        // site = 2^shift · m with m within √2 of 1, and log m = 2·artanh((m − 1) ÷ (m + 1)).
        let site = site.max(f32::MIN_POSITIVE);
        let shift = exponent_of(site * std::f32::consts::SQRT_2);
        let m = site * power_of_two(-shift);
        let z = (m - 1.0) / (m + 1.0);
        let square = z * z;
        let series = square
            .mul_add(2.0 / 9.0, 2.0 / 7.0)
            .mul_add(square, 0.4)
            .mul_add(square, 2.0 / 3.0)
            .mul_add(square, 2.0);
        let weight = load(simd, &sites.weights[block]);
        let (low, high) = (z * series * weight).widen();
        logs += low + high;
        let (low, high) = ((exponent + shift).to_float::<f32x16<S>>() * weight).widen();
        powers += low + high;
    }
    (logs + powers * LN_2).as_slice().iter().sum()
}

/// Fills `table[block][category][k]` so that, up to a factor for each pattern, its likelihood is
/// Σ_category (table_0 + Σ_k≥1 table_k · (e^(λ_k·rate·length) − 1)).
pub fn tabulate(
    sites: &Sites,
    spectrum: &Spectrum,
    ends: [Product; 2],
    table: &mut Vec<Lanes<f32>>,
) {
    table.resize(
        sites.weights.len() * spectrum.category_rates.len() * sites.width,
        Lanes::default(),
    );
    run!(sites.width, tabulate_of(spectrum, ends, table));
}

#[simd]
fn tabulate_of<S: Simd, const N: usize>(
    simd: S,
    spectrum: &Spectrum,
    ends: [Product; 2],
    table: &mut [Lanes<f32>],
) {
    let (blocks, categories) = (spectrum.invariant.len(), spectrum.category_rates.len());
    let frequencies = &spectrum.frequencies[..N];
    let projection = spectrum.projection.as_chunks::<N>().0[..N].as_chunks().0;
    let sheets: Vec<_> = (0..categories)
        .map(|at| ends.map(|end| Sheets::<N>::new(end, at, blocks)))
        .collect();
    let [mut near, mut far] = [[f32x16::splat(simd, 0.0); N]; 2];
    for (block, table) in table
        .as_chunks_mut::<N>()
        .0
        .chunks_exact_mut(categories)
        .enumerate()
    {
        let invariant = load(simd, &spectrum.invariant[block]);
        let mut common = invariant_exponent(simd, invariant);
        for [a, b] in &sheets {
            common = common.max(a.exponent(simd, block) + b.exponent(simd, block));
        }
        for ([a, b], table) in sheets.iter().zip(table) {
            let own = a.exponent(simd, block) + b.exponent(simd, block);
            let factor = power_of_two(own - common) * spectrum.category_share;
            a.read(simd, block, &mut near);
            b.read(simd, block, &mut far);
            for (rows, table) in projection.iter().zip(table.as_chunks_mut::<4>().0) {
                let (near, far) = (four_rows(rows, &near), four_rows(rows, &far));
                for row in 0..4 {
                    (near[row] * far[row] * factor).store_array(&mut table[row].0);
                }
            }
            let at_zero = weighted_sum(
                frequencies,
                #[inline(always)]
                |state| near[state] * far[state],
            );
            at_zero
                .mul_add(factor, invariant * (1.0 / categories as f32))
                .store_array(&mut table[0].0);
        }
    }
}

/// Σ weight · L′/L and Σ weight · (L″/L − (L′/L)²), from a table.
pub fn slopes(sites: &Sites, spectrum: &Spectrum, table: &[Lanes<f32>], length: f64) -> [f64; 2] {
    let mut factors = Vec::with_capacity(spectrum.category_rates.len() * sites.width);
    for rate in &spectrum.category_rates {
        factors.push([1.0, 0.0, 0.0]);
        factors.extend(spectrum.eigenvalues[1..].iter().map(|eigenvalue| {
            let speed = (eigenvalue * rate) as f32;
            let decay = (speed * length as f32).exp_m1();
            [decay, speed * (decay + 1.0), speed * speed * (decay + 1.0)]
        }));
    }
    dispatch!(level(), simd => slopes_of(simd, &sites.weights, table, &factors))
}

#[simd]
fn slopes_of<S: Simd>(
    simd: S,
    weights: &[Lanes<f32>],
    table: &[Lanes<f32>],
    factors: &[[f32; 3]],
) -> [f64; 2] {
    let zero = f32x16::splat(simd, 0.0);
    let (mut first, mut second) = (zero, zero);
    for (weight, table) in weights.iter().zip(table.chunks_exact(factors.len())) {
        let mut sums = [zero; 3];
        for (entries, factors) in table
            .as_chunks::<4>()
            .0
            .iter()
            .zip(factors.as_chunks::<4>().0)
        {
            for k in 0..4 {
                for order in 0..3 {
                    sums[order] = load(simd, &entries[k]).mul_add(factors[k][order], sums[order]);
                }
            }
        }
        let inverse = f32x16::splat(simd, 1.0) / sums[0].max(f32::MIN_POSITIVE);
        let slope = sums[1] * inverse;
        first = slope.mul_add(load(simd, weight), first);
        second = (sums[2] * inverse - slope * slope).mul_add(load(simd, weight), second);
    }
    [first, second].map(|lanes| lanes.as_slice().iter().map(|&lane| f64::from(lane)).sum())
}
