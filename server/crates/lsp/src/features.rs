//! One module per request. A feature is a plain function of a [`Snapshot`](crate::snapshot::Snapshot)
//! and the request's parameters. It runs on the index thread and changes nothing.

mod code_lenses;
mod references;

pub(crate) use code_lenses::code_lenses;
pub(crate) use references::references;
