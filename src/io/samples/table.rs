//! Delimited tables: a header, then one sample a row.

use super::fields::{Delimiter, is_tree};
use super::file::{Content, Found};
use super::lines::Lines;
use super::origin::{Origin, Program};
use super::rows::Rows;
use crate::Result;

/// Lines of titles that may stand above the first row; comments are not counted.
const MOST_TITLES: usize = 50;

/// The numeric columns of one chain.
#[derive(Clone, Default)]
pub struct Table {
    pub columns: Vec<String>,
    /// Columns that turned out to hold text, or nothing.
    pub text: Vec<String>,
    pub generations: Vec<u64>,
    /// `values[column][row]`.
    pub values: Vec<Vec<f64>>,
    pub divergent: Vec<f64>,
}

impl Table {
    /// Some of the rows, given as (index, new generation).
    pub fn select(&self, kept: &[(usize, u64)]) -> Self {
        let column = |values: &Vec<f64>| kept.iter().map(|&(row, _)| values[row]).collect();
        Self {
            columns: self.columns.clone(),
            text: self.text.clone(),
            generations: kept.iter().map(|&(_, generation)| generation).collect(),
            values: self.values.iter().map(column).collect(),
            divergent: kept
                .iter()
                .filter_map(|&(row, _)| self.divergent.get(row).copied())
                .collect(),
        }
    }
}

/// The header is the line of names above the first row of as many numbers. It may start with `#`.
pub fn read(lines: &mut Lines) -> Result<Found> {
    let no_table = || {
        Ok(Err(Content::Other(
            "it has no rows of numbers under a header".into(),
        )))
    };
    let mut origin = Origin::default();
    let (mut header, mut commented) = (Vec::new(), Vec::new());
    // Lines between the header and the first whole row.
    let mut broken = Vec::new();
    for _ in 0..MOST_TITLES {
        let is_samplers = origin.program != Program::Unknown && !header.is_empty();
        let line = loop {
            let Some(line) = lines.next()? else {
                // A job that has only just begun.
                let rows = Rows::new(origin, &header, Delimiter::of(&header), &[]);
                return if is_samplers {
                    Ok(rows.finish())
                } else {
                    no_table()
                };
            };
            match line.text.trim_ascii_start() {
                [b'#', rest @ ..] => rest.clone_into(&mut commented),
                [b'[', ..] => {}
                _ => break line,
            }
            origin.read_comment(&String::from_utf8_lossy(line.text));
        };
        if let Some(header) = [&header, &commented]
            .into_iter()
            .find(|header| heads(header, line.text, is_samplers))
        {
            let mut rows = Rows::new(origin, header, Delimiter::of(header), line.text);
            broken
                .into_iter()
                .for_each(|line| rows.skip(line, "the row does not fit the header".into()));
            rows.push(&line);
            while let Some(line) = lines.next()? {
                rows.push(&line);
            }
            return Ok(rows.finish());
        }
        // A second line of as many names gives units.
        let delimiter = Delimiter::of(&header);
        let width = delimiter.fields(&header).len();
        if is_samplers
            || (width > 1 && delimiter.0 != b' ' && width == delimiter.fields(line.text).len())
        {
            broken.push(line.number);
        } else {
            line.text.clone_into(&mut header);
            origin.read_header(&Delimiter::of(&header).names(&header));
            broken.clear();
        }
    }
    no_table()
}

/// Whether `row` is a sample under `header`. R leaves the column of row names out of a header.
fn heads(header: &[u8], row: &[u8], is_samplers: bool) -> bool {
    let delimiter = Delimiter::of(header);
    let (names, fields) = (delimiter.fields(header), delimiter.fields(row));
    let is_value = |field: &&&[u8]| is_tree(field) || delimiter.number(field).is_some();
    let values = |fields: &[&[u8]]| fields.iter().filter(is_value).count();
    let ends_empty =
        fields.len() < names.len() && row.split(|&byte| byte == delimiter.0).count() == names.len();
    let fits = names.len() == fields.len()
        || ends_empty
        || (names.len() + 1 == fields.len() && row.starts_with(b"\""));
    fits && 2 * values(&names) < names.len() && (is_samplers || 2 * values(&fields) >= names.len())
}
