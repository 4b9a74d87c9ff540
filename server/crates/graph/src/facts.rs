//! What one file says, in terms common to all languages.
//!
//! Facts are a pure function of the file's text and extension: they hold no path and nothing about
//! any other file. They are flat arrays that point into each other by index.
//!
//! Types and values share one small expression language, [`Expr`]. It has no loops, indexing or
//! `await`: an extractor spells those as uses of members, such as `x.__iter__().__next__()`, which
//! the language's prelude declares.

mod by_name;
mod kinds;
mod lookup;
mod name;

use std::ops::Index;

use serde::{Deserialize, Serialize};

pub(crate) use self::by_name::ByName;
pub use self::kinds::Kind;
pub(crate) use self::kinds::{Flags, Spaces};
pub(crate) use self::name::Name;
use crate::position::{Lines, Span};

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ty),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) struct $id(pub u32);

        impl Index<$id> for Facts {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}
ids!(DefId => defs: Def, ExprId => exprs: Expr, RefId => references: Reference, ScopeId => scopes: Scope);

/// The expression of which nothing is known; also "none".
pub(crate) const UNKNOWN: ExprId = ExprId(0);
pub(crate) const FILE_SCOPE: ScopeId = ScopeId(0);

/// A run of [`Facts::lists`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct List {
    pub start: u32,
    pub len: u32,
}

impl Index<List> for Facts {
    type Output = [ExprId];
    fn index(&self, list: List) -> &[ExprId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }
}

/// A definition, local binding or import. Closures, function types and object literals are
/// definitions with no name.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Def {
    /// An extension bears the name of the type that it extends.
    pub name: Name,
    pub kind: Kind,
    pub spaces: Spaces,
    pub flags: Flags,
    pub scope: ScopeId,
    /// The scope of its members, or of its parameters and locals.
    pub body: Option<ScopeId>,
    /// The name's token.
    pub span: Span,
    pub extent: Span,
    /// Zero if hoisted. Of namesakes in one scope, the latest to become visible hides the rest.
    pub visible_from: u32,
    pub signature: Box<str>,
    /// A type: of a variable, of each argument of a rest parameter, of a function's result, or
    /// the one that an alias or extension is for.
    pub declared: ExprId,
    /// A value: what a variable holds, a function returns or an import names.
    pub value: ExprId,
    /// For a closure or object literal, a value of the type that its context expects.
    pub context: ExprId,
    /// Supertypes, a type parameter's bounds, or the type that a predicate proves of its argument.
    pub bases: List,
    /// Expressions that name its type parameters. Those that name anything else are ignored.
    pub generics: List,
    /// An [`Expr::Def`] for each parameter but the receiver.
    pub parameters: List,
    /// A digest of how its parameters' types are spelled, which pairs it with its declarations.
    pub shape: Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ScopeKind {
    /// Sees nothing of the scopes around it.
    Module,
    /// Like a module, but sees the scopes around it.
    Namespace,
    /// The members of a type or extension.
    Members,
    Function,
    Block,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub owner: Option<DefId>,
}

/// A use of a name. One with an empty span is implied by the syntax, and is never reported.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub name: Name,
    pub span: Span,
    pub scope: ScopeId,
    pub spaces: Spaces,
    /// `None` for a bare name.
    pub receiver: Option<ExprId>,
    /// The call of which this is the callee, or [`UNKNOWN`].
    pub call: ExprId,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Expr {
    Unknown,
    Reference(RefId),
    Def(DefId),
    /// Whatever the prelude defines under this name.
    Standard(Name),
    /// A module by its specifier, which the language's module rules interpret.
    Module(Name),
    /// A module of this file.
    Scope(ScopeId),
    /// A namespace by its full name.
    Namespace(Name),
    /// The receiver within this type or extension.
    This(DefId),
    /// The receiver, with this type's own members hidden.
    Super(DefId),
    /// A base whose members come before the type's own.
    Prepended(ExprId),
    /// A call or a construction.
    Call {
        callee: ExprId,
        arguments: List,
    },
    /// An argument passed by name.
    Labeled {
        label: Name,
        value: ExprId,
    },
    /// A generic type or function with its type arguments.
    Apply {
        generic: ExprId,
        arguments: List,
    },
    /// A value of this type.
    Instance(ExprId),
    /// The type of this value.
    TypeOf(ExprId),
    /// Members are named `0`, `1` and so on.
    Tuple(List),
    Union(List),
    /// The first of these of which anything is known.
    First(List),
    /// `value`, now known to be of type (or variant) `to`.
    Narrow {
        value: ExprId,
        to: ExprId,
    },
    /// `value`, now known not to be of type `not`.
    Exclude {
        value: ExprId,
        not: ExprId,
    },
    /// A condition: whether `value` is of type `is`.
    Test {
        value: ExprId,
        is: ExprId,
    },
    Not(ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    /// The type that this function proves of its first argument by returning true.
    Proven(ExprId),
    /// The value of this definition's [`Def::context`].
    Expected(DefId),
    /// What `call` expects at this place among its arguments.
    Argument {
        call: ExprId,
        index: u32,
    },
    /// What this closure's context passes at this place among its parameters.
    Parameter {
        function: DefId,
        index: u32,
    },
}

/// Within `span`, whatever `subject` refers to has this value.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Narrowing {
    pub subject: RefId,
    pub span: Span,
    pub value: ExprId,
}

/// All members of `source` are visible in `scope`: a wildcard import.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Wildcard {
    pub scope: ScopeId,
    pub source: ExprId,
    /// The members that it leaves out.
    pub hidden: Vec<Name>,
    /// How many references came before it.
    pub after: u32,
    /// [`Flags::PRIVATE`], [`Flags::EXPORT_ONLY`] or neither.
    pub flags: Flags,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub defs: Vec<Def>,
    pub scopes: Vec<Scope>,
    pub references: Vec<Reference>,
    pub exprs: Vec<Expr>,
    pub lists: Vec<ExprId>,
    /// Sorted by the subject's name, then by start.
    pub narrowings: Vec<Narrowing>,
    pub wildcards: Vec<Wildcard>,
    /// The specifiers of the files that become part of its translation unit.
    pub includes: Vec<Name>,
    /// Text that may be the path of another file, in source order.
    pub links: Vec<(Span, Box<str>)>,
    /// Scopes that are part of a namespace that spans files, with its full name.
    pub shared: Vec<(ScopeId, Name)>,
    /// References that an import makes known under another name; sorted.
    pub renames: Vec<(RefId, Name)>,
    /// Named definitions, sorted by name, then scope.
    pub defs_by_name: ByName<DefId>,
    /// Written or renamed references, sorted by name.
    pub references_by_name: ByName<RefId>,
    /// Every name in the file, sorted, with its place in `spellings`.
    pub names: Vec<(Name, Span)>,
    pub spellings: String,
    pub lines: Lines,
    /// Where the text breaks the grammar, in source order.
    pub errors: Vec<Span>,
}
