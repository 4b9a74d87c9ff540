//! The first run: choosing a model, connecting editors, and checking that everything works.

mod dialogue;
mod doctor;
mod editors;
mod error;
mod listing;
mod model;

pub use doctor::Report;
pub use editors::{Action, Editor, connect_editor, offer_editors};
pub use error::SetupError;
pub use listing::Listing;
pub use model::{Manner, Wishes, choose_model};
