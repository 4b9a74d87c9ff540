//! Reads Markdown into blocks: a paragraph, a table, or one line of code, each with its margin.
//!
//! More text can change only the last block. That is why the gaps in a list follow its source,
//! and not whether the list as a whole turns out to be loose.

use std::mem::take;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

use super::table::Table;
use crate::highlight::Highlighter;
use crate::theme::Theme;
use crate::wrap;

pub(super) struct Block {
    /// The margin of the empty row above it, if there is one.
    gap: Option<Vec<Span<'static>>>,
    first_margin: Vec<Span<'static>>,
    margin: Vec<Span<'static>>,
    content: Content,
}

enum Content {
    Prose(Line<'static>),
    Code(Line<'static>),
    Table(Table),
    Rule,
}

impl Block {
    /// Whether more text leaves this block as it is, though it is the last.
    pub(super) fn is_whole(&self, is_before_gap: bool) -> bool {
        match &self.content {
            Content::Code(line) => line.spans.iter().any(|span| !span.content.trim().is_empty()),
            Content::Prose(line) => is_before_gap && !line.spans.is_empty(),
            Content::Table(_) | Content::Rule => is_before_gap,
        }
    }

    pub(super) fn draw(self, width: u16, theme: &Theme) -> Vec<Line<'static>> {
        let gap = self.gap.and_then(|margin| wrap::exact(margin.into(), width).into_iter().next());
        let rows =
            wrap::beside(&self.first_margin, &self.margin, width, |room| match self.content {
                Content::Prose(line) => wrap::line(line, room),
                Content::Code(line) => wrap::exact(line, room),
                Content::Table(table) => table.draw(room, theme),
                Content::Rule => wrap::plain(&"─".repeat(room.min(40).into()), theme.dim, room),
            });
        gap.into_iter().chain(rows).collect()
    }
}

#[derive(Default)]
pub(super) struct Parsed {
    pub blocks: Vec<Block>,
    /// The text reads the same from there on without what is before.
    pub last_element: Start,
}

/// Where a top-level element starts, in the text and among the blocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Start {
    pub offset: usize,
    pub block: usize,
}

/// The text has no carriage returns. `is_continued` puts a gap before the first block too.
pub(super) fn parse(text: &str, is_continued: bool, theme: &Theme) -> Parsed {
    let mut reader = Reader {
        text,
        theme,
        is_continued,
        parsed: Parsed::default(),
        gap: None,
        margins: Vec::new(),
        numbers: Vec::new(),
        styles: Vec::new(),
        links: Vec::new(),
        spans: Vec::new(),
        verbatim: None,
        table: None,
    };
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let (mut depth, mut read) = (0, 0);
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        if depth == 0 {
            let offset = line_start(text, range.start);
            let block = reader.parsed.blocks.len();
            reader.definitions(read..offset);
            // What follows a definition may read otherwise without it.
            if reader.parsed.blocks.len() == block {
                reader.parsed.last_element = Start { offset, block };
            }
            reader.leave_gap();
            read = range.end;
        }
        depth += i32::from(matches!(event, Event::Start(_)));
        depth -= i32::from(matches!(event, Event::End(_)));
        // A list's own range takes in the definitions after it.
        if depth == 1 && event == Event::End(TagEnd::Item) {
            read = range.end;
        }
        reader.event(event, range.start);
    }
    reader.definitions(read..text.len());
    reader.parsed
}

/// What a quote, a list item or a code block puts before its rows.
struct Margin {
    /// A list item's marker, until its first row has taken it.
    marker: Option<Span<'static>>,
    rest: Span<'static>,
}

struct Reader<'a> {
    text: &'a str,
    theme: &'a Theme,
    is_continued: bool,
    parsed: Parsed,
    gap: Option<Vec<Span<'static>>>,
    margins: Vec<Margin>,
    /// For each open list, its next number.
    numbers: Vec<Option<u64>>,
    styles: Vec<Style>,
    /// For each open link, its target and the index of its first span.
    links: Vec<(String, usize)>,
    spans: Vec<Span<'static>>,
    /// The open block of code or HTML.
    verbatim: Option<(Highlighter, String)>,
    table: Option<Table>,
}

impl Reader<'_> {
    fn event(&mut self, event: Event<'_>, offset: usize) {
        match event {
            Event::Start(tag) => self.start(tag, offset),
            Event::End(tag) => self.end(tag),
            Event::Text(text) | Event::Html(text) => match &mut self.verbatim {
                Some((_, code)) => code.push_str(&text),
                None => self.write(&text, Style::new()),
            },
            Event::InlineHtml(html) if matches!(&*html, "<br>" | "<br/>" | "<br />") => {
                self.write("\n", Style::new());
            }
            // More often than HTML, this is the likes of `Vec<T>`.
            Event::InlineHtml(text)
            | Event::InlineMath(text)
            | Event::DisplayMath(text)
            | Event::FootnoteReference(text) => self.write(&text, Style::new()),
            Event::Code(text) => self.write(&text, self.theme.code),
            // Models mean their line breaks.
            Event::SoftBreak | Event::HardBreak => self.write("\n", Style::new()),
            Event::TaskListMarker(is_done) => {
                self.write(if is_done { "[x] " } else { "[ ] " }, self.theme.dim);
            }
            Event::Rule => {
                self.begin_block(offset);
                self.add(Content::Rule);
            }
        }
    }

    fn start(&mut self, tag: Tag<'_>, offset: usize) {
        let theme = self.theme;
        match tag {
            Tag::Emphasis => self.open_style(Modifier::ITALIC.into()),
            Tag::Strong => self.open_style(Modifier::BOLD.into()),
            Tag::Strikethrough => self.open_style(Modifier::CROSSED_OUT.into()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.into_string(), self.spans.len()));
                self.open_style(theme.link);
            }
            Tag::TableHead => self.open_style(theme.heading),
            Tag::TableRow | Tag::TableCell => {}
            block => {
                self.begin_block(offset);
                self.start_block(block);
            }
        }
    }

    fn start_block(&mut self, tag: Tag<'_>) {
        let theme = self.theme;
        match tag {
            Tag::Heading { level, .. } => {
                self.open_style(theme.heading);
                self.write(&format!("{} ", "#".repeat(level as usize)), theme.dim);
            }
            Tag::BlockQuote(_) => {
                self.margins.push(Margin { marker: None, rest: Span::styled("│ ", theme.dim) });
            }
            Tag::List(first) => self.numbers.push(first),
            Tag::Item => {
                let marker = match self.numbers.last_mut() {
                    Some(Some(next)) => format!("{}. ", std::mem::replace(next, *next + 1)),
                    _ => "• ".to_owned(),
                };
                let marker = Span::styled(marker, theme.accent);
                let rest = Span::raw(" ".repeat(marker.width()));
                self.margins.push(Margin { marker: Some(marker), rest });
            }
            Tag::CodeBlock(kind) => {
                let language = match &kind {
                    CodeBlockKind::Fenced(info) => info.split([' ', ',', ':']).next(),
                    CodeBlockKind::Indented => None,
                };
                self.verbatim = Some((Highlighter::new(language.unwrap_or("")), String::new()));
                self.margins.push(Margin { marker: None, rest: Span::raw("  ") });
            }
            Tag::HtmlBlock => self.verbatim = Some((Highlighter::new("html"), String::new())),
            Tag::Table(alignments) => self.table = Some(Table::new(alignments)),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::TableHead => {
                self.styles.pop();
            }
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::Paragraph => self.end_prose(),
            TagEnd::Heading(_) => {
                self.styles.pop();
                self.end_prose();
            }
            TagEnd::Item | TagEnd::BlockQuote(_) => {
                self.end_prose();
                if self.margins.last().is_some_and(|margin| margin.marker.is_some()) {
                    self.add(Content::Prose(Line::default()));
                }
                self.margins.pop();
            }
            TagEnd::List(_) => _ = self.numbers.pop(),
            TagEnd::CodeBlock => {
                self.end_verbatim();
                self.margins.pop();
            }
            TagEnd::HtmlBlock => self.end_verbatim(),
            TagEnd::TableCell => {
                if let Some(table) = &mut self.table {
                    table.push(take(&mut self.spans).into());
                }
            }
            TagEnd::Table => {
                if let Some(table) = self.table.take() {
                    self.add(Content::Table(table));
                }
            }
            _ => {}
        }
    }

    /// A link's words could say anything, so its target is shown too.
    fn end_link(&mut self) {
        self.styles.pop();
        let Some((target, first)) = self.links.pop() else { return };
        let words: String = self.spans.iter().skip(first).map(|span| &*span.content).collect();
        if words != target && !target.is_empty() {
            self.write(&format!(" ({target})"), self.theme.dim);
        }
    }

    fn end_verbatim(&mut self) {
        let Some((mut highlighter, code)) = self.verbatim.take() else { return };
        for line in code.lines() {
            self.add(Content::Code(highlighter.line(line, self.theme)));
        }
    }

    fn end_prose(&mut self) {
        if !self.spans.is_empty() {
            let line = take(&mut self.spans).into();
            self.add(Content::Prose(line));
        }
    }

    /// The parser skips the definitions of links, but a stream has drawn their uses without them.
    fn definitions(&mut self, between: Range<usize>) {
        let text = self.text.get(between).unwrap_or_default();
        for (index, line) in text.lines().filter(|line| !line.trim().is_empty()).enumerate() {
            if index == 0 {
                self.leave_gap();
            }
            self.add(Content::Prose(Span::styled(line.to_owned(), self.theme.dim).into()));
        }
    }

    fn begin_block(&mut self, offset: usize) {
        self.end_prose();
        let line_above = self.text[..line_start(self.text, offset)].lines().next_back();
        let is_blank = |line: &str| line.chars().all(|c| c == '>' || c.is_whitespace());
        if line_above.is_some_and(is_blank) && self.gap.is_none() {
            self.leave_gap();
        }
    }

    fn leave_gap(&mut self) {
        if self.is_continued || !self.parsed.blocks.is_empty() {
            self.gap = Some(self.margin());
        }
    }

    fn open_style(&mut self, style: Style) {
        self.styles.push(self.style().patch(style));
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or(self.theme.text)
    }

    fn write(&mut self, text: &str, style: Style) {
        self.spans.push(Span::styled(text.to_owned(), self.style().patch(style)));
    }

    fn margin(&self) -> Vec<Span<'static>> {
        self.margins.iter().map(|margin| margin.rest.clone()).collect()
    }

    fn add(&mut self, content: Content) {
        let first = |margin: &mut Margin| margin.marker.take().unwrap_or(margin.rest.clone());
        let first_margin = self.margins.iter_mut().map(first).collect();
        let block = Block { gap: self.gap.take(), first_margin, margin: self.margin(), content };
        self.parsed.blocks.push(block);
    }
}

fn line_start(text: &str, offset: usize) -> usize {
    // The parser starts some items at the line break before them.
    let start = offset + usize::from(text[offset..].starts_with('\n'));
    text[..start].rfind('\n').map_or(0, |end| end + 1)
}
