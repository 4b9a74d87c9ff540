//! Commands as display-only terminals, for clients that advertise `_meta.terminal_output` (Zed).
//!
//! Cowrite runs the command itself, in its sandbox, and the client only draws. A call shows its
//! terminal only once there is output, so an approval is always drawn from the command's text.

use std::collections::HashMap;

use agent_client_protocol::v1::schema::{Meta, Terminal, ToolCallContent, ToolCallUpdate};
use cowrite_agent::{CallContent, CallStatus};
use cowrite_secrets::harmless;
use serde_json::{Value, json};

/// Moves the cursor home, then erases the screen and its scrollback.
const CLEAR: &str = "\x1b[H\x1b[2J\x1b[3J";
const HIDE_CURSOR: &str = "\x1b[?25l";

/// The terminals of the calls that have not ended. Each has its call's id.
#[derive(Default)]
pub(crate) struct Terminals(HashMap<String, Screen>);

struct Screen {
    /// What the client shows above the terminal.
    title: String,
    text: String,
}

impl Terminals {
    /// The `_meta` of the call's announcement, the only place where a terminal can be created.
    pub(crate) fn open(&mut self, id: String, title: &str, arguments: &Value) -> Meta {
        let mut info = json!({ "terminal_id": id });
        if let Some(cwd) = arguments["cwd"].as_str() {
            info["cwd"] = cwd.into();
        }
        self.0.insert(id, Screen { title: title.into(), text: String::new() });
        Meta::from_iter([("terminal_info".into(), info)])
    }

    /// Moves a command's output from `update` into its terminal.
    pub(crate) fn draw(
        &mut self,
        update: &mut ToolCallUpdate,
        status: CallStatus,
        content: &[CallContent],
    ) {
        let id = update.tool_call_id.0.to_string();
        let Some(screen) = self.0.get_mut(&id) else { return };
        let mut meta = Meta::new();
        if let [CallContent::Command(command), CallContent::Output(output)] = content {
            let data = screen.show(command, output);
            meta.insert("terminal_output".into(), json!({ "terminal_id": id, "data": data }));
            update.fields.content =
                Some(vec![ToolCallContent::Terminal(Terminal::new(id.clone()))]);
        }
        if matches!(status, CallStatus::Completed | CallStatus::Failed) {
            let exit = json!({ "terminal_id": id, "exit_code": exit_code(&screen.text, status) });
            meta.insert("terminal_exit".into(), exit);
            self.0.remove(&id);
        }
        update.meta = Some(meta).filter(|meta| !meta.is_empty());
    }
}

impl Screen {
    /// What to write so that the terminal shows `output`. Each view of a command replaces the last,
    /// but a terminal can only be added to or cleared.
    fn show(&mut self, command: &str, output: &str) -> String {
        let text =
            if command == self.title { output.into() } else { format!("$ {command}\n{output}") };
        // Output must not be able to redraw or hide what came before it.
        let text = harmless(&text).into_owned();
        let data = match text.strip_prefix(&self.text) {
            Some(added) => added.to_owned(),
            None => format!("{CLEAR}{text}"),
        };
        // A cursor would invite typing, which goes nowhere.
        let start = if self.text.is_empty() { HIDE_CURSOR } else { "" };
        self.text = text;
        format!("{start}{}", data.replace('\n', "\r\n"))
    }
}

/// From the notes that end a command's report. One that was stopped, or still runs, has none.
fn exit_code(report: &str, status: CallStatus) -> Option<u32> {
    let mut notes = report.lines().rev().map_while(|line| line.strip_prefix('['));
    let code = notes.find_map(|note| {
        let rest = note.strip_prefix("Exit code ")?;
        rest.split(|it: char| !it.is_ascii_digit()).next()?.parse::<u32>().ok()
    });
    code.filter(|code| (*code == 0) == matches!(status, CallStatus::Completed))
}
