//! Swift: its vocabulary. `declarations`, `expressions` and `patterns` extract the facts, and
//! `modules` reads `Package.swift`.
//!
//! Optionals are transparent: `T?` is `T`. Every branch of an `#if` is read.

mod declarations;
mod expressions;
mod modules;
mod patterns;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::builder::Builder;
use crate::facts::{DefId, ExprId, Name, Spaces};
use crate::language::{BareMembers, Language};
use crate::syntax::{Grammar, vocabulary};

pub(super) static SWIFT: Language = Language {
    family: Name::of("swift"),
    extensions: &["swift"],
    extract: |out, _| {
        let syntax = GRAMMAR.parse(out.source);
        Extractor { out, closure: None, implicit: None, after_dot: None }.file(syntax.root());
    },
    prelude: include_str!("prelude.swift"),
    module: modules::module,
    is_manifest: |name| name == modules::MANIFEST,
    manifest: modules::manifest,
    bare_modules: true,
    bare_members: BareMembers { in_body: true, in_methods: true },
    overloads: true,
    ordered_labels: true,
    constructor: Some(Name::of("init")),
    call_operator: Some(Name::of("callAsFunction")),
    ..Language::BASE
};

/// A property `count` and a method `count(where:)` are told apart by whether the name is called.
const CALLED: Spaces = Spaces::VALUE;
const READ: Spaces = Spaces::FIELD;

vocabulary! {
    nodes {
        AdditiveExpression, ArrayLiteral, ArrayType, AsExpression, Assignment, AssociatedtypeDeclaration, Attribute,
        AwaitExpression, BitwiseOperation, BooleanLiteral, CallExpression, CatchBlock, ClassDeclaration,
        ComparisonExpression, ComputedGetter, ComputedProperty, ConjunctionExpression, ConstructorExpression,
        ControlTransferStatement, DeinitDeclaration, DictionaryLiteral, DictionaryType, DidsetClause, Directive,
        DirectlyAssignableExpression, DisjunctionExpression, Else, EnumEntry, EqualityExpression, ExistentialType,
        ForStatement, FunctionDeclaration, FunctionType, GuardStatement, IfStatement, ImportDeclaration,
        InfixExpression, InheritanceSpecifier, InitDeclaration, IntegerLiteral, KeyPathExpression,
        LambdaFunctionTypeParameters, LambdaLiteral, LineStringLiteral, MacroInvocation, Metatype, Modifiers,
        MultiLineStringLiteral, MultiplicativeExpression, NavigationExpression, NilCoalescingExpression, OpaqueType,
        OptionalType, Parameter, Pattern, PostfixExpression, PrefixExpression, PropertyDeclaration,
        ProtocolCompositionType, ProtocolDeclaration, ProtocolFunctionDeclaration, ProtocolPropertyDeclaration,
        RangeExpression, RealLiteral, SelfExpression, SimpleIdentifier, Statements, SubscriptDeclaration,
        SuperExpression, SwitchEntry, SwitchPattern, SwitchStatement, TernaryExpression, ThrowsClause,
        TryExpression, TupleExpression, TupleType, TypeAnnotation, TypeArguments, TypeConstraints, TypeIdentifier,
        TypeParameter, TypeParameters, TypealiasDeclaration, UserType, ValueArgumentLabel, ValueArguments,
        ValueBindingPattern, WhileStatement, WillsetDidsetBlock,
    }
    tokens {
        Dot = ".", Comma = ",", Colon = ":", Equals = "=", Open = "(", Close = ")", Brace = "{", Ellipsis = "...",
        Case = "case", Init = "init", Deinit = "deinit", Subscript = "subscript", Func = "func",
        Struct = "struct", Enum = "enum", Extension = "extension",
    }
    fields { Body, BoundIdentifier, Captures, Collection, Item, Name, Suffix, Type, Value }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::SWIFT));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// The closure that `$0` belongs to.
    closure: Option<DefId>,
    /// What stands for the chain being visited, if that starts with a dot or a backslash.
    implicit: Option<DefId>,
    /// The type that the next bare name is a member of, as in `.name`.
    after_dot: Option<ExprId>,
}

/// The grammar's fields do not tell types from names, so kinds must.
fn is_type(node: &Node) -> bool {
    use K::*;
    matches!(
        node.kind(),
        UserType
            | ArrayType
            | DictionaryType
            | OptionalType
            | TupleType
            | FunctionType
            | OpaqueType
            | ExistentialType
            | ProtocolCompositionType
            | Metatype
    )
}
