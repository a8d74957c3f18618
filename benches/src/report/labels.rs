//! Where a plot's text goes. The reader's font is unknown, so there is room for a wide one.

pub type Pixel = (i32, i32);

/// The height of a line of text.
pub const LINE: i32 = 17;
/// The least distance from a mark's centre to its name.
const GAP: i32 = 6;
/// Names are tried this many pixels apart.
const STEP: usize = 6;

/// A little more than the text takes in DejaVu Sans or Verdana.
pub fn width(text: &str) -> i32 {
    text.chars().count() as i32 * 33 / 4 + 2
}

/// Breaks text into lines of at most `room` pixels.
pub fn wrap(text: &str, room: i32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if width(&format!("{line} {word}")) <= room => *line += &format!(" {word}"),
            _ => lines.push(word.into()),
        }
    }
    lines
}

/// Moves rising rows a line apart, and keeps them from `top` to `bottom` if they fit there.
pub fn spread(rows: &mut [i32], top: i32, bottom: i32) {
    while let Some(upper) = rows.windows(2).position(|pair| pair[1] - pair[0] < LINE) {
        rows[upper] -= 1;
        rows[upper + 1] += 1;
    }
    let count = rows.len() as i32;
    for (index, row) in (0..).zip(rows) {
        *row = (*row)
            .min(bottom - (count - 1 - index) * LINE)
            .max(top + index * LINE);
    }
}

/// The corners at the top left and at the bottom right.
#[derive(Clone, Copy, Debug)]
pub struct Area(pub Pixel, pub Pixel);

impl Area {
    fn around((x, y): Pixel, reach: i32) -> Self {
        Self((x - reach, y - reach), (x + reach, y + reach))
    }

    fn meets(self, Self(start, end): Self) -> bool {
        self.0.0 < end.0 && start.0 < self.1.0 && self.0.1 < end.1 && start.1 < self.1.1
    }

    fn meets_any(self, others: &[Self]) -> bool {
        others.iter().any(|&other| self.meets(other))
    }

    fn holds(self, Self(start, end): Self) -> bool {
        self.0.0 <= start.0 && end.0 <= self.1.0 && self.0.1 <= start.1 && end.1 <= self.1.1
    }
}

fn distance(from: Pixel, to: Pixel) -> i32 {
    ((to.0 - from.0).pow(2) + (to.1 - from.1).pow(2)).isqrt()
}

/// A line, as a chain of small areas.
fn chain(from: Pixel, to: Pixel) -> impl Iterator<Item = Area> {
    let length = distance(from, to).max(1);
    let at = move |start: i32, end: i32, done: i32| start + (end - start) * done / length;
    let links = (0..=length).step_by(STEP);
    links.map(move |done| Area::around((at(from.0, to.0, done), at(from.1, to.1, done)), 3))
}

/// A name's place. A leader runs from `mark` to `end`, the middle of the text's nearer edge.
#[derive(Clone, Copy)]
pub struct Place {
    pub mark: Pixel,
    pub end: Pixel,
}

impl Place {
    pub fn is_left(self) -> bool {
        self.end.0 < self.mark.0
    }

    fn area(self, width: i32) -> Area {
        let (x, y) = self.end;
        let left = if self.is_left() { x - width } else { x };
        Area((left, y - LINE / 2), (left + width, y + LINE / 2))
    }
}

/// What a scatter plot already holds.
pub struct Sheet {
    frame: Area,
    marks: Vec<Area>,
    lines: Vec<Area>,
    names: Vec<Area>,
}

impl Sheet {
    /// Takes the marks of each series, which lines join.
    pub fn new(frame: Area, paths: &[Vec<Pixel>]) -> Self {
        let pairs = paths.iter().flat_map(|path| path.windows(2));
        Self {
            frame,
            marks: paths
                .iter()
                .flatten()
                .map(|&mark| Area::around(mark, GAP))
                .collect(),
            lines: pairs.flat_map(|pair| chain(pair[0], pair[1])).collect(),
            names: Vec::new(),
        }
    }

    /// The clearest place in the frame for a name, near one of its `marks`.
    pub fn place(&mut self, name: &str, marks: &[Pixel]) -> Place {
        let (Area(start, end), width) = (self.frame, width(name));
        let mut places = Vec::new();
        for &mark in marks {
            // The grid runs through the mark, so that a name can be level with it.
            let across = |from: i32, through: i32, to| {
                (from + (through - from) % STEP as i32..to).step_by(STEP)
            };
            for x in across(start.0, mark.0, end.0).filter(|x| (x - mark.0).abs() >= GAP) {
                places.extend(across(start.1, mark.1, end.1).map(|y| Place { mark, end: (x, y) }));
            }
        }
        places.retain(|place| self.frame.holds(place.area(width)));
        places.sort_by_cached_key(|place| distance(place.mark, place.end));

        let mut best = (
            i32::MAX,
            Place {
                mark: marks[0],
                end: marks[0],
            },
        );
        for place in places {
            let length = distance(place.mark, place.end);
            if length >= best.0 {
                break;
            }
            let cost = length + self.clutter(place, width);
            if cost < best.0 {
                best = (cost, place);
            }
        }
        let place = best.1;
        self.names.push(place.area(width));
        self.lines.extend(chain(place.mark, place.end));
        place
    }

    /// What a place's worst fault costs, in pixels of leader.
    fn clutter(&self, place: Place, width: i32) -> i32 {
        let area = place.area(width);
        let leader = || chain(place.mark, place.end).skip(3);
        let crosses = |others| leader().any(|link| link.meets_any(others));
        if area.meets_any(&self.names) || area.meets_any(&self.marks) {
            10_000
        } else if crosses(&self.names) || area.meets_any(&self.lines) {
            400
        } else {
            60 * i32::from(crosses(&self.marks))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::{below, scramble};

    #[test]
    fn names_stay_apart_and_inside_however_the_marks_crowd() {
        let frame = Area((0, 0), (420, 400));
        for (seed, (corner, reach)) in (0..).zip([(0, 1), (390, 10), (100, 200)]) {
            let random = |draw: u64| corner + below(scramble(seed << 32 | draw), reach) as i32;
            let path = |at: u64| {
                vec![
                    (random(at), random(at + 100)),
                    (random(at), random(at + 200)),
                ]
            };
            let paths = Vec::from_iter((0..16).map(path));
            let mut sheet = Sheet::new(frame, &paths);
            for path in &paths {
                let area = sheet
                    .place("TeachingFilter", path)
                    .area(width("TeachingFilter"));
                let earlier = &sheet.names[..sheet.names.len() - 1];
                assert!(frame.holds(area), "{area:?}");
                assert!(
                    !area.meets_any(earlier) && !area.meets_any(&sheet.marks),
                    "{area:?}"
                );
            }
        }
    }

    #[test]
    fn rows_at_an_edge_move_inwards() {
        let mut rows = [0, 0, 200, 200, 200];
        spread(&mut rows, 0, 200);
        assert_eq!(rows, [0, LINE, 200 - 2 * LINE, 200 - LINE, 200]);
    }
}
