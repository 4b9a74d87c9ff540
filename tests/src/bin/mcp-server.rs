//! The scripted MCP server over stdio. Its argument is a `Script` in JSON.

use cowrite_tests::mcp::Script;

fn main() {
    let script = std::env::args().nth(1).map(|text| serde_json::from_str::<Script>(&text));
    script.transpose().expect("the argument is a script").unwrap_or_default().serve_stdio();
}
