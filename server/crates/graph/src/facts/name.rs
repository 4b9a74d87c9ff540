//! Identifiers, as the graph compares them.

use serde::{Deserialize, Serialize};

/// An identifier, interned as a 64-bit hash so that files need no shared table.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Name(u64);

impl Name {
    /// Of anonymous definitions, of extensions of every type, and of the global namespace.
    pub(crate) const NONE: Self = Self::of("");
    /// Scopes shared under this name are part of every `ModuleTarget::Tree` around their file.
    pub(crate) const TREE_WIDE: Self = Self::of("/");
    /// The label of a closure that follows a call's parentheses.
    pub(crate) const TRAILING: Self = Self::of("{}");

    /// FNV-1a, which is quick on short text and can run at compile time.
    pub(crate) const fn of(text: &str) -> Self {
        let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
        while index < text.len() {
            hash = (hash ^ text.as_bytes()[index] as u64).wrapping_mul(0x0100_0000_01b3);
            index += 1;
        }
        Self(hash)
    }

    /// The name of the namespace `inner` within this one.
    pub(crate) fn join(self, inner: Self) -> Self {
        Self(self.0.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ inner.0)
    }
}
