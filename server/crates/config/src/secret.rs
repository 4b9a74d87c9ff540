//! A credential that cannot be printed by accident.

use std::fmt;

use crate::redact;

/// Has no `Display` and no `Serialize`, and its `Debug` hides the value.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// `None` for a blank value. White space around a pasted key is dropped.
    /// From now on [`redact`] hides the value, throughout the process.
    pub fn new(value: &str) -> Option<Self> {
        let value = value.trim();
        redact::learn(value);
        (!value.is_empty()).then(|| Self(value.to_owned()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// Removes the secret from text that came from elsewhere, such as a server's error.
    pub fn redact(&self, text: &str) -> String {
        // Local servers are given placeholders such as "x", which would match ordinary words.
        const SHORTEST_REAL_KEY: usize = 6;
        if self.0.len() < SHORTEST_REAL_KEY {
            return text.to_owned();
        }
        text.replace(&self.0, "[key]")
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
