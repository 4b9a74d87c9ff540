//! Other agents, chosen as the model `agent/NAME`. One takes a whole turn, in place of our loop.
//!
//! The conversation stays ours: the agent is told what it has missed, and what it says joins the
//! history. Its process lasts while its memory agrees with that history, and no longer than the
//! session.

mod handover;
mod peer;
mod process;
mod relay;
mod roster;
mod serve;

use std::time::Duration;

use cowrite_config::Mode;
use cowrite_providers::{Message, Part, Usage};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

pub use peer::{Dial, Heard, Peer, PeerCall, PeerError, Respond, Ruling};
pub(crate) use roster::{choices, discover};

use self::process::Process;
use self::relay::Relay;
use crate::desk::Desk;
use crate::error::AgentError;
use crate::log::Entry;
use crate::screen::Moment;
use crate::session::{Conversation, Shared};
use crate::tool::{Cause, ToolError, unless_cancelled};
use crate::turn::Stop;

/// An agent that takes longer over a cancel is ended.
const STOP_WITHIN: Duration = Duration::from_secs(2);

/// The session's agent, between turns.
#[derive(Default)]
struct Idle(Mutex<Option<Process>>);

/// The name of the agent that is to take the next turn, if that is not ourselves.
pub(crate) fn chosen(session: &Shared) -> Option<String> {
    roster::name_in(&session.choices().model?, &session.settings()).map(Into::into)
}

/// False for a model's id, and an error for an agent that is neither set up nor installed.
pub(crate) fn is_usable(id: &str, session: &Shared) -> Result<bool, AgentError> {
    let found = roster::name_in(id, &session.settings()).map(|name| roster::find(name, session));
    Ok(found.transpose()?.is_some())
}

pub(crate) async fn run(
    name: &str,
    conversation: &mut Conversation,
    news: Vec<Part>,
    cancel: &CancellationToken,
) -> Result<Stop, AgentError> {
    let desk = Desk::new(&conversation.shared, cancel);
    if desk.mode() == Mode::Chat {
        return Err(AgentError::Invalid(format!(
            "Chat mode cannot keep `agent/{name}` out of the project. Choose a model, or another mode."
        )));
    }
    if !news.is_empty() {
        conversation.record(Entry::Message(Message::User { parts: news }));
    }
    conversation.check_surroundings(cancel).await?;
    conversation.shared.recorder.sync().await?;

    let (idle, messages) = (desk.state::<Idle>(), &conversation.history.messages);
    let kept = idle.0.lock().await.take();
    // After a rewind or a summary, it would remember what the conversation no longer holds.
    let kept = kept.filter(|it| it.name == name && messages.starts_with(&it.known));
    let mut process = match kept {
        Some(process) => process,
        None => {
            let Some(started) = cancel.run_until_cancelled(Process::start(name, &desk)).await
            else {
                return Ok(Stop::Cancelled);
            };
            started.inspect(|_| desk.notice(caveat(name)))?
        }
    };
    process.peer.prompt(prompt(&messages[process.known.len()..]));
    process.served.allowed.clear();

    let relay = Relay::new(desk.session.clone());
    let mut turn = Turn {
        process,
        relay,
        desk: &desk,
        cost: None,
        is_out_of_step: false,
        has_finished: false,
    };
    let outcome = turn.follow().await;
    let Turn { mut process, relay, cost, is_out_of_step, has_finished, .. } = turn;
    if let Some(total) = cost.filter(|total| *total > process.cost) {
        desk.session.spend(format!("agent/{name}"), Usage::default(), Some(total - process.cost));
        process.cost = total;
    }
    let is_whole = outcome.as_ref().is_ok_and(|stop| *stop != Stop::Cancelled);
    for message in relay.into_messages(name, is_whole) {
        conversation.record(Entry::Message(message));
    }
    conversation.show_notices();
    let outcome = match outcome {
        Ok(stop) => Ok(stop),
        Err(PeerError::Failed(message)) => Err(process::failure(name, &message)),
        Err(error) => return Err(process.end(error).await),
    };
    if matches!(outcome, Ok(Stop::Refusal)) {
        conversation.forget_turn();
    }
    if !is_out_of_step {
        process.known = conversation.history.messages.clone();
        *idle.0.lock().await = Some(process);
    }
    if has_finished
        && let Err(objection) = desk.screen(Moment::Finish).await
        && !cancel.is_cancelled()
    {
        return Box::pin(run(name, conversation, vec![Part::text(objection)], cancel)).await;
    }
    outcome
}

fn caveat(name: &str) -> String {
    format!(
        "`agent/{name}` is a separate program, with all of your rights. What it asks to read, write \
         or run goes by this session's mode and rules. What it does without asking, Cowrite cannot \
         stop, sandbox or undo."
    )
}

/// The user's latest message as it is, after a summary of whatever else is new to the agent.
fn prompt(missed: &[Message]) -> Vec<Part> {
    let (earlier, latest) = match missed.split_last() {
        Some((Message::User { parts }, earlier)) => (earlier, parts.clone()),
        _ => (missed, vec![Part::text("Continue.")]),
    };
    handover::write(earlier).into_iter().chain(latest).collect()
}

struct Turn<'a> {
    process: Process,
    relay: Relay,
    desk: &'a Desk,
    cost: Option<f64>,
    /// It never confirmed a cancel, so it may still be at work.
    is_out_of_step: bool,
    /// It ended the turn by itself.
    has_finished: bool,
}

impl Turn<'_> {
    async fn follow(&mut self) -> Result<Stop, PeerError> {
        let desk = self.desk;
        let seconds = desk.settings().limits.time_s.map_or(u64::MAX, u64::from);
        let mut out_of_time = std::pin::pin!(sleep(Duration::from_secs(seconds)));
        let (stop, notice) = loop {
            let heard = tokio::select! {
                biased;
                () = desk.cancelled().cancelled() => break (Stop::Cancelled, None),
                () = &mut out_of_time => {
                    let notice = format!("Stopped after {seconds} s (`limits.time_s`). Say \"continue\" to go on.");
                    break (Stop::TimeLimit, Some(notice));
                }
                heard = self.process.peer.hear() => heard?,
            };
            if let Heard::End(stop) = heard {
                self.has_finished = stop == Stop::Done;
                return Ok(stop);
            }
            if self.serve(heard).await == Some(Cause::Rejected) {
                break (Stop::Done, Some("Stopped. Tell me why, or what to do instead.".into()));
            }
        };
        self.process.peer.cancel();
        self.is_out_of_step = !matches!(timeout(STOP_WITHIN, self.wind_down()).await, Ok(Ok(())));
        self.relay.end_message();
        notice.into_iter().for_each(|notice| desk.notice(notice));
        Ok(stop)
    }

    /// Gives the cause, if a request was not granted.
    async fn serve(&mut self, heard: Heard) -> Option<Cause> {
        let (served, relay, desk) = (&mut self.process.served, &mut self.relay, self.desk);
        let cancel = desk.cancelled();
        match heard {
            Heard::Read(path, respond) => {
                answer(respond, unless_cancelled(cancel, served.read(&path, relay, desk)).await)
            }
            Heard::Write { path, text, respond } => {
                answer(respond, served.write(&path, text, relay, desk).await)
            }
            Heard::Permission(call, respond) => {
                let refusal =
                    unless_cancelled(cancel, served.permit(&call, relay, desk)).await.err();
                respond(match &refusal {
                    None => Ruling::Allowed,
                    Some(_) if cancel.is_cancelled() => Ruling::Cancelled,
                    Some(refusal) => {
                        // The protocol has no room for a reason, so only the user learns it.
                        if refusal.cause == Cause::Failed {
                            desk.notice(format!("{}: {}", call.title, refusal.message));
                        }
                        Ruling::Refused
                    }
                });
                refusal.map(|refusal| refusal.cause)
            }
            news => {
                self.watch(news);
                None
            }
        }
    }

    /// Shows news, and grants nothing.
    fn watch(&mut self, heard: Heard) {
        const STOPPED: &str = "The turn has been stopped.";
        match heard {
            Heard::Text(text) => self.relay.say(&text, false),
            Heard::Thought(text) => self.relay.say(&text, true),
            Heard::Call(call) => _ = self.relay.draw(call),
            Heard::Tasks(tasks) => self.desk.session.set_tasks(tasks),
            Heard::Cost(total) => self.cost = Some(total),
            Heard::Read(_, respond) => respond(Err(STOPPED.into())),
            Heard::Write { respond, .. } => respond(Err(STOPPED.into())),
            Heard::Permission(_, respond) => respond(Ruling::Cancelled),
            Heard::End(_) => {}
        }
    }

    async fn wind_down(&mut self) -> Result<(), PeerError> {
        loop {
            match self.process.peer.hear().await? {
                Heard::End(_) => return Ok(()),
                heard => self.watch(heard),
            }
        }
    }
}

fn answer<T>(respond: Respond<Result<T, String>>, outcome: Result<T, ToolError>) -> Option<Cause> {
    let cause = outcome.as_ref().err().map(|error| error.cause);
    respond(outcome.map_err(|error| error.message));
    cause
}
