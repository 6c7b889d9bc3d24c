//! How partial likelihoods are stored, with one site pattern in each SIMD lane.
//!
//! They are single-precision numbers with a separate power of two for each pattern *and* rate
//! category: a category that is negligible in one clade may dominate in the whole tree.

use fearless_simd::{f32x16, i32x16, prelude::*};

pub const LANES: usize = 16;

/// One value for each pattern of a block.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes<T>(pub [T; LANES]);

/// Likelihoods as `values[category][block][state]` × 2^`exponents[category][block]`.
#[derive(Debug, Default)]
pub struct Partial {
    pub values: Vec<Lanes<f32>>,
    pub exponents: Vec<Lanes<i32>>,
    /// By category: the blocks before this one have the exponent 0, which is not stored.
    pub first_scaled: Vec<usize>,
}

/// With so few states, a matrix can be applied in registers as a partial is read.
pub const FEW_STATES: usize = 4;

/// A partial as it is read.
#[derive(Clone, Copy)]
pub struct Factor<'a> {
    pub partial: &'a Partial,
    /// By category, the matrices that it has yet to pass through; only with [`FEW_STATES`].
    pub through: Option<&'a [f32]>,
}

/// One factor, or the elementwise product of two.
pub type Product<'a> = (Factor<'a>, Option<Factor<'a>>);

impl Partial {
    /// Observed states, which serve every category.
    pub fn tip(values: Vec<Lanes<f32>>) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }
}

impl<'a> Factor<'a> {
    #[inline(always)]
    pub fn sheet<const N: usize>(self, category: usize, blocks: usize) -> Sheet<'a, N> {
        let Self { partial, through } = self;
        let values = partial.values.as_chunks().0;
        let through = through.map(|matrices| &matrices.as_chunks().0.as_chunks().0[category]);
        match partial.first_scaled.get(category) {
            None => Sheet {
                values: &values[..blocks],
                exponents: &[],
                first_scaled: blocks,
                through,
            },
            Some(&first_scaled) => Sheet {
                values: &values[category * blocks..][..blocks],
                exponents: &partial.exponents[category * blocks..][..blocks],
                first_scaled,
                through,
            },
        }
    }
}

/// One category of a factor.
#[derive(Clone, Copy)]
pub struct Sheet<'a, const N: usize> {
    values: &'a [[Lanes<f32>; N]],
    exponents: &'a [Lanes<i32>],
    pub first_scaled: usize,
    through: Option<&'a [[f32; N]; FEW_STATES]>,
}

impl<const N: usize> Sheet<'_, N> {
    /// Gives `visit` each state with its values in a block.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "plain loops are sure to unroll")]
    pub fn read<S: Simd>(&self, simd: S, block: usize, mut visit: impl FnMut(usize, f32x16<S>)) {
        let values = &self.values[block];
        match self.through {
            Some(matrix) if N == FEW_STATES => {
                let mut input = [f32x16::splat(simd, 0.0); N];
                for state in 0..N {
                    input[state] = load(simd, &values[state]);
                }
                let sums = four_rows(matrix, &input);
                for state in 0..FEW_STATES {
                    visit(state, sums[state]);
                }
            }
            _ => {
                for state in 0..N {
                    visit(state, load(simd, &values[state]));
                }
            }
        }
    }

    #[inline(always)]
    pub fn exponent<S: Simd>(&self, simd: S, block: usize) -> i32x16<S> {
        if block < self.first_scaled {
            i32x16::splat(simd, 0)
        } else {
            i32x16::load_array_ref(simd, &self.exponents[block].0)
        }
    }
}

/// One category of a product.
#[derive(Clone, Copy)]
pub struct Sheets<'a, const N: usize>(Sheet<'a, N>, Option<Sheet<'a, N>>);

impl<'a, const N: usize> Sheets<'a, N> {
    #[inline(always)]
    pub fn new((a, b): Product<'a>, category: usize, blocks: usize) -> Self {
        Self(
            a.sheet(category, blocks),
            b.map(|b| b.sheet(category, blocks)),
        )
    }

    #[inline(always)]
    pub fn first_scaled(&self) -> usize {
        self.0
            .first_scaled
            .min(self.1.map_or(usize::MAX, |b| b.first_scaled))
    }

    #[inline(always)]
    pub fn exponent<S: Simd>(&self, simd: S, block: usize) -> i32x16<S> {
        match &self.1 {
            None => self.0.exponent(simd, block),
            Some(b) => self.0.exponent(simd, block) + b.exponent(simd, block),
        }
    }

    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, block: usize, into: &mut [f32x16<S>; N]) {
        self.0.read(
            simd,
            block,
            #[inline(always)]
            |state, value| into[state] = value,
        );
        if let Some(other) = &self.1 {
            other.read(
                simd,
                block,
                #[inline(always)]
                |state, value| into[state] *= value,
            );
        }
    }
}

#[inline(always)]
pub fn load<S: Simd>(simd: S, lanes: &Lanes<f32>) -> f32x16<S> {
    f32x16::load_array_ref(simd, &lanes.0)
}

/// Four rows of a matrix times a vector: as many sums as every instruction set has registers for.
#[inline(always)]
pub fn four_rows<S: Simd, const N: usize>(
    rows: &[[f32; N]; 4],
    input: &[f32x16<S>; N],
) -> [f32x16<S>; 4] {
    let first = input[0];
    let mut sums = [
        first * rows[0][0],
        first * rows[1][0],
        first * rows[2][0],
        first * rows[3][0],
    ];
    for state in 1..N {
        for row in 0..4 {
            sums[row] = input[state].mul_add(rows[row][state], sums[row]);
        }
    }
    sums
}
