//! Figures of each gene's lengths, rates and tests.

use super::Dates;
use crate::dating::{BranchSummary, GeneSummary};
use crate::plot::{Axis, Chart, ColourScale, Figure, Layer, NodeMark, Style, TreeDrawing};
use crate::report::document::{Exhibit, Section};
use crate::report::figures::{ALERT, MAIN, Paged, density};
use crate::words;

/// Genes whose trees are drawn, for each page allowed.
const GENES_A_PAGE: usize = 6;

impl Dates<'_> {
    pub(super) fn add_gene_exhibits(&self, section: &mut Section, most_pages: usize) {
        let genes = &self.summary.genes;
        let paged = |name, title, caption| Paged {
            name,
            title,
            caption,
            items: "genes",
            aspect: 0.55,
            most_pages: usize::MAX,
        };
        let caption = "νₙ and νₛ are the variances of change in the log nonsynonymous and synonymous rates. A posterior \
                       to the right of 1 and of its prior means that nonsynonymous rates have changed more.";
        section
            .exhibits
            .extend(paged("nu-ratio", "The ratio of rate variances", caption).of(genes, nu_ratio));
        let caption = "S is the mean probability over branches that the two rates change in the same direction. The \
                       shaded curve is its distribution if they change independently. In simulations this test \
                       rejects nearly twice as often as its level, so a P near 0.05 is no evidence.";
        section.exhibits.extend(
            paged("concordance-null", "The test of concordance", caption)
                .of(genes, concordance_null),
        );

        let shown = GENES_A_PAGE * most_pages;
        if genes.len() > shown {
            section.paragraphs.push(format!("Trees are drawn for the first {shown} genes; --figure-pages draws more, and tables/rates.csv has all."));
        }
        for (gene, suffix) in self.suffixed_genes().take(shown) {
            section
                .exhibits
                .extend(self.gene_trees(gene).into_iter().map(|exhibit| Exhibit {
                    name: exhibit.name + &suffix,
                    title: format!("{} in {}", exhibit.title, gene.name),
                    ..exhibit
                }));
        }
    }

    fn gene_trees(&self, gene: &GeneSummary) -> [Exhibit; 4] {
        let coloured = |title: &str, axis: Axis, value: fn(&BranchSummary) -> f64| {
            // The root has no branch.
            let values = [f64::NAN]
                .into_iter()
                .chain(gene.branches[1..].iter().map(value))
                .collect();
            TreeDrawing {
                title: title.to_owned(),
                colours: Some(ColourScale { axis, values }),
                ..self.bare_tree()
            }
        };
        let rate = || {
            Axis::new(format!(
                "Substitutions per codon per {}",
                self.unit.as_deref().unwrap_or("unit of time")
            ))
            .log()
        };
        let rates = vec![
            coloured("Synonymous", rate(), |branch| branch.rates[0].median),
            coloured("Nonsynonymous", rate(), |branch| branch.rates[1].median),
        ];
        let omega = coloured("", Axis::new("ω (dN/dS)").log(), |branch| {
            branch.omega.median
        });
        let concordance = coloured(
            "",
            Axis::new("Probability of concordant change").between(0.0, 1.0),
            |branch| branch.concordance.unwrap_or(f64::NAN),
        );
        let penalised = match gene.saturated.len() {
            0 => "These are maximum-likelihood lengths.",
            _ => {
                "The data put no upper limit on the marked synonymous lengths, so the fit is penalised and they are not estimates."
            }
        };
        [
            Exhibit::new(
                "time-tree-omega",
                "Selection",
                "The time tree, with each branch coloured by its posterior median ω.",
                Figure::trees(vec![omega]),
            ),
            Exhibit::new(
                "time-tree-rates",
                "Rates of substitution",
                "The time tree, with each branch coloured by its posterior median rate. The two scales differ.",
                Figure::trees(rates),
            ),
            Exhibit::new(
                "time-tree-concordance",
                "Concordance by branch",
                "The posterior probability that both rates rise, or both fall, along a branch; 0.5 is no evidence \
                 either way. Any grey branch has rates that cannot change.",
                Figure::trees(vec![concordance]),
            ),
            Exhibit::new(
                "branch-lengths",
                "Fitted branch lengths",
                format!("The codon model fitted with no clock, outgroup included. {penalised}"),
                Figure::trees(vec![
                    fitted(gene, 0, "Synonymous", &gene.saturated),
                    fitted(gene, 1, "Nonsynonymous", &[]),
                ]),
            ),
        ]
    }
}

fn fitted(gene: &GeneSummary, kind: usize, title: &str, saturated: &[usize]) -> TreeDrawing {
    let tree = &gene.fitted[kind];
    TreeDrawing {
        title: title.to_owned(),
        tree: tree.clone(),
        axis: Axis::new("Substitutions per codon").starting_at(0.0),
        positions: tree.depths(|node| tree[node].length.unwrap_or(0.0)),
        marks: vec![NodeMark {
            label: "End of a saturated branch".to_owned(),
            style: ALERT.radius(2.0),
            nodes: saturated.to_vec(),
        }],
        ..TreeDrawing::default()
    }
}

fn nu_ratio(gene: &GeneSummary) -> Chart {
    let ratio = &gene.nu_ratio;
    let [prior, posterior] = [&ratio.prior_draws, &ratio.posterior_draws].map(|draws| {
        let logs: Vec<_> = draws.iter().map(|ratio| ratio.log10()).collect();
        let curve = density::curve(&logs, density::central_range(&logs));
        curve
            .into_iter()
            .map(|(log, height)| (10f64.powf(log), height))
            .collect::<Vec<_>>()
    });
    Chart::new(Axis::new("νₙ/νₛ").log(), density::axis())
        .titled(&gene.name)
        .noted(
            format!(
                "median {}, P(νₙ > νₛ) = {:.3}",
                words::number(ratio.posterior.median),
                ratio.p_nu_n_exceeds_nu_s
            ),
            false,
        )
        .with(density::area("Prior", prior))
        .with(Layer::vertical("", Style::GUIDE, 1.0))
        .with(Layer::line("Posterior", MAIN.width(1.1), posterior))
}

fn concordance_null(gene: &GeneSummary) -> Chart {
    let test = &gene.concordance;
    Chart::new(Axis::new("Concordance, S"), density::axis())
        .titled(&gene.name)
        .noted(
            format!("S = {:.3}, two-tailed P = {:.3}", test.s, test.p_two_tailed),
            false,
        )
        .with(density::area(
            "Independent change",
            density::curve(&test.null, density::central_range(&test.null)),
        ))
        .with(Layer::vertical("Observed", MAIN.width(1.1), test.s))
}
