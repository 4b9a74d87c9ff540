//! What may be shown of a stored credential.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Status {
    pub provider: String,
    pub kind: Kind,
    /// Usually an email address.
    pub account: Option<String>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Key,
    Oauth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Keychain,
    File,
}

/// Leaves out the provider, which the reader has beside it.
impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match self.place {
            Place::Keychain => "the keychain",
            Place::File => "the credentials file",
        };
        match (self.kind, &self.account) {
            (Kind::Key, _) => write!(formatter, "a key, kept in {place}"),
            (Kind::Oauth, None) => write!(formatter, "signed in, kept in {place}"),
            (Kind::Oauth, Some(name)) => write!(formatter, "signed in as {name}, kept in {place}"),
        }
    }
}
