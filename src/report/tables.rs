//! The CSV files of the diagnostics, with every digit.

use super::stage::Stage;
use crate::diagnostics::{Summary, TreeDiagnosis};
use crate::io::sheet::{Cell, Sheet};

pub const SUMMARY_COLUMNS: [&str; 12] = [
    "mean",
    "sd",
    "median",
    "q025",
    "q975",
    "hpd_low",
    "hpd_high",
    "mcse",
    "rhat",
    "ess_bulk",
    "ess_tail",
    "ess_tracer",
];

pub fn summary_cells<'a>(summary: &Summary) -> impl Iterator<Item = Cell<'a>> + use<'a> {
    let &Summary {
        mean,
        sd,
        median,
        q025,
        q975,
        hpd_low,
        hpd_high,
        mcse,
        rhat,
        ess_bulk,
        ess_tail,
        ess_tracer,
    } = summary;
    let estimates = [mean, sd, median, q025, q975, hpd_low, hpd_high].map(Cell::from);
    estimates
        .into_iter()
        .chain([mcse, rhat, ess_bulk, ess_tail, ess_tracer].map(Cell::from))
}

/// Names start with their stage's label and a full stop; the first stage's only if `label_first`.
pub fn parameters(stages: &[Stage], label_first: bool) -> Vec<u8> {
    let mut sheet = Sheet::new(["parameter"].into_iter().chain(SUMMARY_COLUMNS));
    for (index, stage) in stages.iter().enumerate() {
        for parameter in &stage.diagnosis.parameters {
            let name = match index {
                0 if !label_first => parameter.name.clone(),
                _ => format!("{}.{}", stage.label, parameter.name),
            };
            sheet.row(
                [name.into()]
                    .into_iter()
                    .chain(summary_cells(&parameter.summary)),
            );
        }
    }
    sheet.into_bytes()
}

fn sheet_by_chain(first_columns: &[&str], trees: &TreeDiagnosis) -> Sheet {
    let chains = (1..=trees.trees.len()).map(|chain| format!("chain_{chain}"));
    Sheet::new(
        first_columns
            .iter()
            .map(|&name| name.to_owned())
            .chain(chains),
    )
}

pub fn splits(trees: &TreeDiagnosis) -> Vec<u8> {
    let mut sheet = sheet_by_chain(&["split", "frequency", "sd"], trees);
    for split in &trees.splits {
        let pooled = [
            (&split.name).into(),
            split.frequency.into(),
            split.sd.into(),
        ];
        sheet.row(
            pooled
                .into_iter()
                .chain(split.by_chain.iter().map(|&frequency| frequency.into())),
        );
    }
    sheet.into_bytes()
}

pub fn credible_set(trees: &TreeDiagnosis) -> Vec<u8> {
    let mut sheet = sheet_by_chain(&["topology", "frequency", "cumulative"], trees);
    for topology in &trees.credible_set {
        let pooled = [
            (&topology.newick).into(),
            topology.frequency.into(),
            topology.cumulative.into(),
        ];
        sheet.row(
            pooled
                .into_iter()
                .chain(topology.by_chain.iter().map(|&frequency| frequency.into())),
        );
    }
    sheet.into_bytes()
}

pub fn statistics<'a>(rows: impl IntoIterator<Item = (impl Into<Cell<'a>>, f64)>) -> Vec<u8> {
    let mut sheet = Sheet::new(["statistic", "value"]);
    for (name, value) in rows {
        sheet.row([name.into(), value.into()]);
    }
    sheet.into_bytes()
}
