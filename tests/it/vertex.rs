//! Vertex AI for Gemini and Claude, with each kind of default Google credentials.
//!
//! Every credentials file names the test's own token server, as `GCE_METADATA_HOST` does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cowrite_tests::acp::Profile;
use cowrite_tests::model::Reply;
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const GCLOUD_FILE: &str = "../home/gcloud/application_default_credentials.json";

/// Gives its answers in order, and then stops listening.
struct TokenServer {
    host: String,
    asked: Receiver<Asked>,
}

struct Asked {
    head: String,
    form: BTreeMap<String, String>,
}

impl TokenServer {
    fn start(answers: Vec<(u16, String)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
        let host = listener.local_addr().expect("an address").to_string();
        let (sender, asked) = channel();
        std::thread::spawn(move || -> std::io::Result<()> {
            for (status, answer) in answers {
                let mut reader = BufReader::new(listener.accept()?.0);
                let mut head = String::new();
                while reader.read_line(&mut head)? > 2 {}
                let length =
                    head.lines().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                reader.read_exact(&mut body)?;
                let form = url::form_urlencoded::parse(&body).into_owned().collect();
                sender.send(Asked { head, form }).ok();
                let length = answer.len();
                let head =
                    format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}");
                reader.get_mut().write_all(format!("{head}\r\n\r\n{answer}").as_bytes())?;
            }
            Ok(())
        });
        Self { host, asked }
    }

    fn asked(&self) -> Vec<Asked> {
        self.asked.try_iter().collect()
    }

    fn url(&self) -> String {
        format!("http://{}/token", self.host)
    }

    fn user(&self) -> Value {
        json!({"type": "authorized_user", "client_id": "client", "client_secret": "client-secret",
            "refresh_token": "1//refresh+me", "quota_project_id": "billed", "token_uri": self.url()})
    }
}

fn token(name: &str, seconds: u64) -> (u16, String) {
    (200, json!({"access_token": name, "expires_in": seconds}).to_string())
}

fn world(settings: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n")]);
    world.replace_config(&format!(
        "model = 'vertex/gemini-3-pro'\n[retry]\nattempts = 2\nfirst_delay_ms = 1\n\
         [providers.vertex]\nbase_url = '{}'\nmodels = ['gemini-3-pro', 'claude-opus-5-5']\n{settings}",
        world.model.base_url()
    ));
    let gcloud = world.home().join("gcloud");
    world.with_env("CLOUDSDK_CONFIG", gcloud)
}

fn tokens_sent(world: &World) -> Vec<String> {
    world
        .model
        .requests()
        .iter()
        .map(|it| it.headers["authorization"].replace("Bearer ", ""))
        .collect()
}

#[test]
fn one_token_of_a_user_serves_gemini_and_claude() {
    let server = TokenServer::start(vec![token("ya29.first", 3600)]);
    let world = world("project = 'mine'\nlocation = 'us-east5'");
    world.write(GCLOUD_FILE, server.user().to_string());
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    for (model, publisher, method) in [
        ("gemini-3-pro", "google", "streamGenerateContent"),
        ("claude-opus-5-5", "anthropic", "streamRawPredict"),
    ] {
        let call = Reply::call("read_file", json!({"path": "a.txt"})).thinking(model);
        world.model.script([call, Reply::text("done")]);
        session.set("model", &format!("vertex/{model}"));
        session.prompt("read it");
        let request = world.model.last_request();
        let place = "/v1/projects/mine/locations/us-east5";
        assert_eq!(request.path, format!("{place}/publishers/{publisher}/models/{model}:{method}"));
        assert_eq!(request.headers["x-goog-user-project"], "billed");
        assert_eq!(request.thinking(), [model]);
    }
    assert_eq!(tokens_sent(&world), ["ya29.first"; 4]);
    let form = &server.asked()[0].form;
    assert_eq!([&form["grant_type"], &form["refresh_token"]], ["refresh_token", "1//refresh+me"]);
}

#[test]
fn a_token_is_renewed_when_it_nears_its_end_or_is_refused() {
    let outage = (503, String::new());
    let answers = vec![
        outage,
        token("ya29.brief", 5),
        token("ya29.revoked", 3600),
        token("ya29.sound", 3600),
    ];
    let server = TokenServer::start(answers);
    let world = world("");
    world.write(GCLOUD_FILE, server.user().to_string());
    world.model.script([Reply::text("one"), Reply::status(401, "revoked"), Reply::text("two")]);
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    session.prompt("one");
    session.prompt("two");
    assert_eq!(tokens_sent(&world), ["ya29.brief", "ya29.revoked", "ya29.sound"]);
}

#[test]
fn a_service_account_signs_its_own_assertion() {
    let server = TokenServer::start(vec![token("ya29.robot", 3600)]);
    let world = world("");
    let file = world.path("../robot.json");
    let world = world.with_env("GOOGLE_APPLICATION_CREDENTIALS", &file);
    let openssl = |arguments: &str| {
        let mut command = world.command("openssl");
        let output =
            command.current_dir(world.project()).args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    openssl("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out key.pem");
    let account = json!({"type": "service_account", "project_id": "robots", "token_uri": server.url(),
        "client_email": "robot@example.test", "private_key": world.read("key.pem")});
    world.write(&file, account.to_string());
    world.write(GCLOUD_FILE, "the named file comes first");
    world.model.script([Reply::text("hi")]);
    world.editor(Profile::Zed).new_session().prompt("hello");

    assert_eq!(tokens_sent(&world), ["ya29.robot"]);
    assert_contains!(world.model.last_request().path, "/projects/robots/locations/global/");
    let form = &server.asked()[0].form;
    assert_eq!(form["grant_type"], "urn:ietf:params:oauth:grant-type:jwt-bearer");
    let (message, signature) = form["assertion"].rsplit_once('.').unwrap();
    let decode = |text: &str| BASE64_URL_SAFE_NO_PAD.decode(text).unwrap();
    world.write("message", message);
    world.write("signature", decode(signature));
    openssl("dgst -sha256 -prverify key.pem -signature signature message");
    let claims: Value =
        serde_json::from_slice(&decode(message.split_once('.').unwrap().1)).unwrap();
    assert_eq!([&claims["iss"], &claims["aud"]], [&account["client_email"], &account["token_uri"]]);
}

#[test]
fn a_named_metadata_server_gives_the_token_and_the_project() {
    let server = TokenServer::start(vec![token("ya29.machine", 3600), (200, "hosting".into())]);
    let world = world("").with_env("GCE_METADATA_HOST", &server.host);
    world.model.script([Reply::text("hi")]);
    world.editor(Profile::Zed).new_session().prompt("hello");

    assert_eq!(tokens_sent(&world), ["ya29.machine"]);
    assert_contains!(world.model.last_request().path, "/projects/hosting/");
    let head = &server.asked()[0].head;
    assert_contains!(head, "GET /computeMetadata/v1/instance/service-accounts/default/token ");
    assert_contains!(head, "metadata-flavor: Google");
}

#[test]
fn an_api_key_needs_no_project() {
    let world = world("").with_env("GOOGLE_CLOUD_API_KEY", "express-key");
    world.model.script([Reply::text("hi")]);
    world.editor(Profile::Zed).new_session().prompt("hello");
    let request = world.model.last_request();
    assert_eq!(request.path, "/v1/publishers/google/models/gemini-3-pro:streamGenerateContent");
    assert_eq!(request.headers["x-goog-api-key"], "express-key");
}

#[test]
fn bad_credentials_name_their_fix_and_good_ones_need_no_restart() {
    let expired =
        json!({"error": "invalid_grant", "error_description": "1//refresh+me has expired."});
    let endless = (200, " ".repeat((1 << 20) + 1));
    let answers =
        vec![(400, expired.to_string()), endless, token("ya29.idle", 5), token("ya29.sound", 3600)];
    let server = TokenServer::start(answers);
    let world = world("");
    let editor = world.editor(Profile::Zed);
    let session = editor.new_session();
    let failure = || session.start("go").error().message;
    assert_contains!(failure(), "gcloud auth application-default login");

    let with = |field: &str, value: Value| {
        let mut file = server.user();
        file[field] = value;
        file.to_string()
    };
    let bad_key = json!({"type": "service_account", "client_email": "a", "private_key": "AAAA", "token_uri": server.url()});
    for (file, cause) in [
        ("{".to_owned(), "is not JSON"),
        (with("type", "external_account".into()), "`external_account`"),
        (with("refresh_token", Value::Null), "has no `refresh_token`"),
        (bad_key.to_string(), "no RSA key"),
        (server.user().to_string(), "has expired"),
        (server.user().to_string(), "more than 1 MiB"),
        (with("quota_project_id", Value::Null), "GOOGLE_CLOUD_PROJECT"),
    ] {
        world.write(GCLOUD_FILE, file);
        let message = failure();
        assert_contains!(message, cause);
        assert!(!message.contains("refresh+me"), "{message}");
    }
    world.write(GCLOUD_FILE, server.user().to_string());
    world.model.script([Reply::text("hi")]);
    session.prompt("go");
    assert_eq!(tokens_sent(&world), ["ya29.sound"]);
}
