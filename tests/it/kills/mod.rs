//! What a SIGKILL may and may not cost: a seeded run of kills, and changes cut at a chosen file.

mod aftermath;
mod patches;
mod random;
mod strike;
mod undo;
