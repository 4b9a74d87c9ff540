//! Ruby: its vocabulary, constants and module rules.
//!
//! The body of each class or module is part of a namespace that spans files, which is how reopening
//! works. A bare name is a local if one has been assigned above it, and otherwise a call on `self`.

mod calls;
mod definitions;
mod expressions;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::builder::Builder;
use crate::facts::{DefId, Expr, ExprId, FILE_SCOPE, Name, ScopeId, ScopeKind, Spaces, UNKNOWN};
use crate::index::{FileId, Index};
use crate::language::{Language, ModuleTarget, join_lexically};
use crate::languages::visitor::Visitor;
use crate::position::Span;
use crate::syntax::{Grammar, vocabulary};

pub(super) static RUBY: Language = Language {
    family: Name::of("ruby"),
    extensions: &["rb", "rake", "gemspec", "ru"],
    extract,
    prelude: include_str!("prelude.rb"),
    module,
    inherited_names_last: true,
    separate_statics: true,
    root_type: Some(Name::of("Object")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        Alias, Array, ArrayPattern, AsPattern, Assignment, Begin, Binary, BlockArgument, BlockBody, BodyStatement,
        Break, Call, Case, Class, ClassVariable, Conditional, Constant, DestructuredLeftAssignment,
        DestructuredParameter, Else, Elsif, Ensure, FindPattern, For, Hash, HashKeySymbol, HashPattern, Identifier, If,
        IfModifier, InClause, InstanceVariable, Integer, KeywordPattern, Lambda, LeftAssignmentList, MatchPattern,
        Method, Module, Next, OperatorAssignment, Pair, ParenthesizedStatements, Rescue, RestAssignment, Return,
        ScopeResolution, SelfValue = "self", Setter, SimpleSymbol, SingletonClass, SingletonMethod, SplatParameter,
        HashSplatParameter, String, StringContent, Super, TestPattern, Then, Unary, Unless, UnlessModifier, When,
        ElementReference,
    }
    tokens { And = "&&", AndWord = "and", Or = "||", OrWord = "or", Not = "!", OrAssign = "||=" }
    fields {
        Alias, Alternative, Arguments, Block, Body, Condition, Consequence, Exceptions, Key, Left, Method, Name,
        Object, Operand, Operator, Parameters, Pattern, Receiver, Right, Scope, Superclass, Value, Variable,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::RUBY));

const CONSTANT: Spaces = Spaces::TYPE;
const METHOD: Spaces = Spaces::VALUE;
/// `name=` goes by `name`, as its callers spell it.
const SETTER: Spaces = Spaces::MACRO;

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    context: Context,
    /// The names of the classes and modules around, from the top level on.
    nesting: Vec<Name>,
    /// Holds the file's top-level constants, so that a reference meets those of all files at once.
    constants: ScopeId,
    /// The methods that the file defines at its top level and nowhere else.
    functions: FxHashSet<Name>,
    core_values: FxHashMap<&'static str, ExprId>,
}

#[derive(Clone, Copy, Default)]
struct Context {
    /// The class or module that `def` adds to.
    class: Option<DefId>,
    /// Whether `self` is the class, not one of its instances.
    self_is_class: bool,
    /// Within `class << self`.
    defines_statics: bool,
    method: Option<DefId>,
    /// Locals of scopes before this one are out of sight.
    outermost: ScopeId,
    /// Where the branch being visited ends.
    branch_end: u32,
}

fn extract(out: &mut Builder, _extension: &str) {
    let syntax = GRAMMAR.parse(out.source);
    let root = syntax.root();
    out.share(Name::NONE);
    let _ = out.enter(ScopeKind::Namespace, None);
    out.share(Name::NONE);
    let constants = std::mem::replace(&mut out.scope, FILE_SCOPE);
    let _ = out.enter(ScopeKind::Block, None);

    let method_name = |node: Node| {
        Some(Name::of(node.field(F::Name).filter(|_| node.kind() == K::Method)?.text()))
    };
    let mut functions: FxHashSet<_> = root.children().filter_map(method_name).collect();
    for name in root.children().flat_map(Node::descendants).filter_map(method_name) {
        functions.remove(&name);
    }
    let context = Context { outermost: out.scope, branch_end: u32::MAX, ..Context::default() };
    let (nesting, core_values) = Default::default();
    Extractor { out, context, nesting, constants, functions, core_values }.visit(root);
}

/// The file that `require_relative` names.
fn module(index: &Index, file: FileId, specifier: &str) -> ModuleTarget {
    let relative = format!("{}.rb", specifier.trim_end_matches(".rb"));
    let path = join_lexically(index[file].folder(), &relative);
    index.file(&path).map_or(ModuleTarget::Missing, ModuleTarget::File)
}

fn namespace(nesting: &[Name]) -> Name {
    // Hashed apart from `Name::join`, since a nested name is found by its definition alone.
    nesting.iter().fold(Name::NONE, |outer, &inner| outer.join(inner).join(Name::NONE))
}

impl Extractor<'_, '_> {
    /// Runs `write` with `scope` as the current one.
    fn within<T>(&mut self, scope: ScopeId, write: impl FnOnce(&mut Builder) -> T) -> T {
        let current = std::mem::replace(&mut self.out.scope, scope);
        let written = write(self.out);
        self.out.scope = current;
        written
    }

    fn members(&self) -> Option<ScopeId> {
        self.out.facts[self.context.class?].body
    }

    fn instance_of_class(&mut self) -> ExprId {
        self.context.class.map_or(UNKNOWN, |class| self.out.expr(Expr::This(class)))
    }

    fn self_value(&mut self) -> ExprId {
        let instance = self.instance_of_class();
        if self.context.self_is_class { self.out.type_of(instance) } else { instance }
    }

    /// An instance of a core class, which the project may have reopened.
    fn core_value(&mut self, class: &'static str) -> ExprId {
        if let Some(&known) = self.core_values.get(class) {
            return known;
        }
        let named =
            self.within(FILE_SCOPE, |out| out.refer(None, class, Span::default(), CONSTANT));
        let value = self.out.instance(named);
        self.core_values.insert(class, value);
        value
    }

    fn scoped_constant(&mut self, node: Node) -> ExprId {
        let holder = match node.field(F::Scope) {
            Some(scope) => self.visit(scope),
            None => self.out.expr(Expr::Namespace(Name::NONE)),
        };
        node.field(F::Name).map_or(UNKNOWN, |name| self.out.member(holder, name, CONSTANT))
    }
}

/// The name in `:name`, `"name"` or a bare `name`, and its space: `name=` is a setter.
fn method_token(node: Node) -> Option<(Span, Spaces)> {
    let Span { start, end } = match node.kind() {
        K::SimpleSymbol => Span::new(node.span().start + 1, node.span().end),
        K::String if node.children().count() == 1 => node.child(K::StringContent)?.span(),
        K::Identifier | K::Constant | K::Setter => node.span(),
        _ => return None,
    };
    let text = node.text().trim_end_matches(['"', '\'']);
    let is_setter = text
        .strip_suffix('=')
        .is_some_and(|name| name.ends_with(|c: char| c.is_alphanumeric() || c == '_'));
    Some(if is_setter {
        (Span::new(start, end - 1), SETTER)
    } else {
        (Span::new(start, end), METHOD)
    })
}
