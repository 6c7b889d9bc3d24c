//! The output of any sampler, recognised by its content and grouped into chains and analyses.

mod analyses;
mod discover;
mod fields;
mod file;
mod generations;
mod json_lines;
mod lines;
mod names;
mod origin;
mod rows;
mod runs;
mod table;
#[cfg(test)]
mod tests;
mod tree_lists;
mod tree_reader;

use crate::draws::Draws;
use crate::{Error, Result};
use file::{Content, Part};
use rayon::prelude::*;
use std::path::PathBuf;

/// Reads files and folders, and gives one [`Draws`] for each analysis that they hold.
///
/// A file that is named must hold samples. In a folder, other files are passed over.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Draws>> {
    let found = discover::files(paths)?;
    let contents: Vec<_> = found
        .par_iter()
        .map(|found| file::read(&found.path))
        .collect();
    let (mut parts, mut plain_tables, mut passed_over) = (Vec::new(), Vec::new(), Vec::new());
    let mut cause = None;
    for (found, content) in found.into_iter().zip(contents) {
        match content? {
            Content::Samples(more) if found.named || more.iter().all(Part::is_from_sampler) => {
                parts.extend(more)
            }
            Content::Samples(more) => plain_tables.extend(more),
            Content::Other(why) if found.named => {
                let remedy = "name a sampler's log or tree file, or the folder that holds them";
                return Err(
                    Error::new(format!("the file holds no samples: {why}"), remedy)
                        .in_file(&found.path),
                );
            }
            Content::Other(why) => {
                cause.get_or_insert(format!(" (`{}`: {why})", names::file_name(&found.path)));
                passed_over.push(found.path);
            }
            Content::Summary => passed_over.push(found.path),
        }
    }
    // Beside a sampler's own files, a table without generations or a lone tree is something else.
    if parts.is_empty() {
        parts.extend(plain_tables.extract_if(.., |part| part.table.is_some()));
    }
    passed_over.extend(plain_tables.into_iter().map(|part| part.path));
    if parts.is_empty() {
        let error = Error::new(
            format!("no samples were found{}", cause.unwrap_or_default()),
            "name a sampler's log or tree files, or the folder that holds them",
        );
        return Err(match paths {
            [path] => error.in_file(path),
            _ => error,
        });
    }
    let mut analyses = analyses::group(runs::pair(parts));
    passed_over.dedup();
    if !passed_over.is_empty() {
        let names: Vec<_> = passed_over
            .iter()
            .map(|path| names::file_name(path))
            .collect();
        let note = format!(
            "Passed over, as holding no samples: {}.",
            crate::words::some_of(&names)
        );
        analyses
            .iter_mut()
            .for_each(|draws| draws.notes.push(note.clone()));
    }
    Ok(analyses)
}
