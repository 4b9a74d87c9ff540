//! What ends a turn that the model would go on with: its steps, time and cost, and going in circles.
//!
//! All are judged between steps, so no edit or command is cut short.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::desk::Desk;
use crate::turn::Stop;

const DEFAULT_STEPS: u32 = 500;
/// The longest cycle of steps that counts as going in circles.
const REMEMBERED_STEPS: usize = 8;
const WARN_AFTER_REPEATS: u32 = 2;
const STOP_AFTER_REPEATS: u32 = 4;
/// Calls that take this long are waiting for something, which is no reason to stop.
const WAITING: Duration = Duration::from_secs(5);

const WARNING: &str = "<note>You are repeating calls and getting the same results. Try another \
                       way, or tell the user what blocks you.</note>";

pub(crate) struct Meter {
    steps: u32,
    started: Instant,
    cost_before: f64,
    /// None once the user has been told that the limit on cost cannot hold.
    unpriced_before: Option<u64>,
    recent: VecDeque<u64>,
    /// Steps in a row that brought nothing new.
    repeats: u32,
}

impl Meter {
    pub(crate) fn start(desk: &Desk) -> Self {
        let (started, cost_before) = (Instant::now(), cost(desk).unwrap_or_default());
        let unpriced_before = Some(unpriced_requests(desk));
        Self {
            steps: 0,
            started,
            cost_before,
            unpriced_before,
            recent: VecDeque::new(),
            repeats: 0,
        }
    }

    pub(crate) fn is_first_step(&self) -> bool {
        self.steps == 1
    }

    /// Counts a step, or tells the user why there will be no more.
    pub(crate) fn next_step(&mut self, desk: &Desk) -> Result<(), Stop> {
        let limits = desk.settings().limits;
        let spent = cost(desk).map(|cost| cost - self.cost_before);
        let (stop, why) = if self.repeats >= STOP_AFTER_REPEATS {
            (Stop::Repeating, "because the model keeps repeating the same calls".into())
        } else if self.steps >= limits.steps.map_or(DEFAULT_STEPS, u32::from) {
            (Stop::StepLimit, format!("after {} steps (`limits.steps`)", self.steps))
        } else if let Some(seconds) = limits.time_s
            && self.started.elapsed().as_secs() >= seconds.get()
        {
            (Stop::TimeLimit, format!("after {seconds} s (`limits.time_s`)"))
        } else if let Some(spent) =
            spent.filter(|&spent| limits.cost_usd.is_some_and(|most| spent >= most))
        {
            (Stop::CostLimit, format!("after spending ${spent:.2} (`limits.cost_usd`)"))
        } else {
            let is_blind = |before: &mut u64| spent.is_none() || unpriced_requests(desk) > *before;
            if limits.cost_usd.is_some()
                && self.steps > 0
                && self.unpriced_before.take_if(is_blind).is_some()
            {
                let unknown = "`limits.cost_usd` cannot hold, as a model's price is unknown. \
                               `/cost` names it. Give its `price` in your settings.";
                desk.notice(unknown);
            }
            self.steps += 1;
            return Ok(());
        };
        desk.notice(format!("Stopped {why}. Say \"continue\" to go on."));
        Err(stop)
    }

    /// Takes the fingerprint of a step's calls and results, and may give the model a warning.
    pub(crate) fn note_calls(&mut self, fingerprint: u64, took: Duration) -> Option<&'static str> {
        let is_repeat = took < WAITING && self.recent.contains(&fingerprint);
        self.repeats = if is_repeat { self.repeats + 1 } else { 0 };
        self.recent.push_front(fingerprint);
        self.recent.truncate(REMEMBERED_STEPS);
        (self.repeats == WARN_AFTER_REPEATS).then_some(WARNING)
    }
}

/// Of the whole family, so that sub-agents working at once share one limit.
fn cost(desk: &Desk) -> Option<f64> {
    desk.session.root().recorder.trail().ledger.cost()
}

fn unpriced_requests(desk: &Desk) -> u64 {
    desk.session.root().recorder.trail().ledger.unpriced_requests()
}
