//! TypeScript, TSX and JavaScript, which share a vocabulary and an extractor.

mod declarations;
mod expressions;
mod imports;
mod modules;
#[cfg(test)]
mod tests;
mod types;

use std::sync::LazyLock;

use crate::builder::Builder;
use crate::facts::{ExprId, Name, UNKNOWN};
use crate::language::Language;
use crate::syntax::{Grammar, vocabulary};

/// The members under which call and construct signatures are filed.
const CALL: &str = "()";
const CONSTRUCTOR: &str = "constructor";

pub(super) static TYPESCRIPT: Language = Language {
    family: Name::of("typescript"),
    extensions: &["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"],
    extract,
    prelude: include_str!("prelude.d.ts"),
    module: modules::module,
    is_manifest: modules::is_manifest,
    manifest: modules::manifest,
    constructor: Some(Name::of(CONSTRUCTOR)),
    call_operator: Some(Name::of(CALL)),
    tuple_type: Some(Name::of("Array")),
    ..Language::BASE
};

vocabulary! {
    nodes {
        AbstractClassDeclaration, AbstractMethodSignature, AccessibilityModifier, AmbientDeclaration, Array,
        ArrayPattern, ArrayType, ArrowFunction, AsExpression, AssignmentExpression, AssignmentPattern,
        AwaitExpression, BinaryExpression, BreakStatement, CallExpression, CallSignature, CatchClause, Class,
        ClassDeclaration, ClassHeritage, ComputedPropertyName, ConditionalType, Constraint, ConstructSignature,
        ConstructorType, ContinueStatement, Decorator, EnumAssignment, EnumDeclaration, ExportClause,
        ExportStatement, ExtendsClause, ExtendsTypeClause, FieldDefinition, ForInStatement, ForStatement,
        FunctionDeclaration, FunctionExpression, FunctionSignature, FunctionType, GeneratorFunction,
        GeneratorFunctionDeclaration, GenericType, Identifier, IfStatement, ImplementsClause, Import, ImportAlias,
        ImportClause, ImportRequireClause, ImportStatement, IndexSignature, InferType, InterfaceDeclaration,
        InternalModule, IntersectionType, JsxAttribute, JsxClosingElement, JsxExpression, JsxOpeningElement,
        JsxSelfClosingElement, LexicalDeclaration, LookupType, MappedTypeClause, MemberExpression, MethodDefinition,
        MethodSignature, Module, NamedImports, NamespaceExport, NamespaceImport, NestedIdentifier,
        NestedTypeIdentifier, NewExpression, NonNullExpression, Number, Object, ObjectAssignmentPattern,
        ObjectPattern, ObjectType, OptionalParameter, Pair, ParenthesizedExpression, ParenthesizedType,
        PredefinedType, PropertyIdentifier, PropertySignature, PublicFieldDefinition, ReadonlyType,
        RequiredParameter, RestPattern, ReturnStatement, SatisfiesExpression, ShorthandPropertyIdentifier,
        ShorthandPropertyIdentifierPattern, SpreadElement, StatementBlock, String, SubscriptExpression, Super,
        SwitchBody, TemplateString, TernaryExpression, This, ThisType, ThrowStatement, TupleType,
        TypeAliasDeclaration, TypeAnnotation, TypeAssertion, TypeIdentifier, TypePredicate, TypeQuery,
        UnaryExpression, UnionType, VariableDeclaration, WhileStatement,
    }
    tokens {
        Static = "static", Getter = "get", Setter = "set", Readonly = "readonly", Default = "default", Star = "*",
        And = "&&", Or = "||", Coalesce = "??", Not = "!", Instanceof = "instanceof", Of = "of", Comma = ",",
        Global = "global", Assign = "=", Const = "const", Let = "let", Var = "var",
    }
    fields {
        Alias, Alternative, Argument, Arguments, Body, Condition, Consequence, Constraint, Constructor, Declaration,
        Function, Index, Key, Kind, Left, Module, Name, Object, Parameter, Parameters, Pattern, Property,
        ReturnType, Right, Source, Type, TypeArguments, TypeParameters, Value,
    }
}

static PLAIN: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::TYPESCRIPT));
static TSX: LazyLock<Grammar<K>> = LazyLock::new(|| Grammar::new(cowrite_grammars::TSX));
static JAVASCRIPT: LazyLock<Grammar<K>> =
    LazyLock::new(|| Grammar::new(cowrite_grammars::JAVASCRIPT));

struct Extractor<'a, 'source> {
    out: &'a mut Builder<'source>,
    /// Where the block being visited ends.
    block_end: u32,
    /// The namespace that the current scope is part of, if it is global.
    namespace: Option<Name>,
    /// Whether the file has shown itself to be a CommonJS module.
    uses_require: bool,
    /// What `this` is here.
    receiver: ExprId,
}

fn extract(out: &mut Builder, extension: &str) {
    let grammar = match extension {
        "ts" | "mts" | "cts" => &PLAIN,
        "tsx" => &TSX,
        _ => &JAVASCRIPT,
    };
    let syntax = grammar.parse(out.source);
    let is_module = syntax
        .root()
        .children()
        .any(|child| matches!(child.kind(), K::ImportStatement | K::ExportStatement));
    let namespace = (!is_module).then_some(Name::NONE);
    let mut extractor =
        Extractor { out, block_end: u32::MAX, namespace, uses_require: false, receiver: UNKNOWN };
    extractor.top_level(syntax.root(), is_module);
    // The names of a script are global.
    if !is_module && !extractor.uses_require {
        extractor.out.share(Name::NONE);
    }
}

/// The text of a string or a name, without quotes.
fn unquoted(node: Node<'_>) -> &str {
    node.text().trim_matches(['"', '\''])
}
