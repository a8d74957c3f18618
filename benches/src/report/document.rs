//! One document, written as HTML, as Markdown and for a terminal. All text is escaped here.

use anyhow::Result;

use super::table::{Cell, Table};
use super::{chart::Chart, svg};

pub const PLOTS: &str = "plots";
/// Only a cell of this many bytes is wrapped.
const LONG_CELL: usize = 28;
const TITLE: &str = "Bloom filters compared";

impl Table {
    fn html(&self) -> String {
        let mut html = String::from("<div class=\"table\"><table>\n");
        for (index, row) in self.0.iter().enumerate() {
            let tag = if index == 0 { "th" } else { "td" };
            html += "<tr>";
            for Cell { text, loss } in row {
                let class = match (loss, text.len()) {
                    (true, _) => " class=\"loss\"",
                    (_, LONG_CELL..) => " class=\"long\"",
                    _ => "",
                };
                html += &format!("<{tag}{class}>{}</{tag}>", escape_html(text));
            }
            html += "</tr>\n";
        }
        html + "</table></div>\n"
    }

    fn markdown(&self) -> String {
        let cell = |cell: &Cell| {
            let bold = if cell.loss { "**" } else { "" };
            format!("| {bold}{}{bold} ", escape_markdown(&cell.text))
        };
        let line = |row: &Vec<Cell>| row.iter().map(cell).collect::<String>() + "|\n";
        let mut lines: Vec<_> = self.0.iter().map(line).collect();
        lines.insert(1, "|---".repeat(self.0[0].len()) + "|\n");
        lines.concat()
    }
}

enum Block {
    List(Vec<String>),
    Table(String, Table),
    /// Side by side, where there is room.
    Plots(Vec<Chart>),
}

struct Section {
    heading: String,
    introduction: String,
    body: Body,
}

/// Whatever is empty is left out, so a partial run gives a shorter report.
#[derive(Default)]
pub struct Document(Vec<Section>);

/// The contents of a section.
#[derive(Default)]
pub struct Body(Vec<Block>);

impl Body {
    pub fn list(&mut self, items: impl IntoIterator<Item = Option<String>>) {
        let items: Vec<_> = items.into_iter().flatten().collect();
        self.0
            .extend((!items.is_empty()).then_some(Block::List(items)));
    }

    pub fn table(&mut self, caption: &str, table: Table) {
        self.0
            .extend((!table.is_empty()).then(|| Block::Table(caption.into(), table)));
    }

    pub fn plots(&mut self, charts: impl IntoIterator<Item = Option<Chart>>) {
        let mut charts: Vec<_> = charts.into_iter().flatten().collect();
        charts.retain_mut(|chart| {
            for panel in &mut chart.panels {
                panel.series.retain(|series| !series.points.is_empty());
            }
            chart.panels.retain(|panel| !panel.series.is_empty());
            !chart.panels.is_empty()
        });
        self.0
            .extend((!charts.is_empty()).then_some(Block::Plots(charts)));
    }
}

impl Document {
    pub fn section(&mut self, heading: &str, introduction: &str, write: impl FnOnce(&mut Body)) {
        let mut body = Body::default();
        write(&mut body);
        if !body.0.is_empty() {
            self.0.push(Section {
                heading: heading.into(),
                introduction: introduction.into(),
                body,
            });
        }
    }

    /// The name and contents of each plot and page, pages last. Only the HTML has the `detail`.
    pub fn files(&self, detail: &Self) -> Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        let mut markdown = format!("# {TITLE}\n");
        let mut html = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{TITLE}</title>\n<style>\n{}</style>\n<h1>{TITLE}</h1>\n",
            include_str!("page.css")
        );
        for section in &self.0 {
            html += &(element("h2", &section.heading) + &section.html()?);
            markdown += &section.markdown(&mut files)?;
        }
        markdown += "\nEvery other measurement is in [index.html](index.html) and the CSV files.\n";

        html += &element("h2", "In detail");
        for section in &detail.0 {
            let summary = element("summary", &section.heading);
            html += &format!("<details>{summary}{}</details>\n", section.html()?);
        }
        files.extend([("README.md".into(), markdown), ("index.html".into(), html)]);
        Ok(files)
    }

    pub fn plain_text(&self) -> String {
        let block = |block: &Block| match block {
            Block::List(items) => items
                .iter()
                .fold("\n".into(), |list, item| format!("{list}- {item}\n")),
            Block::Table(caption, table) => format!("\n{caption}\n{}", table.plain_text()),
            Block::Plots(_) => String::new(),
        };
        let section = |section: &Section| {
            let body: String = section.body.0.iter().map(block).collect();
            (!body.is_empty()).then(|| format!("\n== {} ==\n{body}", section.heading))
        };
        self.0.iter().filter_map(section).collect()
    }
}

impl Section {
    fn html(&self) -> Result<String> {
        let mut html = element("p", &self.introduction);
        for block in &self.body.0 {
            html += &match block {
                Block::List(items) => {
                    let items: String = items.iter().map(|item| element("li", item)).collect();
                    format!("<ul>\n{items}</ul>\n")
                }
                Block::Table(caption, table) if caption.is_empty() => table.html(),
                Block::Table(caption, table) => element("h3", caption) + &table.html(),
                Block::Plots(charts) => {
                    let figure = |chart: &Chart| {
                        let (label, svg) = (escape_html(&chart.title), svg::draw(chart)?);
                        Ok(format!(
                            "<figure role=\"img\" aria-label=\"{label}\">{svg}</figure>\n"
                        ))
                    };
                    let figures: Result<String> = charts.iter().map(figure).collect();
                    format!("<div class=\"plots\">\n{}</div>\n", figures?)
                }
            };
        }
        Ok(html)
    }

    /// Its plots join `files`.
    fn markdown(&self, files: &mut Vec<(String, String)>) -> Result<String> {
        let line = |prefix: &str, text: &str| format!("{prefix}{}\n", escape_markdown(text));
        let mut parts = vec![line("\n## ", &self.heading), line("", &self.introduction)];
        for block in &self.body.0 {
            match block {
                Block::List(items) => {
                    parts.push(items.iter().map(|item| line("- ", item)).collect())
                }
                Block::Table(caption, table) => {
                    parts.extend((!caption.is_empty()).then(|| line("### ", caption)));
                    parts.push(table.markdown());
                }
                Block::Plots(charts) => {
                    for chart in charts {
                        let path = format!("{PLOTS}/{}.svg", chart.file);
                        parts.push(format!("![{}]({path})\n", escape_markdown(&chart.title)));
                        files.push((path, svg::draw(chart)?));
                    }
                }
            }
        }
        Ok(parts.join("\n"))
    }
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>\n", escape_html(text))
}

fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

fn escape_markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if "\\`*_[]<>|&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    escaped
}
