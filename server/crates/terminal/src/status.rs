//! The status line: model, mode, context and cost.

use cowrite_agent::{Choices, Effort, Event, Mode};
use ratatui::text::{Line, Span};

use crate::calls::Pen;
use crate::wrap;

const CROWDED_PERCENT: u64 = 80;
const SEPARATOR: &str = " · ";

/// What a session has used.
#[derive(Default)]
pub(crate) struct Meter {
    context_percent: Option<u64>,
    cost: Option<f64>,
}

impl Meter {
    pub(crate) fn apply(&mut self, event: &Event) {
        match event {
            Event::Usage { tokens, window, total_cost, .. } => {
                self.context_percent = (tokens.context() * 100).checked_div(*window);
                self.cost = total_cost.or(self.cost);
            }
            Event::Spent { cost: Some(cost), .. } => *self.cost.get_or_insert(0.0) += cost,
            _ => {}
        }
    }

    /// Where it is narrow, the model's name is cut, and then the figures go. The mode stays.
    pub(crate) fn line(&self, choices: &Choices, pen: Pen<'_>) -> Line<'static> {
        const SHORTEST_NAME: usize = 12;
        let theme = pen.theme;
        let of_mode = match choices.mode {
            Mode::Ask => theme.dim,
            Mode::Unrestricted => theme.error,
            Mode::AcceptEdits | Mode::Auto => theme.warning,
            Mode::Plan | Mode::Chat => theme.accent,
        };
        let mut parts = vec![Span::styled(choices.mode.id(), of_mode)];
        parts.extend(self.context_percent.map(|percent| {
            let style = if percent < CROWDED_PERCENT { theme.dim } else { theme.warning };
            Span::styled(format!("{percent}% context"), style)
        }));
        parts.extend(self.cost.map(|cost| {
            let decimals = if cost < 0.1 { 3 } else { 2 };
            Span::styled(format!("${cost:.decimals$}"), theme.dim)
        }));
        let room = |parts: &[Span<'_>]| {
            let taken: usize = parts.iter().map(|it| it.width() + SEPARATOR.chars().count()).sum();
            usize::from(pen.width).saturating_sub(taken + 2)
        };
        while parts.len() > 1 && room(&parts) < SHORTEST_NAME {
            parts.pop();
        }
        if room(&parts) == 0 {
            return Line::styled(wrap::clip(choices.mode.id(), pen.width), of_mode);
        }
        let mut model = choices.model.clone().unwrap_or_else(|| "no model".into());
        if choices.effort != Effort::Default {
            model = format!("{model} ({})", choices.effort.id());
        }
        let model = wrap::clip(&model, u16::try_from(room(&parts)).unwrap_or(pen.width));
        let mut spans = vec![Span::raw("  "), Span::styled(model, theme.dim)];
        spans.extend(parts.into_iter().flat_map(|it| [Span::styled(SEPARATOR, theme.dim), it]));
        Line::from(spans)
    }
}
