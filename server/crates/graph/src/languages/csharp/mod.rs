//! C#: its vocabulary. `declarations`, `types`, `expressions` and `patterns` extract the facts.
//!
//! Namespaces span every project under the roots. `T?` is `T`, and every branch of an `#if` is read.

mod declarations;
mod expressions;
mod patterns;
#[cfg(test)]
mod tests;
mod types;

use std::path::Path;
use std::sync::LazyLock;

use crate::builder::Builder;
use crate::facts::{ExprId, Name, UNKNOWN};
use crate::index::{FileId, Index};
use crate::language::{BareMembers, Language, Manifest, ModuleTarget};
use crate::syntax::{Grammar, vocabulary};

pub(super) static CSHARP: Language = Language {
    family: Name::of("csharp"),
    extensions: &["cs", "csx"],
    extract: |out, _| {
        let syntax = GRAMMAR.parse(out.source);
        Extractor { out, namespaces: vec![Name::NONE], tested: UNKNOWN }.file(syntax.root());
    },
    prelude: include_str!("prelude.cs"),
    module: project,
    is_manifest: |name| name.ends_with(".csproj"),
    manifest: |_, _| Some(Manifest::default()),
    bare_members: BareMembers { in_body: true, in_methods: true },
    closed_namespaces: true,
    overloads: true,
    constructor: Some(Name::of(CONSTRUCTOR)),
    root_type: Some(Name::of("Object")),
    ..Language::BASE
};

/// Members with no name of their own go by keywords, which no other member can be named.
const CONSTRUCTOR: &str = "new";
const INDEXER: &str = "this[]";

vocabulary! {
    nodes {
        AccessorDeclaration, AliasQualifiedName, AndPattern, AnonymousMethodExpression,
        AnonymousObjectCreationExpression, ArgumentList, ArrayCreationExpression, ArrayType, ArrowExpressionClause,
        AsExpression, AssignmentExpression, Attribute, AttributeList, AwaitExpression, BaseList, BinaryExpression,
        Block, BooleanLiteral, CastExpression, CatchClause, CatchDeclaration, CharacterLiteral, CheckedExpression,
        ClassDeclaration, CollectionExpression, ConditionalAccessExpression, ConditionalExpression, ConstantPattern,
        ConstructorDeclaration, ConstructorInitializer, ConversionOperatorDeclaration, DeclarationExpression,
        DeclarationPattern, DefaultExpression, DelegateDeclaration, DestructorDeclaration, ElementAccessExpression,
        ElementBindingExpression, EnumDeclaration, EnumMemberDeclaration, EventDeclaration, EventFieldDeclaration,
        ExplicitInterfaceSpecifier, ExtensionBody, ExtensionDeclaration, FieldDeclaration,
        FileScopedNamespaceDeclaration, FixedStatement, ForStatement, ForeachStatement, FromClause, GenericName,
        GlobalStatement, GotoStatement, GroupClause, Identifier, ImplicitArrayCreationExpression,
        ImplicitObjectCreationExpression, ImplicitParameter, ImplicitType, IndexerDeclaration,
        InitializerExpression, IntegerLiteral, InterfaceDeclaration, InterpolatedStringExpression,
        InvocationExpression, IsExpression, IsPatternExpression, JoinClause, JoinIntoClause, LabeledStatement,
        LambdaExpression, ListPattern, LocalFunctionStatement, MemberAccessExpression, MemberBindingExpression,
        MethodDeclaration, Modifier, NamespaceDeclaration, NegatedPattern, NullableType, ObjectCreationExpression,
        OperatorDeclaration, OrPattern, Parameter, ParameterList, ParenthesizedExpression, ParenthesizedPattern,
        ParenthesizedVariableDesignation, PointerType, PositionalPatternClause, PostfixUnaryExpression,
        PredefinedType, PrefixUnaryExpression, PreprocIf, PreprocPragma, PrimaryConstructorBaseType,
        PropertyDeclaration, PropertyPatternClause, QualifiedName, QueryExpression, RangeExpression,
        RawStringLiteral, RealLiteral, ReceiverParameter, RecordDeclaration, RecursivePattern, RefExpression,
        RefType, ReturnStatement, ScopedType, SelectClause, SlicePattern, StringLiteral, StructDeclaration,
        SwitchExpression, SwitchExpressionArm, SwitchSection, SwitchStatement, TupleExpression, TupleType,
        TypeArgumentList, TypeParameterConstraintsClause, TypeParameterList, TypeofExpression, UnionDeclaration,
        UsingDirective, UsingStatement, VarPattern, VariableDeclaration, VariableDeclarator, VerbatimStringLiteral,
        WhileStatement, WithExpression, WithInitializer,
    }
    tokens { This = "this", Base = "base", Global = "global", Static = "static", Equals = "=" }
    fields {
        Accessors, Alias, Alternative, Arguments, Body, Condition, Consequence, Expression, Function, Left, Name,
        Operator, Parameters, Pattern, Qualifier, Rank, Returns, Right, Subscript, Type, Value,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::CSHARP));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// The full names of the namespaces around the node being visited, the global one first.
    namespaces: Vec<Name>,
    /// The value before the nearest `?.`.
    tested: ExprId,
}

/// The one module that a file names: its project, which is as far as a `global using` reaches.
fn project(index: &Index, file: FileId, _: &str) -> ModuleTarget {
    if index.is_prelude(file) {
        return ModuleTarget::Missing;
    }
    let projects =
        index.manifests.keys().filter(|path| path.extension().is_some_and(|it| it == "csproj"));
    let around = projects
        .filter_map(|path| path.parent())
        .filter(|folder| index[file].path.starts_with(folder));
    ModuleTarget::Tree(around.max().unwrap_or(Path::new("")).into())
}

fn has_modifier(node: Node, word: &str) -> bool {
    node.children().any(|child| child.kind() == K::Modifier && child.text() == word)
}
