//! The styles that the chat draws with. No meaning rests on colour alone, so each may be plain.

mod file;

use std::env;

use cowrite_config::{ConfigError, Dirs, Settings};
use ratatui::style::{Color, Modifier, Style};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Theme {
    pub text: Style,
    pub dim: Style,
    pub accent: Style,
    pub prompt: Style,
    pub code: Style,
    pub heading: Style,
    pub link: Style,
    pub added: Style,
    pub removed: Style,
    pub error: Style,
    pub warning: Style,
    pub success: Style,
    pub selected: Style,
    pub keyword: Style,
    pub string: Style,
    pub number: Style,
    pub comment: Style,
    pub function: Style,
    pub type_name: Style,
}

const PLAIN: Style = Style::new();
const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
const FAINT: Style = PLAIN.add_modifier(Modifier::DIM);
const ITALIC: Style = PLAIN.add_modifier(Modifier::ITALIC);
const UNDERLINED: Style = PLAIN.add_modifier(Modifier::UNDERLINED);
const REVERSED: Style = BOLD.add_modifier(Modifier::REVERSED);

impl Theme {
    pub(crate) fn load(settings: &Settings, dirs: &Dirs) -> Result<Self, ConfigError> {
        let theme = match &settings.terminal.theme {
            Some(name) => Self::built_in(name).map_or_else(|| file::load(name, dirs), Ok)?,
            None => Self::for_background(),
        };
        let is_colourless = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        Ok(if is_colourless { Self::colourless() } else { theme })
    }

    fn built_in(name: &str) -> Option<Self> {
        match name {
            "dark" => Some(Self::dark()),
            "light" => Some(Self::light()),
            "high-contrast" => Some(Self::high_contrast()),
            _ => None,
        }
    }

    /// Asking the terminal for its background would hold up the first frame, so only its
    /// `COLORFGBG` is read.
    fn for_background() -> Self {
        let colours = env::var("COLORFGBG").unwrap_or_default();
        let is_light = matches!(colours.rsplit(';').next(), Some("7" | "15"));
        if is_light { Self::light() } else { Self::dark() }
    }

    /// In the terminal's own palette, so that it is also legible on most light backgrounds.
    fn dark() -> Self {
        let grey = PLAIN.fg(Color::Indexed(245));
        let hues = [
            Color::Red,
            Color::Green,
            Color::Yellow,
            Color::LightBlue,
            Color::Magenta,
            Color::Cyan,
        ];
        Self::coloured(hues, grey)
    }

    fn light() -> Self {
        Self::coloured([124, 22, 94, 25, 90, 24].map(Color::Indexed), PLAIN.fg(Color::Indexed(241)))
    }

    /// For a dark background: the brightest colours, and nothing faint.
    fn high_contrast() -> Self {
        let theme = Self::coloured([210, 46, 226, 117, 219, 51].map(Color::Indexed), PLAIN);
        Self { text: PLAIN.fg(Color::Indexed(231)), selected: REVERSED, ..theme }
    }

    fn coloured(hues: [Color; 6], dim: Style) -> Self {
        let [red, green, yellow, blue, magenta, cyan] = hues.map(|hue| PLAIN.fg(hue));
        Self {
            text: PLAIN,
            dim,
            accent: cyan,
            prompt: cyan.patch(BOLD),
            code: cyan,
            heading: BOLD,
            link: blue.patch(UNDERLINED),
            added: green,
            removed: red,
            error: red.patch(BOLD),
            warning: yellow,
            success: green,
            selected: cyan.patch(BOLD),
            keyword: magenta,
            string: green,
            number: yellow,
            comment: dim.patch(ITALIC),
            function: blue,
            type_name: cyan,
        }
    }

    pub(crate) fn colourless() -> Self {
        Self {
            text: PLAIN,
            dim: FAINT,
            accent: BOLD,
            prompt: BOLD,
            code: BOLD,
            heading: BOLD,
            link: UNDERLINED,
            added: PLAIN,
            removed: PLAIN,
            error: BOLD,
            warning: BOLD,
            success: PLAIN,
            selected: REVERSED,
            keyword: BOLD,
            string: PLAIN,
            number: PLAIN,
            comment: FAINT,
            function: PLAIN,
            type_name: PLAIN,
        }
    }
}
