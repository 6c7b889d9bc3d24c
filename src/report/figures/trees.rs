//! Drawings of the summary trees.

use super::ALERT;
use crate::diagnostics::{Clade, SummaryTree, SummaryTrees};
use crate::plot::{Axis, Colour, Figure, NodeMark, Shape, Style, TreeDrawing};
use crate::report::document::Exhibit;

/// A clade with less support is marked as weak.
pub const STRONG_SUPPORT: f64 = 0.95;

pub fn exhibits(summaries: &SummaryTrees, rooted: bool, fixed: bool) -> Vec<Exhibit> {
    let layout = if rooted {
        "Nodes lie at their median height, with bars for the 95% HPD interval."
    } else {
        "The tree is unrooted and is drawn from its most central node. Branches have their median length, and a bar is the \
         95% HPD interval of the length of the branch that ends in it."
    };
    let exhibit = |name, title, what: &str, summary| {
        let caption = format!(
            "{what} {layout} Numbers are posterior probabilities below 0.995, rounded down, where there is room."
        );
        Exhibit::new(
            name,
            title,
            caption,
            Figure::trees(vec![drawing(summary, rooted)]),
        )
    };
    let mut exhibits = vec![exhibit(
        "consensus-tree",
        "Majority-rule consensus",
        "The splits found in more than half of the kept trees.",
        &summaries.consensus,
    )];
    if !fixed {
        let what = "The sampled tree with the greatest product of split frequencies.";
        exhibits.push(exhibit(
            "maximum-credibility-tree",
            "Maximum-credibility tree",
            what,
            &summaries.maximum_credibility,
        ));
    }
    exhibits
}

/// Shows the support, by node, of the clades that are not certain, and marks the weak ones.
pub fn show_support(drawing: &mut TreeDrawing, supports: &[f64]) {
    drawing.supports = supports
        .iter()
        .map(|&support| if support < 0.995 { support } else { f64::NAN })
        .collect();
    drawing.marks.push(NodeMark {
        label: format!("Posterior probability below {STRONG_SUPPORT}"),
        style: Style::of(Colour::INK).shape(Shape::Ring).radius(1.8),
        nodes: (0..supports.len())
            .filter(|&node| supports[node] < STRONG_SUPPORT)
            .collect(),
    });
}

fn drawing(SummaryTree { tree, clades }: &SummaryTree, rooted: bool) -> TreeDrawing {
    let has_lengths = tree
        .nodes()
        .iter()
        .any(|node| node.length.is_some_and(|length| length > 0.0));
    let depths = tree.depths(|node| {
        if has_lengths {
            tree[node].length.unwrap_or(0.0)
        } else {
            1.0
        }
    });
    let mut drawing = TreeDrawing {
        tree: tree.clone(),
        ..TreeDrawing::default()
    };
    if !has_lengths {
        drawing.axis = Axis::new("The trees have no branch lengths").unmarked();
        drawing.positions = depths;
    } else if rooted {
        let deepest = depths.iter().copied().fold(0.0, f64::max);
        let bar = |(clade, node): (&Clade, usize)| {
            clade
                .height
                .filter(|_| !tree.is_tip(node))
                .map(|height| (height.hpd_low, height.hpd_high))
        };
        drawing.axis = Axis::new("Height above the youngest tip")
            .reversed()
            .starting_at(0.0);
        drawing.positions = depths.iter().map(|depth| deepest - depth).collect();
        drawing.bars = clades.iter().zip(0..).map(bar).collect();
        drawing.bar_label = "95% HPD of the height".to_owned();
    } else {
        let bar = |(clade, node): (&Clade, usize)| {
            let (start, length) = (depths[tree[node].parent?], clade.length?);
            Some((start + length.hpd_low, start + length.hpd_high))
        };
        drawing.axis = Axis::new("Branch length").starting_at(0.0);
        drawing.bars = clades.iter().zip(0..).map(bar).collect();
        drawing.bar_label = "95% HPD of the branch's length".to_owned();
        drawing.positions = depths;
    }
    show_support(
        &mut drawing,
        &clades.iter().map(|clade| clade.support).collect::<Vec<_>>(),
    );
    drawing.marks.push(NodeMark {
        label: "The chains disagree".to_owned(),
        style: ALERT.radius(2.4),
        nodes: (0..clades.len())
            .filter(|&node| clades[node].disputed)
            .collect(),
    });
    drawing
}
