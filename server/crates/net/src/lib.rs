//! The ways out of this machine that several crates share: HTTP clients, and the user's browser.

mod answer;
mod browser;
mod client;

pub use answer::{body_within, innermost, root_cause};
pub use browser::open_in_browser;
pub use client::{BadRoute, Route, client_builder, is_loopback};
