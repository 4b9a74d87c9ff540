//! The first run: choosing a model, listing the others, and checking that everything works.

mod dialogue;
mod doctor;
mod error;
mod listing;
mod model;

pub use doctor::Report;
pub use error::SetupError;
pub use listing::Listing;
pub use model::{Manner, Wishes, choose_model};
