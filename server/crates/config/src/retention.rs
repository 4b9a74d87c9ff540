//! `[retention]`: for how many days what nobody uses is kept. `None` is for ever.

use std::num::NonZeroU16;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, expecting = "a table")]
pub struct RetentionSettings {
    pub sessions_days: Option<NonZeroU16>,
    pub journals_days: Option<NonZeroU16>,
    pub caches_days: NonZeroU16,
}

impl Default for RetentionSettings {
    fn default() -> Self {
        const CACHES_DAYS: NonZeroU16 = NonZeroU16::new(30).expect("30 is not zero");
        Self { sessions_days: None, journals_days: None, caches_days: CACHES_DAYS }
    }
}
