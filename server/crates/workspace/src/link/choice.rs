//! Which language servers an agent listens to: those of its own editor, and never another's.

use std::cmp::Reverse;

use cowrite_protocol::link::EditorIdentity;

use super::ancestry::Process;

/// What an agent knows of where it came from.
pub(super) struct Origin<'a> {
    pub(super) ancestors: &'a [Process],
    /// None in a terminal, where any editor will do.
    pub(super) client_name: Option<&'a str>,
}

/// How likely an editor is to be ours. Only the servers that share the highest rank are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    /// How many processes lie between the editor and the agent, if it started the agent.
    nearness: Option<Reverse<usize>>,
    same_kind: bool,
}

impl Origin<'_> {
    /// None for an editor that is clearly not ours.
    pub(super) fn rank(&self, editor: &EditorIdentity) -> Option<Rank> {
        let kinds = self.client_name.and_then(kind).zip(editor.name.as_deref().and_then(kind));
        let same_kind = kinds.map(|(ours, theirs)| ours == theirs);
        // A shell that started both the server and the agent ties them as well as an editor does.
        let is_shared =
            |it: &Process| Some(it.pid) == editor.pid || editor.skipped.contains(&it.pid);
        let distance = self.ancestors.iter().position(is_shared);
        let foreign = match distance {
            // Our editor runs in that one's terminal.
            Some(distance) => self.ancestors[..distance].iter().any(is_editor),
            None => same_kind == Some(false) || (editor.confirmed && !self.ancestors.is_empty()),
        };
        let rank = Rank { nearness: distance.map(Reverse), same_kind: same_kind == Some(true) };
        (!foreign || self.client_name.is_none()).then_some(rank)
    }
}

fn is_editor(process: &Process) -> bool {
    matches!(process.program.as_str(), "nvim" | "vim" | "emacs" | "zed-editor")
}

/// The editor behind the name of an ACP or LSP client, which is often a plugin's.
fn kind(client_name: &str) -> Option<&'static str> {
    const KINDS: [(&str, &[&str]); 5] = [
        ("neovim", &["neovim", "nvim", "codecompanion", "avante"]),
        ("zed", &["zed"]),
        ("vscode", &["vscode", "vscodium", "visual"]),
        ("jetbrains", &["jetbrains", "intellij"]),
        ("emacs", &["emacs", "eglot"]),
    ];
    let name = client_name.to_lowercase();
    let words = || name.split(|it: char| !it.is_alphanumeric());
    KINDS.iter().find(|(_, signs)| words().any(|word| signs.contains(&word))).map(|it| it.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The agent's ancestors are 1 (a wrapper), 2 (Neovim) and 3 (another Neovim, around it).
    fn rank(client_name: Option<&str>, name: &str, pid: u32, confirmed: bool) -> Option<Rank> {
        let ancestors = [(1, "sh"), (2, "nvim"), (3, "nvim")]
            .map(|(pid, program)| Process { pid, program: program.into() });
        let editor = EditorIdentity {
            name: Some(name.into()),
            pid: Some(pid),
            confirmed,
            skipped: Vec::new(),
        };
        Origin { ancestors: &ancestors, client_name }.rank(&editor)
    }

    #[test]
    fn ancestry_outranks_names_and_names_break_ties() {
        let rank = |name, pid| rank(Some("CodeCompanion.nvim"), name, pid, false).unwrap();
        assert!(rank("unheard of", 2) > rank("Neovim", 9));
        assert!(rank("Neovim", 9) > rank("unheard of", 9));
        assert!(rank("Neovim", 2) > rank("Zed", 2));
    }

    #[test]
    fn another_editor_is_ignored_unless_the_agent_has_none() {
        for (name, pid, confirmed) in [("Neovim", 9, true), ("Zed", 9, false), ("Neovim", 3, true)]
        {
            assert_eq!(rank(Some("CodeCompanion.nvim"), name, pid, confirmed), None);
            assert!(rank(None, name, pid, confirmed).is_some());
        }
    }
}
