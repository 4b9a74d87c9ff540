//! Line-end styles. Editors and models speak LF, whatever the file holds.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnds {
    /// Also the style of a text without any line end.
    Lf,
    CrLf,
    Mixed,
}

impl LineEnds {
    pub fn of(text: &str) -> Self {
        match text.matches("\r\n").count() {
            0 => Self::Lf,
            count if count == text.matches('\n').count() => Self::CrLf,
            _ => Self::Mixed,
        }
    }

    /// Gives `text` this style. `Mixed` is no style to convert to, and leaves it as it is.
    pub fn convert(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Lf if text.contains("\r\n") => text.replace("\r\n", "\n").into(),
            Self::CrLf => Self::Lf.convert(text).replace('\n', "\r\n").into(),
            Self::Lf | Self::Mixed => text.into(),
        }
    }
}
