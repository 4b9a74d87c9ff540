//! Go: its vocabulary. `packages` has the module rules; `declarations`, `statements` and
//! `expressions` extract the facts.
//!
//! Pointers are transparent: `*T` is `T`. Types and values share one namespace, as they do in Go,
//! so it does no harm that the grammar cannot tell `list[i](x)` from `List[T](x)`.

mod declarations;
mod expressions;
mod packages;
mod statements;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::builder::Builder;
use crate::facts::{ExprId, Name, ScopeId, UNKNOWN};
use crate::language::Language;
use crate::syntax::{Grammar, vocabulary};

pub(super) static GO: Language = Language {
    family: Name::of("go"),
    extensions: &["go"],
    extract: |out, _| {
        let syntax = GRAMMAR.parse(out.source);
        let (unnamed_imports, method_scopes) = Default::default();
        Extractor { out, package: UNKNOWN, unnamed_imports, method_scopes }.file(syntax.root());
    },
    prelude: include_str!("prelude.go"),
    module: packages::locate,
    is_manifest: |name| name == "go.mod",
    manifest: packages::manifest,
    delegate: Some(Name::of(UNDERLYING)),
    method_sets: true,
    ..Language::BASE
};

/// The hidden member of `type T U` that stands for `U`.
const UNDERLYING: &str = "underlying type";

vocabulary! {
    nodes {
        ArrayType, BinaryExpression, Block, CallExpression, ChannelType, CommunicationCase, CompositeLiteral,
        ConstDeclaration, ConstSpec, DefaultCase, ExpressionCase, ExpressionSwitchStatement, FieldDeclaration,
        FieldDeclarationList, ForStatement, FuncLiteral, FunctionDeclaration, FunctionType, GenericType, Identifier,
        IfStatement, ImplicitLengthArrayType, ImportDeclaration, ImportSpec, IndexExpression, InterfaceType,
        KeyedElement, LiteralElement, LiteralValue, MapType, MethodDeclaration, MethodElem, NegatedType,
        PackageClause, PackageIdentifier, ParameterList, ParenthesizedExpression, ParenthesizedType, PointerType,
        QualifiedType, RangeClause, ReceiveStatement, SelectorExpression, ShortVarDeclaration, SliceExpression,
        SliceType, StructType, TypeAlias, TypeAssertionExpression, TypeCase, TypeConstraint,
        TypeConversionExpression, TypeDeclaration, TypeElem, TypeIdentifier, TypeInstantiationExpression, TypeSpec,
        TypeSwitchStatement, UnaryExpression, VarDeclaration, VarSpec, VarSpecList, VariadicParameterDeclaration,
    }
    tokens { Declares = ":=", Arrow = "<-", Brace = "{" }
    fields {
        Alias, Arguments, Body, Element, Field, Function, Initializer, Key, Left, Length, Name, Operand, Package,
        Parameters, Path, Receiver, Result, Right, Type, TypeArguments, TypeParameters, Value,
    }
}

static GRAMMAR: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::GO));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// The package that this file belongs to.
    package: ExprId,
    /// The paths of imports whose package name cannot be told from the path, each after a space.
    unnamed_imports: String,
    /// By the text of a receiver's type, the extension that holds this file's methods of it.
    method_scopes: FxHashMap<Name, ScopeId>,
}
