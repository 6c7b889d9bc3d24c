//! Whole reports, written to a folder and read back.

mod dates;
mod written;

use super::*;
use crate::diagnostics::{self, Diagnosis, Outcome, diagnose};
use crate::draws::Draws;
use crate::io::{newick, samples, tree_file};
use crate::math::random::stream;
use crate::mcmc::{Activity, Count};
use rand::RngExt;
use std::collections::BTreeSet;
use std::path::PathBuf;
use tempfile::TempDir;
use written::Written;

const AWKWARD: [&str; 6] = [
    "<script>alert(1)</script>",
    "=1+1",
    "a,b",
    "../x",
    "it's",
    "12",
];

/// Independent uniform draws; chain k is shifted by k × `shift`.
fn uniform(names: &[impl AsRef<str>], chains: usize, draws: usize, shift: f64) -> Draws {
    let mut generator = stream(1, "report", 0);
    let mut column = |chain: usize| {
        (0..draws)
            .map(|_| generator.random::<f64>() + shift * chain as f64)
            .collect()
    };
    Draws::new(
        names,
        (0..chains)
            .map(|chain| names.iter().map(|_| column(chain)).collect())
            .collect(),
    )
    .unwrap()
}

/// Two chains of trees on the awkward names, in which `=1+1` and `a,b` are sisters `share` of the time.
fn awkward_trees(shares: [f64; 2]) -> Draws {
    let folder = TempDir::new().unwrap();
    let [a, b, c, d, e, f] = AWKWARD.map(newick::quote);
    let mut generator = stream(2, "report", 0);
    for (run, share) in shares.into_iter().enumerate() {
        let tree = |_| {
            let (c, d) = if generator.random_bool(share) {
                (&c, &d)
            } else {
                (&d, &c)
            };
            format!(
                "({a}:1,({b}:1,{c}:1):{},({d}:1,({e}:1,{f}:1):1):1);\n",
                1.0 + generator.random::<f64>()
            )
        };
        std::fs::write(
            folder.path().join(format!("x.run{run}.trees")),
            (0..300).map(tree).collect::<String>(),
        )
        .unwrap();
    }
    samples::read(&[folder.path().to_owned()])
        .unwrap()
        .remove(0)
}

fn diagnosed(draws: Draws) -> (Draws, Diagnosis) {
    let diagnosis = diagnose(&draws, &diagnostics::Settings::default());
    (draws, diagnosis)
}

fn stage<'a>(label: &'a str, (draws, diagnosis): &'a (Draws, Diagnosis)) -> Stage<'a> {
    Stage {
        label,
        draws,
        diagnosis,
        activity: &[],
    }
}

fn quick(figure_width: u16) -> Settings {
    Settings {
        figure_width,
        dpi: 50,
        ..Settings::default()
    }
}

#[test]
fn the_worst_stage_decides_and_each_has_its_own_files() {
    let (good, bad) = (
        diagnosed(uniform(&["mu"], 4, 500, 0.0)),
        diagnosed(awkward_trees([0.9, 0.2])),
    );
    assert_eq!(good.1.verdict.outcome, Outcome::Converged);
    let report = Report {
        stages: vec![
            stage("a", &good),
            stage("../Topology", &bad),
            stage("topology", &good),
        ],
        ..Report::default()
    };
    let written = Written::by(|folder| report.write(folder, &quick(180)));
    written.assert_figures("trace autocorrelation ess srq distance-density lag-distance radius split-support-topology trace-topology-2");
    assert_eq!(
        written.header("tables/splits.csv"),
        "split,frequency,sd,chain_1,chain_2"
    );
    assert!(
        written
            .text("tables/topology.csv")
            .starts_with("statistic,value\n")
    );
    let parameters = written.text("tables/parameters.csv");
    assert!(parameters.starts_with("parameter,mean,sd,median,q025,q975,hpd_low,hpd_high,mcse,rhat,ess_bulk,ess_tail,ess_tracer\nmu,"));
    assert!(parameters.contains(&format!(
        "\ntopology.mu,{},",
        good.1.parameters[0].summary.mean
    )));
    assert!(
        written
            .text("verdict.json")
            .contains("\"verdict\": \"not-converged\"")
    );
    assert!(
        report
            .summary(&quick(180))
            .ends_with("\nVerdict: not-converged")
    );
    let page = written.text("report.html");
    let order =
        ["Verdict: not-converged", "What to do", "<svg"].map(|part| page.find(part).unwrap());
    assert!(order.is_sorted());
}

#[test]
fn names_stay_text_everywhere() {
    let (numbers, trees) = (
        diagnosed(uniform(
            &[&AWKWARD[..], &["\u{1b}[2J"]].concat(),
            2,
            100,
            0.5,
        )),
        diagnosed(awkward_trees([0.9, 0.2])),
    );
    let script = AWKWARD[0].to_owned();
    let report = Report {
        title: script.clone(),
        command: script.clone(),
        notes: vec![script],
        stages: vec![stage("", &trees), stage(AWKWARD[0], &numbers)],
        ..Report::default()
    };
    let written = Written::by(|folder| report.write(folder, &quick(85)));
    assert!(!report.summary(&quick(85)).contains('\u{1b}'));
    for name in &written.names {
        assert!(
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-/.".contains(&byte)),
            "{name}"
        );
        let path = written.folder.path().join(name);
        match name.rsplit('.').next().unwrap() {
            "html" | "svg" => assert!(!written.text(name).contains("<script"), "{name}"),
            "csv" => {
                let rows: Vec<_> = csv::Reader::from_path(path)
                    .unwrap()
                    .into_records()
                    .map(Result::unwrap)
                    .collect();
                assert!(
                    rows.iter().flatten().all(|cell| !cell.starts_with('=')),
                    "{name}"
                );
            }
            "nex" => {
                let tree = tree_file::read(&path).unwrap();
                let tips: BTreeSet<_> = tree.tips().map(|tip| tree[tip].name.as_str()).collect();
                assert_eq!(tips, AWKWARD.into(), "{name}");
            }
            _ => {}
        }
    }
}

#[test]
fn many_chains_and_parameters_are_paged_worst_first() {
    let names: Vec<_> = (0..40)
        .map(|index| format!("a_parameter_of_a_partition_with_a_long_name[{index}]"))
        .collect();
    let mut draws = uniform(&names, 32, 60, 0.0);
    draws.chains[5].values[33]
        .iter_mut()
        .for_each(|value| *value += 3.0);
    let run = diagnosed(draws);
    let report = Report {
        stages: vec![stage("", &run)],
        ..Report::default()
    };
    let written = Written::by(|folder| report.write(folder, &quick(85)));
    written.assert_figures("trace trace-page-2 srq-page-2");
    assert!(!written.names.contains("figures/trace-page-3.svg"));
    assert!(
        written
            .text("tables/trace.csv")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with(&names[33])
    );
}

#[test]
fn degenerate_draws_are_reported() {
    let odd = |chain: f64| {
        vec![
            vec![1.0; 30],
            vec![chain; 30],
            [f64::NAN, 1.0, f64::INFINITY].repeat(10),
            [0.0, 1e300, 1.0].repeat(10),
        ]
    };
    let runs = [
        uniform(&["x"], 4, 0, 0.0),
        uniform(&["x"], 2, 1, 0.0),
        uniform(&["x"], 2, 5, 0.0),
        uniform(&["x", "y"], 1, 50, 0.0),
        Draws::new(
            &["x"],
            vec![
                vec![vec![]],
                vec![(0..50).map(|k| f64::from(k).sin()).collect()],
            ],
        )
        .unwrap(),
        Draws::new(
            &["constant", "stuck", "nan", "huge"],
            vec![odd(0.0), odd(1.0)],
        )
        .unwrap(),
    ]
    .map(diagnosed);
    for run in &runs {
        let report = Report {
            stages: vec![stage("", run)],
            ..Report::default()
        };
        Written::by(|folder| report.write(folder, &quick(180)));
        let summary = report.summary(&quick(180));
        assert!(
            !summary.ends_with(" converged") && !summary.contains("  NaN"),
            "{summary}"
        );
    }
    let comparison = Comparison {
        groups: vec![("", runs.iter().map(|run| stage("x", run)).collect())],
        ..Comparison::default()
    };
    Written::by(|folder| comparison.write(folder, &quick(180)));
}

#[test]
fn lengths_are_judged_by_the_longest() {
    let draws = uniform(&["x", "y"], 4, 500, 0.0);
    let (short, long) = (diagnosed(draws.prefix(0.05)), diagnosed(draws));
    let mut comparison = Comparison {
        groups: vec![("", vec![stage("5%", &short), stage("100%", &long)])],
        by_length: true,
        ..Comparison::default()
    };
    let written = Written::by(|folder| comparison.write(folder, &quick(180)));
    written.assert_figures("length trace autocorrelation srq distance-density posterior");
    let table = written.text("tables/comparison.csv");
    assert!(
        table.contains("\n5%,not-converged,4,25,") && table.contains("\n100%,converged,4,500,"),
        "{table}"
    );
    assert_eq!(comparison.verdict().outcome, Outcome::Converged);
    comparison.by_length = false;
    assert_eq!(comparison.verdict().outcome, Outcome::NotConverged);
}

#[test]
#[ignore = "needs MIXWELL_DATA"]
fn the_figures_of_real_runs_are_legible() {
    let within = |path: PathBuf| {
        std::fs::read_dir(path)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    for folder in within(crate::testing::data("runs")).flat_map(within) {
        let runs: Vec<_> = samples::read(&[folder])
            .unwrap()
            .into_iter()
            .map(diagnosed)
            .collect();
        let report = Report {
            stages: runs.iter().map(|run| stage(run.0.label(), run)).collect(),
            ..Report::default()
        };
        for width in [40, 85, 180] {
            Written::by(|folder| report.write(folder, &quick(width)));
        }
    }
}
