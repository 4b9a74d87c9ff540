//! The test kit: an isolated world, a scripted model server, and fake editors that drive the real
//! binary. `docs/testing.md` shows how to write a test with it.

pub mod acp;
pub mod authorisation;
pub mod bench;
mod cli;
mod codex;
#[cfg(target_os = "linux")]
pub mod disk;
pub mod editors;
pub mod fuzz;
pub mod lsp;
pub mod mcp;
pub mod memory;
pub mod model;
pub mod otlp;
pub mod poll;
pub mod protected;
#[cfg(unix)]
pub mod terminal;
mod world;

pub use cli::valid_json;
pub use codex::codex_settings;
pub use world::{World, binary};

/// Asserts that a text contains another, and shows the whole text if it does not.
#[macro_export]
macro_rules! assert_contains {
    ($text:expr, $part:expr $(,)?) => {
        // `match` keeps temporaries alive.
        match (&$text, &$part) {
            (text, part) => {
                let (text, part): (&str, &str) = (text.as_ref(), part.as_ref());
                assert!(text.contains(part), "{part:?} is not in:\n{text}");
            }
        }
    };
}
