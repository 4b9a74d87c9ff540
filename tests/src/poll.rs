//! Waiting for what sends no event, such as a change on the disk or on a screen.

use std::thread;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(50);
const PATIENCE: Duration = Duration::from_secs(60);

/// Polls until `is_met`, and says whether that came within `limit`.
pub(crate) fn poll(limit: Duration, is_met: impl FnMut() -> bool) -> bool {
    poll_every(INTERVAL, limit, is_met)
}

fn poll_every(interval: Duration, limit: Duration, mut is_met: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + limit;
    while !is_met() {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(interval);
    }
    true
}

#[track_caller]
pub fn eventually(what: &str, is_met: impl FnMut() -> bool) {
    eventually_every(what, INTERVAL, is_met);
}

/// For a test that must act within moments of the change.
#[track_caller]
pub fn eventually_every(what: &str, interval: Duration, is_met: impl FnMut() -> bool) {
    assert!(poll_every(interval, PATIENCE, is_met), "this never happened: {what}");
}
