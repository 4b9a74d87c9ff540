//! What the resolver knows of a value, and what a name can stand for.

use std::path::Path;
use std::sync::Arc;

use crate::facts::{Name, ScopeId, Spaces};
use crate::index::{FileId, SymbolId};

/// A type with more parts than this is taken as unknown, so that none grows without end.
const MAX_PARTS: u32 = 400;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Ty {
    #[default]
    Unknown,
    /// Something from outside the project, by the last name on the way to it.
    External {
        name: Name,
        is_standard: bool,
    },
    Module(Module),
    /// A type itself, as opposed to a value of it.
    Meta(Arc<Ty>),
    /// A value of this type with these type arguments; missing ones are unknown.
    Instance(SymbolId, Arc<[Ty]>),
    /// A value of this type parameter. If the symbol is a type, the parameter is its `Self`.
    Parameter(SymbolId),
    /// The receiver within this type, with the type's own members hidden.
    Super(SymbolId),
    Function(Arc<Group>),
    Tuple(Arc<[Ty]>),
    /// At least two, none of them unknown or a union. Also serves for intersections.
    Union(Arc<[Ty]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Module {
    Scope(FileId, ScopeId),
    Files(Arc<[FileId]>),
    Folder(Arc<Path>),
    Tree(Arc<Path>),
    Namespace(Name),
}

/// What type parameters stand for.
pub(super) type Bindings = Vec<(SymbolId, Ty)>;

/// A definition as reached through some receiver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub symbol: SymbolId,
    pub bindings: Bindings,
}

/// Namesakes found together, such as overloads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Group {
    pub targets: Vec<Target>,
    /// Reached through a type, not through a value of it.
    pub is_static: bool,
}

/// One meaning of a name. A union-typed receiver gives one for each of its members.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entity {
    Defs(Group),
    /// Something with no definition in the project, such as a module.
    Value(Ty),
}

/// A name being looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sought {
    pub name: Name,
    pub spaces: Spaces,
    /// The prelude of the asking file, which also tells its language.
    pub prelude: FileId,
}

impl Group {
    pub(super) fn of(symbols: impl IntoIterator<Item = SymbolId>) -> Self {
        Self {
            targets: symbols
                .into_iter()
                .map(|symbol| Target { symbol, bindings: Vec::new() })
                .collect(),
            is_static: false,
        }
    }
}

impl Entity {
    pub(super) fn external(name: Name) -> Self {
        Self::Value(Ty::External { name, is_standard: false })
    }

    pub(super) fn is_external(&self) -> bool {
        matches!(self, Self::Value(Ty::External { .. }))
    }
}

impl Ty {
    pub(super) fn union(members: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for member in members {
            for part in member.alternatives() {
                if !flat.contains(part) {
                    flat.push(part.clone());
                }
            }
        }
        if flat.len() > 1 { Self::Union(flat.into()) } else { flat.pop().unwrap_or_default() }
    }

    /// The members of a union; otherwise the type itself, if it is known.
    pub(super) fn alternatives(&self) -> &[Self] {
        match self {
            Self::Unknown => &[],
            Self::Union(members) => members,
            other => std::slice::from_ref(other),
        }
    }

    pub(super) fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }

    pub(super) fn meta(self) -> Self {
        if self.is_known() { Self::Meta(Arc::new(self)) } else { self }
    }

    pub(super) fn bounded(self) -> Self {
        let mut budget = MAX_PARTS;
        let is_too_large = self.any(&mut |_| {
            budget = budget.saturating_sub(1);
            budget == 0
        });
        if is_too_large { Self::Unknown } else { self }
    }

    /// Whether this type or any part of it passes `test`.
    pub(super) fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Meta(inner) => inner.any(test),
                Self::Instance(_, parts) | Self::Tuple(parts) | Self::Union(parts) => {
                    parts.iter().any(|part| part.any(test))
                }
                Self::Function(group) => group
                    .targets
                    .first()
                    .is_some_and(|target| target.bindings.iter().any(|(_, ty)| ty.any(test))),
                _ => false,
            }
    }

    pub(super) fn substitute(&self, bindings: &[(SymbolId, Self)]) -> Self {
        let each = |parts: &[Self]| {
            parts.iter().map(|part| part.substitute(bindings)).collect::<Arc<[_]>>()
        };
        match self {
            _ if bindings.is_empty() => self.clone(),
            Self::Parameter(symbol) => bindings
                .iter()
                .find(|(bound, _)| bound == symbol)
                .map_or(self, |(_, ty)| ty)
                .clone(),
            Self::Meta(inner) => inner.substitute(bindings).meta(),
            Self::Instance(symbol, arguments) if !arguments.is_empty() => {
                Self::Instance(*symbol, each(arguments))
            }
            Self::Tuple(items) => Self::Tuple(each(items)),
            Self::Union(members) => {
                Self::union(members.iter().map(|member| member.substitute(bindings)))
            }
            // A function's types are read from its definition, so it carries the bindings along.
            Self::Function(group) => {
                let carry = |target: &Target| {
                    let own = target
                        .bindings
                        .iter()
                        .map(|(symbol, ty)| (*symbol, ty.substitute(bindings)));
                    let is_new =
                        |new: &&(SymbolId, Self)| target.bindings.iter().all(|old| old.0 != new.0);
                    Target {
                        symbol: target.symbol,
                        bindings: own.chain(bindings.iter().filter(is_new).cloned()).collect(),
                    }
                };
                Self::Function(Arc::new(Group {
                    targets: group.targets.iter().map(carry).collect(),
                    is_static: group.is_static,
                }))
            }
            _ => self.clone(),
        }
    }
}
