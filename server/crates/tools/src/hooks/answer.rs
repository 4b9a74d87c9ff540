//! What a hook's exit code and output mean. An answer that is not understood is a failure, never a pass.

use cowrite_config::HookPoint;
use serde::Deserialize;

use super::run::Output;
use crate::saved::beginning;

const BLOCKING_CODE: i32 = 2;
const MOST_BYTES: usize = 8_000;
const LAST_WORDS_BYTES: usize = 1_000;

pub(super) enum Answer {
    /// With any context for the model.
    Pass(Option<String>),
    Block(String),
}

/// The aliases are Claude Code's, so that a guard written for it does not pass unheard.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    #[serde(alias = "permissionDecision")]
    decision: Option<Decision>,
    #[serde(alias = "permissionDecisionReason", alias = "stopReason")]
    reason: Option<String>,
    #[serde(alias = "additionalContext")]
    context: Option<String>,
    r#continue: Option<bool>,
    #[serde(rename = "hookSpecificOutput")]
    inner: Option<Box<Said>>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Decision {
    #[serde(alias = "allow", alias = "approve")]
    Pass,
    #[serde(alias = "deny", alias = "ask")]
    Block,
}

impl Answer {
    /// The error completes a sentence that begins with "It".
    pub(super) fn read(point: HookPoint, output: &Output) -> Result<Self, String> {
        let Output { code, stdout, stderr } = output;
        match *code {
            Some(0) => {}
            Some(BLOCKING_CODE) => {
                return Ok(Self::block(if stderr.is_empty() { stdout } else { stderr }));
            }
            code => {
                let how = code.map_or("was killed".into(), |code| format!("exited with {code}"));
                let start =
                    stderr.ceil_char_boundary(stderr.len().saturating_sub(LAST_WORDS_BYTES));
                return Err(format!("{how}. {}", &stderr[start..]).trim_end().into());
            }
        }
        if let Some(objection) = Self::objection_in(stdout) {
            return Ok(objection);
        }
        // A script may print other lines before its answer.
        let last_line = stdout.lines().next_back().unwrap_or_default();
        let Some(json) =
            [stdout.as_str(), last_line].into_iter().find(|text| text.starts_with('{'))
        else {
            use HookPoint::{BeforeCompaction, Prompt, SessionStart};
            let is_context = matches!(point, SessionStart | Prompt | BeforeCompaction);
            return Ok(Self::Pass(bounded(stdout).filter(|_| is_context)));
        };
        let said = serde_json::from_str(json);
        said.map(Self::of).map_err(|error| format!("printed JSON that is no answer: {error}."))
    }

    /// A block counts wherever it begins a line, so that no other output lets a call through.
    fn objection_in(stdout: &str) -> Option<Self> {
        let mut starts = [0].into_iter().chain(stdout.match_indices('\n').map(|(at, _)| at + 1));
        starts.find_map(|start| {
            let rest = Some(stdout[start..].trim_start_matches([' ', '\t']));
            let rest = rest.filter(|rest| rest.starts_with('{'))?;
            let said = Said::deserialize(&mut serde_json::Deserializer::from_str(rest)).ok()?;
            Some(Self::of(said)).filter(|answer| matches!(answer, Self::Block(_)))
        })
    }

    fn of(said: Said) -> Self {
        if said.decision == Some(Decision::Block) || said.r#continue == Some(false) {
            return Self::block(&said.reason.unwrap_or_default());
        }
        match said.inner {
            Some(inner) => Self::of(*inner),
            None => Self::Pass(said.context.as_deref().and_then(bounded)),
        }
    }

    fn block(reason: &str) -> Self {
        Self::Block(bounded(reason).unwrap_or_else(|| "it gave no reason.".into()))
    }
}

fn bounded(text: &str) -> Option<String> {
    let mark = if text.len() > MOST_BYTES { "\n[Cut short.]" } else { "" };
    (!text.is_empty()).then(|| format!("{}{mark}", beginning(text, MOST_BYTES)))
}
