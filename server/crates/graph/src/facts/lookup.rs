//! Questions that one file's facts can answer alone. Searches by name rely on the order in which
//! [`Builder::finish`](crate::builder::Builder::finish) leaves the tables.

use super::{
    Def, DefId, Expr, ExprId, Facts, Flags, Kind, Name, Narrowing, RefId, Scope, ScopeId, ScopeKind,
};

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

    pub(crate) fn mentions(&self, name: Name) -> bool {
        self.names.binary_search_by_key(&name, |entry| entry.0).is_ok()
    }

    pub(crate) fn defs_named(&self, name: Name) -> &[DefId] {
        self.defs_by_name.named(name)
    }

    pub(crate) fn defs_in(&self, scope: ScopeId, name: Name) -> &[DefId] {
        matching(self.defs_named(name), scope, |&id| self[id].scope)
    }

    pub(crate) fn references_named(&self, name: Name) -> &[RefId] {
        self.references_by_name.named(name)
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
