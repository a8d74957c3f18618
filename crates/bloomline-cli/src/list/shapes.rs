//! Whether lines look like the rows of a table.

use memchr::memchr_iter;

use super::layout::SEPARATORS;

/// Enough for the rows of a table to outnumber its titles.
const LINES_COMPARED: usize = 100;

/// For each of the first lines, how many of each separator it has outside quotes.
#[derive(Default)]
pub struct Shapes {
    counts: Vec<[usize; SEPARATORS.len()]>,
    quoted_lines: usize,
}

impl Shapes {
    /// Returns whether these lines completed the sample.
    pub fn note<'a>(&mut self, lines: impl Iterator<Item = &'a [u8]>) -> bool {
        let wanted = LINES_COMPARED - self.counts.len();
        for line in lines.take(wanted) {
            let unquoted = line.split(|&byte| byte == b'"').step_by(2);
            self.counts.push(SEPARATORS.map(|separator| {
                let count = |part| memchr_iter(separator, part).count();
                unquoted.clone().map(count).sum()
            }));
            self.quoted_lines += usize::from(matches!(line, [b'"', .., b'"']));
        }
        wanted > 0 && self.counts.len() == LINES_COMPARED
    }

    /// Whether most lines are in quotes, or have the same number of some separator.
    pub fn are_rows(&self) -> bool {
        let is_most = |lines: usize| lines > (self.counts.len() / 2).max(1);
        let is_usual = |(separator, &count): (usize, &usize)| {
            let alike = self.counts.iter().filter(|other| other[separator] == count);
            count > 0 && is_most(alike.count())
        };
        is_most(self.quoted_lines)
            || (self.counts.iter()).any(|line| line.iter().enumerate().any(is_usual))
    }
}
