//! What the model is told of a command: its new output, then notes in brackets.

use std::fmt::Display;

use cowrite_agent::{ToolError, ToolOutput};
use cowrite_shell::{Ending, Excerpt, Job, Until};

pub(crate) struct Report {
    text: String,
    is_failure: bool,
}

impl Report {
    /// Takes the job's unread output. Look at its ending first, or its last words may be missed.
    pub(crate) fn new(job: &Job) -> Self {
        let Excerpt { text, kept } = job.take_output();
        let report = Self { text, is_failure: false };
        match kept {
            Some(kept) => report.note(kept),
            None => report,
        }
    }

    pub(crate) fn note(mut self, note: impl Display) -> Self {
        let separator = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        self.text += &format!("{separator}[{note}]");
        self
    }

    pub(crate) fn failure(self, note: impl Display) -> Self {
        Self { is_failure: true, ..self.note(note) }
    }

    pub(crate) fn ending(self, ending: &Ending) -> Self {
        match ending {
            Ending::Exited { code: 0, .. } | Ending::Stopped => self.note(ending),
            Ending::Exited { blocked: Some(blocked), .. } => self.failure(ending).note(blocked),
            _ => self.failure(ending),
        }
    }

    pub(crate) fn waited(self, until: &Until, is_met: bool) -> Self {
        match until {
            Until::Match(pattern) if !is_met => self.failure(format!("Nothing matched {pattern}")),
            _ => self,
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }

    pub(crate) fn finish(self) -> Result<ToolOutput, ToolError> {
        if self.is_failure {
            Err(ToolError::new(self.text))
        } else {
            Ok(ToolOutput::text(self.text))
        }
    }
}
