//! Which files make a chain, and which chains an analysis.

use super::{assert_noted, log, read_one, rows, trees};
use crate::diagnostics::{BurnInRule, Settings, diagnose};
use crate::draws::Draws;
use crate::testing::synthetic::read_files;

/// Each analysis as its chains, and each chain as its files.
fn layout(analyses: &[Draws]) -> Vec<Vec<String>> {
    let names = |files: &[std::path::PathBuf]| {
        files
            .iter()
            .map(|file| file.file_name().unwrap().to_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    analyses
        .iter()
        .map(|draws| {
            draws
                .chains
                .iter()
                .map(|chain| names(&chain.files))
                .collect()
        })
        .collect()
}

fn beast(comment: &str, rows: String) -> String {
    format!("# BEAST v1.10.4\n# {comment}\nstate\tjoint\theight\n{rows}")
}

#[test]
fn unlinked_tree_sets_join_their_run_and_summaries_are_passed_over() {
    let mut files = vec![
        (
            "x.pstat".to_owned(),
            "Parameter\tMean\tLower\nTL\t1\t2\n".to_owned(),
        ),
        ("x.mcmc".into(), log(9)),
        ("x.con.tre".into(), trees(9, "d")),
        ("fossils.csv".into(), "taxon,min,max\na,1,2\n".into()),
        ("genes.tre".into(), "(a,b,c);\n(a,b,d);\n(a,b,e);\n".into()),
        ("start.tre".into(), "(a,b,(c,d));".into()),
    ];
    for run in [1, 2] {
        files.push((format!("x.run{run}.p"), log(run)));
        files.push((format!("x.tree1.run{run}.t"), trees(run, "d")));
        files.push((format!("x.tree2.run{run}.t"), trees(run + 2, "e")));
    }
    let draws = read_one(&files);
    assert_eq!(
        draws
            .tree_sets
            .iter()
            .map(|set| &*set.name)
            .collect::<Vec<_>>(),
        ["tree1", "tree2"]
    );
    assert_eq!(
        layout(&[draws]),
        [[
            "x.run1.p x.tree1.run1.t x.tree2.run1.t",
            "x.run2.p x.tree1.run2.t x.tree2.run2.t"
        ]]
    );
}

#[test]
fn exabayes_files_pair_by_run_and_heated_chains_are_no_samples() {
    let files = [
        ("ExaBayes_parameters.run-0.X", log(1)),
        ("ExaBayes_parameters.run-1.X", log(2)),
        ("ExaBayes_parameters.run-0.X.hot-1", log(3)),
        ("ExaBayes_topologies.run-0.X", trees(1, "d")),
        ("ExaBayes_topologies.run-1.X", trees(2, "d")),
    ];
    let draws = read_one(&files);
    assert_eq!(
        draws
            .chains
            .iter()
            .map(|chain| (&*chain.label, chain.files.len()))
            .collect::<Vec<_>>(),
        [("run-0.X", 2), ("run-1.X", 2)]
    );
}

#[test]
fn runs_of_one_name_are_labelled_by_folder_and_pair_within_it() {
    let draws = read_one(&[
        ("a/out.log", log(1)),
        ("a/gene.trees", trees(1, "d")),
        ("b/out.log", log(2)),
        ("b/gene.trees", trees(2, "d")),
    ]);
    assert_eq!(
        draws
            .chains
            .iter()
            .map(|chain| (&*chain.label, chain.files.len()))
            .collect::<Vec<_>>(),
        [("a", 2), ("b", 2)]
    );
}

#[test]
fn equal_headers_do_not_make_one_analysis() {
    let other_taxa = [
        ("a.p", log(1)),
        ("a.t", trees(1, "d")),
        ("b.p", log(2)),
        ("b.t", trees(2, "e")),
    ];
    assert_eq!(
        layout(&read_files(&other_taxa).unwrap()),
        [["a.p a.t"], ["b.p b.t"]]
    );
    let other_names = [
        ("g1.run1.p", log(1)),
        ("g1.run2.p", log(2)),
        ("g2.run1.p", log(3)),
        ("g2.run2.p", log(4)),
    ];
    assert_eq!(
        layout(&read_files(&other_names).unwrap()),
        [["g1.run1.p", "g1.run2.p"], ["g2.run1.p", "g2.run2.p"]]
    );
    let no_data = [
        ("a.p", log(1)),
        ("b.p", "Gen\tLnL\tTL\n0\t0.0\t1\n1\t0.0\t2\n".into()),
    ];
    assert_eq!(read_files(&no_data).unwrap().len(), 2);
}

#[test]
fn a_copy_is_no_second_chain_however_it_was_cut() {
    let original = beast("", rows(1, 0..100));
    for copy in [
        rows(1, 0..100),
        rows(1, 0..40),
        rows(1, 25..100),
        rows(1, (0..100).step_by(5)),
    ] {
        let draws = read_one(&[("a.log", beast("", copy)), ("b.log", original.clone())]);
        assert_eq!(
            (draws.chains.len(), draws.chains[0].generations.len()),
            (1, 100)
        );
        assert_noted(&draws, "repeats the samples of");
    }
    let seeded = |seed| beast("Generated today [seed=5]", rows(seed, 0..100));
    assert_noted(
        &read_one(&[("a.log", seeded(1)), ("b.log", seeded(2))]),
        "has the same seed",
    );
    assert_eq!(
        read_one(&[("a.t", trees(1, "d")), ("b.t", trees(1, "d"))])
            .chains
            .len(),
        1
    );
}

#[test]
fn a_combined_file_is_no_further_run() {
    let combined = beast("", rows(1, 10..50) + &rows(2, 10..50));
    let files = [
        ("all.log", combined),
        ("run1.log", beast("", rows(1, 0..50))),
        ("run2.log", beast("", rows(2, 0..50))),
    ];
    assert_eq!(layout(&[read_one(&files)]), [["run1.log", "run2.log"]]);
}

#[test]
fn the_parts_of_a_resumed_run_are_one_chain() {
    let from_state_20 = rows(1, [20]).replacen("20", "0", 1) + &rows(2, 1..40);
    let parts = [
        (beast("", rows(2, 40..80)), 80),
        (beast("", rows(1, [39]) + &rows(2, 40..80)), 80),
        (beast("", from_state_20), 79),
        (beast("-load_state saved", rows(2, 0..40)), 80),
    ];
    for (part, rows_in_all) in parts {
        let draws = read_one(&[("later.log", part), ("z.log", beast("", rows(1, 0..40)))]);
        assert_eq!(
            draws.chains[0].generations,
            (0..rows_in_all).collect::<Vec<_>>()
        );
        assert_eq!(layout(&[draws]), [["z.log later.log"]]);
    }
    let two_runs = [
        ("a1", 1, 0..40),
        ("a2", 2, 40..80),
        ("b1", 3, 0..40),
        ("b2", 4, 40..80),
    ];
    let files =
        two_runs.map(|(name, seed, generations)| (name, beast("", rows(seed, generations))));
    assert_eq!(layout(&[read_one(&files)]), [["a1 a2", "b1 b2"]]);
}

#[test]
fn samples_written_again_after_a_checkpoint_replace_the_old() {
    let draws = read_one(&[("x.log", beast("", rows(1, 0..30) + &rows(2, 20..50)))]);
    let expected = read_one(&[("x.log", beast("", rows(1, 0..20) + &rows(2, 20..50)))]);
    assert_eq!(draws.chains[0].values, expected.chains[0].values);
    assert_noted(&draws, "replace 10 earlier");
}

#[test]
fn a_column_that_only_looks_like_generations_loses_no_rows() {
    for generations in [vec![7; 30], [0, 1, 1].repeat(10)] {
        let draws = read_one(&[("x.log", beast("", rows(1, generations)))]);
        assert!(draws.chains[0].generations.iter().copied().eq(1..=30));
    }
}

#[test]
fn burn_in_joins_rows_and_trees_by_generation() {
    let sparse = format!("Gen\tLnL\tTL\n{}", rows(1, (0..30).step_by(3)));
    let settings = Settings {
        burnin: BurnInRule::Samples(4),
        ..Settings::default()
    };
    let cut = diagnose(
        &read_one(&[("x.p", sparse), ("x.t", trees(1, "d"))]),
        &settings,
    )
    .burn_in
    .remove(0);
    assert_eq!((cut.rows, cut.trees[0], cut.generation), (4, 12, 12));
}

#[test]
fn of_a_result_folder_only_the_posterior_chains_are_read() {
    let files = [
        ("run.toml", "seed = 1".to_owned()),
        ("chains/chain-1.log", beast("", rows(1, 0..30))),
        ("chains/prior/chain-1.log", beast("", rows(2, 0..30))),
        ("chains/topology/chain-1.log", log(3)),
        ("tables/trace.csv", log(4)),
        ("trees/credible.trees", trees(5, "d")),
    ];
    let analyses = read_files(&files).unwrap();
    assert_eq!(layout(&analyses), [["chain-1.log"], ["chain-1.log"]]);
    assert_eq!(analyses[1].label, format!("{} topology", analyses[0].label));
}
