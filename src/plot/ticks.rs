//! Round values for an axis, with their labels.

/// Sets of ticks at multiples of 1, 2 or 5 times a power of ten, finest first.
pub fn linear_ticks(low: f64, high: f64, whole: bool) -> Vec<Vec<(f64, String)>> {
    let finest = ((high - low) / 12.0).log10().floor() as i32;
    let finest = if whole { finest.max(0) } else { finest };
    let ticks = |(digit, power): (i64, i32)| {
        let step = digit as f64 * 10f64.powi(power);
        let (first, last) = (
            (low / step - 1e-9).ceil() as i64,
            (high / step + 1e-9).floor() as i64,
        );
        let largest = first.abs().max(last.abs()) as f64 * step;
        let scientific = largest < 0.95e-3 || power >= 5 || (power == 4 && largest >= 1e6);
        (first..=last)
            .map(|k| (k as f64 * step, label(k * digit, power, scientific)))
            .collect()
    };
    (finest..finest + 4)
        .flat_map(|power| [(1, power), (2, power), (5, power)])
        .map(ticks)
        .collect()
}

/// Sets of ticks from three a decade to one in many decades.
pub fn log_ticks(low: f64, high: f64) -> Vec<Vec<(f64, String)>> {
    let scientific = low < 1e-4 || high >= 1e6;
    let ticks = |(digits, stride): (&[i64], i32)| {
        (low.log10().floor() as i32..=high.log10().ceil() as i32)
            .filter(|power| power % stride == 0)
            .flat_map(|power| digits.iter().map(move |&digit| (digit, power)))
            .map(|(digit, power)| {
                (
                    digit as f64 * 10f64.powi(power),
                    label(digit, power, scientific),
                )
            })
            .filter(|(value, _)| (low * 0.999..=high * 1.001).contains(value))
            .collect()
    };
    let sparse = [1, 2, 3, 5, 10, 20, 50, 100].map(|stride| (&[1][..], stride));
    [(&[1, 2, 5][..], 1), (&[1, 3], 1)]
        .into_iter()
        .chain(sparse)
        .map(ticks)
        .collect()
}

/// `digits` × 10^`power`, with a true minus sign.
fn label(digits: i64, power: i32, scientific: bool) -> String {
    let text = if digits == 0 {
        "0".to_owned()
    } else if scientific {
        let shift = digits.abs().ilog10() as i32;
        let raised = |c: char| {
            c.to_digit(10)
                .and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize))
                .unwrap_or('⁻')
        };
        let exponent: String = (power + shift).to_string().chars().map(raised).collect();
        match digits as f64 / 10f64.powi(shift) {
            1.0 => format!("10{exponent}"),
            mantissa => format!("{mantissa}×10{exponent}"),
        }
    } else {
        format!(
            "{:.*}",
            (-power).max(0) as usize,
            digits as f64 * 10f64.powi(power)
        )
    };
    text.replace('-', "−")
}
