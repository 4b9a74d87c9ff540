//! The slash commands that need the terminal, and their pickers. All others go to the agent.

use cowrite_agent::{
    AgentError, Choice, CommandInfo, Effort, Opening, SessionSummary, describe_mode,
};

use super::Chat;
use crate::picker::{Item, Picker};
use crate::{ChatError, Exit, markdown, screen};

const OWN: [(&str, &str); 5] = [
    ("new", "Start a new session"),
    ("fork", "Go on with a copy of this session"),
    ("copy", "Copy the last reply"),
    ("keys", "List the keys"),
    ("quit", "Leave the chat"),
];

const KEYS: &str = "\
- `Enter` sends, or steers a running turn. `Tab` queues for after it.
- `Ctrl-J` adds a line. `Ctrl-G` opens your editor. `Ctrl-R` searches your history.
- `Esc` cancels. `Shift-Tab` changes the mode. `Ctrl-O` shows folded output.
- `/` begins a command, `@` a file, and `!` a shell command.
- `Ctrl-L` clears the screen. `Ctrl-Z` suspends. `Ctrl-D` quits.";

/// What a picker's value is for.
pub(super) enum Purpose {
    /// `model`, `mode` or `effort`.
    Option(String),
    Resume,
    /// With the error that stands if the user wants no copy.
    Fork(AgentError),
}

pub(super) fn with_own(mut commands: Vec<CommandInfo<String>>) -> Vec<CommandInfo<String>> {
    commands.retain(|command| OWN.iter().all(|(name, _)| command.name != *name));
    commands.extend(
        OWN.map(|(name, description)| CommandInfo { name, description, hint: None }.into()),
    );
    commands
}

fn item(value: &str, label: &str, detail: &str) -> Item {
    Item { value: value.into(), label: label.into(), detail: detail.into() }
}

impl Chat {
    pub(super) async fn submit(&mut self, text: String) -> Result<(), ChatError> {
        match text.trim_end() {
            "" => {}
            "/quit" | "/exit" => self.exit = Some(Exit::Quit),
            "/copy" => self.copy()?,
            "/keys" => {
                let transcript = &mut self.talk.transcript;
                transcript.print(markdown::render(KEYS, transcript.width, &transcript.theme));
            }
            command @ ("/model" | "/mode" | "/effort") => self.offer_option(&command[1..]),
            "/new" | "/fork" | "/resume" if self.talk.is_busy() => self.talk.queued.push_back(text),
            "/new" => self.open(Opening::New).await?,
            "/fork" => {
                let id = self.talk.id().map(|id| id.to_string()).unwrap_or_default();
                self.open(Opening::Fork(id)).await?;
            }
            "/resume" => self.offer_sessions().await,
            prompt => {
                if let Err(error) = self.talk.send(prompt) {
                    self.talk.transcript.fail(&error);
                    self.take_back(text);
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self) -> Result<(), ChatError> {
        let reply = &self.talk.transcript.last_reply;
        if reply.is_empty() {
            self.hint = Some("There is no reply to copy yet");
            return Ok(());
        }
        self.hint = Some("Sent the last reply to your terminal's clipboard");
        // It may well be pasted into a shell.
        Ok(screen::copy(&cowrite_secrets::harmless(reply))?)
    }

    fn offer_option(&mut self, option: &str) {
        let Some(menu) = &self.talk.menu else { return };
        let (title, items, current) = match option {
            "model" => {
                let items = menu.models.iter().map(|it| item(&it.id, &it.id, &it.summary));
                ("Model", items.collect(), menu.current.model.as_deref())
            }
            "mode" => {
                let items =
                    menu.modes.iter().map(|&it| item(it.id(), it.id(), describe_mode(it).1));
                ("Mode", items.collect(), Some(menu.current.mode.id()))
            }
            _ => {
                let items = Effort::ALL.iter().map(|it| item(it.id(), it.id(), ""));
                ("Effort", items.collect(), Some(menu.current.effort.id()))
            }
        };
        self.picker = Some((Picker::new(title, items, current), Purpose::Option(option.into())));
    }

    async fn offer_sessions(&mut self) {
        let (open, cwd) = (self.talk.id(), self.talk.start.cwd.clone());
        let wanted = move |it: &SessionSummary| {
            Some(it.id) != open && it.title.is_some() && it.is_of_project(&cwd)
        };
        let sessions = match self.talk.start.agent.list(None, wanted).await {
            Ok(page) => page.sessions,
            Err(error) => return self.talk.transcript.fail(&error),
        };
        if sessions.is_empty() {
            self.hint = Some("This project has no other session");
            return;
        }
        let items = sessions.iter().map(|it| {
            let when =
                it.updated.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %R %Z").to_string();
            item(&it.id.to_string(), it.title.as_deref().unwrap_or_default(), &when)
        });
        self.picker = Some((Picker::new("Session", items.collect(), None), Purpose::Resume));
    }

    /// Closes the picker. There is no value if it was dismissed.
    pub(super) async fn picked(&mut self, value: Option<String>) -> Result<(), ChatError> {
        let Some((_, purpose)) = self.picker.take() else { return Ok(()) };
        match (purpose, value.filter(|value| !value.is_empty())) {
            (Purpose::Option(name), Some(value)) => self.talk.choose(Choice::parse(&name, &value)),
            (Purpose::Resume, Some(id)) => self.open(Opening::Resume(id)).await?,
            (Purpose::Fork(_), Some(id)) => self.open(Opening::Fork(id)).await?,
            (Purpose::Fork(error), None) if self.talk.id().is_none() => return Err(error.into()),
            (_, None) => {}
        }
        Ok(())
    }

    /// Fails only if that leaves the chat with no session.
    pub(super) async fn open(&mut self, opening: Opening) -> Result<(), ChatError> {
        match self.talk.open(&opening).await {
            Ok(()) => {}
            Err(AgentError::SessionInUse(id)) => {
                let items = vec![
                    item(&id, "Fork it", "Go on with a copy, and leave the original as it is"),
                    item("", "Leave it", ""),
                ];
                let picker = Picker::new("That session is open elsewhere", items, None);
                self.picker = Some((picker, Purpose::Fork(AgentError::SessionInUse(id))));
            }
            Err(error) if self.talk.id().is_none() => return Err(error.into()),
            Err(error) => self.talk.transcript.fail(&error),
        }
        Ok(())
    }
}
