//! Small tables as spreadsheets save them: any separator, a title above, decimal commas.

use crate::{Error, Result};

/// The rows below a header, with cells in the order of the columns asked for.
pub struct Spreadsheet<const COLUMNS: usize> {
    pub rows: Vec<Row<COLUMNS>>,
    separator: u8,
}

pub struct Row<const COLUMNS: usize> {
    pub line: usize,
    /// Empty where the table has no such column.
    pub cells: [String; COLUMNS],
}

/// A column's accepted headings, in lower case and without spaces; the first is the usual one.
pub type Headings = &'static [&'static str];

impl<const COLUMNS: usize> Spreadsheet<COLUMNS> {
    /// The header is the first row that has the first `required` of the `columns`.
    pub fn parse(text: &str, columns: [Headings; COLUMNS], required: usize) -> Result<Self> {
        for separator in *b",;\t|" {
            let mut records = records(text, separator);
            let header = records.by_ref().find_map(|(_, cells)| {
                let places = columns.map(|headings| {
                    cells
                        .iter()
                        .position(|cell| headings.contains(&&*heading(cell)))
                });
                places[..required]
                    .iter()
                    .all(Option::is_some)
                    .then_some((places, cells))
            });
            let Some((places, header)) = header else {
                continue;
            };
            let mut rows = Vec::new();
            for (line, cells) in records.filter(|(_, cells)| *cells != header) {
                if cells
                    .iter()
                    .enumerate()
                    .any(|(at, cell)| !cell.is_empty() && at >= header.len())
                {
                    let remedy = "quote cells that hold the separator, and use a decimal point";
                    return Err(
                        Error::new("the row has more cells than the header", remedy).at_line(line)
                    );
                }
                let cells = places.map(|place| {
                    place
                        .and_then(|at| cells.get(at))
                        .cloned()
                        .unwrap_or_default()
                });
                rows.push(Row { line, cells });
            }
            if rows.is_empty() {
                return Err(Error::new(
                    "the table has no rows below its header",
                    "fill it in, or leave it out",
                ));
            }
            return Ok(Self { rows, separator });
        }
        let usual = columns.map(|headings| headings[0]).join(",");
        Err(Error::new(
            "no header row was found",
            format!("start the table with the row {usual}"),
        ))
    }

    /// A cell as a number, or `None` if it is empty.
    pub fn number(&self, cell: &str) -> Result<Option<f64>> {
        if ["", "na", "n/a", "-", "none", "null"].contains(&cell.to_lowercase().as_str()) {
            return Ok(None);
        }
        // 1,234 may be a thousand and more unless semicolons separate the cells; then 1.234 may.
        let grouping = if self.separator == b';' { '.' } else { ',' };
        let grouped = cell.split_once(grouping).is_some_and(|(whole, rest)| {
            (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
        });
        if grouped {
            let problem =
                format!("`{cell}` is ambiguous: `{grouping}` may mark decimals or thousands");
            return Err(Error::new(
                problem,
                "write thousands with no mark, or add a last 0 to decimals",
            ));
        }
        let number = cell
            .replace(',', ".")
            .parse()
            .ok()
            .filter(|x: &f64| x.is_finite());
        number.map(Some).ok_or_else(|| {
            Error::new(
                format!("`{cell}` is no number"),
                "write a plain number, with no unit",
            )
        })
    }
}

/// `Min (Ma)` gives `min`, and `Taxon_1` gives `taxon1`.
fn heading(cell: &str) -> String {
    let words = cell.split(['(', '[']).next().unwrap_or(cell);
    words
        .to_lowercase()
        .chars()
        .filter(|c| c.is_alphanumeric())
        .collect()
}

/// Rows that are neither blank nor comments, each with its line.
fn records(text: &str, separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> {
    let mut reader = csv::ReaderBuilder::new();
    reader
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    // The text is valid and rows may differ in length, so reading cannot fail.
    let records = reader.from_reader(text.as_bytes()).into_records().flatten();
    let rows = records.map(move |record| {
        // A record's position is that of the blank lines before it.
        let (line, byte) = record
            .position()
            .map_or((0, 0), |place| (place.line(), place.byte()));
        let blank = text.as_bytes()[byte as usize..]
            .iter()
            .take_while(|&&byte| byte == b'\n')
            .count();
        (line as usize + blank, cells(&record, separator))
    });
    rows.filter(|(_, cells)| {
        cells.iter().any(|cell| !cell.is_empty()) && !cells[0].starts_with('#')
    })
}

/// Trimmed cells; a separator inside brackets, as in `B(13,18)`, splits nothing.
fn cells(record: &csv::StringRecord, separator: u8) -> Vec<String> {
    let mut cells: Vec<String> = Vec::new();
    let mut open = false;
    for field in record
        .iter()
        .map(|field| field.trim().trim_matches(['\'', '"']))
    {
        match cells.last_mut() {
            Some(last) if open => last.extend([&(separator as char).to_string(), field]),
            _ => cells.push(field.to_owned()),
        }
        open = (open || field.contains('(')) && !field.contains(')');
    }
    cells
}
