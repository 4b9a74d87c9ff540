//! Real headless Neovim, from an empty configuration and `cowrite setup nvim`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::sync::mpsc;
use std::{fs, thread};

use serde_json::{Value, json};

use super::{PATIENCE, Running, path_from, poll, search_path};
use crate::World;
use crate::acp::{Editor, Profile};

const REMOTE_CONTROL: &str = include_str!("remote.lua");

pub struct Neovim {
    process: Running,
    answers: mpsc::Receiver<String>,
}

impl Neovim {
    /// Starts the `nvim` on `PATH`, with no plugin but Cowrite's.
    pub fn start(world: &World) -> Self {
        Self::start_with(world, "")
    }

    /// The same, with `init` as the user's `init.lua`.
    pub fn start_with(world: &World, init: &str) -> Self {
        let setup = world.cowrite().args(["setup", "nvim", "--yes"]).output();
        let setup = setup.expect("cowrite starts");
        assert!(setup.status.success(), "{}", String::from_utf8_lossy(&setup.stderr));
        Self::start_without_setup(world, init)
    }

    /// For a user who installs the plugin in `init`, and has `cowrite` on `PATH`.
    pub fn start_without_setup(world: &World, init: &str) -> Self {
        let script = format!("{init}\n{REMOTE_CONTROL}");
        let init = world.home().join("remote.lua");
        fs::write(&init, script).expect("the init file is written");
        let mut command = world.command("nvim");
        command.args(["--headless", "-n", "-i", "NONE", "-u"]).arg(init);
        command.env("PATH", search_path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = Running::spawn(&mut command);

        let stdout = BufReader::new(process.0.stdout.take().expect("a piped stdout"));
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Self { process, answers }
    }

    /// Adds the real CodeCompanion plugin, with no settings.
    pub fn with_codecompanion(mut self) -> Self {
        for variable in ["COWRITE_TEST_PLENARY", "COWRITE_TEST_CODECOMPANION"] {
            self.lua(&format!(
                "vim.opt.runtimepath:prepend([[{}]])",
                path_from(variable).display()
            ));
        }
        self.lua("vim.cmd('runtime plugin/codecompanion.lua')");
        self
    }

    /// Starts the agent from this Neovim, with a fake CodeCompanion as its panel.
    pub fn panel<'w>(&mut self, world: &'w World) -> Editor<'w> {
        let panel = Editor::spawn_from(world, Profile::CodeCompanion, |words| {
            self.lua(&format!("vim.fn.jobstart(vim.json.decode([==[{}]==]))", json!(words)));
        });
        panel.handshake();
        panel
    }

    /// Runs a Lua chunk, and gives what it returns.
    #[track_caller]
    pub fn lua(&mut self, chunk: &str) -> Value {
        let stdin = self.process.0.stdin.as_mut().expect("a piped stdin");
        writeln!(stdin, "{}", json!(chunk)).expect("Neovim is running");
        let answer = self.answers.recv_timeout(PATIENCE);
        let answer = answer.unwrap_or_else(|error| panic!("no answer to {chunk}: {error}"));
        let mut answer: Value = serde_json::from_str(&answer).expect("an answer in JSON");
        assert!(
            answer["ok"] == true,
            "{chunk}\nfailed: {}",
            answer["value"].as_str().unwrap_or("")
        );
        answer["value"].take()
    }

    /// Types `keys`, in Vim's notation, and returns when Neovim has acted on them.
    #[track_caller]
    pub fn keys(&mut self, keys: &str) {
        self.lua(&format!("vim.api.nvim_feedkeys(vim.keycode([==[{keys}]==]), 'mtx', false)"));
    }

    /// Waits until the Lua `expression` equals `expected`.
    #[track_caller]
    pub fn wait_for(&mut self, expression: &str, expected: Value) {
        let mut value = Value::Null;
        poll(PATIENCE, || {
            value = self.lua(&format!("return {expression}"));
            value == expected
        });
        let messages = self.lua("return vim.fn.execute('messages')");
        assert_eq!(value, expected, "{expression}\nNeovim's messages: {messages}");
    }

    /// Waits until the lenses of `file` are these, as `LINE: TITLE` with lines counted from 1.
    #[track_caller]
    pub fn wait_for_lenses(&mut self, file: &str, expected: &[&str]) {
        let lenses = format!(
            "vim.fn.sort(vim.tbl_map(function(it)
               return (it.lens.range.start.line + 1) .. ': ' .. it.lens.command.title
             end, vim.lsp.codelens.get({{ bufnr = vim.fn.bufnr('{file}') }})))"
        );
        self.wait_for(&lenses, json!(expected));
    }

    /// Waits until `text` is drawn somewhere on the screen.
    #[track_caller]
    pub fn wait_to_see(&mut self, text: &str) {
        let is_drawn = format!(
            "(function()
               vim.cmd.redraw()
               local screen = ''
               for row = 1, vim.o.lines do
                 for column = 1, vim.o.columns do
                   screen = screen .. vim.fn.screenstring(row, column)
                 end
                 screen = screen .. '\\n'
               end
               return screen:find([[{text}]], 1, true) and true or screen
             end)()"
        );
        self.wait_for(&is_drawn, json!(true));
    }

    /// Waits until the quickfix list is this, as `FILE:LINE:COLUMN` counted from 1.
    #[track_caller]
    pub fn wait_for_quickfix(&mut self, expected: &[&str]) {
        let entries = "vim.fn.sort(vim.tbl_map(function(it)
              return ('%s:%d:%d'):format(vim.fn.expand('#' .. it.bufnr .. ':.'), it.lnum, it.col)
            end, vim.fn.getqflist()))";
        self.wait_for(entries, json!(expected));
    }

    /// The text of the buffer of `file`, as it would be saved.
    pub fn text(&mut self, file: &str) -> String {
        let text =
            self.lua(&format!("return vim.fn.join(vim.fn.getbufline('{file}', 1, '$'), '\\n')"));
        format!("{}\n", text.as_str().expect("a buffer's text"))
    }
}
