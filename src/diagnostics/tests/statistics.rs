//! Numbers pinned from R's `posterior` 1.4.0 and BEAST's `loganalyser` 1.10.4.

use super::{assert_near, diagnose_after};
use crate::diagnostics::Summary;
use crate::testing::synthetic::{autoregressive, normal_draws};

/// Series that R can repeat exactly: autoregressions on the minimal standard generator.
fn portable(chains: u64, length: usize, rho: f64, shape: fn(f64) -> f64) -> Summary {
    let series = |chain: u64| -> Vec<f64> {
        let (mut state, mut value) = (12345 + 1000 * chain, 0.0);
        let step = |_| {
            state = state * 16807 % 2147483647;
            value = rho * value + state as f64 / 2147483647.0 - 0.5;
            shape(value + 0.05 * chain as f64)
        };
        (0..length).map(step).collect()
    };
    let chains: Vec<_> = (0..chains).map(series).collect();
    Summary::of(&chains.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

#[test]
fn rhat_ess_and_mcse_equal_those_of_r() {
    let cases = [
        (
            portable(4, 1000, 0.7, |x| x),
            [
                1.0160505650,
                611.33249042,
                1397.0212085,
                0.016238702964,
                0.40343869298,
                -0.68821002074,
            ],
        ),
        (
            portable(2, 1501, 0.995, f64::exp),
            [
                1.0811089444,
                23.128580728,
                64.584045907,
                8.5287115366,
                63.521622812,
                0.042982968084,
            ],
        ),
        (
            portable(3, 333, -0.6, |x| x),
            [
                1.0062069550,
                1778.1085552,
                601.77621741,
                0.0087960043671,
                0.37188627815,
                -0.65066549062,
            ],
        ),
        (
            portable(1, 800, 0.5, |x| (4.0 * x).floor()),
            [
                1.0015222674,
                224.54312580,
                437.28304541,
                0.091147958750,
                1.3754274566,
                -3.0,
            ],
        ),
    ];
    for (found, expected) in cases {
        let found = [
            found.rhat,
            found.ess_bulk,
            found.ess_tail,
            found.mcse,
            Some(found.sd),
            Some(found.q025),
        ];
        for (found, expected) in found.into_iter().zip(expected) {
            assert_near(found, expected, 1e-8 * f64::abs(expected));
        }
    }
}

#[test]
fn tracers_ess_and_hpd_equal_those_of_loganalyser() {
    let summary = portable(1, 1000, 0.7, |x| x);
    assert_near(summary.ess_tracer, 147.9029, 1e-4);
    assert_near(summary.hpd_low, -0.733, 1e-4);
    assert_near(summary.hpd_high, 0.7328, 1e-4);
}

#[test]
fn all_of_a_longer_chain_reaches_rhat() {
    let short = autoregressive(1, 1000, 0.0);
    for shifted in [0..1500, 3500..5000] {
        let mut long = autoregressive(2, 5000, 0.0);
        assert!(Summary::of(&[&short, &long]).rhat.unwrap() < 1.01);
        long[shifted].iter_mut().for_each(|value| *value += 1.5);
        assert!(Summary::of(&[&short, &long]).rhat.unwrap() > 1.03);
    }
}

#[test]
fn autocorrelations_decay_as_they_should_and_tied_ranks_are_level() {
    let mut draws = normal_draws(1, [2, 2, 20_000], 0.8);
    for chain in &mut draws.chains {
        chain.values[1]
            .iter_mut()
            .for_each(|value| *value = f64::from(*value > 0.0));
    }
    let parameters = diagnose_after(&draws, "0").parameters;
    for (&lag, &rho) in parameters[0]
        .lags
        .iter()
        .zip(&parameters[0].autocorrelation[1])
    {
        assert_near(rho, 0.8f64.powi(lag as i32), 0.06);
    }
    for histogram in parameters
        .iter()
        .flat_map(|parameter| &parameter.rank_histogram)
    {
        assert_near(histogram.iter().sum::<f64>(), 1.0, 1e-9);
        histogram
            .iter()
            .for_each(|&share| assert_near(share, 0.05, 0.012));
    }
}
