//! Stored credentials, and the ways to sign in that a vendor allows to other programs.
//!
//! [`Credentials`] is the store. [`SignIn`] fills it through a browser, and [`terminal`] holds that
//! conversation on stdin and stderr. `oauth` has the parts that know no vendor.

mod chatgpt;
mod credentials;
mod error;
mod file;
mod keychain;
mod oauth;
mod openrouter;
mod server;
mod sign_in;
mod status;
pub mod terminal;

pub use credentials::Credentials;
pub use error::AuthError;
pub use sign_in::{Route, SignIn};
pub use status::{Kind, Place, Status};
