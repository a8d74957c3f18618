//! One page, written as Markdown, as HTML and for a terminal. All text is escaped here.

use anyhow::Result;
use pulldown_cmark::{Options, Parser, html};

use super::table::{Cell, Table};
use super::{chart::Chart, svg};

pub const PLOTS: &str = "plots";
const TITLE: &str = "Bloom filters compared";

/// Whatever is empty is left out, so a partial run gives a shorter page.
#[derive(Default)]
pub struct Page {
    markdown: String,
    /// Without the introductions and the plots.
    pub plain_text: String,
    charts: Vec<Chart>,
}

impl Page {
    pub fn section(&mut self, heading: &str, introduction: &str, write: impl FnOnce(&mut Self)) {
        let mut body = Self::default();
        write(&mut body);
        if !body.markdown.is_empty() {
            let (heading, introduction) = (escape(heading), escape(introduction));
            self.markdown += &format!("\n## {heading}\n\n{introduction}\n{}", body.markdown);
        }
        if !body.plain_text.is_empty() {
            self.plain_text += &format!("\n== {heading} ==\n{}", body.plain_text);
        }
        self.charts.extend(body.charts);
    }

    pub fn list(&mut self, items: impl IntoIterator<Item = Option<String>>) {
        for (index, item) in items.into_iter().flatten().enumerate() {
            let gap = if index == 0 { "\n" } else { "" };
            self.markdown += &format!("{gap}- {}\n", escape(&item));
            self.plain_text += &format!("{gap}- {item}\n");
        }
    }

    pub fn table(&mut self, caption: &str, table: Table) {
        if table.is_empty() {
            return;
        }
        let cell = |cell: &Cell| {
            let bold = if cell.loss { "**" } else { "" };
            format!("| {bold}{}{bold} ", escape(&cell.text))
        };
        let line = |row: &Vec<Cell>| row.iter().map(cell).collect::<String>() + "|\n";
        let mut lines = Vec::from_iter(table.0.iter().map(line));
        lines.insert(1, "|---".repeat(table.0[0].len()) + "|\n");
        if !caption.is_empty() {
            self.markdown += &format!("\n### {}\n", escape(caption));
        }
        self.markdown += &format!("\n{}", lines.concat());
        self.plain_text += &format!("\n{caption}\n{}", table.plain_text());
    }

    pub fn plot(&mut self, chart: Option<Chart>) {
        let Some(mut chart) = chart else { return };
        for panel in &mut chart.panels {
            panel.series.retain(|series| !series.points.is_empty());
        }
        chart.panels.retain(|panel| !panel.series.is_empty());
        if !chart.panels.is_empty() {
            self.markdown += &format!("\n![{}]({PLOTS}/{}.svg)\n", chart.title, chart.file);
            self.charts.push(chart);
        }
    }

    /// The name and contents of each plot, and of the page in both forms. It ends with a link to
    /// the `other` page.
    pub fn files(&self, own: &Names, other: &Names) -> Result<Vec<(String, String)>> {
        let linking = |file| format!("# {TITLE}\n{}\n[{}]({file})\n", self.markdown, other.link);
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{TITLE}</title>\n<style>\n{}</style>\n",
            include_str!("page.css")
        );
        let source = linking(other.html);
        html::push_html(&mut page, Parser::new_ext(&source, Options::ENABLE_TABLES));

        let mut files = Vec::new();
        for chart in &self.charts {
            let (path, svg) = (format!("{PLOTS}/{}.svg", chart.file), svg::draw(chart)?);
            // Inline, so that the page can be sent by itself.
            let image = format!("<img src=\"{path}\" alt=\"{}\" />", chart.title);
            page = page.replace(&image, &svg);
            files.push((path, svg));
        }
        files.push((own.markdown.into(), linking(other.markdown)));
        files.push((own.html.into(), page));
        Ok(files)
    }
}

/// A page's two files, and the text of a link to it.
pub struct Names {
    pub markdown: &'static str,
    pub html: &'static str,
    link: &'static str,
}

pub const SUMMARY: Names = Names {
    markdown: "README.md",
    html: "index.html",
    link: "The summary",
};

pub const DETAIL: Names = Names {
    markdown: "detail.md",
    html: "detail.html",
    link: "Every measurement",
};

fn escape(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        _ if character.is_control() => " ".into(),
        _ if "\\`*_[]<>|&~$".contains(character) => format!("\\{character}"),
        _ => character.to_string(),
    });
    escaped.collect()
}
