//! Why a model could not answer.

/// Its message names the cause and the next step, and is shown to the user as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    pub kind: ProviderErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProviderErrorKind {
    /// No model is chosen, or the chosen one is unknown.
    Setup,
    /// The key is missing or was refused.
    Credentials,
    /// The conversation does not fit the model's window.
    Overflow,
    /// The allowance is spent, and no short wait brings it back.
    Quota,
    /// Throttling, an outage or a broken connection: the same request may succeed later.
    Transient,
    /// The provider refused this request, and would again.
    Rejected,
}
