//! Stored credentials, and the ways to sign in that a vendor allows to other programs.
