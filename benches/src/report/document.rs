//! One document, written as HTML, as Markdown and for a terminal. All text is escaped here.

use anyhow::Result;

use super::chart::Chart;
use super::svg;
pub use crate::table::{Cell, Table};

pub const PLOTS: &str = "plots";
const TITLE: &str = "Bloom filters compared";

impl Table {
    fn html(&self) -> String {
        let mut html = String::from("<div class=\"table\"><table>\n");
        for (index, row) in self.0.iter().enumerate() {
            let tag = if index == 0 { "th" } else { "td" };
            html += "<tr>";
            for Cell { text, loss } in row {
                let class = if *loss { " class=\"loss\"" } else { "" };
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
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table {
        caption: String,
        table: Table,
        folded: bool,
    },
    Plot(Chart),
}

/// Whatever is empty is left out, so a partial run gives a shorter report.
#[derive(Default)]
pub struct Document(Vec<Block>);

impl Document {
    pub fn section(&mut self, heading: &str, introduction: &str, write: impl FnOnce(&mut Self)) {
        let mut body = Self::default();
        write(&mut body);
        if !body.0.is_empty() {
            self.0.push(Block::Heading(heading.into()));
            self.0.push(Block::Paragraph(introduction.into()));
            self.0.extend(body.0);
        }
    }

    pub fn list(&mut self, items: Vec<String>) {
        self.0
            .extend((!items.is_empty()).then_some(Block::List(items)));
    }

    pub fn table(&mut self, caption: &str, table: Table) {
        self.add_table(caption, table, false);
    }

    /// A table that the reader opens if they want it.
    pub fn details(&mut self, caption: &str, table: Table) {
        self.add_table(caption, table, true);
    }

    fn add_table(&mut self, caption: &str, table: Table, folded: bool) {
        if !table.is_empty() {
            self.0.push(Block::Table {
                caption: caption.into(),
                table,
                folded,
            });
        }
    }

    pub fn plot(&mut self, mut chart: Chart) {
        chart.series.retain(|series| !series.is_empty());
        if chart.series.iter().any(|series| !series.points.is_empty()) {
            self.0.push(Block::Plot(chart));
        }
    }

    /// The name and contents of each plot and page, pages last.
    pub fn files(&self) -> Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        let mut html = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{TITLE}</title>\n<style>\n{}</style>\n<h1>{TITLE}</h1>\n",
            include_str!("page.css")
        );
        let mut markdown = format!("# {TITLE}\n");
        for block in &self.0 {
            let (as_html, as_markdown) = block.render(&mut files)?;
            html += &as_html;
            markdown += &format!("\n{as_markdown}");
        }
        files.extend([("README.md".into(), markdown), ("index.html".into(), html)]);
        Ok(files)
    }

    pub fn plain_text(&self) -> String {
        let text = |block: &Block| match block {
            Block::Heading(heading) => format!("\n== {heading} ==\n"),
            Block::List(items) => items.iter().map(|item| format!("- {item}\n")).collect(),
            Block::Table { caption, table, .. } => format!("\n{caption}\n{}", table.plain_text()),
            Block::Paragraph(_) | Block::Plot(_) => String::new(),
        };
        self.0.iter().map(text).collect()
    }
}

impl Block {
    /// The block as HTML and as Markdown. A plot also joins `files`.
    fn render(&self, files: &mut Vec<(String, String)>) -> Result<(String, String)> {
        let element = |tag: &str, text: &str| format!("<{tag}>{}</{tag}>\n", escape_html(text));
        let line = |prefix: &str, text: &str| format!("{prefix}{}\n", escape_markdown(text));
        Ok(match self {
            Self::Heading(text) => (element("h2", text), line("## ", text)),
            Self::Paragraph(text) => (element("p", text), line("", text)),
            Self::List(items) => {
                let html: String = items.iter().map(|item| element("li", item)).collect();
                (
                    format!("<ul>\n{html}</ul>\n"),
                    items.iter().map(|item| line("- ", item)).collect(),
                )
            }
            Self::Table {
                caption,
                table,
                folded: true,
            } => {
                let fold = |body| {
                    format!(
                        "<details>{}\n{body}\n</details>\n",
                        element("summary", caption)
                    )
                };
                (fold(table.html()), fold(table.markdown()))
            }
            Self::Table { caption, table, .. } if caption.is_empty() => {
                (table.html(), table.markdown())
            }
            Self::Table { caption, table, .. } => (
                element("h3", caption) + &table.html(),
                line("### ", caption) + "\n" + &table.markdown(),
            ),
            Self::Plot(chart) => {
                let (path, svg) = (format!("{PLOTS}/{}.svg", chart.file), svg::draw(chart)?);
                let label = escape_html(&chart.title);
                let html = format!("<figure role=\"img\" aria-label=\"{label}\">{svg}</figure>\n");
                let markdown = format!("![{}]({path})\n", escape_markdown(&chart.title));
                files.push((path, svg));
                (html, markdown)
            }
        })
    }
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
