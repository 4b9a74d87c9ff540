//! How definitions differ: their kind, their flags and the spaces in which their names live.

use std::ops::{BitOr, BitOrAssign};

use serde::{Deserialize, Serialize};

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
