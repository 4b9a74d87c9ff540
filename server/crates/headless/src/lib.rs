//! The front end for scripts. It never waits for a person.
