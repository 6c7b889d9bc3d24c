//! The rows of a table, once its header is known.

use super::fields::{Delimiter, generation, is_dressed_number, is_tree};
use super::file::{Content, Found, Reading};
use super::lines::Line;
use super::origin::{Origin, Program};
use super::table::Table;
use super::tree_reader::TreeReader;
use crate::draws::DIVERGENT;
use crate::words::make_distinct;
use std::borrow::Cow;

const GENERATIONS: [&str; 10] = [
    "gen",
    "generation",
    "state",
    "sample",
    "iteration",
    "iter",
    "cycle",
    "treegen",
    "draw",
    "step",
];
const MOST_CHAINS: usize = 1024;
/// A field that is no number. It is a NaN that no parser gives.
const TEXT: f64 = f64::from_bits(0x7ff8_0000_7e47_0000);

/// What a column is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Number,
    Generation,
    Chain,
    Divergent,
    /// The index of its reader.
    Tree(usize),
    Bookkeeping,
}

/// A table as it is read.
pub struct Rows {
    reading: Reading,
    table: Table,
    delimiter: Delimiter,
    roles: Vec<Role>,
    trees: Vec<(String, TreeReader)>,
    /// The line of each row.
    lines: Vec<usize>,
    /// Rows begun, whole or not.
    count: u64,
    /// Rows of warm-up still to pass over.
    warm_up: usize,
    /// The numbers of the row being read.
    row: Vec<f64>,
    /// The least and greatest [`shape`] of the last field, in any row but the first.
    shapes: [(bool, usize); 2],
    /// The numbers in a spreadsheet's dress, each with its line.
    dressed: Vec<(usize, String)>,
}

impl Rows {
    /// The `first` row shows which columns hold trees.
    pub fn new(mut origin: Origin, header: &[u8], delimiter: Delimiter, first: &[u8]) -> Self {
        let mut names = delimiter.names(header);
        origin.read_header(&names);
        let fields = delimiter.fields(first);
        if fields.len() > names.len() {
            names.insert(0, String::new());
        }
        let (mut roles, mut trees, mut table) = (Vec::new(), Vec::new(), Table::default());
        for (index, name) in names.into_iter().enumerate() {
            let lower = name.trim_matches(['.', '_']).to_lowercase();
            let is_count = |field: &&[u8]| generation(field).is_some();
            let counts = GENERATIONS.contains(&lower.as_str())
                && (index < 3 || name.starts_with('.'))
                && fields.get(index).is_none_or(is_count);
            roles.push(match &*lower {
                _ if fields.get(index).is_some_and(|field| is_tree(field)) => {
                    trees.push((name, TreeReader::default()));
                    Role::Tree(trees.len() - 1)
                }
                _ if counts && !roles.contains(&Role::Generation) && lower != "treegen" => {
                    Role::Generation
                }
                "chain" | "replicate_id" if !roles.contains(&Role::Chain) => Role::Chain,
                _ if name == DIVERGENT => Role::Divergent,
                _ if counts
                    || name.is_empty()
                    || name == "Unnamed: 0"
                    || (name.ends_with("__") && name != "lp__") =>
                {
                    Role::Bookkeeping
                }
                _ if origin.program == Program::PhyloBayes && index < 3 => Role::Bookkeeping,
                _ => {
                    table.columns.push(name);
                    Role::Number
                }
            });
        }
        make_distinct(table.columns.iter_mut());
        table.values = vec![Vec::new(); table.columns.len()];
        Self {
            warm_up: origin.saved_warm_up(),
            reading: Reading {
                origin,
                is_numbered: roles.contains(&Role::Generation),
                ..Reading::default()
            },
            table,
            delimiter,
            roles,
            trees,
            lines: Vec::new(),
            count: 0,
            row: Vec::new(),
            shapes: [(true, usize::MAX), (false, 0)],
            dressed: Vec::new(),
        }
    }

    pub fn skip(&mut self, line: usize, cause: String) {
        self.reading.losses.broken.push((line, cause));
    }

    pub fn push(&mut self, line: &Line) {
        let is_filler = |&byte: &u8| byte == self.delimiter.0 || byte == b' ';
        if line.text.starts_with(b"#")
            || line.text.starts_with(b"[ID")
            || line.text.iter().all(is_filler)
        {
            return;
        }
        if self.warm_up > 0 {
            self.warm_up -= 1;
            return;
        }
        self.count += 1;
        match self.read_row(line) {
            Ok(()) => {}
            Err(_) if !line.is_ended => self.reading.losses.cut = Some(line.number),
            // A resumed run may write its header again.
            Err(_)
                if self
                    .table
                    .columns
                    .first()
                    .is_some_and(|name| self.delimiter.names(line.text).contains(name)) => {}
            Err(cause) => self.skip(line.number, cause),
        }
    }

    fn read_row(&mut self, line: &Line) -> Result<(), String> {
        let (mut generation_here, mut chain, mut divergent) = (self.count, None, None);
        let (mut rest, mut field) = (Some(line.text), line.text);
        self.row.clear();
        for (index, &role) in self.roles.iter().enumerate() {
            let text =
                rest.ok_or_else(|| format!("the row has {index} of {} fields", self.roles.len()))?;
            if role == Role::Number
                && let Ok((value, used)) = fast_float2::parse_partial(text)
                && text.get(used).is_none_or(|&next| next == self.delimiter.0)
            {
                self.row.push(value);
                (field, rest) = (&text[..used], text.get(used + 1..));
                continue;
            }

            (field, rest) = self.delimiter.first(text);

            match role {
                Role::Number => {
                    let number = self.delimiter.number(field);
                    if number.is_none() && self.dressed.len() < 3 && is_dressed_number(field) {
                        self.dressed
                            .push((line.number, String::from_utf8_lossy(field).into_owned()));
                    }
                    self.row.push(number.unwrap_or(TEXT));
                }
                Role::Generation => {
                    generation_here =
                        generation(field).ok_or("the generation is no whole number")?
                }
                Role::Chain => chain = Some(field),
                Role::Divergent => {
                    let share = self
                        .delimiter
                        .number(field)
                        .filter(|share| (0.0..=1.0).contains(share));
                    divergent = Some(share.ok_or("`divergent__` is not from 0 to 1")?)
                }
                Role::Tree(reader) => {
                    let ended = if field.ends_with(b";") {
                        Cow::Borrowed(field)
                    } else {
                        [field, b";"].concat().into()
                    };
                    self.trees[reader]
                        .1
                        .parse(&ended)
                        .map_err(|error| error.problem().to_owned())?;
                }
                Role::Bookkeeping => {}
            }
        }
        if rest.is_some_and(|rest| !self.delimiter.fields(rest).is_empty()) {
            return Err(format!("the row has more than {} fields", self.roles.len()));
        }
        let shape = shape(field);
        if !line.is_ended && rest.is_none() && self.ends_in_cut_number(shape) {
            return Err(String::new());
        }
        if let Some(chain) = chain {
            let owner = self.owner(&String::from_utf8_lossy(chain))?;
            self.reading.owners.push(owner);
        }
        if !self.lines.is_empty() {
            self.shapes = [self.shapes[0].min(shape), self.shapes[1].max(shape)];
        }
        self.lines.push(line.number);
        self.table.generations.push(generation_here);
        self.table.divergent.extend(divergent);
        for (column, &value) in self.table.values.iter_mut().zip(&self.row) {
            column.push(value);
        }
        self.trees
            .iter_mut()
            .for_each(|(_, reader)| reader.keep(generation_here));
        Ok(())
    }

    fn owner(&mut self, chain: &str) -> Result<usize, String> {
        let known = &mut self.reading.replicates;
        match known.iter().rposition(|name| name == chain) {
            Some(owner) => Ok(owner),
            None if known.len() < MOST_CHAINS => {
                known.push(chain.to_owned());
                Ok(known.len() - 1)
            }
            None => Err(format!(
                "the table is past the limit of {MOST_CHAINS} chains"
            )),
        }
    }

    /// A last line without an ending may be whole. It is taken as cut if its last number is written
    /// clearly shorter than any before, or lies far from them all, as one that lost its exponent would.
    fn ends_in_cut_number(&self, (has_exponent, width): (bool, usize)) -> bool {
        if self.reading.origin.program == Program::Mixwell {
            return true;
        }
        let (Some(Role::Number), Some(&last), Some(earlier)) =
            (self.roles.last(), self.row.last(), self.table.values.last())
        else {
            return false;
        };
        let settled = &earlier[earlier.len() / 2..];
        let (low, high) = settled
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), &value| {
                (low.min(value), high.max(value))
            });
        let [least, greatest] = self.shapes;
        let is_short = (has_exponent, width + if least == greatest { 0 } else { 2 }) < least;
        let is_odd =
            is_short || last < low - 3.0 * (high - low) || last > high + 3.0 * (high - low);
        (earlier.len() >= 10 && is_odd) || last.to_bits() == TEXT.to_bits() && low <= high
    }

    /// A column that is mostly text is left out; elsewhere, text breaks its row.
    pub fn finish(mut self) -> Found {
        if self
            .table
            .columns
            .iter()
            .any(|name| name.contains("$acc_run") || name.starts_with("AvgStdDev"))
        {
            return Err(Content::Summary);
        }
        let may_be_resaved = matches!(
            self.reading.origin.program,
            Program::Unknown | Program::Stan
        );
        if let ([(line, number), _, _], true) = (&self.dressed[..], may_be_resaved) {
            return Err(Content::Other(format!(
                "line {line} has `{number}`, and numbers must be plain, like -1234.5"
            )));
        }
        let (mut table, rows) = (self.table, self.lines.len());
        let is_text = |value: &f64| value.to_bits() == TEXT.to_bits();
        let mut whole = vec![true; rows];
        for (name, values) in std::mem::take(&mut table.columns)
            .into_iter()
            .zip(std::mem::take(&mut table.values))
        {
            let texts = values.iter().filter(|value| is_text(value)).count();
            if 2 * texts > rows {
                table.text.push(name);
                continue;
            }
            for row in (0..if texts > 0 { rows } else { 0 }).filter(|&row| is_text(&values[row])) {
                if std::mem::take(&mut whole[row]) {
                    self.reading
                        .losses
                        .broken
                        .push((self.lines[row], format!("`{name}` is no number")));
                }
            }
            table.columns.push(name);
            table.values.push(values);
        }
        let mut reading = self.reading;
        reading.trees = self
            .trees
            .into_iter()
            .filter_map(|(name, reader)| reader.finish(&name))
            .collect();
        if whole.contains(&false) {
            let kept: Vec<_> = table
                .generations
                .iter()
                .copied()
                .enumerate()
                .filter(|&(row, _)| whole[row])
                .collect();
            table = table.select(&kept);
            reading.trees = reading
                .trees
                .iter()
                .map(|trees| trees.select(&kept))
                .collect();
            reading.owners = kept
                .iter()
                .filter_map(|&(row, _)| reading.owners.get(row).copied())
                .collect();
        }
        if table.columns.is_empty()
            && reading.trees.is_empty()
            && reading.origin.program != Program::Mixwell
        {
            return Err(Content::Other("it has no column of numbers".into()));
        }
        reading.table = Some(table);
        Ok(reading)
    }
}

/// Whether a number has an exponent, and its bytes after the point.
fn shape(field: &[u8]) -> (bool, usize) {
    let tail = memchr::memrchr(b'.', field).map_or(field, |point| &field[point..]);
    (memchr::memchr2(b'e', b'E', tail).is_some(), tail.len())
}
