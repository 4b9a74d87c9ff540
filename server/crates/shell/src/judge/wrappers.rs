//! Programs that run other commands, and where in their arguments those commands are.
//!
//! An option that is not listed might take a value or run something, so it makes a line unclear.

use crate::parse::{Shape, Word, lists};

/// A program, its options without a value, those with one, and the operands before the command.
const PREFIXES: &[(&str, &str, &str, usize)] = &[
    ("busybox", "", "", 0),
    ("caffeinate", "-d -i -s", "", 0),
    ("command", "-p", "", 0),
    ("doas", "-n", "-u", 0),
    ("env", "-i - --ignore-environment", "-u --unset -C --chdir", 0),
    ("exec", "", "", 0),
    ("flock", "-n -s -x -o", "-w", 1),
    ("ionice", "-t", "-c -n", 0),
    ("nice", "", "-n --adjustment", 0),
    ("nohup", "", "", 0),
    ("pkexec", "", "--user", 0),
    ("run0", "", "-u --user", 0),
    ("setsid", "-f -w", "", 0),
    ("stdbuf", "", "-i -o -e", 0),
    ("strace", "-f -c -t -T", "-e -s", 0),
    ("sudo", "-E -H -n -S", "-u -g --user", 0),
    ("taskset", "-c", "", 1),
    ("time", "-p -v", "-f", 0),
    ("timeout", "-v --foreground --preserve-status", "-k -s --kill-after --signal", 1),
    ("watch", "-d -t -e -g", "-n --interval", 0),
    ("xargs", "-0 -r -t -x --null --no-run-if-empty", "-I -n -P -L -d -s --max-args", 0),
    ("xvfb-run", "-a", "-s", 0),
];
/// These change only a command's timing or variables, so its own rule is enough.
const TRANSPARENT: &str = "command env ionice nice stdbuf time timeout";
/// Tools that run a command in a project's environment, each with its subcommand.
const RUNNERS: &str = "bundle:exec conda:run hatch:run npm:exec pdm:run pipenv:run pixi:run \
    pnpm:dlx pnpm:exec poetry:run uv:run yarn:dlx yarn:exec";
pub(super) const SHELLS: &str = "ash bash dash ksh sh zsh";

pub(super) enum Runs {
    Command(Vec<Word>),
    Script(Word),
    /// A script from standard input.
    Input,
    Unclear,
}

#[derive(Default)]
pub(super) struct Wrapper {
    pub(super) runs: Vec<Runs>,
    pub(super) assignments: Vec<Word>,
    /// It does more than its commands do, so their rules do not cover it.
    pub(super) has_effects: bool,
    /// It needs a rule of its own.
    pub(super) is_program_too: bool,
    /// Its commands run in another folder.
    pub(super) moves: bool,
}

impl Wrapper {
    fn of(runs: Runs, has_effects: bool) -> Self {
        Self { runs: vec![runs], has_effects, ..Self::default() }
    }
}

pub(super) fn unwrap(program: &str, arguments: &[Word]) -> Option<Wrapper> {
    let first = arguments.first().map_or("", |word| &word.text);
    match program {
        "command" if lists("-v -V", first) => None,
        "eval" => Some(Wrapper::of(Runs::Script(joined(arguments)), true)),
        "trap" => {
            let script = arguments.iter().find(|word| word.text != "--")?.clone();
            Some(Wrapper { moves: true, ..Wrapper::of(Runs::Script(script), true) })
        }
        "find" => find(arguments),
        "." | "source" if first.starts_with("/dev/") || !arguments.first()?.runs.is_empty() => {
            Some(Wrapper::of(Runs::Unclear, true))
        }
        "npx" | "bunx" | "uvx" => runner(arguments),
        "git" => {
            let is_runner = |pair: &[Word]| {
                let pair = format!("{}:{}", pair[0].text, pair[1].text);
                lists("submodule:foreach bisect:run rebase:-x rebase:--exec", &pair)
            };
            let script = &arguments[arguments.windows(2).position(is_runner)? + 2..];
            let script = &script[script.iter().position(|word| !word.is_flag())?..];
            let wrapper = Wrapper::of(Runs::Script(joined(script)), true);
            Some(Wrapper { is_program_too: true, moves: true, ..wrapper })
        }
        _ if lists(RUNNERS, &format!("{program}:{first}")) => runner(&arguments[1..]),
        _ if lists(SHELLS, program) => shell(program, arguments),
        _ => {
            let &(_, flags, options, operands) = PREFIXES.iter().find(|row| row.0 == program)?;
            let wrapper = prefix(program, flags, options, operands, arguments);
            Some(wrapper.unwrap_or_else(|| Wrapper::of(Runs::Unclear, true)))
        }
    }
}

fn prefix(
    program: &str,
    flags: &str,
    options: &str,
    operands: usize,
    arguments: &[Word],
) -> Option<Wrapper> {
    let mut wrapper = Wrapper { has_effects: !lists(TRANSPARENT, program), ..Wrapper::default() };
    let (mut rest, mut placeholder) = (arguments, None);
    while let [word, tail @ ..] = rest
        && word.text.starts_with('-')
    {
        rest = tail;
        wrapper.has_effects |= program == "env";
        if word.text == "--" {
            break;
        } else if word.is_in(flags) || (program == "nice" && word.text.parse::<i8>().is_ok()) {
            continue;
        }
        let option = options.split(' ').find(|o| !o.is_empty() && word.text.starts_with(o))?;
        let mut value = &word.text[option.len()..];
        if value.is_empty() {
            value = &rest.first()?.text;
            rest = &rest[1..];
        }
        wrapper.moves |= lists("-C --chdir", option);
        placeholder = if option == "-I" { Some(value) } else { placeholder };
    }
    rest = rest.get(operands..)?;
    if !arguments[..arguments.len() - rest.len()].iter().all(Word::is_literal) {
        return None;
    }
    while let [word, tail @ ..] = rest
        && lists("env sudo time", program)
        && word.text.contains('=')
    {
        wrapper.assignments.push(word.clone());
        rest = tail;
    }
    // `env` alone prints the environment.
    wrapper.has_effects |= rest.is_empty();
    wrapper.runs.push(match (program, placeholder) {
        _ if rest.first().is_some_and(Word::is_flag) => Runs::Unclear,
        _ if rest.is_empty() => Runs::Command(Vec::new()),
        ("watch", _) => Runs::Script(joined(rest)),
        ("xargs", Some(placeholder)) => Runs::Command(filled(rest, placeholder)),
        ("xargs", None) => Runs::Command([rest, &[Word::computed("…")]].concat()),
        _ => Runs::Command(rest.to_vec()),
    });
    Some(wrapper)
}

/// None if the shell runs a file.
fn shell(program: &str, arguments: &[Word]) -> Option<Wrapper> {
    let (mut rest, mut letters) = (arguments, String::new());
    while let [word, tail @ ..] = rest
        && word.text.starts_with(['-', '+'])
    {
        rest = tail;
        if word.is_in("-- -") {
            break;
        } else if word.is_in("--login --noprofile --norc --version") {
            letters.push('l');
            continue;
        }
        letters.push_str(&word.text[1..]);
        if word.text.contains('o') {
            match rest {
                [option, tail @ ..] if option.is_in("pipefail errexit nounset") => rest = tail,
                _ => return Some(Wrapper::of(Runs::Unclear, true)),
            }
        }
    }
    let is_only = |known: &str| letters.chars().all(|letter| known.contains(letter));
    let runs = match rest.first() {
        _ if !is_only("ceuxolinsv") => Runs::Unclear,
        Some(script) if letters.contains('c') => Runs::Script(script.clone()),
        None => Runs::Input,
        Some(file) if letters.contains('s') || file.text.starts_with("/dev/") => Runs::Input,
        Some(file) if file.runs.is_empty() => return None,
        Some(_) => Runs::Unclear,
    };
    // A login shell runs start-up files, and other shells have syntax of their own.
    let is_plain = matches!(runs, Runs::Script(_)) && is_only("ceuxo") && lists("bash sh", program);
    Some(Wrapper::of(runs, !is_plain))
}

fn find(arguments: &[Word]) -> Option<Wrapper> {
    let mut wrapper = Wrapper { has_effects: true, is_program_too: true, ..Wrapper::default() };
    let mut rest = arguments;
    while let Some(start) = rest.iter().position(|word| word.is_in("-exec -execdir -ok -okdir")) {
        wrapper.moves |= rest[start].text.ends_with("dir");
        rest = &rest[start + 1..];
        let ends = |at: &usize| {
            rest[*at].text == ";" || (rest[*at].text == "+" && rest[*at - 1].text == "{}")
        };
        let (command, tail) = rest.split_at((1..rest.len()).find(ends).unwrap_or(rest.len()));
        wrapper.runs.push(Runs::Command(filled(command, "{}")));
        rest = tail;
    }
    (!wrapper.runs.is_empty()).then_some(wrapper)
}

/// Its options are too many to list, so each word that might start the command is judged.
fn runner(arguments: &[Word]) -> Option<Wrapper> {
    let starts = crate::rules::leading(arguments).iter().enumerate();
    let runs = starts.filter(|(_, word)| !word.text.contains('=')).take(16).map(|(at, word)| {
        match word.is_in("-c --call") {
            true => Runs::Script(joined(&arguments[at + 1..])),
            false => Runs::Command(arguments[at..].to_vec()),
        }
    });
    Some(Wrapper { runs: runs.collect(), is_program_too: true, ..Wrapper::default() })
}

fn filled(words: &[Word], placeholder: &str) -> Vec<Word> {
    let fill = |word: &Word| match word.text.contains(placeholder) {
        true => Word::computed(&word.text),
        false => word.clone(),
    };
    words.iter().map(fill).collect()
}

pub(super) fn joined(words: &[Word]) -> Word {
    let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    let shape = if words.iter().all(Word::is_literal) { Shape::Literal } else { Shape::Computed };
    Word { text, shape, runs: Vec::new() }
}
