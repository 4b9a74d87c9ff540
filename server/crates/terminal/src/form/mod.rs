//! A question from the model or an MCP server: fields to fill in, or a page to visit.

mod field;

use cowrite_agent::{Elicitation, Elicited, Wanted};
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::text::{Line, Span};
use serde_json::Map;

use self::field::Field;
use crate::composer::{Chord, MARGIN, View, position};
use crate::picker::Outcome;
use crate::picker::list::pointer;
use crate::theme::Theme;
use crate::wrap;

const MOST_TYPED_ROWS: u16 = 5;
const PAGE: usize = 5;

pub(crate) struct Form {
    message: String,
    page: Option<String>,
    fields: Vec<Field>,
    /// The field with the focus, and its choice that has it.
    focus: (usize, usize),
    problem: Option<String>,
    /// How far the user has scrolled back from the focus, to read a long question.
    scrolled: usize,
}

impl Form {
    pub(crate) fn new(elicitation: &Elicitation) -> Self {
        let (fields, page) = match &elicitation.wanted {
            Wanted::Form(schema) => (Field::all(schema), None),
            Wanted::Visit { url, .. } => (Vec::new(), Some(url.clone())),
        };
        let message = elicitation.message.clone();
        let mut form = Self { message, page, fields, focus: (0, 0), problem: None, scrolled: 0 };
        form.enter_field(0);
        form
    }

    pub(crate) fn key(&mut self, key: KeyEvent) -> Outcome<Elicited> {
        use Chord::{Ctrl, Plain};
        use KeyCode::{BackTab, Char, Down, Enter, Esc, PageDown, PageUp, Tab, Up};

        let scrolled = std::mem::take(&mut self.scrolled);
        self.problem = None;
        match Chord::from(key) {
            Plain(Esc) => return Outcome::Dismissed,
            Ctrl(Char('s')) => return self.submit(),
            Plain(Enter) => return self.enter(),
            Plain(PageUp) => self.scrolled = scrolled + PAGE,
            Plain(PageDown) => self.scrolled = scrolled.saturating_sub(PAGE),
            Plain(Up) | Ctrl(Char('p')) => self.step(-1),
            Plain(Down) | Ctrl(Char('n')) => self.step(1),
            Plain(Tab) => self.enter_field(self.focus.0 + 1),
            Plain(BackTab) => self.enter_field(self.focus.0.saturating_sub(1)),
            chord => self.edit(chord),
        }
        Outcome::Open
    }

    pub(crate) fn paste(&mut self, text: &str) {
        if self.is_choice_or_words() {
            self.enter_field(1);
        }
        if let Some(field) = self.fields.get_mut(self.focus.0).filter(|field| field.is_typed()) {
            field.typed.insert(text);
        }
    }

    /// The model's usual question. Enter on a choice is a whole answer, and typing starts the words.
    fn is_choice_or_words(&self) -> bool {
        matches!(&self.fields[..], [choice, words]
            if !choice.is_typed() && !choice.takes_many() && !choice.is_required
                && words.is_typed() && !words.is_required)
    }

    fn edit(&mut self, chord: Chord) {
        let is_space = chord == Chord::Plain(KeyCode::Char(' '));
        if matches!(chord, Chord::Plain(KeyCode::Char(_))) && !is_space && self.is_choice_or_words()
        {
            self.enter_field(1);
        }
        let (index, choice) = self.focus;
        let Some(field) = self.fields.get_mut(index) else { return };
        if field.is_typed() {
            field.typed.key(chord);
        } else if is_space {
            field.pick(choice, !field.choices[choice].is_picked);
        }
    }

    fn enter_field(&mut self, index: usize) {
        if let Some(field) = self.fields.get(index) {
            self.focus = (index, field.choices.iter().position(|one| one.is_picked).unwrap_or(0));
        }
    }

    fn step(&mut self, step: isize) {
        let stops = self.fields.iter().enumerate().flat_map(|(index, field)| {
            (0..field.choices.len().max(1)).map(move |choice| (index, choice))
        });
        let stops: Vec<_> = stops.collect();
        let here = stops.iter().position(|stop| *stop == self.focus).unwrap_or(0);
        self.focus = *stops.get(here.saturating_add_signed(step)).unwrap_or(&self.focus);
    }

    fn enter(&mut self) -> Outcome<Elicited> {
        let (index, choice) = self.focus;
        if let Some(field) = self.fields.get_mut(index)
            && !field.is_typed()
            && !field.takes_many()
        {
            field.pick(choice, true);
        }
        if index + 1 >= self.fields.len() || self.is_choice_or_words() {
            return self.submit();
        }
        self.enter_field(index + 1);
        Outcome::Open
    }

    fn submit(&mut self) -> Outcome<Elicited> {
        let mut answers = Map::new();
        for (index, field) in self.fields.iter().enumerate() {
            match field.answer() {
                Ok(answer) => answers.extend(answer.map(|answer| (field.name.clone(), answer))),
                Err(needed) => {
                    self.problem = Some(format!("{} needs {needed}.", field.title));
                    self.enter_field(index);
                    return Outcome::Open;
                }
            }
        }
        Outcome::Done(Elicited::Accepted(answers))
    }

    pub(crate) fn view(&self, width: u16, height: u16, theme: &Theme) -> View {
        let mut lines = wrap::plain(&self.message, theme.heading, width);
        lines.extend(self.page.iter().flat_map(|url| wrap::plain(url, theme.link, width)));
        let (mut focus_row, mut column) = (0, None);
        for (index, field) in self.fields.iter().enumerate() {
            lines.extend(wrap::plain(&field.title, theme.accent, width));
            if let Some(description) = field.schema["description"].as_str() {
                lines.extend(wrap::plain(description, theme.dim, width));
            }
            for choice in 0..field.choices.len() {
                let has_focus = self.focus == (index, choice);
                lines.extend(choice_lines(field, choice, has_focus, width, theme));
                if has_focus {
                    focus_row = lines.len().saturating_sub(1);
                }
            }
            if field.is_typed() {
                let has_focus = self.focus.0 == index;
                let margin = Span::styled(MARGIN, if has_focus { theme.prompt } else { theme.dim });
                let typed = field.typed.view(margin, theme.text, width, MOST_TYPED_ROWS);
                if let Some(cursor) = typed.cursor.filter(|_| has_focus) {
                    (focus_row, column) = (lines.len() + usize::from(cursor.y), Some(cursor.x));
                }
                lines.extend(typed.lines);
            }
        }
        if self.fields.is_empty() {
            focus_row = lines.len().saturating_sub(1);
        }
        let room = usize::from(height.saturating_sub(1).max(1));
        let first = (focus_row + 1).saturating_sub(room + self.scrolled);
        let mut lines: Vec<_> = lines.into_iter().skip(first).take(room).collect();
        lines.push(self.footer(first > 0, width, theme));
        lines.truncate(height.into());
        let row = focus_row - first;
        View { lines, cursor: column.filter(|_| row < room).map(|x| position(x.into(), row)) }
    }

    fn footer(&self, has_more_above: bool, width: u16, theme: &Theme) -> Line<'static> {
        if let Some(problem) = &self.problem {
            return Span::styled(wrap::clip(problem, width), theme.error).into();
        }
        let keys = match self.fields.get(self.focus.0) {
            None if self.page.is_some() => "Visit the page, and press Enter",
            Some(field) if field.takes_many() => "Space picks · Enter goes on",
            Some(_) if self.focus.0 + 1 < self.fields.len() && !self.is_choice_or_words() => {
                "Enter goes on"
            }
            _ => "Enter answers",
        };
        let more = if has_more_above { "PageUp shows more · " } else { "" };
        let keys = format!("{more}{keys} · Esc declines");
        Span::styled(wrap::clip(&keys, width), theme.dim).into()
    }
}

/// Wrapped, never clipped: the user has to read what they choose.
fn choice_lines(
    field: &Field,
    index: usize,
    has_focus: bool,
    width: u16,
    theme: &Theme,
) -> Vec<Line<'static>> {
    const INDENT: u16 = 6;
    let choice = &field.choices[index];
    let mark = match (field.takes_many(), choice.is_picked) {
        (true, true) => "[x]",
        (true, false) => "[ ]",
        (false, true) => "(*)",
        (false, false) => "( )",
    };
    let style = if has_focus { theme.selected } else { theme.text };
    let mut margin = Some(Span::styled(format!("{}{mark} ", pointer(has_focus)), style));
    let mut lines = wrap::plain(&choice.label, style, width.saturating_sub(INDENT).max(1));
    for line in &mut lines {
        line.spans.insert(0, margin.take().unwrap_or_else(|| " ".repeat(INDENT.into()).into()));
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn form() -> Form {
        let schema = json!({"required": ["port"], "properties": {
            "port": {"type": "integer", "minimum": 1},
            "tls": {"type": "boolean", "default": false},
            "zones": {"type": "array", "items": {"anyOf": [{"const": "eu", "title": "Europe"}]}},
            "note": {"type": "string"},
        }});
        Form::new(&Elicitation {
            call: None,
            message: "Deploy".into(),
            wanted: Wanted::Form(schema),
        })
    }

    fn press(form: &mut Form, keys: &str) -> Option<Value> {
        let code = |key| if key == '\r' { KeyCode::Enter } else { KeyCode::Char(key) };
        keys.chars().find_map(|key| match form.key(code(key).into()) {
            Outcome::Done(Elicited::Accepted(answers)) => Some(answers.into()),
            _ => None,
        })
    }

    #[test]
    fn answers_have_the_schemas_types() {
        let answers = press(&mut form(), "80\r\r \r\r");
        assert_eq!(answers, Some(json!({"port": 80, "tls": false, "zones": ["eu"]})));
    }

    #[test]
    fn a_bad_answer_goes_back_to_its_field() {
        for (port, needed) in [("", "an answer"), ("1.5", "a whole number"), ("0", "at least 1")] {
            let mut form = form();
            assert_eq!(press(&mut form, &format!("{port}\r\r\r\r")), None);
            assert_eq!((form.focus, form.problem), ((0, 0), Some(format!("port needs {needed}."))));
        }
    }
}
