//! Numbers, lists and names as a reader wants them.

use rustc_hash::FxHashMap;

/// Shown in place of an undefined number.
const UNDEFINED: &str = "–";

/// Three significant digits, and all the digits before the point.
pub fn number(x: f64) -> String {
    to_precision_of(x, x)
}

/// `x` with as many decimals as show three significant digits of `spread`.
pub fn to_precision_of(x: f64, spread: f64) -> String {
    let spread = if spread.is_normal() {
        spread.abs()
    } else {
        x.abs()
    };
    if x.is_nan() {
        UNDEFINED.to_owned()
    } else if x == 0.0 || x.is_infinite() {
        x.abs().copysign(if x == 0.0 { 1.0 } else { x }).to_string()
    } else if !(1e-4..1e9).contains(&x.abs().max(spread)) {
        format!("{x:.2e}")
    } else {
        format!(
            "{x:.*}",
            (2.0 - spread.log10().floor()).clamp(0.0, 8.0) as usize
        )
    }
}

pub fn decimals(x: impl Into<Option<f64>>, places: usize) -> String {
    x.into()
        .filter(|x| !x.is_nan())
        .map_or(UNDEFINED.to_owned(), |x| format!("{x:.places$}"))
}

/// Rounded down, so that one just short of a threshold does not seem to reach it.
pub fn ess(x: Option<f64>) -> String {
    x.filter(|x| x.is_finite())
        .map_or(UNDEFINED.to_owned(), |x| grouped(x as u64))
}

/// With commas between the thousands.
pub fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// "1 chain" or "4 chains".
pub fn count(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", grouped(count as u64)),
        (_, None) => format!("{} {noun}s", grouped(count as u64)),
    }
}

/// "500", or "480 to 500".
pub fn range(counts: impl Iterator<Item = usize> + Clone) -> String {
    let [least, most] =
        [counts.clone().min(), counts.max()].map(|count| grouped(count.unwrap_or(0) as u64));
    if least == most {
        least
    } else {
        format!("{least} to {most}")
    }
}

pub fn percent(share: f64) -> String {
    format!("{}%", decimals(100.0 * share, usize::from(share < 0.1)))
}

/// With a capital first letter.
pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(characters)
        .collect()
}

/// A part of a file name that is safe on every system: lower-case letters, digits and hyphens.
pub fn slug(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(40);
    slug.trim_end_matches('-').to_owned()
}

/// `value` to so many significant digits; it prints with no exponent and no trailing zeros.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// The first five names, in a sentence.
pub fn some_of(names: &[String]) -> String {
    first_of(names, 5)
}

/// "A, B and 3 more".
pub fn first_of(names: &[impl std::borrow::Borrow<str>], most: usize) -> String {
    let shown = names[..names.len().min(most)].join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// Hands out names, no two alike.
#[derive(Default)]
pub struct Distinct(FxHashMap<String, usize>);

impl Distinct {
    /// `name` if it is free, or else that with a number between the two `marks`.
    pub fn claim(&mut self, mut name: String, [open, close]: [&str; 2]) -> String {
        while let Some(uses) = self.0.get_mut(&name) {
            *uses += 1;
            name = format!("{name}{open}{uses}{close}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

/// Numbers the labels that repeat: `run`, `run (2)`.
pub fn make_distinct<'a>(labels: impl Iterator<Item = &'a mut String>) {
    let mut taken = Distinct::default();
    labels.for_each(|label| *label = taken.claim(std::mem::take(label), [" (", ")"]));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_the_digits_that_matter() {
        assert_eq!(to_precision_of(-11781.7612, 5.2), "-11781.76");
        assert_eq!(to_precision_of(0.25, 0.0), "0.250");
        let shown = [0.0, 81.54, 12345.6, 0.0123456, 1.234e-7, f64::NAN].map(number);
        assert_eq!(shown, ["0", "81.5", "12346", "0.0123", "1.23e-7", "–"]);
        assert_eq!(ess(Some(399.9)), "399");
        assert_eq!(count(1_002_003, "topology"), "1,002,003 topologies");
    }

    #[test]
    fn a_numbered_name_never_meets_a_given_one() {
        let mut labels = ["a", "a (2)", "a", "a"].map(String::from);
        make_distinct(labels.iter_mut());
        assert_eq!(labels, ["a", "a (2)", "a (2) (2)", "a (3)"]);
    }

    #[test]
    fn a_slug_cannot_leave_its_folder() {
        assert_eq!(slug("../x/..\\Run 1.log"), "x-run-1-log");
        assert_eq!(slug("基因"), "");
    }
}
