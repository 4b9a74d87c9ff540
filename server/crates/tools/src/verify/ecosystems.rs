//! Each ecosystem's usual commands, told from a package's files.
//!
//! A linter is chosen only where the project shows that it uses it. Commands are made of fixed
//! words: nothing from a manifest reaches a shell, and a file's name only if it is plain.

use serde_json::Value;

use super::find::Kind;
use super::folder::Folder;

/// Takes a folder, and its lineage: itself, then those above it up to the project's root.
type Ecosystem = fn(Kind, &Folder, &[Folder]) -> Option<String>;

const ECOSYSTEMS: [Ecosystem; 8] = [cargo, node, python, go, maven, gradle, dotnet, others];

/// A task runner's target is the project's own word on the matter, so it comes first.
pub(super) fn command(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let commands = ECOSYSTEMS.iter().filter_map(|ecosystem| ecosystem(kind, folder, lineage));
    task_runner(kind, folder).or_else(|| commands.reduce(both)).or_else(|| plain_make(kind, folder))
}

fn both(first: String, second: String) -> String {
    match cfg!(windows) {
        true => format!("{first}; if ($?) {{ {second} }} else {{ exit 1 }}"),
        false => format!("{first} && {second}"),
    }
}

const MAKEFILES: &str = "GNUmakefile makefile Makefile";

fn task_runner(kind: Kind, folder: &Folder) -> Option<String> {
    let runners = [("just", "justfile Justfile .justfile"), ("make", MAKEFILES)];
    runners.into_iter().find_map(|(program, files)| {
        let text = folder.text(files);
        let wanted: &[&str] = kind.pick(&["build"][..], &["lint"], &["test", "tests", "check"]);
        let target = wanted
            .iter()
            .find(|target| text.lines().any(|line| defines(line, target, program == "just")))?;
        Some(format!("{program} {target}"))
    })
}

/// Make lists several targets before the colon. just has one there, and then its parameters.
fn defines(line: &str, target: &str, is_just: bool) -> bool {
    let Some((before, after)) = line.split_once(':') else { return false };
    if line.starts_with([' ', '\t', '#']) || after.trim_start_matches(':').starts_with('=') {
        return false;
    }
    let mut words = before.trim_start_matches('@').split_whitespace();
    match is_just {
        true => words.next() == Some(target) && words.all(|word| word.contains(['=', '*'])),
        false => !before.contains('=') && words.any(|word| word == target),
    }
}

/// Any other first target may as well deploy.
fn plain_make(kind: Kind, folder: &Folder) -> Option<String> {
    let has_all = || folder.text(MAKEFILES).lines().any(|line| defines(line, "all", false));
    (kind == Kind::Build && has_all()).then(|| "make all".into())
}

fn cargo(kind: Kind, folder: &Folder, _: &[Folder]) -> Option<String> {
    if !folder.has("Cargo.toml") {
        return None;
    }
    let is_workspace = folder.text("Cargo.toml").lines().any(|line| line.starts_with("[workspace"));
    let scope = if is_workspace { " --workspace" } else { "" };
    let action = kind.pick("build", "clippy --all-targets", "test --no-fail-fast");
    Some(format!("cargo {action}{scope}"))
}

fn node(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let manifest =
        |folder: &Folder| serde_json::from_str::<Value>(&folder.text("package.json")).ok();
    let package = manifest(folder)?;
    let manager = lineage.iter().find_map(|folder| {
        let declared = manifest(folder).unwrap_or_default();
        let declared = declared["packageManager"].as_str().and_then(|name| name.split('@').next());
        let managers = [
            ("pnpm", "pnpm-lock.yaml pnpm-workspace.yaml"),
            ("yarn", "yarn.lock"),
            ("bun", "bun.lock bun.lockb"),
            ("npm", "package-lock.json"),
        ];
        let by_name = managers.into_iter().find(|(name, _)| Some(*name) == declared);
        by_name.or_else(|| managers.into_iter().find(|(_, files)| folder.has(files)))
    });
    let manager = manager.map_or("npm", |(name, _)| name);
    let scripts: &[&str] = kind.pick(
        &["build", "typecheck", "type-check", "compile"][..],
        &["lint", "check"],
        &["test", "test:unit"],
    );
    // `npm init` writes a test script that only fails.
    let is_real = |script: &str| !script.contains("no test specified");
    let script =
        scripts.iter().find(|name| package["scripts"][**name].as_str().is_some_and(is_real));
    if let Some(script) = script {
        return Some(format!("{manager} run {script}"));
    }
    let name = kind.name();
    match manager {
        "pnpm" if folder.has("pnpm-workspace.yaml") => {
            Some(format!("pnpm -r --if-present run {name}"))
        }
        "npm" if package.get("workspaces").is_some() => {
            Some(format!("npm run {name} --workspaces --if-present"))
        }
        _ if kind == Kind::Build && folder.has("tsconfig.json") => {
            let runner = match manager {
                "npm" => "npx --no-install",
                "pnpm" => "pnpm exec",
                "yarn" => "yarn run",
                _ => "bun run",
            };
            Some(format!("{runner} tsc --noEmit"))
        }
        "bun" if kind == Kind::Test => Some("bun test".into()),
        _ => None,
    }
}

fn python(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let is_test = |name: &str| {
        name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
    };
    let is_package = folder.has(
        "pyproject.toml setup.py setup.cfg requirements.txt Pipfile pytest.ini tox.ini manage.py",
    );
    // Loose tests count only at the root: below it, they belong to a package further up.
    if !is_package && lineage.len() > 1 {
        return None;
    }
    let test_folder = ["tests", "test"]
        .into_iter()
        .find(|name| Folder::open(&folder.path.join(name)).names().any(is_test));
    if !is_package && test_folder.is_none() && !folder.names().any(is_test) {
        return None;
    }
    let manifests = [
        "pyproject.toml",
        "setup.cfg",
        "tox.ini",
        "Pipfile",
        "requirements.txt",
        "requirements-dev.txt",
    ];
    let uses = |tool: &str, files: &str| {
        lineage.iter().any(|folder| {
            folder.has(files) || manifests.iter().any(|name| folder.text(name).contains(tool))
        })
    };
    let runner = lineage.iter().enumerate().find_map(|(depth, folder)| {
        let locks = [
            ("uv", "uv.lock"),
            ("poetry", "poetry.lock"),
            ("pdm", "pdm.lock"),
            ("pipenv", "Pipfile"),
        ];
        let manager = locks.into_iter().find(|(_, lock)| folder.has(lock));
        manager.map(|(name, _)| format!("{name} run ")).or_else(|| {
            let name = [".venv", "venv"].into_iter().find(|name| folder.has(name))?;
            let programs = if cfg!(windows) { "Scripts" } else { "bin" };
            Some(format!("{}{name}/{programs}/", up(depth)))
        })
    });
    let python = if runner.is_some() || cfg!(windows) { "python" } else { "python3" };
    let command = match kind {
        Kind::Build if uses("mypy", "mypy.ini .mypy.ini") => "mypy .".into(),
        Kind::Build if uses("pyright", "pyrightconfig.json") => "pyright".into(),
        Kind::Lint if uses("ruff", "ruff.toml .ruff.toml") => "ruff check .".into(),
        Kind::Lint if uses("flake8", ".flake8") => "flake8".into(),
        Kind::Build | Kind::Lint => return None,
        Kind::Test if uses("pytest", "pytest.ini conftest.py") => format!("{python} -m pytest"),
        Kind::Test if folder.has("manage.py") => format!("{python} manage.py test"),
        Kind::Test => {
            let tests = Folder::open(&folder.path.join(test_folder.unwrap_or_default()));
            let is_unittest = tests
                .names()
                .find(|name| is_test(name))
                .map(|name| tests.text(name).contains("TestCase"));
            match (is_unittest, test_folder) {
                (Some(true), Some(name)) => format!("{python} -m unittest discover -s {name}"),
                (Some(true), None) => format!("{python} -m unittest"),
                (None, _) if !folder.has("tests test") => return None,
                _ => format!("{python} -m pytest"),
            }
        }
    };
    Some(runner.unwrap_or_default() + &command)
}

fn go(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let settings = ".golangci.yml .golangci.yaml .golangci.toml .golangci.json";
    let has_linter = lineage.iter().any(|folder| folder.has(settings));
    let lint = if has_linter { "golangci-lint run" } else { "go vet ./..." };
    folder.has("go.mod").then(|| kind.pick("go build ./...", lint, "go test ./...").into())
}

fn maven(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    if !folder.has("pom.xml") {
        return None;
    }
    let uses = |plugin| lineage.iter().any(|folder| folder.text("pom.xml").contains(plugin));
    let linters = [
        ("spotless-maven-plugin", "spotless:check"),
        ("maven-checkstyle-plugin", "checkstyle:check"),
    ];
    let lint = linters.into_iter().find(|(plugin, _)| uses(*plugin)).map(|(_, goal)| goal);
    let goal = kind.pick(Some("test-compile"), lint, Some("test"))?;
    let program = wrapper(lineage, if cfg!(windows) { "mvnw.cmd" } else { "mvnw" }, "mvn");
    // A module may need its siblings, which only the topmost POM can build first.
    let top = lineage.iter().rposition(|folder| folder.text("pom.xml").contains("<modules>"));
    let scope = top.filter(|&depth| depth > 0).and_then(|depth| {
        let module =
            folder.path.strip_prefix(&lineage[depth].path).ok()?.to_str()?.replace('\\', "/");
        is_plain(&module).then(|| format!(" -f {}pom.xml -pl {module} -am", up(depth)))
    });
    Some(format!("{program} -B{} {goal}", scope.unwrap_or_default()))
}

fn gradle(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    folder.has("build.gradle build.gradle.kts settings.gradle settings.gradle.kts").then(|| {
        let program =
            wrapper(lineage, if cfg!(windows) { "gradlew.bat" } else { "gradlew" }, "gradle");
        format!("{program} {}", kind.pick("assemble", "check -x test", "test --continue"))
    })
}

fn dotnet(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let endings = [".sln", ".slnx", ".csproj", ".fsproj", ".vbproj"];
    // Named, because dotnet refuses to choose among several.
    let file =
        endings.iter().find_map(|ending| folder.names().find(|name| name.ends_with(ending)))?;
    let has_style = lineage.iter().any(|folder| folder.has(".editorconfig"));
    // A library's tests are in another project, which the solution above it knows.
    let has_tests = !file.ends_with("proj") || folder.text(file).to_lowercase().contains("test");
    let lint = has_style.then_some("format --verify-no-changes");
    let action = kind.pick(Some("build"), lint, has_tests.then_some("test"))?;
    Some(if is_plain(file) {
        format!("dotnet {action} {file}")
    } else {
        format!("dotnet {action}")
    })
}

/// Ecosystems with nothing to work out: a manifest, then build, lint and test.
const FIXED: [(&str, [&str; 3]); 7] = [
    ("deno.json deno.jsonc", ["deno check .", "deno lint", "deno test"]),
    ("Package.swift", ["swift build", "", "swift test"]),
    ("mix.exs", ["mix compile", "mix format --check-formatted", "mix test"]),
    ("build.zig", ["zig build", "", "zig build test"]),
    ("build.sbt", ["sbt compile", "", "sbt test"]),
    ("stack.yaml", ["stack build", "", "stack test"]),
    ("dune-project", ["dune build", "", "dune test"]),
];

fn others(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let given = |files, command| if folder.has(files) { command } else { "" };
    let [build, lint, test] =
        if let Some((_, commands)) = FIXED.iter().find(|(files, _)| folder.has(files)) {
            *commands
        } else if folder.has("Gemfile") {
            let test = match folder.has(".rspec spec") {
                true => "bundle exec rspec",
                false => given("Rakefile", "bundle exec rake test"),
            };
            ["", given(".rubocop.yml", "bundle exec rubocop"), test]
        } else if folder.has("composer.json") {
            let lint = given("phpstan.neon phpstan.neon.dist", "vendor/bin/phpstan analyse");
            ["", lint, given("phpunit.xml phpunit.xml.dist phpunit.dist.xml", "vendor/bin/phpunit")]
        } else if folder.text("pubspec.yaml").contains("sdk: flutter") {
            ["", "flutter analyze", "flutter test"]
        } else if folder.has("pubspec.yaml") {
            ["", "dart analyze", "dart test"]
        } else {
            return cmake(kind, folder, lineage);
        };
    Some(kind.pick(build, lint, test)).filter(|command| !command.is_empty()).map(Into::into)
}

/// Only the topmost list is a project: those below it are its parts.
fn cmake(kind: Kind, folder: &Folder, lineage: &[Folder]) -> Option<String> {
    let has_list = |folder: &Folder| folder.has("CMakeLists.txt");
    if !has_list(folder) || lineage.iter().skip(1).any(has_list) {
        return None;
    }
    let build = both("cmake -B build".into(), "cmake --build build".into());
    kind.pick(Some(build), None, Some("ctest --test-dir build --output-on-failure".into()))
}

/// The project's own copy of a build tool, or else the installed one.
fn wrapper(lineage: &[Folder], script: &str, installed: &str) -> String {
    let depth = lineage.iter().position(|folder| folder.has(script));
    depth.map_or(installed.into(), |depth| up(depth) + script)
}

fn up(depth: usize) -> String {
    if depth == 0 { "./".into() } else { "../".repeat(depth) }
}

fn is_plain(name: &str) -> bool {
    !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c))
}
