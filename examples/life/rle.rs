//! Reads a pattern in run-length encoding: a header such as `x = 3, y = 3, rule = B3/S23`, and then `b2o$2o$bo!`.

use anyhow::{Context, Result, bail, ensure};
use vitric::glam::{IVec2, UVec2};

use super::rule::Rule;

/// A small file can describe billions of cells.
const MAX_POPULATION: u64 = 1 << 26;

#[derive(Debug, PartialEq)]
pub struct Pattern {
    pub rule: Rule,
    /// The live cells, row by row, with y downwards.
    pub cells: Vec<IVec2>,
}

/// Refuses a pattern that is wider or higher than `side`.
pub fn parse(file: &[u8], side: u32) -> Result<Pattern> {
    let text = encoding_rs::UTF_8.decode(file).0.replace("\r\n", "\n");
    let mut reader = Reader {
        side,
        ..Reader::default()
    };
    let mut place = String::new();
    for (number, line) in (1..).zip(text.trim_end().split(['\n', '\r'])) {
        place = format!("line {number}");
        reader.line(line.trim()).with_context(|| place.clone())?;
        if reader.has_ended {
            break;
        }
    }
    reader.finish().context(place)
}

#[derive(Default)]
struct Reader {
    side: u32,
    rule: Option<Rule>,
    /// What the header says. Some programs write zeros, for a size that they do not know.
    size: UVec2,
    has_header: bool,
    has_begun: bool,
    has_ended: bool,
    at: UVec2,
    /// The digits so far, which may go on in the next line.
    count: Option<u32>,
    /// The start and length of each run of live cells.
    runs: Vec<(UVec2, u32)>,
    population: u64,
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<()> {
        let (content, comment) = line.split_once('#').unwrap_or((line, ""));
        if content.is_empty() {
            self.comment(comment)
        } else if content.contains('=')
            && content.starts_with(['x', 'X', 'y', 'Y'])
            && !self.has_begun
        {
            self.header(content)
        } else {
            self.body(content)
        }
    }

    /// Older files give their rule as `#r 23/3`.
    fn comment(&mut self, comment: &str) -> Result<()> {
        if let Some(name) = comment.strip_prefix("r ").filter(|name| name.contains('/')) {
            self.rule = Some(Rule::parse(name.trim())?);
        }
        Ok(())
    }

    fn header(&mut self, mut rest: &str) -> Result<()> {
        ensure!(!self.has_header, "there is a second header");
        self.has_header = true;
        let is_separator = |letter: char| letter == ',' || letter.is_whitespace();
        while !rest.is_empty() {
            let (key, value) = rest
                .split_once('=')
                .context("expected a header like `x = 3, y = 3, rule = B3/S23`")?;
            let axis = match key.trim().to_lowercase().as_str() {
                "x" => 0,
                "y" => 1,
                // It takes the rest of the line, because some rules hold commas.
                "rule" => {
                    return Rule::parse(value.trim_matches(is_separator))
                        .map(|rule| self.rule = Some(rule));
                }
                _ => bail!(
                    "the header has {:?}, where x, y or rule belongs",
                    excerpt(key.trim())
                ),
            };
            let value = value.trim_start();
            let (digits, after) = value.split_at(
                value
                    .find(|letter: char| !letter.is_ascii_digit())
                    .unwrap_or(value.len()),
            );
            ensure!(
                !digits.is_empty(),
                "the header's {} is not a number of cells",
                key.trim()
            );
            let size = digits.parse().ok().filter(|size| *size <= self.side);
            self.size[axis] = size.with_context(|| {
                self.too_large(&format!("{} = {}", key.trim(), excerpt(digits)))
            })?;
            rest = after.trim_start_matches(is_separator);
        }
        Ok(())
    }

    fn body(&mut self, content: &str) -> Result<()> {
        // The plain-text format has rows such as `.O.` and comments after `!`, and would be misread.
        let cells = content.split('!').next().unwrap_or_default();
        let is_plain_text = cells.contains('.') || (cells.is_empty() && !self.has_begun);
        ensure!(
            self.has_header || !is_plain_text,
            "this is not run-length encoding: it has no header like `x = 3, y = 3`"
        );
        self.has_begun = true;
        let mut follows_space = false;
        for symbol in content.chars() {
            match symbol {
                '0'..='9' => {
                    ensure!(
                        !(follows_space && self.count.is_some()),
                        "one count follows another"
                    );
                    let count = 10 * self.count.unwrap_or(0) + (symbol as u32 - '0' as u32);
                    ensure!(count <= self.side, self.too_large("a count"));
                    self.count = Some(count);
                }
                'b' | 'B' | '.' => self.run(false)?,
                'o' | 'O' | 'A' => self.run(true)?,
                '$' => self.at = UVec2::new(0, self.at.y.saturating_add(self.take_count()?)),
                '!' => {
                    self.has_ended = true;
                    break;
                }
                _ => ensure!(
                    symbol.is_whitespace(),
                    "unexpected {symbol:?}; a pattern has only counts, b, o, $ and !"
                ),
            }
            follows_space = symbol.is_whitespace();
        }
        Ok(())
    }

    fn run(&mut self, is_alive: bool) -> Result<()> {
        let (start, len) = (self.at, self.take_count()?);
        self.at.x = start.x.saturating_add(len);
        if is_alive {
            let (end, row) = (self.at.x, start.y.saturating_add(1));
            let UVec2 { x, y } = self.size;
            ensure!(
                x == 0 || end <= x,
                "row {row} reaches cell {end}, but the header says x = {x}"
            );
            ensure!(
                y == 0 || row <= y,
                "there are cells in row {row}, but the header says y = {y}"
            );
            ensure!(end.max(row) <= self.side, self.too_large("the pattern"));
            self.population += u64::from(len);
            ensure!(
                self.population <= MAX_POPULATION,
                "the pattern has more than {MAX_POPULATION} live cells"
            );
            self.runs.push((start, len));
        }
        Ok(())
    }

    fn take_count(&mut self) -> Result<u32> {
        self.count
            .take()
            .map_or(Some(1), |count| (count > 0).then_some(count))
            .context("a count is zero")
    }

    fn too_large(&self, what: &str) -> String {
        format!(
            "{what} is too large for the plane of {0} x {0} cells",
            self.side
        )
    }

    fn finish(self) -> Result<Pattern> {
        ensure!(self.has_begun, "the file holds no pattern");
        ensure!(self.count.is_none(), "the pattern ends with a count");
        let (row, rows) = (self.at.y.saturating_add(1), self.size.y);
        ensure!(
            self.has_ended || row >= rows,
            "the file is cut short: it ends in row {row} of {rows}, with no `!`"
        );
        let cells =
            |&(start, len): &(UVec2, u32)| (0..len).map(move |x| (start + x * UVec2::X).as_ivec2());
        Ok(Pattern {
            rule: self.rule.unwrap_or(Rule::LIFE),
            cells: self.runs.iter().flat_map(cells).collect(),
        })
    }
}

/// As much of a text as a message has room for.
fn excerpt(text: &str) -> String {
    text.char_indices()
        .nth(30)
        .map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}
