//! The conversation: show a plan, ask, carry it out, and say what is left to do.

use std::io::{Write, stdout};
use std::path::PathBuf;

use super::plan::Obstacle;
use super::{Action, Editor, Machine, Standing};
use crate::dialogue::{agrees, printable, say};
use crate::{Manner, SetupError};

/// `vsix` is the package to install in VS Code, in place of the one that setup would find.
pub async fn connect_editor(
    editor: Editor,
    action: Action,
    manner: Manner,
    vsix: Option<PathBuf>,
) -> Result<(), SetupError> {
    let takes_settings = editor != Editor::VsCode;
    if takes_settings && vsix.is_some() {
        return Err(SetupError::Usage("--vsix is only for `cowrite setup vscode`.".into()));
    }
    let machine = Machine { vsix, ..Machine::discover()? };
    if takes_settings && action == Action::Add && !editor.is_installed(&machine) {
        say(&format!("{editor} was not found here. These settings will wait for it."));
    }
    if carry_out(&machine, editor, action, manner).await? {
        return Ok(());
    }
    Err(SetupError::Usage(
        "The input ended, and the settings are unchanged. With --yes nothing is asked.".into(),
    ))
}

/// Offers each editor that is here and not connected. Unasked, it changes none.
pub async fn offer_editors(manner: Manner) -> Result<(), SetupError> {
    let machine = Machine::discover()?;
    let mut can_ask = manner == Manner::Ask;
    for editor in Editor::installed(&machine) {
        if matches!(editor.standing(&machine), Standing::Connected | Standing::Unfinished(_)) {
            continue;
        }
        if can_ask {
            say(&format!("\n{editor} is installed. To connect it:\n"));
            match carry_out(&machine, editor, Action::Add, manner).await {
                Ok(answered) => can_ask = answered,
                // The model is set up, and the next editor may fare better.
                Err(error) => say(&error.to_string()),
            }
        }
        if !can_ask {
            say(&format!("`cowrite setup {}` connects {editor}.", editor.id()));
        }
    }
    Ok(())
}

/// Returns false if the input ended before an answer.
async fn carry_out(
    machine: &Machine,
    editor: Editor,
    action: Action,
    manner: Manner,
) -> Result<bool, SetupError> {
    let plan = editor.plan(machine, action);
    let mut obstacles = plan.obstacles;
    let changes: String = plan.changes.iter().map(|change| change.describe()).collect();
    if manner == Manner::Print {
        write!(stdout(), "{}", printable(&changes))?;
    } else if !plan.changes.is_empty() {
        say(&changes);
        if manner == Manner::Ask {
            let Some(agreed) = agrees("Make these changes?").await? else { return Ok(false) };
            if !agreed {
                say("Nothing was changed.");
                return Ok(true);
            }
        }
        for change in &plan.changes {
            match change.apply() {
                Ok(None) => {}
                Ok(Some(backup)) => say(&format!("The old file is kept as {}.", backup.display())),
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
    }
    if !obstacles.is_empty() {
        return Err(leave_to_user(&obstacles, editor, action));
    }
    let outcome = match (action, plan.changes.is_empty()) {
        (Action::Add, true) => format!("{editor} is already set up."),
        (Action::Remove, true) => format!("{editor} has nothing of Cowrite's to remove."),
        _ if manner == Manner::Print => return Ok(true),
        (Action::Add, false) => format!("{editor} is set up."),
        (Action::Remove, false) => format!("Cowrite is removed from {editor}."),
    };
    if manner == Manner::Print {
        say(&outcome);
    } else {
        writeln!(stdout(), "{}", [vec![outcome], plan.remaining].concat().join("\n"))?;
        if let Some(step) = plan.last_step {
            writeln!(stdout(), "\nOne step remains. {step}")?;
        }
    }
    Ok(true)
}

/// Prints the snippets, and returns the error that explains them.
fn leave_to_user(obstacles: &[Obstacle], editor: Editor, action: Action) -> SetupError {
    let snippets: Vec<_> = obstacles.iter().filter_map(|it| it.by_hand.as_deref()).collect();
    for snippet in &snippets {
        // A reader that has gone must not hide the failure.
        _ = writeln!(stdout(), "{}", snippet.trim_end());
    }
    let (flag, verb) = if action == Action::Add { ("", "add") } else { (" --remove", "take out") };
    let or_else = match snippets.is_empty() {
        true => String::new(),
        false => format!(", or {verb} the settings above yourself"),
    };
    let id = editor.id();
    let usual = format!(
        "It is left as it was. Correct that and run `cowrite setup {id}{flag}` again{or_else}."
    );
    let said = obstacles.iter().flat_map(|it| std::iter::once(&it.problem).chain(&it.next_step));
    let lacks_step = obstacles.iter().any(|it| it.next_step.is_none());
    let lines: Vec<_> = said.chain(lacks_step.then_some(&usual)).map(String::as_str).collect();
    SetupError::Usage(printable(&lines.join("\n")))
}
