//! A scripted MCP server, over stdio and both HTTP transports. It shares no code with the product.
//!
//! | Tool | Does |
//! |---|---|
//! | `echo`, `tool_N` | Answers `TOOL: TEXT`, for its argument `text`. `echo` claims to be read-only, and answers `half` with half a surrogate pair, and `fields` with unknown fields amid its event. |
//! | `env` | Answers with the variable that `text` names, or `unset` |
//! | `count` | Answers with how often this server has had this call |
//! | `fail`, `refuse` | A result marked as an error; a JSON-RPC error |
//! | `image`, `structured` | A PNG; structured content alone |
//! | `progress` | Reports `halfway` and never answers |
//! | `slow` | Answers after a second and a half, reporting progress meanwhile |
//! | `hang`, `cancelled` | Never answers; waits for a cancellation, and answers with their number |
//! | `long`, `huge` | 1 MiB of text; 17 MiB |
//! | `invalid`, `die` | Answers with broken JSON; exits, or over HTTP cuts the connection |
//! | `grow` | Adds the tool `grown`, and announces it |
//! | `roots`, `ask` | Asks the client for its roots, or for a `name`, and answers with its reply |
//!
//! It also has the resource `kit://note` and the prompt `greet`, which takes a `name`.

mod answer;
mod http;

use std::io::{self, Write};
use std::sync::Arc;
use std::{env, process, thread};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::answer::{Kit, Out};
pub use self::http::HttpServer;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Script {
    /// If there are any, these replace the tools above. One of another name acts as `echo`.
    pub tools: Vec<Value>,
    /// Adds `tool_0` and so on.
    pub numbered: usize,
    /// The tools in each page of the list; 0 is all of them.
    pub page: usize,
    pub instructions: Option<String>,
    /// Answers nothing at all.
    pub silent: bool,
    /// Waits this long before it answers `initialize`.
    pub slow_ms: u64,
    /// Over stdio, logs to both streams before each message.
    pub noisy: bool,
    /// Over stdio, prints this and exits with 3 at once.
    pub crash: Option<String>,
    /// Over HTTP, answers with one JSON body in place of a stream of events.
    pub plain_json: bool,
}

impl Script {
    /// The program and its one argument.
    pub fn command(&self) -> [String; 2] {
        let mut path = env::current_exe().expect("the test executable has a path");
        path.pop();
        path.set_file_name(format!("mcp-server{}", env::consts::EXE_SUFFIX));
        [path.display().to_string(), json!(self).to_string()]
    }

    /// The table of settings that runs it over stdio. More keys may follow.
    pub fn toml(&self, name: &str) -> String {
        let [program, argument] = self.command().map(Value::from);
        format!("[mcp.{name}]\ncommand = {program}\nargs = [{argument}]\n")
    }

    /// The body of the `mcp-server` program.
    pub fn serve_stdio(self) {
        if let Some(words) = &self.crash {
            eprintln!("{words}");
            process::exit(3);
        }
        let (noisy, kit) = (self.noisy, Arc::new(Kit::new(self)));
        let send = move |out| match out {
            Out::Message(text) => {
                let mut stdout = io::stdout().lock();
                if noisy {
                    eprintln!("{}", "chatter\n".repeat(20_000));
                    let _ = stdout.write_all(b"[info] busy\n{\"level\":30}\n{'a': 1}\n\xff\n\n");
                }
                let _ = writeln!(stdout, "{text}");
            }
            Out::Death => {
                eprintln!("out of cheese");
                process::exit(3)
            }
        };
        for line in io::stdin().lines().map_while(Result::ok) {
            let kit = Arc::clone(&kit);
            thread::spawn(move || kit.receive(line.as_bytes(), &send));
        }
    }
}
