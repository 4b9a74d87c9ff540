//! The requests, by family. A feature is a plain function of a [`Snapshot`](crate::snapshot::Snapshot)
//! and the request's parameters. It runs on the index thread and changes nothing.

mod code_lenses;
mod hierarchy;
mod hover;
mod navigation;
mod reach;
mod symbols;

pub(crate) use code_lenses::code_lenses;
pub(crate) use hierarchy::{
    incoming_calls, outgoing_calls, prepare_calls, prepare_types, subtypes, supertypes,
};
pub(crate) use hover::hover;
pub(crate) use navigation::{definition, implementation, references};
pub(crate) use reach::{Reach, code_actions, reached};
pub(crate) use symbols::{document_symbols, flat_document_symbols, workspace_symbols};
