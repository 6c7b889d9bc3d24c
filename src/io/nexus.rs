//! NEXUS text as blocks, commands and words.

use super::newick;
use crate::tree::{Taxa, canonical_name};
use crate::{Error, Result};
use rustc_hash::FxHashMap;

/// What stands between two semicolons.
#[derive(Debug)]
pub struct Command {
    /// The enclosing block and the first word, in lower case.
    pub block: String,
    pub name: String,
    /// The rest, with its line ends but without comments.
    pub body: String,
    /// The line on which the body starts.
    pub line: usize,
}

pub fn is_nexus(text: &str) -> bool {
    let starts = |line: &str| {
        line.trim_start()
            .get(..6)
            .is_some_and(|word| word.eq_ignore_ascii_case("#nexus"))
    };
    text.lines().take(100).any(starts)
}

/// Every command inside a block.
pub fn commands(text: &str) -> Result<Vec<Command>> {
    let mut commands = Vec::new();
    let (mut block, mut line) = (String::new(), 1);
    for statement in statements(text)? {
        let mut rest = statement.trim_start();
        // The `#NEXUS` mark, and any title, stand before the first `begin` with no semicolon.
        if let (true, Some(begin)) = (block.is_empty(), rest.to_ascii_lowercase().rfind("begin")) {
            rest = &rest[begin..];
        }
        let (name, body) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let line_ends = |text: &str| text.matches('\n').count();
        line += line_ends(&statement);
        match name.to_lowercase().as_str() {
            "begin" => block = body.trim().to_lowercase(),
            "end" | "endblock" => block.clear(),
            name => commands.push(Command {
                block: block.clone(),
                name: name.to_owned(),
                body: body.to_owned(),
                line: line - line_ends(body),
            }),
        }
    }
    Ok(commands)
}

/// Splits at semicolons outside quotes, and drops comments, which may nest.
fn statements(text: &str) -> Result<Vec<String>> {
    let (mut statements, mut current) = (Vec::new(), String::new());
    let (mut depth, mut quoted, mut previous) = (0_usize, false, ' ');
    let (mut line, mut opened) = (1, 1);
    for c in text.chars() {
        if depth == 0 && !quoted {
            opened = line;
        }
        match c {
            '\n' => {
                line += 1;
                current.push(c);
            }
            '[' if !quoted => depth += 1,
            ']' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            ';' if !quoted => statements.push(std::mem::take(&mut current)),
            _ => {
                // An apostrophe inside a word, as in 5'UTR, opens no quote.
                quoted ^= c == '\'' && (quoted || !previous.is_alphanumeric());
                current.push(c);
            }
        }
        previous = c;
    }
    if depth > 0 || quoted {
        let what = if quoted { "quote" } else { "comment" };
        return Err(Error::new(format!("a {what} is never closed"), "close it").at_line(opened));
    }
    statements.push(current);
    Ok(statements)
}

/// The first word of `text`, unquoted, and what follows it. `ends` says what ends a bare word.
pub fn first_word(text: &str, ends: impl Fn(char) -> bool) -> (String, &str) {
    let text = text.trim_start();
    let Some(quote) = text.chars().next().filter(|c| "'\"".contains(*c)) else {
        let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        return (word.to_owned(), rest);
    };
    let (mut word, mut rest) = (String::new(), text);
    loop {
        let (part, after) = rest[1..].split_once(quote).unwrap_or((&rest[1..], ""));
        word.push_str(part);
        if !after.starts_with(quote) {
            return (word, after);
        }
        word.push(quote);
        rest = after;
    }
}

/// The words of a command; each of `= , : ( )` is a word of its own.
pub fn words(body: &str) -> Vec<String> {
    let is_mark = |c: char| "=,:()".contains(c);
    let (mut words, mut rest) = (Vec::new(), body.trim_start());
    while !rest.is_empty() {
        let (word, after) = match rest.starts_with(is_mark) {
            true => (rest[..1].to_owned(), &rest[1..]),
            false => first_word(rest, |c| c.is_whitespace() || is_mark(c)),
        };
        words.push(word);
        rest = after.trim_start();
    }
    words
}

/// The value of `key=value` among a command's words.
pub fn value<'a>(words: &'a [String], key: &str) -> Option<&'a str> {
    let setting = words
        .windows(3)
        .find(|w| w[0].eq_ignore_ascii_case(key) && w[1] == "=")?;
    Some(&setting[2])
}

/// The body of a `translate` command, as a map from token to canonical name.
pub fn translation(body: &str) -> FxHashMap<String, String> {
    let (mut names, mut rest) = (FxHashMap::default(), body);
    while !rest.trim().is_empty() {
        let (token, after) = first_word(rest, char::is_whitespace);
        let (name, after) = first_word(after, |c| c == ',' || c == '\n');
        names.insert(token, canonical_name(&name));
        rest = after.trim_start().trim_start_matches(',');
    }
    names
}

/// A name as a word. NEXUS takes a bare number for a taxon's position, so that is quoted too.
pub fn quote(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_digit()) {
        format!("'{name}'")
    } else {
        newick::quote(name).into_owned()
    }
}

/// A block of `taxa`, and the start of a block of trees.
pub fn open_trees(taxa: &Taxa) -> String {
    let labels: String = taxa
        .names()
        .iter()
        .map(|name| format!("\t\t{}\n", quote(name)))
        .collect();
    format!(
        "Begin taxa;\n\tDimensions ntax={};\n\tTaxlabels\n{labels}\t\t;\nEnd;\n\nBegin trees;\n",
        taxa.len()
    )
}

/// One line of a block of trees.
pub fn tree_command(name: &str, rooted: bool, newick: &str) -> String {
    format!(
        "tree {name} = [&{}] {newick}\n",
        if rooted { 'R' } else { 'U' }
    )
}

pub const END: &str = "End;\n";
