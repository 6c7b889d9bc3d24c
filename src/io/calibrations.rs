//! What is known of ages: calibration tables, MCMCTree's node labels, and the ages of tips.

use super::spreadsheet::{Headings, Row, Spreadsheet};
use super::text;
use crate::model::calibration::{Calibration, Density};
use crate::tree::{Tree, canonical_name};
use crate::{Error, Result};
use std::path::Path;

const COLUMNS: [Headings; 6] = [
    &["taxon1"],
    &["taxon2"],
    &["min", "minimum", "minage"],
    &["max", "maximum", "maxage"],
    &["name"],
    &["prior"],
];

pub fn read(path: &Path) -> Result<Vec<Calibration>> {
    parse(&text::read(path)?, path).map_err(|error| error.in_file(path))
}

pub fn parse(text: &str, file: &Path) -> Result<Vec<Calibration>> {
    let sheet = Spreadsheet::parse(text, COLUMNS, 4)?;
    let calibration =
        |row: &Row<6>| from_row(&sheet, row, file).map_err(|error| error.at_line(row.line));
    sheet.rows.iter().map(calibration).collect()
}

fn from_row(sheet: &Spreadsheet<6>, row: &Row<6>, file: &Path) -> Result<Calibration> {
    let [first, second, min, max, name, prior] = &row.cells;
    let taxa = [canonical_name(first), canonical_name(second)];
    if taxa[0].is_empty() || taxa[1].is_empty() || taxa[0] == taxa[1] {
        return Err(Error::new(
            "the row does not name two different taxa",
            "name one from each side of the node",
        ));
    }
    let (min, max) = (sheet.number(min)?, sheet.number(max)?);
    let density = (!prior.is_empty()).then(|| density(prior)).transpose()?;
    match (min, max) {
        (None, None) if density.is_none() => Err(Error::new(
            "the row has no bound",
            "fill in min, max or prior",
        )),
        (Some(min), Some(max)) if min > max => Err(Error::new(
            format!("the bounds are reversed: min {min} is above max {max}"),
            "swap them",
        )),
        (Some(min), Some(max)) if min == max => Err(Error::new(
            format!("min and max are both {min}"),
            "give the age a narrow range",
        )),
        _ if min.is_some_and(|min| min < 0.0) || max.is_some_and(|max| max <= 0.0) => {
            Err(Error::new(
                "a bound is not positive",
                "count ages back from the present",
            ))
        }
        _ => {
            let source = format!(
                "{}, line {}",
                file.file_name().unwrap_or_default().display(),
                row.line
            );
            Ok(Calibration {
                name: name.clone(),
                taxa,
                min,
                max,
                density,
                source,
            })
        }
    }
}

fn density(text: &str) -> Result<Density> {
    let remedy = "write B(min,max), L(min), U(max), >min<max, G(shape,rate), SN(loc,scale,shape) or ST(loc,scale,shape,df)";
    text.parse()
        .map_err(|problem: String| Error::new(problem, remedy))
}

/// The densities that label a tree's nodes, each tied to two tips for which `has_data`.
/// Support values and clade names are passed over.
pub fn from_labels(tree: &Tree, has_data: impl Fn(&str) -> bool) -> Result<Vec<Calibration>> {
    let mut calibrations = Vec::new();
    for node in tree.nodes().iter().filter(|node| !node.children.is_empty()) {
        if !node.name.contains(['(', '{', '<', '>', '@']) {
            continue;
        }
        let is_usable = |&node: &usize| tree.is_tip(node) && has_data(&tree[node].name);
        let mut sides = node
            .children
            .iter()
            .filter_map(|&child| tree.preorder(child).find(is_usable));
        let (Some(first), Some(second)) = (sides.next(), sides.next()) else {
            let problem = format!(
                "the node labelled `{}` has sequences on fewer than two sides",
                node.name
            );
            return Err(Error::new(
                problem,
                "remove the label, or add the missing sequences",
            ));
        };
        calibrations.push(Calibration {
            name: String::new(),
            taxa: [tree[first].name.clone(), tree[second].name.clone()],
            min: None,
            max: None,
            density: Some(density(&node.name)?),
            source: format!("the tree's label `{}`", node.name),
        });
    }
    Ok(calibrations)
}

/// A table with the columns `taxon` and `age`.
pub fn read_tip_ages(path: &Path) -> Result<Vec<(String, f64)>> {
    parse_tip_ages(&text::read(path)?).map_err(|error| error.in_file(path))
}

fn parse_tip_ages(text: &str) -> Result<Vec<(String, f64)>> {
    let sheet = Spreadsheet::parse(text, [&["taxon", "name"], &["age"]], 2)?;
    let mut ages: Vec<(String, f64)> = Vec::new();
    for Row {
        line,
        cells: [taxon, age],
    } in &sheet.rows
    {
        let taxon = canonical_name(taxon);
        let age = sheet
            .number(age)
            .map_err(|error| error.at_line(*line))?
            .filter(|&age| age >= 0.0);
        let (Some(age), false) = (age, ages.iter().any(|known| known.0 == taxon)) else {
            let remedy = "give its time before the present, on one row";
            return Err(
                Error::new(format!("`{taxon}` needs one age of 0 or more"), remedy).at_line(*line),
            );
        };
        ages.push((taxon, age));
    }
    Ok(ages)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn parsed(text: &str) -> Result<Vec<Calibration>> {
        let placeless = |calibration| Calibration {
            source: String::new(),
            ..calibration
        };
        Ok(parse(text, Path::new("fossils.csv"))?
            .into_iter()
            .map(placeless)
            .collect())
    }

    #[test]
    fn ordinary_forms_give_one_table() {
        let clean =
            parsed("taxon1,taxon2,min,max,prior\nHomo_sapiens,Pan,6.5,,\"B(6.5,10)\"").unwrap();
        for text in [
            "Fossils, 2024;;\n\nTaxon 1;TAXON_2;Min (Ma);Max;Prior\n;;;;\nHomo sapiens;Pan;6,5;;B(6,5;10)\n\n",
            "prior\tmax\tmin\ttaxon1\ttaxon2\tnote\n>6.5<10\tNA\t6.5\t'Homo sapiens'\tPan\tskull",
            "taxon1, taxon2, min, max, prior,\n# a note\nHomo_sapiens, Pan, 6.5, , B(6.5, 10),",
        ] {
            assert_eq!(parsed(text).unwrap(), clean, "{text}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        for (row, message) in [
            ("\n\nA,B,18,13", "line 4: the bounds are reversed"),
            ("A,B,13,5,18", "more cells"),
            ("A,B,\"1,300\",", "ambiguous"),
            ("A,B,13 Ma,", "`13 Ma` is no number"),
            ("A,A,13,", "two different taxa"),
            ("A,B,,", "no bound"),
            (",,,", "no rows"),
        ] {
            let error = parsed(&format!("taxon1,taxon2,min,max\n{row}"))
                .unwrap_err()
                .to_string();
            assert!(error.contains(message), "{error}");
        }
    }

    #[test]
    fn labels_are_tied_to_tips_with_data() {
        let tree = crate::io::tree_file::parse("((((A,B)95,C)'B(1,2)',D)Clade,E)<9;").unwrap();
        let found = from_labels(&tree, |name| name != "A").unwrap();
        let taxa: Vec<_> = found
            .iter()
            .map(|calibration| calibration.taxa.join(""))
            .collect();
        assert_eq!(taxa, ["BE", "BC"]);
        assert!(from_labels(&tree, |name| name != "C").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn tables_round_trip(taxon in "[a-z][a-z,;=<]{0,8}", age in 0.0..1e4, separator in "[,;\t]") {
            let text = format!("taxon{separator}age\n\"{taxon}\"{separator}{age}");
            prop_assert_eq!(parse_tip_ages(&text).unwrap(), [(taxon, age)]);
        }
    }
}
