//! From alignments to the genes that are dated, and to the one matrix whose tree is sampled.

use crate::dating::{self, Gene};
use crate::seq::{Alignment, Charset, Patterns};
use crate::tree::Taxa;
use crate::{Error, Result};
use std::collections::BTreeSet;

/// The charsets that are runs of codons, or the whole alignment if there are none.
fn gene_columns(alignment: &Alignment) -> Result<Vec<Charset>> {
    let is_run = |charset: &&Charset| {
        charset
            .columns
            .chunks_exact(3)
            .all(|codon| codon[0] + 2 == codon[2])
    };
    let genes: Vec<Charset> = alignment.charsets.iter().filter(is_run).cloned().collect();
    if genes.is_empty() {
        return Ok(vec![alignment.whole()]);
    }
    Charset::require_disjoint(&genes)?;
    let covered = |charsets: &[Charset]| {
        charsets
            .iter()
            .flat_map(|set| set.columns.clone())
            .collect::<BTreeSet<_>>()
    };
    match covered(&alignment.charsets)
        .difference(&covered(&genes))
        .next()
    {
        Some(column) => Err(Error::new(
            format!("column {} is in no gene's charset", column + 1),
            "define one charset for each gene",
        )),
        None => Ok(genes),
    }
}

/// Every gene of every alignment, and notes on what was dropped.
pub fn genes(
    alignments: &[Alignment],
    settings: &dating::Settings,
) -> Result<(Vec<Gene>, Vec<String>)> {
    let mut parts = Vec::new();
    for (index, alignment) in alignments.iter().enumerate() {
        if alignments[..index]
            .iter()
            .any(|earlier| earlier.rows == alignment.rows)
        {
            return Err(
                Error::new("this alignment is given twice", "name each gene once")
                    .in_file(&alignment.file),
            );
        }
        let charsets = gene_columns(alignment).map_err(|error| error.in_file(&alignment.file))?;
        parts.extend(charsets.into_iter().map(|charset| (alignment, charset)));
    }
    let (mut genes, mut notes) = (Vec::new(), Vec::new());
    for ((alignment, charset), code) in parts.iter().zip(settings.codes(parts.len())?) {
        let name = charset.name.clone();
        let patterns = Patterns::codons(alignment, charset, code)?;
        if let stops @ 1.. = Patterns::terminal_stops(alignment, charset, code)? {
            notes.push(format!(
                "In {name}, the terminal stop codon of {stops} sequences was dropped."
            ));
        }
        genes.push(Gene {
            name,
            taxa: alignment.taxa.clone(),
            code,
            patterns,
        });
    }
    Ok((genes, notes))
}

/// The alignments side by side, with gaps for the taxa that one lacks.
pub fn concatenate(alignments: &[Alignment]) -> Alignment {
    let taxa = Taxa::new(
        alignments
            .iter()
            .flat_map(|alignment| alignment.taxa.names()),
    );
    let row = |name: &String| {
        let part = |alignment: &Alignment| match alignment.taxa.index(name) {
            Some(taxon) => alignment.rows[taxon].clone(),
            None => vec![b'-'; alignment.width()],
        };
        alignments.iter().flat_map(part).collect()
    };
    Alignment {
        file: alignments[0].file.clone(),
        rows: taxa.names().iter().map(row).collect(),
        taxa,
        charsets: Vec::new(),
    }
}
