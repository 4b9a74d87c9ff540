//! PHP: its vocabulary and name rules.
//!
//! A class's full name follows from the text alone, so it is looked up in exactly one namespace.
//! Only a bare function or constant falls back to the global one. Files never name each other.

mod declarations;
mod docblock;
mod expressions;
mod statements;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::builder::Builder;
use crate::facts::{
    Expr, ExprId, FILE_SCOPE, Flags, Kind, Name, ScopeId, ScopeKind, Spaces, UNKNOWN,
};
use crate::language::Language;
use crate::languages::visitor::Visitor;
use crate::position::Span;
use crate::syntax::{Grammar, vocabulary};

pub(super) static PHP: Language = Language {
    family: Name::of("php"),
    extensions: &["php", "phtml"],
    extract,
    prelude: include_str!("prelude.php"),
    closed_namespaces: true,
    constructor: Some(Name::of("__construct")),
    call_operator: Some(Name::of("__invoke")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        AnonymousClass, AnonymousFunction, AnonymousFunctionUseClause, Arguments, ArrayCreationExpression,
        ArrowFunction, AssignmentExpression, Attribute, AttributeList, AugmentedAssignmentExpression, BaseClause,
        BinaryExpression, BreakStatement, ByRef, CaseStatement, CatchClause, ClassConstantAccessExpression,
        ClassDeclaration, ClassInterfaceClause, CloneExpression, ColonBlock, CompoundStatement, ConditionalExpression,
        ConstDeclaration, ConstElement, ContinueStatement, DeclareDirective, DefaultStatement,
        EncapsedString, EnumCase, EnumDeclaration, ExitStatement, ExpressionStatement, ForeachStatement,
        FunctionCallExpression, FunctionDefinition, GlobalDeclaration, GotoStatement, IfStatement,
        InterfaceDeclaration, ListLiteral, MatchExpression, MemberAccessExpression,
        MemberCallExpression, MethodDeclaration, Name, NamedLabelStatement, NamedType, NamespaceDefinition,
        NamespaceName, NamespaceUseClause, NamespaceUseDeclaration, NullsafeMemberAccessExpression,
        NullsafeMemberCallExpression, ObjectCreationExpression, Pair, ParenthesizedExpression, PrimitiveType,
        PropertyDeclaration, PropertyElement, PropertyHook, PropertyHookList, PropertyPromotionParameter,
        QualifiedName, ReferenceAssignmentExpression, RelativeName, RelativeScope, ReturnStatement,
        ScopedCallExpression, ScopedPropertyAccessExpression, StaticModifier, String,
        StringContent, SubscriptExpression, ThrowExpression, TraitDeclaration, UnaryOpExpression, UseAsClause,
        UseDeclaration, UseInsteadOfClause, UseList, VariableName, VariadicParameter, VariadicPlaceholder,
        WhileStatement,
    }
    tokens {
        And = "&&", AndWord = "and", Or = "||", OrWord = "or", Not = "!", Coalesce = "??", CoalesceAssign = "??=",
        Instanceof = "instanceof", Function = "function", Const = "const", Arrow = "=>",
    }
    fields {
        Alias, Alternative, Argument, Arguments, Attributes, Body, Condition, ConditionalExpressions, DefaultValue,
        Function, Left, Name, Object, Operator, Parameters, ReturnExpression, ReturnType, Right, Scope, Type, Value,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::PHP));

// A class, a function, a property and a constant may all have one name. Variables keep their `$`.
const CLASS: Spaces = Spaces::TYPE;
const FUNCTION: Spaces = Spaces::VALUE;
const PROPERTY: Spaces = Spaces::FIELD;
const CONSTANT: Spaces = Spaces::MACRO;

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// The current namespace, with no backslash at either end.
    namespace: String,
    /// The full name behind each name that `use` has brought in.
    uses: FxHashMap<(Spaces, Name), String>,
    /// Holds the imports that rename, out of sight of other files.
    aliases: ScopeId,
    variables: Variables,
    /// Where the block being visited ends.
    block_end: u32,
}

/// Which variables are in sight.
#[derive(Default)]
struct Variables {
    /// Those of scopes before this one are hidden,
    outermost: ScopeId,
    /// unless a closure's `use` or a `global` names them.
    captured: Vec<Name>,
}

fn extract(out: &mut Builder, _extension: &str) {
    let syntax = GRAMMAR.parse(out.source);
    out.share(Name::NONE);
    let mut extractor = Extractor {
        out,
        namespace: String::new(),
        uses: FxHashMap::default(),
        aliases: FILE_SCOPE,
        variables: Variables::default(),
        block_end: u32::MAX,
    };
    extractor.forget_uses();
    extractor.statements(syntax.root());
}

fn namespace_name(path: &str) -> Name {
    Name::of(&path.trim_matches('\\').to_ascii_lowercase())
}

impl Extractor<'_, '_> {
    fn forget_uses(&mut self) {
        self.uses.clear();
        let outer = self.out.enter(ScopeKind::Block, None);
        self.aliases = std::mem::replace(&mut self.out.scope, outer);
    }

    /// Without braces, a namespace lasts until the next one.
    fn namespace_definition(&mut self, node: Node) {
        self.namespace = node.field(F::Name).map_or("", Node::text).to_owned();
        self.out.scope = FILE_SCOPE;
        self.forget_uses();
        let _ = self.out.enter(ScopeKind::Namespace, None);
        self.out.share(namespace_name(&self.namespace));
        self.visit_field(node, F::Body);
    }

    fn use_declaration(&mut self, node: Node) {
        let prefix = node.child(K::NamespaceName).map_or("", Node::text);
        let space_of = |node: Node| match node.field(F::Type)?.kind() {
            K::Function => Some(FUNCTION),
            _ => Some(CONSTANT),
        };
        let mut space = space_of(node).unwrap_or(CLASS);
        for clause in node.field(F::Body).unwrap_or(node).children() {
            let Some(path) = clause.first().filter(|_| clause.kind() == K::NamespaceUseClause)
            else {
                continue;
            };
            let own_space = space_of(clause).unwrap_or(space);
            // Outside a group, the keyword before the first name holds for all.
            if prefix.is_empty() {
                space = own_space;
            }
            let full = format!("{prefix}\\{}", path.text());
            let target = self.absolute(&full, last_segment(path), own_space);
            let local = clause.field(F::Alias).map_or(last_segment(path), Node::span);
            let local = local.text(self.out.source);
            self.uses.insert((own_space, Name::of(local)), full);
            let outer = std::mem::replace(&mut self.out.scope, self.aliases);
            let import = self.out.import(local, target, Flags::default());
            self.out.def(import).spaces = own_space;
            self.out.scope = outer;
        }
    }

    fn absolute(&mut self, path: &str, token: Span, space: Spaces) -> ExprId {
        let (namespace, name) = path.rsplit_once('\\').unwrap_or(("", path));
        let namespace = self.out.expr(Expr::Namespace(namespace_name(namespace)));
        self.out.refer(Some(namespace), name, token, space)
    }

    /// What a name, qualified or not, means here. An empty `token` keeps it from being counted.
    fn path(&mut self, path: &str, token: Span, space: Spaces) -> ExprId {
        let full = match path.split_once('\\') {
            Some(("", _)) => path.to_owned(),
            Some(("namespace", rest)) => format!("{}\\{rest}", self.namespace),
            Some((first, rest)) => match self.uses.get(&(CLASS, Name::of(first))) {
                Some(used) => format!("{used}\\{rest}"),
                None => format!("{}\\{path}", self.namespace),
            },
            None if self.uses.contains_key(&(space, Name::of(path))) => {
                let aliases = self.out.expr(Expr::Scope(self.aliases));
                return self.out.refer(Some(aliases), path, token, space);
            }
            None if space == CLASS => format!("{}\\{path}", self.namespace),
            None => return self.out.refer(None, path, token, space),
        };
        self.absolute(&full, token, space)
    }

    fn class_path(&mut self, path: &str, token: Span) -> ExprId {
        let class = self.out.enclosing(ScopeKind::Members);
        match (path, class) {
            ("self", Some(class)) if self.out.facts[class].kind != Kind::Interface => {
                self.out.expr(Expr::Def(class))
            }
            // In a trait, `self` is the class that uses it.
            ("self" | "static" | "$this", _) => self.out.own_type(),
            ("parent", Some(class)) => {
                let parent = self.out.expr(Expr::Super(class));
                self.out.type_of(parent)
            }
            ("parent", None) => UNKNOWN,
            _ => self.path(path, token, CLASS),
        }
    }

    /// The class that stands before `::` or after `new`: a name, or a value that is or names one.
    fn class(&mut self, node: Node) -> ExprId {
        match node.kind() {
            K::Name | K::QualifiedName | K::RelativeName | K::RelativeScope => {
                self.class_path(node.text(), last_segment(node))
            }
            _ => self.visit(node),
        }
    }

    fn declared_type(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            K::NamedType => node.first().map_or(UNKNOWN, |name| self.class(name)),
            K::PrimitiveType if node.text() == "static" => self.class_path("static", node.span()),
            _ => {
                let parts: Vec<_> =
                    node.children().map(|part| self.declared_type(Some(part))).collect();
                self.out.union(&parts)
            }
        }
    }
}

/// The name that ends a qualified name, or a variable's without the `$`.
fn last_segment(node: Node) -> Span {
    node.children().filter(|part| part.kind() == K::Name).last().unwrap_or(node).span()
}
