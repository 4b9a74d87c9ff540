//! Starts `cowrite lsp` beside each language's own server.
//!
//! The extension downloads nothing: the agent and the language server must be one program.

use zed_extension_api::settings::LspSettings;
use zed_extension_api::{self as zed, Command, LanguageServerId, Worktree};

const NOT_FOUND: &str = "`cowrite` is not on the PATH of this project's machine. \
    Install it there and run `cowrite setup zed`, or set `lsp.cowrite.binary.path`.";

struct Cowrite;

impl zed::Extension for Cowrite {
    fn new() -> Self {
        Self
    }

    fn language_server_command(
        &mut self,
        server: &LanguageServerId,
        worktree: &Worktree,
    ) -> zed::Result<Command> {
        let binary = LspSettings::for_worktree(server.as_ref(), worktree)?.binary;
        let (path, arguments) = binary.map(|it| (it.path, it.arguments)).unwrap_or_default();
        Ok(Command {
            command: path.or_else(|| worktree.which("cowrite")).ok_or(NOT_FOUND)?,
            args: arguments.unwrap_or_else(|| vec!["lsp".into()]),
            // The agent gets this environment too, so both look for the link in one place.
            env: worktree.shell_env(),
        })
    }
}

zed::register_extension!(Cowrite);
