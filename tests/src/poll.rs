//! Waiting for what sends no event, such as a change on the disk or on a screen.

use std::thread;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `is_met`, and says whether that came within `limit`.
pub(crate) fn poll(limit: Duration, mut is_met: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !is_met() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(INTERVAL);
    }
    true
}

#[track_caller]
pub fn eventually(what: &str, is_met: impl FnMut() -> bool) {
    assert!(poll(PATIENCE, is_met), "this never happened: {what}");
}
