//! Sessions, the turn loop and the permission gate.
