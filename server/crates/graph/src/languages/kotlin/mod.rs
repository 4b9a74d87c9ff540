//! Kotlin. It shares Java's packages, switches and prelude, so each sees the other's definitions.

mod classes;
mod control;
mod expressions;
mod functions;
#[cfg(test)]
mod tests;
mod types;

use std::sync::LazyLock;

use super::java::packages;
use crate::builder::Builder;
use crate::facts::{DefId, ExprId, Flags, Kind, ScopeId, ScopeKind, Spaces, UNKNOWN};
use crate::position::Span;
use crate::syntax::{Grammar, vocabulary};

/// The module of the prelude that only Kotlin files see.
const LIBRARY: &str = "$kotlin";

vocabulary! {
    nodes {
        AdditiveExpression, Annotation, AnnotatedLambda, AnonymousFunction, AnonymousInitializer, AsExpression,
        Assignment, BinLiteral, BindingPatternKind, BooleanLiteral, CallExpression, CallSuffix, CallableReference,
        CatchBlock, CharacterLiteral, CheckExpression, ClassBody, ClassDeclaration, ClassParameter, CompanionObject,
        ComparisonExpression, ConjunctionExpression, ConstructorDelegationCall, ConstructorInvocation,
        ControlStructureBody, DelegationSpecifier, DestructuringDeclaration, DirectlyAssignableExpression,
        DisjunctionExpression, ElvisExpression, EnumClassBody, EnumEntry, EqualityExpression, ExplicitDelegation,
        ForStatement, FunctionBody, FunctionDeclaration, FunctionType, FunctionTypeParameters,
        FunctionValueParameters, Getter, HexLiteral, Identifier, IfExpression, ImportAlias, ImportHeader,
        IndexingExpression, IndexingSuffix, InfixExpression, IntegerLiteral,
        InterpolatedIdentifier, JumpExpression, Label, LambdaLiteral, LambdaParameters, LongLiteral, Modifiers,
        MultiVariableDeclaration, MultiplicativeExpression, NavigationExpression, NotNullableType,
        NullLiteral, NullableType, ObjectDeclaration, ObjectLiteral, PackageHeader, Parameter, ParameterModifiers,
        ParameterWithOptionalType, ParenthesizedExpression, ParenthesizedType, PostfixExpression, PrefixExpression,
        PrimaryConstructor, PropertyDeclaration, PropertyDelegate, RangeExpression, RealLiteral,
        SecondaryConstructor, Setter, SimpleIdentifier, SpreadExpression, Statements, StringLiteral, SuperExpression,
        ThisExpression, TryExpression, TypeAlias, TypeArguments, TypeConstraints, TypeIdentifier, TypeParameters,
        TypeProjection, TypeTest, UserType, ValueArguments, VariableDeclaration, WhenCondition, WhenEntry,
        WhenExpression, WhenSubject, WhileStatement, WildcardImport,
    }
    tokens {
        Assign = "=", Not = "!", Is = "is", Interface = "interface", Enum = "enum", Fun = "fun", Colons = "::",
        Class = "class", Super = "super", Constructor = "constructor",
    }
    fields { Alternative, Condition, Consequence, Receiver }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::KOTLIN));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// What `this` is here, innermost last, each with the label that names it.
    receivers: Vec<(Span, ExprId)>,
    /// The primary constructor's scope, which initialisers see.
    initialisers: Option<ScopeId>,
    /// The function that `return` leaves, whatever lambdas lie between.
    function: Option<DefId>,
    /// Where the block being visited ends.
    block_end: u32,
}

pub(super) fn extract(out: &mut Builder) {
    let syntax = GRAMMAR.parse(out.source);
    let path = syntax.root().child(K::PackageHeader).map(types::segments);
    packages::declare(out, &path.unwrap_or_default());
    let library = out.standard(LIBRARY, &[]);
    out.import_all(library, Flags::PRIVATE);
    Extractor::new(out).sequence(syntax.root());
}

/// Extracts Kotlin's part of the prelude.
pub(super) fn extract_library(out: &mut Builder, part: Span) {
    let syntax = GRAMMAR.parse_fragment(out.source, part, ["", part.text(out.source), ""]);
    let library = out.define_as(Kind::Module, LIBRARY, Span::default(), Spaces::TYPE);
    let outer = out.enter(ScopeKind::Namespace, Some(library));
    Extractor::new(out).sequence(syntax.root());
    out.scope = outer;
}

impl<'a, 'source> Extractor<'a, 'source> {
    fn new(out: &'a mut Builder<'source>) -> Self {
        Self { out, receivers: Vec::new(), initialisers: None, function: None, block_end: u32::MAX }
    }

    fn this(&self) -> ExprId {
        self.receivers.last().map_or(UNKNOWN, |receiver| receiver.1)
    }

    /// Records a declaration's extent, and its signature without leading annotations.
    fn header(&mut self, id: DefId, node: Node, body: Option<Node>) {
        let parts = node.children_and_tokens().flat_map(|part| match part.kind() {
            K::Modifiers => part.children().find(|one| one.kind() != K::Annotation),
            _ => Some(part),
        });
        let keyword = parts.map(|part| part.span().start).next().unwrap_or(node.span().start);
        // Keywords that the vocabulary leaves out start just after the modifiers.
        let latest = node.child(K::Modifiers).map_or(node.span().start, |all| all.span().end);
        self.out.describe_from(id, node.span(), keyword.min(latest), body);
    }
}

fn has_modifier(node: Node, modifier: &str) -> bool {
    node.child(K::Modifiers).is_some_and(|all| all.children().any(|one| one.text() == modifier))
}

/// A private top-level declaration is its file's alone.
fn visibility(node: Node) -> Flags {
    if has_modifier(node, "private") { Flags::PRIVATE } else { Flags::default() }
}
