//! Which files a computation has read, so that its result can outlive edits to the others.
//!
//! The index notes every access here, so the resolver cannot forget to. A set is one word in which
//! files share bits: it may hold a file that was not read, which only costs a recomputation.
//! The file being edited has a bit to itself, so that typing recomputes no more than it must.

use std::cell::Cell;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Reads(u64);

thread_local!(static NOTED: Cell<u64> = const { Cell::new(0) });

impl Reads {
    pub(crate) const NONE: Self = Self(0);

    /// For what an edit to any file may change.
    pub(crate) const ALL: Self = Self(u64::MAX);

    pub(crate) const EDITED: Self = Self(1 << (u64::BITS - 1));

    pub(crate) fn of_file(number: u32) -> Self {
        Self(1 << (number % (u64::BITS - 1)))
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Counts these as read by whatever this thread is computing.
    pub(crate) fn note(self) {
        NOTED.set(NOTED.get() | self.0);
    }

    /// Gives what `compute` read, which the computation around it has then read too.
    pub(crate) fn during<T>(compute: impl FnOnce() -> T) -> (T, Self) {
        let outer = Self(NOTED.replace(0));
        let result = (compute(), Self(NOTED.get()));
        outer.note();
        result
    }
}
