//! A map of the samples in two dimensions, by classical scaling.

use super::matrix::Matrix;
use crate::math::random;
use nalgebra::DMatrix;
use rand::RngExt;

/// Directions followed at once; the spare ones speed the first two.
const DIRECTIONS: usize = 8;
const ITERATIONS: usize = 10;

/// Each sample's coordinates, and the share of the total variance on each axis.
///
/// The axes are the leading eigenvectors of −½ J D² J, where J centres; subspace iteration finds them.
pub fn principal_coordinates(matrix: &Matrix) -> (Vec<[f64; 2]>, [f64; 2]) {
    let size = matrix.size;
    let unit = matrix.cells.iter().copied().fold(0.0, f32::max);
    let squares = DMatrix::from_iterator(
        size,
        size,
        matrix.cells.iter().map(|cell| -0.5 * (cell / unit).powi(2)),
    );
    let centred = |mut vectors: DMatrix<f32>| {
        for mut vector in vectors.column_iter_mut() {
            vector.add_scalar_mut(-vector.mean());
        }
        vectors
    };
    let apply = |vectors: &DMatrix<f32>| centred(&squares * centred(vectors.clone()));
    let mut generator = random::stream(0, "map", 0);
    let mut basis = DMatrix::from_fn(size, DIRECTIONS, |_, _| generator.random::<f32>());
    for _ in 0..ITERATIONS {
        basis = apply(&basis).qr().q();
    }
    let eigen = (basis.transpose() * apply(&basis)).symmetric_eigen();
    let mut order: Vec<_> = (0..DIRECTIONS).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let leading = [order[0], order[1]];
    let variances = leading.map(|axis| f64::from(eigen.eigenvalues[axis].max(0.0)));
    let axes = basis * eigen.eigenvectors;
    let place = |sample: usize| {
        [0, 1].map(|axis| f64::from(axes[(sample, leading[axis])] * unit) * variances[axis].sqrt())
    };
    let total = -squares.iter().map(|&cell| f64::from(cell)).sum::<f64>() / size as f64;
    (
        (0..size).map(place).collect(),
        variances.map(|variance| (variance / total).min(1.0)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostics::space::Metric;
    use crate::testing::synthetic::autoregressive;

    #[test]
    fn points_of_a_plane_keep_their_distances() {
        let (x, y) = (autoregressive(1, 50, 0.0), autoregressive(2, 50, 0.0));
        let distance = |a: usize, b: usize| (3.0 * (x[a] - x[b])).hypot(y[a] - y[b]);
        let metric: Metric =
            Box::new(|from, to| to.map(|other| distance(from, other) as f32).collect());
        let (places, shares) = principal_coordinates(&Matrix::new(50, &metric));
        for (a, b) in (1..50).map(|a| (a, a / 2)) {
            let mapped = (places[a][0] - places[b][0]).hypot(places[a][1] - places[b][1]);
            assert!((mapped - distance(a, b)).abs() < 1e-3);
        }
        assert!(shares[0] > 0.8 && (shares[0] + shares[1] - 1.0).abs() < 1e-4);
    }
}
