//! Judging one command: the user's rules, what it runs in turn, its risk, and what covers it.

use super::environment::{self, Variable};
use super::files::Folders;
use super::wrappers::{self, Runs};
use super::{Access, Input, Judge, Outcome, always, read_only, risk};
use crate::CommandLine;
use crate::parse::{Shape, Word, lists};
use crate::rules::Match;

/// These change what later words mean, or run text in a language that is not parsed.
const OPAQUE: &str = "alias bind builtin compgen complete coproc enable fc function hash select \
    shopt csh fish nu tcsh parallel su cmd powershell pwsh iex invoke-expression start \
    start-process wsl ! do done elif else esac fi for if then until while case";
/// Builtins whose arguments name variables.
const SETS_VARIABLES: &str = "declare export local readonly typeset";
/// Builtins that evaluate a subscript in an argument, even a quoted one.
const EVALUATES: &str = "[ [[ let mapfile printf read readarray test unset wait";
/// These never show what is in the files that they name.
const NAMES_ONLY: &str = "[ [[ basename dirname du echo find ls printf stat test";
/// Their patterns can look like paths.
pub(super) const TAKES_PATTERNS: &str = "awk cut egrep fgrep find grep jq rg sed tr";

impl Judge<'_> {
    pub(super) fn command(&mut self, words: &[Word], at: &Folders, input: Input<'_>) -> Outcome {
        self.steps += words.len() / 16;
        self.within_budget(at, |judge| judge.dispatch(words, at, input))
    }

    fn dispatch(&mut self, words: &[Word], at: &Folders, input: Input<'_>) -> Outcome {
        let [name, arguments @ ..] = words else { return Outcome::stays(at) };
        let program = name.program();
        self.restrictions(words);
        if !name.is_literal() || name.text.contains(['=', '{', '}']) {
            self.found.ask("The name of a command is computed, so no rule can be checked.");
            return Outcome::stays(at);
        }
        if lists(OPAQUE, &program) {
            self.unclear(words);
        }
        if lists(EVALUATES, &program) && arguments.iter().any(environment::hides_command) {
            self.unclear(words);
        }
        self.found.downloads |= lists("curl wget fetch http https aria2c nc", &program);
        match name.text.as_str() {
            "cd" | "pushd" | "popd" => return self.change_folder(words, at),
            "set" if is_strict_mode(arguments) && !self.is_powershell => return Outcome::stays(at),
            name if lists(SETS_VARIABLES, name) => {
                // With no name it prints the environment, and flags change what a name means.
                self.found.is_uncoverable |= arguments.is_empty() || name != "export";
                arguments.iter().for_each(|word| self.assignment(word, at));
                return Outcome::stays(at);
            }
            _ => {}
        }
        let Some(wrapper) = wrappers::unwrap(&program, arguments) else {
            self.program(words, at, input);
            let is_sourced = name.is_in(". source");
            return Outcome::stays(if is_sourced { &Folders::Unknown } else { at });
        };
        // `./env` is some other program than `env`.
        self.found.is_uncoverable |= wrapper.has_effects || name.text != program;
        if lists("sudo doas pkexec run0", &program) {
            self.found.risk(format!("`{program}` runs a command with another user's rights."));
        }
        wrapper.assignments.iter().for_each(|word| self.assignment(word, at));
        let from = if wrapper.moves { &Folders::Unknown } else { at };
        let mut after = at.clone();
        if wrapper.is_program_too {
            self.program(words, at, input);
        }
        for runs in &wrapper.runs {
            let outcome = match (runs, input) {
                (Runs::Command(inner), _) if wrapper.is_program_too => self.vet(inner, from, input),
                (Runs::Command(inner), _) => self.command(inner, from, input),
                (Runs::Script(script), _) => self.script(&program, script, from, input),
                (Runs::Input, Input::Text(script)) => {
                    self.script(&program, script, at, Input::None)
                }
                (Runs::Input, Input::Stream) if self.found.downloads => {
                    self.found.risk(risk::RUNS_DOWNLOAD);
                    continue;
                }
                (Runs::Input, Input::None) => continue,
                (Runs::Input | Runs::Unclear, _) => {
                    self.unclear(words);
                    continue;
                }
            };
            if lists("command eval time trap", &program) {
                after = after.or(&outcome.either());
            }
        }
        Outcome::stays(&after)
    }

    /// Judges a command that needs no rule of its own, because its runner needs one.
    fn vet(&mut self, words: &[Word], at: &Folders, input: Input<'_>) -> Outcome {
        let (rules, was_uncoverable) =
            (self.found.missing_rules.clone(), self.found.is_uncoverable);
        let outcome = self.command(words, at, input);
        self.found.missing_rules = rules;
        self.found.is_uncoverable = was_uncoverable || self.found.risk.is_some();
        outcome
    }

    fn script(&mut self, shell: &str, script: &Word, at: &Folders, input: Input<'_>) -> Outcome {
        // Other shells split these differently.
        let needs_bash = ["&>", "$'", "[["].iter().any(|syntax| script.text.contains(syntax));
        if !script.is_literal() || (needs_bash && !lists("bash eval trap", shell)) {
            self.found.ask(format!("Cowrite cannot tell what this `{shell}` script runs."));
        }
        self.line(&CommandLine::bash(&script.text), at, input)
    }

    fn unclear(&mut self, words: &[Word]) {
        self.found.ask(format!("Cowrite cannot tell what `{}` would run here.", words[0].text));
        self.deny_by_text(&wrappers::joined(words).text);
    }

    fn restrictions(&mut self, words: &[Word]) {
        for (kind, rules) in [("deny", &self.deny), ("ask", &self.ask)] {
            for rule in rules {
                let text = rule.text;
                match rule.restricts(words) {
                    Match::No => {}
                    Match::Yes if kind == "deny" => {
                        self.found.denied.get_or_insert_with(|| text.into());
                    }
                    Match::Yes => self.found.ask(format!("Your rule `ask = \"{text}\"` matches.")),
                    Match::Maybe => self.found.ask(format!(
                        "A word is computed, so your rule `{kind} = \"{text}\"` might match."
                    )),
                }
            }
        }
    }

    fn change_folder(&mut self, words: &[Word], at: &Folders) -> Outcome {
        let succeeded = match words {
            [name, to] if name.text != "popd" && to.is_literal() => at.enter(&to.text),
            _ => Folders::Unknown,
        };
        self.found.is_uncoverable |= !self.files.is_inside(&succeeded) || self.is_powershell;
        Outcome { succeeded, failed: at.clone() }
    }

    /// Judges a program for what it does itself.
    fn program(&mut self, words: &[Word], at: &Folders, input: Input<'_>) {
        let (program, arguments) = (words[0].program(), &words[1..]);
        let takes_patterns = lists(TAKES_PATTERNS, &program);
        let asks_git_ignore = arguments.first().is_some_and(|word| word.text == "check-ignore");
        if !(lists(NAMES_ONLY, &program) || (program == "git" && asks_git_ignore)) {
            arguments.iter().for_each(|word| self.forbid_secret(word, at, takes_patterns));
        }
        let reads_program = arguments.iter().all(|word| word.is_flag() && !word.is_in("-c -e"))
            || arguments.first().is_some_and(|word| word.is_in("- /dev/stdin"));
        if always::is_interpreter(&program) && self.found.downloads {
            let is_fed = reads_program && matches!(input, Input::Stream);
            if is_fed || arguments.iter().any(|word| !word.runs.is_empty()) {
                self.found.risk(risk::RUNS_DOWNLOAD);
            }
        }
        risk::written_files(&program, arguments)
            .into_iter()
            .for_each(|word| self.written(word, at));
        // In PowerShell, `ls`, `cat` and `sort` are other programs with other flags.
        let is_known = !self.is_powershell || lists("git rg", &program);
        if is_known && read_only::is_read_only(words, &self.files, at) {
            return;
        }
        if risk::depends_on_computed_word(&program, arguments) {
            self.found.ask(format!("A computed word decides what `{program}` does here."));
        }
        let risk = risk::of(&program, arguments, &self.files, at);
        // A rule covers these only by spelling them out.
        let mut notable = risk.as_ref().map_or(Vec::new(), |risk| risk.words.clone());
        notable.extend(arguments.iter().filter(|word| {
            word.shape == Shape::Computed
                || risk::runs_program(&program, word)
                || self.files.argument_access(word, at, takes_patterns) > Access::Readable
        }));
        let covers = |rule: &[Word]| notable.iter().all(|word| rule.contains(word));
        if self.allow.iter().any(|rule| rule.starts(words) && covers(&rule.words)) {
            self.found.uses_allow_rule = true;
            return;
        }
        match always::narrow_rule(words).filter(|rule| covers(rule)) {
            Some(rule) => self.found.missing_rules.push(wrappers::joined(rule).text),
            None => self.found.is_uncoverable = true,
        }
        if let Some(risk) = risk {
            self.found.is_uncoverable |= !risk.is_routine;
            self.found.risk.get_or_insert_with(|| risk.why.into());
        }
    }

    pub(super) fn assignment(&mut self, word: &Word, at: &Folders) {
        let name = word.text.split(['=', '+']).next().unwrap_or_default();
        if environment::hides_command(word) {
            self.found.ask(format!("The value of `{name}` can run a command in arithmetic."));
        }
        self.forbid_secret(word, at, true);
        match environment::classify(word) {
            Variable::Harmless => {}
            Variable::Other => self.found.is_uncoverable = true,
            Variable::LoadsCode => {
                self.found.risk(format!("Setting `{name}` makes commands run other code."));
            }
        }
    }

    /// With `must_exist`, a word such as `process.env` passes unless there is such a file.
    pub(super) fn forbid_secret(&mut self, word: &Word, at: &Folders, must_exist: bool) {
        if let Some(name) = self.files.secret_in(word, at, must_exist) {
            self.found.risk(format!("`{name}` may hold secrets."));
        }
    }

    pub(super) fn written(&mut self, word: &Word, at: &Folders) {
        match self.files.access(word, at) {
            Access::Writable => {}
            Access::Readable => self.found.risk(format!(
                "This writes `{}`, which holds settings or is outside this session's folder.",
                word.text
            )),
            // The sandbox decides: it allows temporary folders.
            Access::Outside | Access::Secret => self.found.is_uncoverable = true,
        }
    }
}

/// Such as `set -euo pipefail`.
fn is_strict_mode(arguments: &[Word]) -> bool {
    let is_strict = |word: &Word| match word.text.strip_prefix(['-', '+']) {
        Some(letters) => letters.chars().all(|letter| "euxo".contains(letter)),
        None => word.is_in("pipefail errexit nounset"),
    };
    !arguments.is_empty() && arguments.iter().all(|word| word.is_literal() && is_strict(word))
}
