//! The agent's core: sessions, the turn loop and the permission gate.
//!
//! It knows no particular tool, provider or protocol. Tools arrive as [`Tool`]s, models as
//! [`Models`](cowrite_providers::Models), and a front end lends itself as a [`Host`].

mod advisor;
mod agent;
mod archive;
mod batch;
mod budget;
mod call;
mod changed;
mod child;
mod choices;
mod commands;
mod desk;
mod echo;
mod effect;
mod error;
mod event;
mod fallback;
mod gate;
mod grant;
mod history;
mod host;
mod ledger;
mod leeway;
mod limits;
mod log;
mod log_line;
mod markdown;
mod mention;
mod narrator;
mod observed;
mod opening;
mod outside;
mod oversize;
mod plan;
mod policy;
mod preamble;
mod prompt;
mod question;
mod recorder;
mod recovery;
mod retention;
mod rights;
mod run;
mod screen;
mod secrets;
mod session;
mod source;
mod step;
mod store;
mod system_prompt;
mod tool;
mod toolless;
mod trail;
mod transcript;
mod trust;
mod turn;

pub use advisor::{Advisor, CallReport, Site, Warning};
pub use agent::{Agent, Folders, Toolbox};
pub use archive::{Archive, Charge};
pub use child::{Assignment, Child, Role};
pub use choices::{Choice, Choices, Menu, describe_mode};
pub use commands::{CommandInfo, Commands, Response, unquoted};
pub use cowrite_config::Mode;
pub use cowrite_providers::{Effort, ModelChoice, Part, ToolSpec};
pub use desk::Desk;
pub use error::AgentError;
pub use event::{CallContent, CallId, CallStatus, CallSummary, Event, Location, ToolKind};
pub use host::{Answer, Host, PermissionRequest};
pub use leeway::Leeway;
pub use markdown::fenced;
pub use opening::Opening;
pub use outside::{Dial, Heard, Peer, PeerCall, PeerError, Respond, Ruling};
pub use plan::{Task, TaskStatus};
pub use policy::may_run_commands;
pub use prompt::PromptBlock;
pub use question::{Elicitation, Elicited, Wanted};
pub use run::Run;
pub use screen::{Attempt, Moment, Screening};
pub use session::Session;
pub use source::Source;
pub use store::{SessionId, SessionPage, SessionSummary};
pub use tool::{
    MAX_IMAGE_BYTES, Prepared, SlashCommand, Tool, ToolContext, ToolError, ToolOutput, image_type,
    parse_arguments,
};
pub use trail::{Exchange, Seen};
pub use transcript::{Piece, Transcript};
pub use turn::Stop;
