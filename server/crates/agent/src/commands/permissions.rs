//! `/rules` and `/permissions`: list what is allowed, explain a verdict, and take a grant back.

use std::sync::Arc;

use cowrite_config::{Mode, SavedGrant};
use cowrite_shell::{CommandLine, Verdict as Judged};

use super::{Command, CommandInfo};
use crate::choices::describe_mode;
use crate::effect::Effect;
use crate::error::AgentError;
use crate::grant::Grant;
use crate::policy::Verdict;
use crate::session::{Shared, detect_sandbox};

pub(super) const RULES: Command = Command {
    info: CommandInfo {
        name: "rules",
        description: "List the rules for commands, explain a verdict, or revoke a saved rule",
        hint: Some("explain COMMAND | revoke RULE"),
    },
    run: |conversation, argument| {
        let session = conversation.shared.clone();
        Box::pin(async move { answer(&session, argument, rules(&session)).await })
    },
};

pub(super) const PERMISSIONS: Command = Command {
    info: CommandInfo {
        name: "permissions",
        description: "Show what the agent may do unasked, or take a permission back",
        hint: Some("revoke WHAT | revoke all"),
    },
    run: |conversation, argument| {
        let session = conversation.shared.clone();
        Box::pin(async move { answer(&session, argument, permissions(&session).await).await })
    },
};

async fn answer(session: &Shared, argument: &str, listing: String) -> Result<String, AgentError> {
    let (verb, rest) = argument.split_once(char::is_whitespace).unwrap_or((argument, ""));
    match (verb, rest.trim().trim_matches('`')) {
        ("" | "list", "") => Ok(listing),
        ("explain", command) if !command.is_empty() => explain(session, command).await,
        ("revoke", subject) if !subject.is_empty() => revoke(session, subject),
        _ => Ok("Give nothing, `explain COMMAND`, `revoke WHAT` or `revoke all`.".into()),
    }
}

fn rules(session: &Shared) -> String {
    let settings = session.settings();
    let is_rule = |grant: &&Grant| matches!(grant, Grant::Saved(SavedGrant::Command(_)));
    let saved = session.rights().grants.iter().filter(is_rule).map(Grant::subject).collect();
    let commands = settings.commands.clone();
    let lists: [(_, Vec<_>); 4] = [
        ("Deny", commands.deny),
        ("Ask", commands.ask),
        ("Allow", commands.allow),
        ("Allow, saved for this project", saved),
    ];
    let line = |(title, rules): (&str, Vec<String>)| match rules.is_empty() {
        true => format!("- {title}: none\n"),
        false => format!("- {title}: `{}`\n", rules.join("`, `")),
    };
    format!(
        "{}\nDeny beats ask, which beats allow. Known read-only commands need no rule. The first three lists are \
         `[commands]` in your settings; `/rules revoke RULE` removes a saved one.",
        lists.map(line).concat()
    )
}

async fn permissions(session: &Shared) -> String {
    let (name, description) = describe_mode(session.choices().mode);
    let mut lines = vec![
        format!("- Mode: {name}. {description}."),
        format!(
            "- Sandbox: {}",
            detect_sandbox().await.map_or_else(|why| why, |backend| backend.to_string())
        ),
    ];
    let settings = session.settings();
    lines.extend(
        settings
            .tools
            .iter()
            .map(|(tool, rule)| format!("- Your settings say {} to `{tool}`.", rule.id())),
    );
    lines.extend(
        session
            .rights()
            .grants
            .iter()
            .map(|grant| format!("- The agent may {}.", grant.describe())),
    );
    format!(
        "{}\n\n`/permissions revoke WHAT` takes one back, and `/rules` lists the rules for commands.",
        lines.join("\n")
    )
}

async fn explain(session: &Shared, command: &str) -> Result<String, AgentError> {
    let cwd = session
        .workspace
        .project()
        .resolve(".")
        .map_err(|error| AgentError::Invalid(error.to_string()))?;
    let line = Arc::new(CommandLine::parse(command));
    let is_confined = session.choices().mode == Mode::Auto && session.confinement().await.is_some();
    let (judged, verdict) = session.with_policy(|policy| {
        let judged = policy.judge_line(&line, cwd.resolved());
        (judged, policy.judge(Some("exec"), &Effect::Command { line, cwd, wants_sandbox: true }))
    });
    let reason = match judged {
        Judged::ReadOnly => "It is known to only read, inside the project.".into(),
        Judged::Allowed => "Each part is read-only or matches an allow rule.".into(),
        Judged::Unlisted { .. } => "No rule covers it.".into(),
        Judged::Risky { why, .. } | Judged::Ask { why } => why,
        Judged::Denied { rule } => format!("It matches the deny rule `{rule}`."),
    };
    Ok(match verdict {
        Verdict::Run if is_confined => format!("That runs unasked, in the sandbox. {reason}"),
        Verdict::Run => format!("That runs unasked. {reason}"),
        Verdict::Ask(question) => format!("That asks. {}", question.why.unwrap_or(reason)),
        Verdict::Refuse(_) => format!("That is refused in this mode. {reason}"),
    })
}

fn revoke(session: &Shared, subject: &str) -> Result<String, AgentError> {
    let revoked = session.rights().revoke(|grant| subject == "all" || grant.subject() == subject);
    let revoked = revoked.map_err(|error| AgentError::Invalid(error.to_string()))?;
    if revoked.is_empty() {
        return Ok(format!(
            "Nothing was granted as `{subject}`. A rule in your settings has to be removed there."
        ));
    }
    let line = |grant: &Grant| format!("The agent may no longer {}.", grant.describe());
    Ok(revoked.iter().map(line).collect::<Vec<_>>().join("\n"))
}
