//! Command parsing, rules and child processes.
