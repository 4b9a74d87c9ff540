//! The graph on Django's source, through `cowrite lsp`, beside Universal Ctags. Fails if a figure
//! misses its target.
//!
//! pip fetches Django, unless `COWRITE_BENCH_DJANGO` names a folder that holds its `django`.
//! The clock stops at a reply's last byte, so that this program's own parsing is not timed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use cowrite_tests::{World, binary, memory};
use serde_json::{Value, json};

const DJANGO: &str = "django==5.2.7";
const RUNS: usize = 7;
const COPIES: usize = 10;
/// The graph reads a file again while it is this fresh, whatever its cache says.
const SETTLE: Duration = Duration::from_millis(2100);
/// Files to type in, each with a class whose references are asked for: the largest, the most used,
/// and two of a usual size.
const FILES: &[(&str, &str)] = &[
    ("django/db/models/sql/query.py", "Query"),
    ("django/db/models/query.py", "QuerySet"),
    ("django/db/models/fields/__init__.py", "Field"),
    ("django/contrib/admin/options.py", "ModelAdmin"),
    ("django/core/exceptions.py", "ValidationError"),
    ("django/http/response.py", "HttpResponse"),
    ("django/views/generic/edit.py", "FormMixin"),
];
/// Typed a key at a time, so most states of the file have a syntax error.
const TYPED: &str = "        found = self.get(name, [len(self.items)])";

fn main() -> io::Result<ExitCode> {
    let download = tempfile::tempdir()?;
    let source = match env::var_os("COWRITE_BENCH_DJANGO") {
        Some(folder) => PathBuf::from(folder),
        None => fetch(download.path())?,
    };
    let version = Command::new("ctags").arg("--version").output()?.stdout;
    assert!(version.starts_with(b"Universal Ctags"), "`ctags` must be Universal Ctags");
    let (world, tenfold) = (World::new(), World::new());
    copy(&source.join("django"), &world.path("django"))?;
    for number in 0..COPIES {
        copy(&source.join("django"), &tenfold.path(format!("copy{number}/django")))?;
    }
    thread::sleep(SETTLE);
    writeln!(io::stdout(), "{}, {RUNS} interleaved runs", binary().display())?;

    let (mut tags, mut cold, mut warm, mut large) = (vec![], vec![], vec![], vec![]);
    for run in 0..RUNS {
        tags.push(ctags(&world)?);
        cold.push(start(&world, FILES[6].0, true)?);
        warm.push(start(&world, FILES[6].0, false)?);
        if run % 3 == 0 {
            large.push(start(&tenfold, &format!("copy0/{}", FILES[6].0), true)?);
        }
    }
    let (tags, cold) = (median("ctags", &tags)?, median("cold", &cold)?);
    let (warm, large) = (median("warm", &warm)?, median("cold, ten copies", &large)?);
    let mut meets = judge("cold build / ctags", cold / tags, 5.0)?;
    meets &= judge("warm start / ctags", warm / tags, 1.0)?;
    meets &= judge("ten copies / one", large / cold, 12.0)?;

    // Cold, since a build takes the most memory.
    fs::remove_dir_all(world.cowrite_home().join("cache"))?;
    let mut server = Server::start(&world)?;
    for method in ["textDocument/codeLens", "textDocument/references"] {
        for (path, class) in FILES {
            let times = server.type_in(&world, path, class, method)?;
            let name = format!("{method} in {path}: median {:.1} ms, p95", rank(&times, 0.5));
            meets &= judge(&name, rank(&times, 0.95), 30.0)?;
        }
    }
    if let Some(mib) = memory::peak_mib(server.process.id()) {
        meets &= judge("peak memory in MB", mib * 1.048_576, 150.0)?;
    }
    server.stop()?;
    Ok(if meets { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn fetch(folder: &Path) -> io::Result<PathBuf> {
    let pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", DJANGO, "--target"];
    let status = Command::new("python3").args(pip).arg(folder).status()?;
    assert!(status.success(), "pip cannot fetch {DJANGO}: set COWRITE_BENCH_DJANGO instead");
    Ok(folder.to_owned())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}

/// In milliseconds.
struct Cost {
    wall: f64,
    cpu: Option<f64>,
}

/// The CPU time of the children that have ended, in milliseconds, as Linux reports it.
fn children_cpu() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(13).take(2);
    ticks.map(|field| Some(field.parse::<f64>().ok()? * 10.0)).sum()
}

fn cost(since: Instant, until: Instant, cpu_before: Option<f64>) -> Cost {
    let cpu = children_cpu().zip(cpu_before).map(|(after, before)| after - before);
    Cost { wall: (until - since).as_secs_f64() * 1000.0, cpu }
}

fn ctags(world: &World) -> io::Result<Cost> {
    let (cpu, began) = (children_cpu(), Instant::now());
    let arguments = ["-R", "-f", "../tags"];
    assert!(world.command("ctags").args(arguments).stderr(Stdio::null()).status()?.success());
    Ok(cost(began, Instant::now(), cpu))
}

/// From spawn to the lenses of `path`.
fn start(world: &World, path: &str, is_cold: bool) -> io::Result<Cost> {
    let cache = world.cowrite_home().join("cache");
    if is_cold && cache.exists() {
        fs::remove_dir_all(cache)?;
    }
    let (cpu, began) = (children_cpu(), Instant::now());
    let mut server = Server::start(world)?;
    let document = json!({ "textDocument": { "uri": world.uri(path) } });
    let (lenses, answered) = server.request("textDocument/codeLens", document)?;
    assert!(lenses[0].is_object(), "{path} has no lenses");
    server.stop()?;
    Ok(cost(began, answered, cpu))
}

fn rank(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[((sorted.len() as f64 * share).ceil() as usize).max(1) - 1]
}

fn median(name: &str, costs: &[Cost]) -> io::Result<f64> {
    let wall: Vec<_> = costs.iter().map(|cost| cost.wall).collect();
    let cpu: Option<Vec<_>> = costs.iter().map(|cost| cost.cpu).collect();
    let cpu = cpu.map(|cpu| format!(", CPU {:.0} ms", rank(&cpu, 0.5))).unwrap_or_default();
    let [least, median, most] = [0.0, 0.5, 1.0].map(|share| rank(&wall, share));
    writeln!(io::stdout(), "{name}: median {median:.0} ms ({least:.0} to {most:.0}){cpu}")?;
    Ok(median)
}

fn judge(name: &str, figure: f64, target: f64) -> io::Result<bool> {
    let verdict = if figure <= target { "meets" } else { "MISSES" };
    writeln!(io::stdout(), "{name}: {figure:.2}, {verdict} the target of {target}")?;
    Ok(figure <= target)
}

struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    fn start(world: &World) -> io::Result<Self> {
        let mut command = world.cowrite();
        let mut process =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("a pipe"));
        let mut server = Self { process, replies };
        server.request("initialize", json!({ "rootUri": world.uri(""), "capabilities": {} }))?;
        server.notify("initialized", json!({}))?;
        Ok(server)
    }

    /// Types a line into the first method of `class`. Gives the milliseconds from each key to the
    /// answer to `method`.
    fn type_in(
        &mut self,
        world: &World,
        path: &str,
        class: &str,
        method: &str,
    ) -> io::Result<Vec<f64>> {
        let (uri, text) = (world.uri(path), world.read(path));
        let headers = [format!("class {class}("), format!("class {class}:")];
        let lines: Vec<_> = text.lines().collect();
        let class_line =
            lines.iter().position(|it| headers.iter().any(|header| it.starts_with(header)));
        let class_line = class_line.expect("the class is there");
        let opens_body =
            |&line: &usize| lines[line].starts_with("    def ") && lines[line].ends_with(':');
        let line = (class_line..lines.len()).find(opens_body).expect("the class has a method") + 1;
        let text = [&lines[..line], &[""], &lines[line..]].concat().join("\n");

        let item = json!({ "uri": uri, "languageId": "python", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }))?;
        let question = json!({
            "textDocument": { "uri": uri },
            "position": { "line": class_line, "character": "class ".len() },
            "context": { "includeDeclaration": false },
        });
        self.request(method, question.clone())?;
        let mut times = Vec::new();
        for (column, key) in TYPED.chars().enumerate() {
            let place = json!({ "line": line, "character": column });
            let change = json!({
                "textDocument": { "uri": uri, "version": column + 1 },
                "contentChanges": [{ "range": { "start": place, "end": place }, "text": key }],
            });
            let pressed = Instant::now();
            self.notify("textDocument/didChange", change)?;
            let (answer, answered) = self.request(method, question.clone())?;
            assert!(answer[0].is_object(), "{method} found nothing in {path} after key {column}");
            times.push((answered - pressed).as_secs_f64() * 1000.0);
        }
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": uri } }))?;
        Ok(times)
    }

    fn notify(&mut self, method: &str, params: Value) -> io::Result<()> {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }))
    }

    /// Gives the result, and when it had come.
    fn request(&mut self, method: &str, params: Value) -> io::Result<(Value, Instant)> {
        self.send(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        self.replies.read_line(&mut header)?;
        let length = header.trim().strip_prefix("Content-Length: ").and_then(|it| it.parse().ok());
        let mut body = vec![0; length.expect("a frame's header")];
        self.replies.read_exact(&mut body)?;
        let answered = Instant::now();
        let mut reply: Value = serde_json::from_slice(&body)?;
        assert!(reply.get("result").is_some(), "{method} failed: {reply}");
        Ok((reply["result"].take(), answered))
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        let body = message.to_string();
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.process.stdin.as_mut().expect("a pipe").write_all(frame.as_bytes())
    }

    fn stop(mut self) -> io::Result<()> {
        self.process.wait().map(drop)
    }
}
