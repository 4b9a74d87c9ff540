//! The chat for a terminal that cannot move its cursor: whole lines in, whole lines out.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use cowrite_agent::{AgentError, Answer};
use cowrite_secrets::harmless;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use crate::approval::{Approval, STILLNESS};
use crate::host::Request;
use crate::screen::{ring, send};
use crate::talk::Talk;
use crate::theme::Theme;
use crate::tty::{self, Signals};
use crate::{ChatError, Exit, Start};

/// Far more than a terminal lets anyone type. A longer line ends the input.
const MAX_LINE_BYTES: u64 = 4 << 20;

struct Question {
    approval: Approval,
    reply: oneshot::Sender<Answer>,
    /// Until then, a line was typed ahead, and is a message.
    listens_at: Option<Instant>,
}

pub(crate) async fn run(start: Start, theme: Theme) -> Result<Exit, ChatError> {
    let opening = start.opening.clone();
    let mut talk = Talk::new(start, theme, tty::size().0.saturating_sub(1).max(1));
    talk.open(&opening).await.map_err(|error| match &error {
        AgentError::SessionInUse(id) => {
            AgentError::Invalid(format!("{error} Or go on with a copy: `cowrite --fork {id}`."))
        }
        _ => error,
    })?;
    let exit = converse(&mut talk).await;
    talk.close().await;
    let printed = print(&mut talk);
    Ok(exit.and_then(|exit| printed.map(|_| exit))?)
}

async fn converse(talk: &mut Talk) -> io::Result<Exit> {
    let (mut signals, mut typed) = (Signals::listen()?, typed_lines());
    let mut question: Option<Question> = None;
    // Sub-agents may ask at the same time.
    let mut waiting = VecDeque::new();
    let mut has_prompted = false;
    loop {
        question.take_if(|question| question.reply.is_closed());
        while question.is_none()
            && let Some(request) = waiting.pop_front()
        {
            question = Question::open(request, talk);
        }
        has_prompted &= !print(talk)?;
        if !talk.is_busy() && !has_prompted {
            send("\n> ")?;
            has_prompted = true;
        }
        let listens_at = question.as_ref().and_then(|question| question.listens_at);
        tokio::select! {
            biased;
            signal = signals.next() => match signal {
                tty::INTERRUPT if talk.is_busy() => talk.cancel(),
                signal => return Ok(Exit::Signal(signal)),
            },
            line = typed.recv() => {
                has_prompted = false;
                match line.as_deref().map(str::trim) {
                    None | Some("/quit" | "/exit") => return Ok(Exit::Quit),
                    Some("") => {}
                    Some(line) => match question.take_if(|it| it.listens_at.is_none()) {
                        Some(question) => question.answer(line),
                        None => talk.send(line).unwrap_or_else(|error| talk.transcript.fail(&error)),
                    },
                }
            }
            Some(message) = talk.inbox.recv() => waiting.extend(talk.receive(message)),
            () = sleep_until(listens_at.unwrap_or_else(Instant::now)), if listens_at.is_some() => {
                question.iter_mut().try_for_each(Question::listen)?;
                if talk.start.settings.terminal.bell {
                    ring()?;
                }
            }
        }
    }
}

impl Question {
    /// Prints what is asked, if it is a permission that the agent still waits for.
    fn open(request: Request, talk: &mut Talk) -> Option<Self> {
        let Request::Permission(request, reply) = request else { return None };
        if reply.is_closed() {
            return None;
        }
        let line_count = talk.transcript.propose(&request);
        let approval = Approval::new(request, line_count);
        Some(Self { approval, reply, listens_at: Some(Instant::now() + STILLNESS) })
    }

    fn listen(&mut self) -> io::Result<()> {
        tty::discard_typing();
        self.listens_at = None;
        for reply in self.approval.replies("") {
            send(&format!("  {}  {}\n", reply.letter, harmless(&reply.label)))?;
        }
        send("Enter a letter, or a reason to reject it: ")
    }

    fn answer(self, line: &str) {
        let mut replies = self.approval.replies("").into_iter();
        let chosen = replies.find(|reply| line.chars().eq([reply.letter]));
        let answer = chosen.map_or(Answer::Reject { reason: Some(line.into()) }, |it| it.answer);
        // The turn may just have been cancelled.
        let _ = self.reply.send(answer);
    }
}

/// Says whether there was anything to print.
fn print(talk: &mut Talk) -> io::Result<bool> {
    let lines = talk.transcript.take_settled();
    let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
    send(&harmless(&text))?;
    Ok(!lines.is_empty())
}

fn typed_lines() -> mpsc::UnboundedReceiver<String> {
    let (sender, receiver) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        let next = || {
            let mut line = Vec::new();
            let count = (&mut stdin).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok()? as u64;
            // Backspace leaves half of a character where the terminal erases by bytes.
            (1..MAX_LINE_BYTES)
                .contains(&count)
                .then(|| String::from_utf8_lossy(&line).into_owned())
        };
        std::iter::from_fn(next).try_for_each(|line| sender.send(line))
    });
    receiver
}
