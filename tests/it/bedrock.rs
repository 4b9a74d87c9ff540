//! Amazon Bedrock: what each vendor's models are sent, and where the credentials come from.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use cowrite_tests::acp::Profile;
use cowrite_tests::model::{Dialect, Reply, Request, frame_headers, sealed};
use cowrite_tests::{World, assert_contains};
use serde_json::{Value, json};

const CLAUDE: &str = "us.anthropic.claude-opus-5-5";
const HAIKU: &str = "us.anthropic.claude-haiku-4-5-20251001-v1:0";

/// The built-in provider, moved to the model server. `extra` goes on its table.
fn world(model: &str, extra: &str) -> World {
    let world = World::new().with_files([("a.txt", "alpha\n")]);
    let address = format!("http://127.0.0.1:{}", world.model.port());
    world.replace_config(&format!(
        "model = 'bedrock/{model}'\n[retry]\nattempts = 1\n\
         [providers.bedrock]\nbase_url = '{address}'\nmodels = ['{model}']\n{extra}"
    ));
    world
}

fn with_keys(world: World, key: &str) -> World {
    (world.with_env("AWS_ACCESS_KEY_ID", key))
        .with_env("AWS_SECRET_ACCESS_KEY", format!("secret-of-{key}"))
}

fn ask(world: &World, effort: &str) -> Request {
    world.model.script([Reply::text("hi")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    session.set("effort", effort);
    session.prompt("go");
    world.model.last_request()
}

/// The key and the region of a signature, which the model server has verified.
fn signer(request: &Request) -> String {
    let (_, credential) =
        request.headers["authorization"].split_once("Credential=").expect("SigV4");
    let scope: Vec<_> = credential.split('/').collect();
    format!("{} {}", scope[0], scope[2])
}

#[test]
fn claude_gets_its_signed_reasoning_back_even_after_a_restart() {
    let world = with_keys(world(CLAUDE, ""), "ENV");
    world.write("dot.png", b"\x89PNG\r\n\x1a\n\0\0");
    let calls = Reply::call("read_file", json!({"path": "dot.png"}))
        .and_call("read_file", json!({"path": "none.txt", "": 1}));
    let answer = Reply::text("done").usage(10, 5).cached(900);
    world.model.script([calls.thinking("hm"), answer, Reply::text("yes")]);
    let editor = world.editor(Profile::Plain);
    let live = editor.new_session();
    live.prompt("look");
    assert_eq!(
        live.story()[1..],
        ["thought: hm", "read: completed", "read: failed", "agent: done"]
    );
    assert_eq!(live.wait_for_update("usage_update")["used"], 915);
    editor.kill();

    world.editor(Profile::Plain).load_session(&live.id).prompt("sure?");

    let request = world.model.last_request();
    assert_eq!((request.thinking(), request.image_count()), (vec!["hm".to_owned()], 1));
    assert_eq!(request.body["messages"][2]["content"][1]["toolResult"]["status"], "error");
    assert_eq!(request.body["system"][1]["cachePoint"]["type"], "default");
    assert_eq!(request.body["messages"][4]["content"][1]["cachePoint"]["type"], "default");
}

#[test]
fn each_vendor_gets_the_effort_in_its_own_form() {
    let arn = "arn:aws:bedrock:us-east-1:1:application-inference-profile/x1";
    let named = format!("model.'{arn}'.name = 'Claude Sonnet 4.6'");
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    for (model, extra, place, expected) in [
        (CLAUDE, "", "/output_config/effort", json!("low")),
        (CLAUDE, "", "/thinking/block_binding/prefix_mismatch_behavior", json!("drop_block")),
        (HAIKU, "", "/thinking", json!({"type": "enabled", "budget_tokens": 2048})),
        (arn, &named, "/thinking", adaptive),
        (arn, "", "", Value::Null),
        ("openai.gpt-oss-120b-1:0", "", "/reasoning_effort", json!("low")),
        ("us.openai.gpt-6-sol", "", "/reasoning/effort", json!("low")),
        ("new", "model.new.efforts = ['high', 'max']", "/reasoning_effort", json!("high")),
    ] {
        let request = ask(&with_keys(world(model, extra), "ENV"), "low");
        assert_eq!(request.model, model);
        let fields = &request.body["additionalModelRequestFields"];
        assert_eq!(fields.pointer(place), Some(&expected), "{model}");
    }
}

#[test]
fn the_stop_reason_reaches_the_editor() {
    let world = with_keys(world(CLAUDE, ""), "ENV");
    let cut_call = Reply::text("I will").and_raw_call("read_file", "{\"pa").output_limit();
    world.model.script([
        cut_call,
        Reply::text("No").refusal(),
        Reply::text("x").then_error("Busy"),
    ]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    assert_eq!(session.start("a").stop_reason(), "max_tokens");
    assert_eq!(session.start("b").stop_reason(), "refusal");
    assert_contains!(session.start("c").error().message, "Busy");
    assert!(session.tool_calls().is_empty());
}

#[test]
fn a_gateway_that_lists_no_models_is_asked_and_needs_no_credentials() {
    let world = World::new();
    let table = world.model.provider_toml(Dialect::Bedrock);
    world.replace_config(&table.replace("models = ", "# "));

    let request = ask(&world, "default");

    assert_eq!((request.model.as_str(), request.headers.get("authorization")), ("small", None));
}

#[test]
fn an_api_key_wins_over_the_chain() {
    let world = with_keys(world(CLAUDE, ""), "ENV").with_env("AWS_BEARER_TOKEN_BEDROCK", "token-1");
    assert_eq!(ask(&world, "default").headers["authorization"], "Bearer token-1");
}

#[test]
fn keys_in_the_environment_sign_for_its_region() {
    let world = with_keys(world(HAIKU, ""), "ENV")
        .with_env("AWS_SESSION_TOKEN", "session-token")
        .with_env("AWS_REGION", "eu-west-3");

    let request = ask(&world, "default");

    assert_eq!(signer(&request), "ENV eu-west-3");
    assert_eq!(request.headers["x-amz-security-token"], "session-token");
}

fn with_profiles(world: World) -> World {
    let profile = |name: &str, key: &str| {
        format!("[{name}]\naws_access_key_id = {key}\naws_secret_access_key = secret-of-{key}\n")
    };
    let credentials = profile("default", "HOME") + &profile("work", "WORK");
    world.write("../home/.aws/credentials", credentials);
    world.write("../home/.aws/config", "[profile work]\nregion = ap-south-1\n");
    world
}

#[test]
fn a_profile_gives_its_keys_and_its_region() {
    let signed = |world: World| signer(&ask(&with_profiles(world), "default"));
    assert_eq!(signed(world(CLAUDE, "")), "HOME us-east-1");
    assert_eq!(signed(world(CLAUDE, "").with_env("AWS_PROFILE", "work")), "WORK ap-south-1");
    assert_eq!(signed(with_keys(world(CLAUDE, "profile = 'work'"), "ENV")), "WORK ap-south-1");
    assert_eq!(signed(world(CLAUDE, "profile = 'work'\nregion = 'us-west-2'")), "WORK us-west-2");
}

#[test]
fn missing_credentials_name_the_fix_which_needs_no_restart() {
    let world = world(CLAUDE, "");
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();
    let message = session.start("go").error().message;
    assert_contains!(message, "No AWS credentials");
    assert_contains!(message, "aws sso login");

    let keys = "[default]\naws_access_key_id = NEW\naws_secret_access_key = secret-of-NEW\n";
    world.write("../home/.aws/credentials", keys);
    world.model.script([Reply::text("hi")]);
    session.prompt("again");
}

#[test]
fn a_refused_signature_points_at_aws_and_not_at_an_api_key() {
    let world = with_keys(world(CLAUDE, ""), "ENV");
    world.model.script([Reply::status(403, "The security token has expired")]);
    let message = world.editor(Profile::Plain).new_session().start("go").error().message;
    assert_contains!(message, "token has expired");
    assert_contains!(message, "Renew your AWS credentials");
}

#[test]
fn a_profile_that_does_not_exist_is_named() {
    let world = with_profiles(world(CLAUDE, "profile = 'wrok'"));
    assert_contains!(
        world.editor(Profile::Plain).new_session().start("go").error().message,
        "wrok"
    );
}

#[cfg(unix)]
#[test]
fn a_credential_process_runs_at_the_first_request_and_not_before() {
    let world = world(CLAUDE, "");
    let keys = json!({"Version": 1, "AccessKeyId": "PROC", "SecretAccessKey": "secret-of-PROC"});
    let command = format!("cat {}", world.path("keys.json").display());
    world.write("../home/.aws/config", format!("[default]\ncredential_process = {command}\n"));
    world.model.script([Reply::text("hi")]);
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    world.write("keys.json", keys.to_string());
    session.prompt("go");

    assert_eq!(signer(&world.model.last_request()), "PROC us-east-1");
}

/// A stand-in for one of AWS's services. Gives its address, and the heads of its requests.
fn service(answer: impl Fn(usize) -> String + Send + 'static) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let address = format!("http://{}", listener.local_addr().expect("an address"));
    let heads = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&heads);
    std::thread::spawn(move || {
        for (count, mut stream) in listener.incoming().flatten().enumerate() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            seen.lock().expect("a sound lock").push(head.join("\n"));
            let body = answer(count);
            let head = format!("connection: close\r\ncontent-length: {}", body.len());
            let _ = write!(stream, "HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}");
        }
    });
    (address, heads)
}

#[test]
fn a_containers_credentials_are_kept_until_they_expire() {
    let (address, heads) = service(|count| {
        let year = if count == 0 { 2001 } else { 2999 };
        let keys = json!({
            "AccessKeyId": format!("BOX{count}"),
            "SecretAccessKey": format!("secret-of-BOX{count}"),
            "Token": "session-token",
            "Expiration": format!("{year}-01-01T00:00:00Z"),
        });
        keys.to_string()
    });
    let world = world(CLAUDE, "")
        .with_env("AWS_CONTAINER_CREDENTIALS_FULL_URI", format!("{address}/keys"))
        .with_env("AWS_CONTAINER_AUTHORIZATION_TOKEN", "box-token");
    world.model.respond_with(|_| Reply::text("hi"));
    let editor = world.editor(Profile::Plain);
    let session = editor.new_session();

    ["a", "b", "c"].into_iter().for_each(|text| session.prompt(text));

    assert_eq!(signer(&world.model.last_request()), "BOX1 us-east-1");
    let heads = heads.lock().unwrap();
    assert_eq!(heads.len(), 2);
    assert_contains!(heads[0], "authorization: box-token");
}

#[test]
fn a_profile_assumes_its_role() {
    let (address, heads) = service(|_| {
        "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ROLE</AccessKeyId>\
         <SecretAccessKey>secret-of-ROLE</SecretAccessKey><SessionToken>session-token</SessionToken>\
         <Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult>\
         </AssumeRoleResponse>"
            .to_owned()
    });
    let world =
        with_profiles(world(CLAUDE, "profile = 'role'")).with_env("AWS_ENDPOINT_URL_STS", address);
    let role = "[profile role]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = work\n";
    world.write("../home/.aws/config", role);

    assert_eq!(signer(&ask(&world, "default")), "ROLE us-east-1");
    assert_contains!(heads.lock().unwrap()[0], "Credential=WORK/");
}

#[test]
fn a_character_that_is_split_across_frames_is_whole() {
    let world = with_keys(world(CLAUDE, ""), "AKIDONE");
    let frames = [
        ("contentBlockDelta", r#"{"contentBlockIndex":0,"delta":{"text":"A crab: \ud83e"}}"#),
        ("contentBlockDelta", r#"{"contentBlockIndex":0,"delta":{"text":"\udd80"}}"#),
        ("contentBlockDelta", r#"{"contentBlockIndex":0,"delta":{"text":"."}}"#),
        ("messageStop", r#"{"stopReason":"end_turn"}"#),
    ];
    let frames = frames.map(|(name, json)| sealed(&frame_headers("event", name), json.as_bytes()));
    world.model.script([Reply::http(200, "application/vnd.amazon.eventstream", &frames.concat())]);

    assert_eq!(world.stdout_of(&["run", "Draw"]).trim_end(), "A crab: 🦀.");
}
