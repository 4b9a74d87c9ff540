//! What one file says, in terms common to all languages.
//!
//! Facts are a pure function of the file's text and extension: they hold no path and nothing about
//! any other file. They are flat arrays that point into each other by index.
//!
//! Types and values share one small expression language, [`Expr`]. It has no loops, indexing or
//! `await`: an extractor spells those as uses of members, such as `x.__iter__().__next__()`, which
//! the language's prelude declares.

use std::ops::{BitOr, BitOrAssign, Index};

use serde::{Deserialize, Serialize};

use crate::position::{Lines, Span};

/// An identifier, interned as a 64-bit hash so that files need no shared table.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Name(u64);

impl Name {
    /// Of anonymous definitions, of extensions of every type, and of the global namespace.
    pub(crate) const NONE: Self = Self::of("");
    /// Scopes shared under this name are part of every `ModuleTarget::Tree` around their file.
    pub(crate) const TREE_WIDE: Self = Self::of("/");
    /// The label of a closure that follows a call's parentheses.
    pub(crate) const TRAILING: Self = Self::of("{}");

    /// FNV-1a, which is quick on short text and can run at compile time.
    pub(crate) const fn of(text: &str) -> Self {
        let (mut hash, mut index) = (0xcbf2_9ce4_8422_2325_u64, 0);
        while index < text.len() {
            hash = (hash ^ text.as_bytes()[index] as u64).wrapping_mul(0x0100_0000_01b3);
            index += 1;
        }
        Self(hash)
    }

    /// The name of the namespace `inner` within this one.
    pub(crate) fn join(self, inner: Self) -> Self {
        Self(self.0.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ inner.0)
    }
}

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

macro_rules! bits {
    ($(#[$doc:meta])* $set:ident($repr:ty) { $($(#[$bit_doc:meta])* $bit:ident = $value:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub(crate) struct $set($repr);

        impl $set {
            $($(#[$bit_doc])* pub(crate) const $bit: Self = Self($value);)*

            /// Whether the two sets have a member in common.
            pub(crate) fn has(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl BitOr for $set {
            type Output = Self;
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl BitOrAssign for $set {
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }
    };
}

bits! {
    /// Names meet only if they share a space: a field `len` does not hide a method `len`.
    Spaces(u16) {
        TYPE = 1,
        VALUE = 2,
        FIELD = 4,
        MACRO = 8,
        /// Functions that can be given type arguments, where that tells overloads apart.
        GENERIC_FUNCTION = 128,
        /// Every space that [`Spaces::of_arity`] gives.
        TYPES = 0xff01,
        ANY = 0xffff,
    }
}

impl Spaces {
    /// The space of types with this many type parameters, where `A` and `A<T>` are distinct.
    pub(crate) fn of_arity(count: usize) -> Self {
        if count == 0 { Self::TYPE } else { Self(128 << count.min(8)) }
    }

    pub(crate) fn are_only_types(self) -> bool {
        self.0 & !Self::TYPES.0 == 0
    }
}

bits! {
    Flags(u16) {
        /// Cannot be reached through its module or namespace.
        PRIVATE = 1,
        /// Can only be reached through its module: `export { a as b }`.
        EXPORT_ONLY = 2,
        STATIC = 4,
        /// A method that, called through its type, takes the receiver as the first argument.
        RECEIVER = 8,
        /// One symbol with its namesake in the same scope: an overload's signature, a setter.
        SECONDARY = 16,
        /// A method whose namesakes on the same type are for other builds: a use means them all.
        TWIN = 1 << 15,
        /// A field known only from an assignment. A declared member wins, even an inherited one.
        ASSIGNED = 32,
        /// A type whose namesakes in the same scope or namespace add to its members.
        PARTIAL = 64,
        /// A parameter that may be left out.
        OPTIONAL = 128,
        /// A parameter that takes all remaining arguments.
        REST = 256,
        /// A type whose name, used as a value, is its one instance.
        SINGLETON = 512,
        /// A function that is also a method of its first parameter.
        EXTENDS_FIRST = 1024,
        /// Stands for a definition that may be in another file: a prototype.
        DECLARATION = 2048,
    }
}

/// What sort of thing a definition is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    Module,
    /// Also a struct.
    Class,
    /// Also a trait or protocol.
    Interface,
    Enum,
    Variant,
    Alias,
    Function,
    Method,
    Constructor,
    Property,
    Field,
    #[default]
    Variable,
    Macro,
    Parameter,
    TypeParameter,
    /// A key or table of JSON or TOML, or an HTML element's id. Nothing refers to one.
    Key,
    /// Members declared apart from their type, such as a Rust `impl`. Never listed.
    Extension,
    /// Another name for something defined elsewhere. Never listed: references pass through it.
    Import,
}

impl Kind {
    pub fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor)
    }

    pub fn is_type(self) -> bool {
        matches!(self, Self::Class | Self::Interface | Self::Enum | Self::Alias)
    }

    /// In lower case, for people and models.
    pub fn label(self) -> &'static str {
        match self {
            Self::Module => "module",
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Enum => "enum",
            Self::Variant => "variant",
            Self::Alias => "alias",
            Self::Function => "function",
            Self::Method => "method",
            Self::Constructor => "constructor",
            Self::Property => "property",
            Self::Field => "field",
            Self::Variable => "variable",
            Self::Macro => "macro",
            Self::Parameter => "parameter",
            Self::TypeParameter => "type parameter",
            Self::Key => "key",
            Self::Extension => "extension",
            Self::Import => "import",
        }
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
    pub defs_by_name: Vec<DefId>,
    /// Written or renamed references, sorted by name.
    pub references_by_name: Vec<RefId>,
    /// Every name in the file, sorted, with its place in `spellings`.
    pub names: Vec<(Name, Span)>,
    pub spellings: String,
    pub lines: Lines,
    /// Where the text breaks the grammar, in source order.
    pub errors: Vec<Span>,
}

/// The items of a sorted slice that have this key.
fn matching<T, Key: Ord>(items: &[T], wanted: Key, key: impl Fn(&T) -> Key) -> &[T] {
    let rest = &items[items.partition_point(|item| key(item) < wanted)..];
    &rest[..rest.iter().take_while(|item| key(item) == wanted).count()]
}

impl Facts {
    pub(crate) fn spelling(&self, name: Name) -> &str {
        matching(&self.names, name, |entry| entry.0)
            .first()
            .map_or("", |(_, span)| span.text(&self.spellings))
    }

    pub(crate) fn defs_named(&self, name: Name) -> &[DefId] {
        matching(&self.defs_by_name, name, |&id| self[id].name)
    }

    pub(crate) fn defs_in(&self, scope: ScopeId, name: Name) -> &[DefId] {
        matching(&self.defs_by_name, (name, scope), |&id| (self[id].name, self[id].scope))
    }

    pub(crate) fn references_named(&self, name: Name) -> &[RefId] {
        matching(&self.references_by_name, name, |&id| self[id].name)
    }

    pub(crate) fn narrowings_of(&self, name: Name) -> &[Narrowing] {
        matching(&self.narrowings, name, |narrowing| self[narrowing.subject].name)
    }

    pub(crate) fn new_names_of(&self, reference: RefId) -> impl Iterator<Item = Name> {
        matching(&self.renames, reference, |rename| rename.0).iter().map(|rename| rename.1)
    }

    /// `scope`, then each scope around it.
    pub(crate) fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The definition that stands for this one and its [`Flags::SECONDARY`] namesakes.
    pub(crate) fn primary(&self, id: DefId) -> DefId {
        let def = &self[id];
        if !def.flags.has(Flags::SECONDARY) {
            return id;
        }
        let is_alike = |other: &Def| {
            other.spaces.has(def.spaces)
                && !matches!(other.kind, Kind::Import | Kind::Extension)
                && other.flags.has(Flags::STATIC) == def.flags.has(Flags::STATIC)
        };
        let namesakes = self
            .defs_in(def.scope, def.name)
            .iter()
            .copied()
            .filter(|&other| is_alike(&self[other]));
        namesakes.min_by_key(|&other| self[other].flags.has(Flags::SECONDARY)).unwrap_or(id)
    }

    /// The reference that names what `expr` is, type arguments aside.
    pub(crate) fn head(&self, expr: ExprId) -> Option<RefId> {
        match self[expr] {
            Expr::Reference(reference) => Some(reference),
            Expr::Apply { generic, .. } => self.head(generic),
            _ => None,
        }
    }

    /// The closures and object literals that `expr` may be, which take types from their context.
    pub(crate) fn contextual(&self, expr: ExprId) -> Vec<DefId> {
        match self[expr] {
            Expr::Def(id) if self[id].name == Name::NONE => vec![id],
            Expr::Labeled { value, .. } | Expr::Instance(value) | Expr::Or(_, value) => {
                self.contextual(value)
            }
            Expr::Union(branches) | Expr::First(branches) => {
                // One level only: branches share subexpressions, so going deeper could explode.
                let is_plain = |branch: &&ExprId| matches!(self[**branch], Expr::Def(_));
                self[branches]
                    .iter()
                    .filter(is_plain)
                    .flat_map(|&branch| self.contextual(branch))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether `id` belongs in an outline: it is written, named, and inside no function.
    pub(crate) fn is_listed(&self, id: DefId) -> bool {
        let def = &self[id];
        let is_open = |scope: ScopeId| match &self[scope] {
            Scope { kind: ScopeKind::Function, .. } => false,
            Scope { kind: ScopeKind::Members, owner: Some(owner), .. } => {
                let owner = &self[*owner];
                owner.name != Name::NONE || owner.kind == Kind::Extension || def.kind.is_callable()
            }
            _ => true,
        };
        !matches!(def.kind, Kind::Import | Kind::Extension | Kind::Parameter | Kind::TypeParameter)
            && !def.span.is_empty()
            && self[def.scope].kind != ScopeKind::Block
            && self.outward(def.scope).all(is_open)
            && self.primary(id) == id
    }
}
