//! Figures that rest on a distance between samples, be they trees or parameter vectors.

use super::{BAND, MAIN, Paged, density, generation_axis, single};
use crate::diagnostics::{Between, Point, Space, SrqCurve};
use crate::plot::{Axis, Chart, Colour, Datum, Figure, Layer, Shape, Style};
use crate::report::document::Exhibit;
use crate::report::stage::Stage;
use crate::words;
use std::collections::{BTreeMap, BTreeSet};

pub const SRQ_CAPTION: &str = "The time of a chain's i-th visit to a set of samples, as a share of the time of its \
    last, against i as a share of all its visits (Mykland et al. 1995). Steady returns follow the diagonal; a steep \
    stretch is a long absence. A well-mixed chain stays inside the band 95% of the time.";

pub const DENSITY_CAPTION: &str = "Distances between pairs of samples taken within one chain, within another, and one \
    from each. The three curves coincide only if the two chains sample the same distribution (Li et al. 2000).";

pub const LAG_CAPTION: &str = "The mean distance between samples of one chain, against how far apart they were drawn. \
    Where a curve reaches the dashed line, samples that far apart are as good as independent. A curve that levels off \
    below it belongs to a chain that keeps to one part of the distribution.";

pub const RADIUS_CAPTION: &str = "For each sample, the radius of the smallest ball around it that holds 90% of all \
    samples. The central sample has the least. The cloud should be level and alike for all chains; a raised stretch is a \
    visit to an outlying island. Chains at one level are set slightly apart.";

pub fn exhibits(stage: &Stage, space: &Space, most_pages: usize) -> Vec<Exhibit> {
    let mut curves: Vec<_> = space
        .srq
        .curves
        .iter()
        .enumerate()
        .filter(|(chain, _)| points_of(space, *chain).next().is_some())
        .collect();
    if curves.len() > super::PANELS_A_PAGE {
        curves.sort_by(|a, b| straying(b.1).total_cmp(&straying(a.1)));
    }
    let caption = format!(
        "{SRQ_CAPTION} The set is {}, with {} of the samples.",
        space.srq.set,
        words::percent(space.srq.mass)
    );
    let paged = Paged {
        name: "srq",
        title: "Scaled regeneration quantiles",
        caption: &caption,
        items: "chains, worst first",
        aspect: 1.0,
        most_pages,
    };
    let mut exhibits = paged.of(&curves, |&(chain, curve)| {
        srq(curve).titled(stage.chain(chain).0)
    });

    let test = space.densities.p_value.map(|p| {
        format!(
            " The test that all chains do, allowing for autocorrelation, gives P = {}.",
            words::number(p)
        )
    });
    let caption = format!("{DENSITY_CAPTION}{}", test.unwrap_or_default());
    let paged = Paged {
        name: "distance-density",
        title: "Distance densities",
        caption: &caption,
        items: "pairs of chains, worst first",
        aspect: 0.6,
        most_pages,
    };
    exhibits.extend(paged.of(&pairs_worst_first(space), |&pair| {
        densities(stage, space, pair)
    }));

    exhibits.push(Exhibit::new(
        "lag-distance",
        "Lag distance",
        LAG_CAPTION,
        single(lag_distance(stage, space)),
    ));
    let subsample = format!(
        "{} samples are shown.",
        words::grouped(space.points.len() as u64)
    );
    exhibits.push(Exhibit::new(
        "radius",
        "The 90% radius",
        format!("{RADIUS_CAPTION} {subsample}"),
        single(radius(stage, space)),
    ));
    exhibits.push(map(stage, space, &subsample));
    exhibits
}

fn points_of(space: &Space, chain: usize) -> impl Iterator<Item = &Point> {
    space
        .points
        .iter()
        .filter(move |point| point.chain == chain)
}

/// Above 1 if the curve leaves its band.
pub fn straying(curve: &SrqCurve) -> f64 {
    if curve.points.is_empty() {
        f64::INFINITY
    } else {
        curve.deviation / curve.band
    }
}

pub fn srq(curve: &SrqCurve) -> Chart {
    let chart = Chart::new(
        Axis::new("Share of visits, i/N").between(0.0, 1.0),
        Axis::new("Share of time").between(0.0, 1.0),
    );
    if curve.points.is_empty() {
        return chart
            .with(Layer::diagonal())
            .noted("never visits the set", true);
    }
    let width = curve.band.min(1.0);
    let corners = [0.0, width.min(1.0 - width), width.max(1.0 - width), 1.0];
    let strays = straying(curve) > 1.0;
    chart
        .with(Layer::band(
            "95% band",
            BAND,
            corners.map(|x| (x, (x - width).max(0.0), (x + width).min(1.0))),
        ))
        .with(Layer::diagonal())
        .with(Layer::line(
            "Returns to the set",
            MAIN,
            [[0.0, 0.0]]
                .iter()
                .chain(&curve.points)
                .map(|&[x, y]| (x, y)),
        ))
        .noted(
            format!(
                "{}{}",
                words::count(curve.visits, "visit"),
                if strays { ", strays" } else { "" }
            ),
            strays,
        )
}

/// A lone `None` if there is but one chain.
pub fn pairs_worst_first(space: &Space) -> Vec<Option<&Between>> {
    let mut pairs: Vec<_> = space.densities.between.iter().collect();
    pairs.sort_by(|a, b| b.energy.total_cmp(&a.energy));
    if pairs.is_empty() {
        vec![None]
    } else {
        pairs.into_iter().map(Some).collect()
    }
}

pub fn densities(stage: &Stage, space: &Space, pair: Option<&Between>) -> Chart {
    let within = &space.densities.within;
    let line = |label, index, heights: &[f64]| {
        Layer::line(
            label,
            Style::series(index, 3),
            space
                .densities
                .bins
                .iter()
                .copied()
                .zip(heights.iter().copied()),
        )
    };
    let chart = Chart::new(Axis::new(space.distance), density::axis());
    match pair {
        None => chart.with_all(
            within
                .iter()
                .map(|heights| line("Within the chain", 0, heights)),
        ),
        Some(pair) => chart
            .titled(stage.pair_title(pair.chains))
            .with(line("Within the first chain", 0, &within[pair.chains[0]]))
            .with(line("Within the second", 1, &within[pair.chains[1]]))
            .with(line("Between the two", 2, &pair.density)),
    }
}

pub fn lag_distance(stage: &Stage, space: &Space) -> Chart {
    let line = |(chain, lags): (usize, &Vec<(usize, f64)>)| {
        let (label, style) = stage.chain(chain);
        Layer::line(
            &label,
            style,
            lags.iter()
                .filter(|(lag, _)| *lag > 0)
                .map(|&(lag, distance)| (lag as f64, distance)),
        )
    };
    Chart::new(
        Axis::new("Lag (samples)").log(),
        Axis::new(space.distance).starting_at(0.0),
    )
    .with_all(space.lag_distance.iter().enumerate().map(line))
    .with(Layer::horizontal(
        "Independent samples",
        Style::GUIDE,
        space.independent_distance,
    ))
}

fn central(space: &Space, place: fn(&Point) -> (f64, f64)) -> Layer {
    let ring = Style::of(Colour::INK).shape(Shape::Ring).radius(2.0);
    Layer::points(
        "Central sample",
        ring,
        space.points.get(space.central).map(place),
    )
}

pub fn radius(stage: &Stage, space: &Space) -> Chart {
    let chains = stage.draws.chains.len();
    let levels: BTreeSet<_> = space
        .points
        .iter()
        .map(|point| point.radius.to_bits())
        .collect();
    // Where samples share a few levels, each chain gets a lane of its own within a level.
    let lanes = if 10 * levels.len() < space.points.len() {
        (60.0 / levels.len() as f64).min(2.2 * chains as f64)
    } else {
        0.0
    };
    let place = |point: &Point| (point.generation as f64, point.radius);
    let cloud = |chain| {
        let (label, style) = stage.chain(chain);
        let lane = lanes * ((chain as f64 + 0.5) / chains as f64 - 0.5);
        Layer::points(
            &label,
            style.radius(1.0).opacity(0.7),
            points_of(space, chain).map(place),
        )
        .nudged(0.0, lane)
    };
    let radii = Axis::new("90% radius").roomy();
    Chart::new(generation_axis(), radii)
        .noted(space.distance, false)
        .with_all((0..chains).map(cloud))
        .with(central(space, place))
}

/// One chain's samples. Equal ones are one marker, a size larger for each factor of four.
fn map_layers(stage: &Stage, space: &Space, chain: usize) -> Vec<Layer> {
    let extent = space
        .points
        .iter()
        .flat_map(|point| point.map)
        .fold(f64::MIN_POSITIVE, |most, side| most.max(side.abs()));
    let mut places: BTreeMap<[i32; 2], (usize, [f64; 2])> = BTreeMap::new();
    for point in points_of(space, chain) {
        places
            .entry(point.map.map(|side| (1e4 * side / extent).round() as i32))
            .or_insert((0, point.map))
            .0 += 1;
    }
    let mut sizes: BTreeMap<u32, Vec<Datum>> = BTreeMap::new();
    for (count, [x, y]) in places.into_values() {
        sizes
            .entry(count.ilog(4))
            .or_default()
            .push(Datum::at(x, y).named(words::count(count, "sample")));
    }
    let (label, style) = stage.chain(chain);
    let (down, right) =
        (std::f64::consts::TAU * chain as f64 / stage.draws.chains.len() as f64).sin_cos();
    let layer = |(size, points): (u32, Vec<Datum>)| {
        let radius = 1.1 + 0.8 * f64::from(size);
        Layer::points(&label, style.radius(radius).opacity(0.7), points)
            .nudged(radius * right, radius * down)
    };
    sizes.into_iter().map(layer).collect()
}

fn map(stage: &Stage, space: &Space, subsample: &str) -> Exhibit {
    let axis = |index: usize| {
        let label = format!(
            "Axis {} ({})",
            index + 1,
            words::percent(space.map_shares[index])
        );
        Axis::new(label).roomy()
    };
    let chart = Chart::new(axis(0), axis(1))
        .noted(space.distance, false)
        .with_all((0..stage.draws.chains.len()).flat_map(|chain| map_layers(stage, space, chain)))
        .with(central(space, |point| (point.map[0], point.map[1])));
    let caption = format!(
        "Samples placed in two dimensions so as to keep their distances as well as possible; each axis gives its share \
         of the squared distances. Clusters are islands, and every chain should visit each in the same proportion. A \
         larger marker stands for more equal samples, and the chains are set slightly apart. {subsample}"
    );
    Exhibit::new(
        "map",
        "Map of the samples",
        caption,
        Figure::charts(vec![chart], 1, 0.9),
    )
}
