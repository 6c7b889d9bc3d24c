//! An axis as described, and its scale and ticks once the data and the room are known.

use super::canvas::{Anchor, Canvas, Rect};
use super::font::Font;
use super::theme::{SMALL_SIZE, Style};
use super::ticks::{linear_ticks, log_ticks};

pub const TICK_FONT: Font = Font::sized(SMALL_SIZE);
const TICK_LENGTH: f64 = 2.5;
/// From an axis to the near edge of its tick labels.
pub const TICK_ROOM: f64 = TICK_LENGTH + 1.5;

#[derive(Debug, Clone, Default, PartialEq)]
enum Kind {
    #[default]
    Linear,
    Whole,
    Log,
    /// Name k stands at the value k.
    Names(Vec<String>),
    Unmarked,
}

/// By default an axis is linear and a little longer than its data.
#[derive(Debug, Clone, Default)]
pub struct Axis {
    pub(super) label: String,
    kind: Kind,
    included: Vec<f64>,
    low: Option<f64>,
    high: Option<f64>,
    reversed: bool,
    roomy: bool,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..Self::default()
        }
    }

    /// One row a name, the first on top.
    pub fn names(names: Vec<String>) -> Self {
        let last = names.len() as f64 - 1.0;
        Self {
            kind: Kind::Names(names),
            ..Self::default()
        }
        .between(-0.6, last + 0.6)
        .reversed()
    }

    pub fn log(self) -> Self {
        Self {
            kind: Kind::Log,
            ..self
        }
    }

    /// Ticks at whole numbers only.
    pub fn whole(self) -> Self {
        Self {
            kind: Kind::Whole,
            ..self
        }
    }

    /// No ticks, where only the shape matters.
    pub fn unmarked(self) -> Self {
        Self {
            kind: Kind::Unmarked,
            ..self
        }
    }

    pub fn reversed(self) -> Self {
        Self {
            reversed: true,
            ..self
        }
    }

    /// Twice the usual space beyond the data, for large markers.
    pub fn roomy(self) -> Self {
        Self {
            roomy: true,
            ..self
        }
    }

    pub fn including(mut self, value: f64) -> Self {
        self.included.push(value);
        self
    }

    pub fn starting_at(self, low: f64) -> Self {
        Self {
            low: Some(low),
            ..self
        }
    }

    /// Exact ends; what lies beyond is cut off.
    pub fn between(self, low: f64, high: f64) -> Self {
        Self {
            low: Some(low),
            high: Some(high),
            ..self
        }
    }

    /// The ends that `values` alone would give; other data is cut off.
    pub fn fitted_to(self, values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = self.ends(values);
        self.between(low, high)
    }

    pub(super) fn row_names(&self) -> Option<&[String]> {
        match &self.kind {
            Kind::Names(names) => Some(names),
            _ => None,
        }
    }

    /// Finite and distinct, whatever the values.
    pub(super) fn ends(&self, values: impl Iterator<Item = f64>) -> (f64, f64) {
        const HUGE: f64 = 1e300;
        let log = self.kind == Kind::Log;
        let usable = |value: f64| Some(stretch(log, value)).filter(|value| value.abs() < HUGE);
        let (least, most) = values
            .chain(self.included.iter().copied())
            .filter_map(usable)
            .fold((HUGE, -HUGE), |(least, most), value| {
                (least.min(value), most.max(value))
            });
        let (fixed_low, fixed_high) = (self.low.and_then(usable), self.high.and_then(usable));
        let (least, most) = if least > most {
            (0.0, 1.0)
        } else {
            (least, most)
        };
        let (least, most) = (fixed_low.unwrap_or(least), fixed_high.unwrap_or(most));
        let padding = if most - least > 1e-12 * most.abs().max(1e-280) {
            (most - least) * if self.roomy { 0.08 } else { 0.04 }
        } else if least.abs() < 1e-280 {
            1.0
        } else {
            0.1 * least.abs()
        };
        let low = fixed_low.unwrap_or(least - padding);
        let high = fixed_high
            .filter(|&high| high > low)
            .unwrap_or(most.max(least) + padding);
        if log {
            (
                10f64.powf(low.clamp(-300.0, 299.0)),
                10f64.powf(high.clamp(-299.0, 300.0)),
            )
        } else {
            (low, high)
        }
    }

    /// The scale that spreads `ends` from the position `start` to the position `end`.
    pub(super) fn scale(&self, (low, high): (f64, f64), start: f64, end: f64) -> Scale<'_> {
        let (start, end) = if self.reversed {
            (end, start)
        } else {
            (start, end)
        };
        Scale {
            kind: &self.kind,
            low,
            high,
            start,
            end,
        }
    }
}

fn stretch(log: bool, value: f64) -> f64 {
    if log { value.log10() } else { value }
}

/// A map from values to positions on the page.
#[derive(Debug, Clone, Copy)]
pub struct Scale<'a> {
    kind: &'a Kind,
    pub low: f64,
    pub high: f64,
    start: f64,
    end: f64,
}

pub struct Tick {
    pub position: f64,
    pub label: String,
}

impl Scale<'_> {
    /// An infinite value lies far outside, but at a finite place; NaN stays NaN.
    pub fn position(&self, value: f64) -> f64 {
        let log = *self.kind == Kind::Log;
        let value = if log && value < 0.0 { 0.0 } else { value };
        let [value, low, high] = [value, self.low, self.high].map(|value| stretch(log, value));
        self.start + ((value - low) / (high - low)).clamp(-1e4, 1e4) * (self.end - self.start)
    }

    /// The finest round ticks whose labels, each `extent` long, keep their distance.
    fn ticks(&self, extent: impl Fn(&str) -> f64) -> Vec<Tick> {
        let place = |labelled: Vec<(f64, String)>| -> Vec<Tick> {
            let tick = |(value, label)| Tick {
                position: self.position(value),
                label,
            };
            labelled.into_iter().map(tick).collect()
        };
        let candidates = match self.kind {
            Kind::Unmarked => return Vec::new(),
            Kind::Names(names) => {
                return place((0..).map(f64::from).zip(names.iter().cloned()).collect());
            }
            Kind::Log if self.high > 6.0 * self.low => log_ticks(self.low, self.high),
            kind => linear_ticks(self.low, self.high, *kind == Kind::Whole),
        };
        let apart = |pair: &[Tick]| {
            (pair[1].position - pair[0].position).abs()
                >= extent(&pair[0].label).midpoint(extent(&pair[1].label))
        };
        candidates
            .into_iter()
            .map(place)
            .find(|ticks| ticks.windows(2).all(apart))
            .unwrap_or_default()
    }

    pub fn vertical_ticks(&self) -> Vec<Tick> {
        let spacing = ((self.end - self.start).abs() / 7.0).clamp(11.0, 20.0);
        self.ticks(|_| spacing)
    }

    /// Draws a horizontal axis at `y`, its labels below (`side` 1) or above (-1) and inside `cell`.
    pub fn draw_horizontal(&self, canvas: &mut Canvas, y: f64, side: f64, cell: Rect) {
        canvas.line(&[(self.start, y), (self.end, y)], Style::FRAME);
        let spacing = ((self.end - self.start).abs() / 9.0).min(36.0);
        for Tick { position, label } in
            self.ticks(|label| (TICK_FONT.width(label) + 7.0).max(spacing))
        {
            canvas.line(
                &[(position, y), (position, y + side * TICK_LENGTH)],
                Style::FRAME,
            );
            let half = TICK_FONT.width(&label) / 2.0;
            if cell.left <= position - half && position + half <= cell.right + 2.0 {
                let middle = y + side * (TICK_ROOM + SMALL_SIZE / 2.0);
                canvas.text(&label, (position, middle), Anchor::Middle, TICK_FONT);
            }
        }
    }

    /// Draws a vertical axis at `x`, with labels up to `room` wide on its left.
    pub fn draw_vertical(&self, canvas: &mut Canvas, x: f64, room: f64) {
        canvas.line(&[(x, self.start), (x, self.end)], Style::FRAME);
        for Tick { position, label } in self.vertical_ticks() {
            canvas.line(&[(x - TICK_LENGTH, position), (x, position)], Style::FRAME);
            canvas.text(
                &TICK_FONT.fit(&label, room),
                (x - TICK_ROOM, position),
                Anchor::End,
                TICK_FONT,
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: [f64; 2]) -> Vec<String> {
        let scale = axis.scale(axis.ends(values.into_iter()), 60.0, 0.0);
        scale
            .vertical_ticks()
            .into_iter()
            .map(|tick| tick.label)
            .collect()
    }

    #[test]
    fn ticks_are_round_and_exact() {
        let linear = Axis::default();
        assert_eq!(labels(&linear, [0.0, 0.3]), ["0", "0.1", "0.2", "0.3"]);
        assert_eq!(
            labels(&linear, [-11790.0, -11780.0]),
            ["−11790", "−11788", "−11786", "−11784", "−11782", "−11780"]
        );
        assert_eq!(
            labels(&linear, [0.0, 1.5e7]),
            ["0", "5×10⁶", "10⁷", "1.5×10⁷"]
        );
        assert_eq!(labels(&linear.clone().whole(), [1.0, 2.0]), ["1", "2"]);
        assert_eq!(
            labels(&linear.log(), [0.01, 100.0]),
            ["0.01", "0.1", "1", "10", "100"]
        );
    }

    #[test]
    fn any_values_give_finite_distinct_ends() {
        let awkward = [
            0.0,
            -1.0,
            7.0,
            7.0 + 1e-15,
            5e-324,
            1e299,
            f64::MAX,
            f64::NAN,
            f64::INFINITY,
        ];
        for axis in [
            Axis::default(),
            Axis::default().log(),
            Axis::default().starting_at(0.0),
        ] {
            for (a, b) in awkward.iter().flat_map(|&a| awkward.map(|b| (a, b))) {
                let (low, high) = axis.ends([a, b].into_iter());
                assert!(
                    low.is_finite() && high.is_finite() && low < high,
                    "{a:e} {b:e}: {low:e} {high:e}"
                );
                assert!(labels(&axis, [a, b]).len() < 12);
            }
        }
    }
}
