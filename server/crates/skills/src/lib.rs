//! Skills in the open `SKILL.md` format: finding, listing and installing them.
//!
//! Nothing of a skill is ever run here, and none grants a right. Whatever touches the disk blocks.

mod catalogue;
mod error;
pub mod install;
pub mod listing;
pub mod manage;
pub mod plugin;
mod skill;

pub use catalogue::Catalogue;
pub use error::SkillError;
pub use skill::{Origin, Skill};
