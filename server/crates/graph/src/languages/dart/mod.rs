//! Dart: its vocabulary. `libraries` has the module rules; `declarations`, `statements` and
//! `expressions` extract the facts.
//!
//! Nullability is transparent: `T?` is `T`.

mod declarations;
mod expressions;
mod libraries;
mod statements;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use crate::builder::Builder;
use crate::facts::{ExprId, Name, Spaces, UNKNOWN};
use crate::language::{BareMembers, Language};
use crate::syntax::{Grammar, vocabulary};

pub(super) static DART: Language = Language {
    family: Name::of("dart"),
    extensions: &["dart"],
    extract: |out, _| {
        let syntax = GRAMMAR.parse(out.source);
        Extractor { out, cascade: UNKNOWN, labels: Vec::new() }.file(syntax.root());
    },
    prelude: include_str!("prelude.dart"),
    module: libraries::locate,
    is_manifest: |name| name == "pubspec.yaml",
    manifest: libraries::manifest,
    bare_members: BareMembers { in_body: true, in_methods: true },
    constructor: Some(Name::of("new")),
    call_operator: Some(Name::of("call")),
    root_type: Some(Name::of("Object")),
    ..Language::BASE
};

/// Constructors can be named only through their class, so they hide nothing.
const CONSTRUCTOR: Spaces = Spaces::FIELD;
/// Fields that a constructor takes as `{this.name}`, which makes the argument's label a use.
const LABEL: Spaces = Spaces::MACRO;

vocabulary! {
    nodes {
        AdditiveExpression, Annotation, Arguments, AssignableExpression, AssignmentExpression, AwaitExpression,
        Block, BreakStatement, CallExpression, Cascade, CascadeCallExpression, CascadeIndexExpression,
        CascadeMemberExpression, CascadeNullAssertionExpression, CascadeNullAwareIndexExpression,
        CascadeNullAwareMemberExpression, CascadeSelector, CastPattern, CatchClause, ClassDeclaration, Combinator,
        ConditionalExpression, ConstObjectExpression, ConstantConstructorSignature, ConstantPattern,
        ConstructorInvocation, ConstructorSignature, ConstructorTearoff, ContinueStatement,
        DecimalFloatingPointLiteral, DecimalIntegerLiteral, Declaration, DottedIdentifierList, EnumDeclaration,
        EnumEntry, ExpressionStatement, ExtensionDeclaration, ExtensionTypeDeclaration, ExtensionTypeName,
        ExternalFunctionDeclaration, ExternalGetterDeclaration, ExternalSetterDeclaration,
        ExternalVariableDeclaration, FactoryConstructorSignature, FieldFormalParameter, FieldInitializer,
        ForElement, ForStatement, FormalParameter, FormalParameterList, FunctionDeclaration, FunctionExpression,
        FunctionSignature, FunctionType, GetterDeclaration, GetterSignature, Identifier, IdentifierDollarEscaped,
        IdentifierList, IfElement, IfNullExpression, IfStatement, ImportOrExport, ImportSpecification,
        IndexExpression, InitializedIdentifier, InitializedIdentifierList, InitializedVariableDeclaration,
        InitializerListEntry, Initializers, InstantiationExpression, Interfaces, Label, LabeledStatement,
        LibraryExport, LibraryName, ListLiteral, ListPattern, LocalFunctionDeclaration, LogicalAndExpression,
        LogicalOrExpression, MapElement, MapPattern, MemberExpression, MethodDeclaration, MixinApplication,
        MixinApplicationClass, MixinDeclaration, Mixins, MultiplicativeExpression, NamedArgument, NegationOperator,
        NewExpression, NormalParameterType, NullAssertPattern, NullAssertionExpression, NullAwareIndexExpression,
        NullAwareMemberExpression, NullCheckPattern, ObjectPattern, OperatorSignature, OptionalFormalParameters,
        ParameterTypeList, ParenthesizedExpression, PartDirective, PartOfDirective, PatternVariableDeclaration,
        QualifiedName, RecordField, RecordLiteral, RecordPattern, RecordType, RecordTypeField,
        RedirectingFactoryConstructorSignature, Redirection, RestPattern, RethrowStatement, ReturnStatement,
        SetOrMapLiteral, SetterDeclaration, SetterSignature, SpreadElement, StaticFinalDeclarationList,
        StaticMemberShorthand, StringLiteral, SuperFormalParameter, Superclass, SwitchExpression,
        SwitchExpressionCase, SwitchStatement, SymbolLiteral, ThrowExpression, TopLevelVariableDeclaration,
        TryStatement, Type, TypeAlias, TypeArguments, TypeCastExpression, TypeIdentifier, TypeParameters,
        TypeTestExpression, TypedIdentifier, UnaryExpression, Uri, VariablePattern, WhileStatement,
    }
    tokens { This = "this", Super = "super", Static = "static", Show = "show", Operator = "operator", Async = "async" }
    fields {
        Alias, Alternative, Body, Bound, Class, Condition, Consequence, Constructor, Exception, Function, Index,
        Key, Name, Property, Representation, Signature, Target, TargetConstructor, Value,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::DART));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// What the innermost cascade is applied to.
    cascade: ExprId,
    /// The fields of the current class that belong in [`LABEL`].
    labels: Vec<String>,
}
