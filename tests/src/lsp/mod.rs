//! A fake editor that drives `cowrite lsp`.
//!
//! Paths are relative to the project. Lines and columns count from 0, as on the wire.

mod wire;

use std::collections::VecDeque;
use std::process::ExitStatus;

use serde_json::{Value, json};

use self::wire::Wire;
pub(crate) use self::wire::read_frame;
use crate::World;

pub struct LspClient<'w> {
    world: &'w World,
    wire: Wire,
    /// Messages that arrived while the test waited for another.
    inbox: VecDeque<Value>,
    /// Serves as both request id and document version.
    counter: i64,
}

impl<'w> LspClient<'w> {
    /// Starts the server, and sends nothing.
    pub fn spawn(world: &'w World) -> Self {
        let wire = Wire::spawn(world.cowrite().args(["lsp", "--stdio"]));
        Self { world, wire, inbox: VecDeque::new(), counter: 0 }
    }

    /// Starts the server on the project, as a client with no optional capabilities.
    #[track_caller]
    pub fn start(world: &'w World) -> Self {
        Self::start_with(world, json!({}))
    }

    #[track_caller]
    pub fn start_with(world: &'w World, capabilities: Value) -> Self {
        let mut client = Self::spawn(world);
        client.initialize(json!({ "rootUri": world.uri(""), "capabilities": capabilities }));
        client
    }

    /// Completes the handshake, and returns the server's capabilities.
    #[track_caller]
    pub fn initialize(&mut self, params: Value) -> Value {
        let mut result = self.request("initialize", params);
        self.notify("initialized", json!({}));
        result["capabilities"].take()
    }

    /// Opens a buffer that holds `text`, whatever the disk holds.
    pub fn open(&mut self, path: &str, text: &str) {
        let uri = self.world.uri(path);
        let document = json!({ "uri": uri, "languageId": "", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces the text between two `(line, column)` positions.
    pub fn edit(&mut self, path: &str, from: (u32, u32), to: (u32, u32), text: &str) {
        let range = json!({ "start": position(from), "end": position(to) });
        self.change(path, json!([{ "range": range, "text": text }]));
    }

    pub fn change(&mut self, path: &str, changes: Value) {
        self.counter += 1;
        let document = json!({ "uri": self.world.uri(path), "version": self.counter });
        let params = json!({ "textDocument": document, "contentChanges": changes });
        self.notify("textDocument/didChange", params);
    }

    pub fn close(&mut self, path: &str) {
        self.notify("textDocument/didClose", self.document(path));
    }

    /// The parameters of a message that only names a document.
    pub fn document(&self, path: &str) -> Value {
        json!({ "textDocument": { "uri": self.world.uri(path) } })
    }

    /// Each lens as `LINE: TITLE`.
    #[track_caller]
    pub fn lenses(&mut self, path: &str) -> Vec<String> {
        let lenses = self.request("textDocument/codeLens", self.document(path));
        let describe = |lens: &Value| {
            let title = lens["command"]["title"].as_str().expect("a lens has a title");
            format!("{}: {title}", lens["range"]["start"]["line"])
        };
        lenses.as_array().expect("a list of lenses").iter().map(describe).collect()
    }

    /// The references of the name at `cursor` without its declaration, as `PATH:LINE:START-END`.
    #[track_caller]
    pub fn references(&mut self, path: &str, cursor: (u32, u32)) -> Vec<String> {
        self.find_references(path, cursor, false)
    }

    #[track_caller]
    pub fn declaration_and_references(&mut self, path: &str, cursor: (u32, u32)) -> Vec<String> {
        self.find_references(path, cursor, true)
    }

    #[track_caller]
    fn find_references(
        &mut self,
        path: &str,
        cursor: (u32, u32),
        declaration: bool,
    ) -> Vec<String> {
        let mut params = self.document(path);
        params["position"] = position(cursor);
        params["context"] = json!({ "includeDeclaration": declaration });
        let locations = self.request("textDocument/references", params);
        let (project, outside) = (self.world.uri(""), self.world.uri(".."));
        let describe = |location: &Value| {
            let uri = location["uri"].as_str().expect("a location has a URI");
            let path = uri.replace(&format!("{project}/"), "").replace(&outside, "..");
            let (start, end) = (&location["range"]["start"], &location["range"]["end"]);
            format!("{path}:{}:{}-{}", start["line"], start["character"], end["character"])
        };
        locations.as_array().expect("a list of locations").iter().map(describe).collect()
    }

    /// Sends a request that must succeed, and returns its result.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        let mut reply = self.reply(&id);
        assert!(reply.get("result").is_some(), "{method} failed: {reply}");
        reply["result"].take()
    }

    /// Sends a request that must fail, and returns its error code.
    #[track_caller]
    pub fn error_code(&mut self, method: &str, params: Value) -> Value {
        let id = self.send_request(method, params);
        self.reply(&id)["error"]["code"].take()
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send_request(&mut self, method: &str, params: Value) -> Value {
        self.counter += 1;
        self.send(
            json!({ "jsonrpc": "2.0", "id": self.counter, "method": method, "params": params }),
        );
        json!(self.counter)
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Frames `body`, which need not be JSON.
    pub fn send_body(&mut self, body: &[u8]) {
        self.send_bytes(
            &[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat(),
        );
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.wire.write(bytes);
    }

    /// Waits for the reply with this `id`.
    #[track_caller]
    pub fn reply(&mut self, id: &Value) -> Value {
        self.take(|message| message.get("method").is_none() && message["id"] == *id)
    }

    /// Waits for the server to call `method`. A request is answered with `null`.
    #[track_caller]
    pub fn expect_call(&mut self, method: &str) -> Value {
        let call = self.take(|message| message["method"] == method);
        if let Some(id) = call.get("id") {
            self.send(json!({ "jsonrpc": "2.0", "id": id, "result": null }));
        }
        call
    }

    pub fn pid(&self) -> u32 {
        self.wire.pid()
    }

    pub fn close_stdin(&mut self) {
        self.wire.close();
    }

    /// Waits for the server to end by itself.
    #[track_caller]
    pub fn exit_status(mut self) -> ExitStatus {
        self.wire.wait()
    }

    fn send(&mut self, message: Value) {
        self.send_body(message.to_string().as_bytes());
    }

    #[track_caller]
    fn take(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.inbox.iter().position(&is_wanted) {
                return self.inbox.remove(index).expect("the index was just found");
            }
            match self.wire.read() {
                Ok(message) => self.inbox.push_back(message),
                Err(error) => panic!("the message never came ({error}); got {:#?}", self.inbox),
            }
        }
    }
}

fn position((line, character): (u32, u32)) -> Value {
    json!({ "line": line, "character": character })
}
