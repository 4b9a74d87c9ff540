//! Finding a member of a type: in the type, its extensions and its supertypes, then in what it
//! delegates to, in extensions of every type, and in the language's root type.

use std::sync::Arc;

use super::Resolver;
use super::ancestry::Layer;
use super::generics::Fit;
use super::ty::{Bindings, Entity, Group, Module, Sought, Target, Ty};
use crate::facts::{Flags, Kind, Name, Spaces};
use crate::index::SymbolId;

const MAX_DELEGATIONS: usize = 6;
const TUPLE_MEMBERS: [&str; 12] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11"];

impl Resolver<'_> {
    pub(super) fn members(&mut self, receiver: &Ty, sought: Sought) -> Vec<Entity> {
        self.nested(|this| match receiver {
            Ty::Unknown => Vec::new(),
            Ty::Union(members) => {
                members.iter().flat_map(|member| this.members(member, sought)).collect()
            }
            Ty::Module(module @ Module::Scope(file, _)) if this.index.is_prelude(*file) => {
                match this.module_members(module.clone(), sought) {
                    found if found.is_empty() => {
                        this.members(&Ty::External { name: Name::NONE, is_standard: true }, sought)
                    }
                    found => found.to_vec(),
                }
            }
            Ty::Module(module) => this.module_members(module.clone(), sought).to_vec(),
            Ty::Tuple(items) => {
                match TUPLE_MEMBERS.iter().position(|name| Name::of(name) == sought.name) {
                    Some(position) => {
                        items.get(position).cloned().map(Entity::Value).into_iter().collect()
                    }
                    None => {
                        let sequence = this.tuple_as_instance(items, sought);
                        this.members(&sequence, sought)
                    }
                }
            }
            _ => this.all_members(receiver, sought),
        })
    }

    pub(super) fn tuple_as_instance(&mut self, items: &[Ty], sought: Sought) -> Ty {
        let sequence = self
            .language(sought.prelude)
            .tuple_type
            .and_then(|name| self.standard_type(name, sought));
        sequence.map_or(Ty::Unknown, |symbol| {
            Ty::Instance(symbol, [Ty::union(items.iter().cloned())].into())
        })
    }

    pub(super) fn standard_type(&mut self, name: Name, sought: Sought) -> Option<SymbolId> {
        match self.standard(Sought { name, spaces: Spaces::TYPE, ..sought }).first()? {
            Entity::Defs(group) => Some(group.targets.first()?.symbol),
            Entity::Value(_) => None,
        }
    }

    fn all_members(&mut self, receiver: &Ty, sought: Sought) -> Vec<Entity> {
        let language = self.language(sought.prelude);
        let mut searched = receiver.clone();
        for _ in 0..MAX_DELEGATIONS {
            let found = self.declared_members(&searched, sought);
            if !found.is_empty() {
                return found;
            }
            let Some(name) = language.delegate.filter(|_| !matches!(searched, Ty::Meta(_))) else {
                break;
            };
            let delegate =
                self.declared_members(&searched, Sought { name, spaces: Spaces::ANY, ..sought });
            if delegate.is_empty() {
                break;
            }
            let delegate = self.type_of_entities(&delegate);
            searched = self.instance(&delegate);
        }

        let (value, is_static) = without_meta(receiver);
        let mut layers = self.blanket_layers(value, sought);
        let root = language.root_type.and_then(|name| self.standard_type(name, sought));
        layers.extend(
            root.map(|symbol| Layer { symbol, view: Ty::Instance(symbol, Arc::default()) }),
        );
        let found = self.search(&layers, &[], value, is_static, sought);
        match without_meta(&searched).0 {
            Ty::External { is_standard, .. } if found.is_empty() || is_static || *is_standard => {
                let standard = if *is_standard { self.standard(sought) } else { Vec::new() };
                let unlisted = || {
                    vec![Entity::Value(Ty::External {
                        name: sought.name,
                        is_standard: *is_standard,
                    })]
                };
                [standard, found]
                    .into_iter()
                    .find(|found| !found.is_empty())
                    .unwrap_or_else(unlisted)
            }
            _ if !found.is_empty() => found,
            // A prelude lists only the members whose types matter.
            Ty::Instance(symbol, _)
                if self.index.is_prelude(symbol.file)
                    && self.index[*symbol].kind != Kind::Interface =>
            {
                vec![Entity::external(sought.name)]
            }
            _ => Vec::new(),
        }
    }

    /// The members that a type declares or inherits, its extensions' included.
    pub(super) fn declared_members(&mut self, receiver: &Ty, sought: Sought) -> Vec<Entity> {
        let (value, is_static) = without_meta(receiver);
        self.members_as(value, value, is_static, sought)
    }

    /// The members that `receiver` has by being a `view`.
    fn members_as(
        &mut self,
        view: &Ty,
        receiver: &Ty,
        is_static: bool,
        sought: Sought,
    ) -> Vec<Entity> {
        self.nested(|this| match view {
            Ty::Instance(symbol, arguments) => {
                let nested = this.nested_in(*symbol, sought);
                if !nested.is_empty() {
                    return nested;
                }
                let (layers, bindings) =
                    (this.ancestry(*symbol), this.bind_arguments(*symbol, arguments));
                this.search(&layers, &bindings, receiver, is_static, sought)
            }
            Ty::Super(symbol) => {
                let layers = this.ancestry(*symbol);
                let is_own =
                    |layer: &&Layer| matches!(layer.view, Ty::Instance(of, _) if of == *symbol);
                let own = layers.iter().rposition(|layer| is_own(&layer));
                let inherited = &layers[own.map_or(0, |last| last + 1)..];
                this.search(inherited, &[], &Ty::Parameter(*symbol), is_static, sought)
            }
            Ty::Parameter(symbol) => {
                let bounds = this.bounds(*symbol);
                let mut found =
                    bounds.iter().map(|bound| this.members_as(bound, receiver, is_static, sought));
                found.find(|found| !found.is_empty()).unwrap_or_default()
            }
            Ty::Union(members) => members
                .iter()
                .flat_map(|member| this.members_as(member, member, is_static, sought))
                .collect(),
            Ty::External { name, .. } => {
                let layers = this.extension_layers(*name, view, sought.prelude);
                this.search(&layers, &[], receiver, is_static, sought)
            }
            // The fields of a variant.
            Ty::Function(group) => {
                let variant = group
                    .targets
                    .iter()
                    .find(|target| this.index[target.symbol].kind == Kind::Variant);
                let Some(Target { symbol, bindings }) = variant else { return Vec::new() };
                let fields = this
                    .declared_in(*symbol, sought)
                    .map(|symbol| Target { symbol, bindings: bindings.clone() });
                let targets: Vec<_> = fields.collect();
                if targets.is_empty() {
                    Vec::new()
                } else {
                    vec![Entity::Defs(Group { targets, is_static })]
                }
            }
            _ => Vec::new(),
        })
    }

    fn search(
        &mut self,
        layers: &[Layer],
        outer: &[(SymbolId, Ty)],
        receiver: &Ty,
        is_static: bool,
        sought: Sought,
    ) -> Vec<Entity> {
        let index = self.index;
        let (mut targets, mut assigned) = (Vec::<Target>::new(), Vec::new());
        let (scoped, mut offered) = (self.language(sought.prelude).extension_space, Vec::new());
        for layer in layers {
            let mut symbols: Vec<_> = self.declared_in(layer.symbol, sought).collect();
            if self.language(sought.prelude).separate_statics
                && !index.is_prelude(layer.symbol.file)
            {
                let is_mixin = is_static && index[layer.symbol].kind == Kind::Module;
                symbols.retain(|&symbol| {
                    let def = &index[symbol];
                    is_mixin || !def.kind.is_callable() || def.flags.has(Flags::STATIC) == is_static
                });
            }
            if symbols.is_empty() {
                continue;
            }
            if scoped.is_some() && self.is_extension(layer.symbol) {
                if scoped != Some(sought.spaces)
                    && let Some(bindings) = self.bind_layer(layer, outer, receiver)
                {
                    let offer = |symbol| Target { symbol, bindings: bindings.clone() };
                    offered.extend(symbols.into_iter().map(offer));
                }
                continue;
            }
            if let Some(first) = targets.first() {
                // Only overloads add to what was found, and each trait's implementation is one.
                let implements =
                    |symbol: SymbolId| self.is_extension(symbol) && index[symbol].bases.len > 0;
                let is_twin = index[first.symbol].flags.has(Flags::TWIN)
                    && layers.iter().any(|other| {
                        Some(other.symbol) == self.owner(first.symbol) && other.view == layer.view
                    });
                let are_rivals = is_twin
                    || implements(layer.symbol) && self.owner(first.symbol).is_some_and(implements);
                if !matches!(index[first.symbol].kind, Kind::Function | Kind::Method)
                    || !(are_rivals || self.language(sought.prelude).overloads)
                {
                    break;
                }
                symbols.retain(|&symbol| {
                    are_rivals
                        || !targets
                            .iter()
                            .any(|known| self.have_same_parameters(known.symbol, symbol))
                });
            } else if symbols.iter().all(|&symbol| index[symbol].kind == Kind::Import) {
                return self.entities(symbols, sought.spaces);
            }
            if symbols.iter().any(|&symbol| index[symbol].kind.is_type()) {
                symbols = self.with_types_defined(symbols);
            }
            let Some(bindings) = self.bind_layer(layer, outer, receiver) else { continue };
            // Where the most specific overload wins, static ones compete with the others.
            if self.language(sought.prelude).nominal.is_none() {
                prefer(&mut symbols, |symbol| index[symbol].flags.has(Flags::STATIC) == is_static);
            }
            let is_declared =
                prefer(&mut symbols, |symbol| !index[symbol].flags.has(Flags::ASSIGNED));
            let found =
                symbols.into_iter().map(|symbol| Target { symbol, bindings: bindings.clone() });
            if is_declared {
                targets.extend(found);
            } else if assigned.is_empty() {
                assigned.extend(found);
            }
        }
        targets.extend(offered);
        let targets = if targets.is_empty() { assigned } else { targets };
        if targets.is_empty() {
            Vec::new()
        } else {
            vec![Entity::Defs(Group { targets, is_static })]
        }
    }

    pub(super) fn declared_in(
        &self,
        owner: SymbolId,
        sought: Sought,
    ) -> impl Iterator<Item = SymbolId> {
        let facts = self.facts(owner.file);
        let defs = facts[owner.def].body.map_or(&[][..], |body| facts.defs_in(body, sought.name));
        let defs = defs.iter().filter(move |&&def| {
            facts[def].spaces.has(sought.spaces) && facts[def].kind != Kind::TypeParameter
        });
        defs.map(move |&def| SymbolId { def, ..owner })
    }

    /// What a layer's type parameters stand for. `None` if it extends other type arguments.
    fn bind_layer(
        &mut self,
        layer: &Layer,
        outer: &[(SymbolId, Ty)],
        receiver: &Ty,
    ) -> Option<Bindings> {
        let view = layer.view.substitute(outer);
        let mut bindings = Bindings::new();
        if self.is_extension(layer.symbol) {
            let extended = self.this(layer.symbol);
            if matches!(extended, Ty::Instance(..)) && self.fit(&extended, &view) == Fit::No {
                return None;
            }
            self.unify(&extended, &view, &mut bindings);
        } else if let Ty::Instance(_, arguments) = &view {
            bindings = self.bind_arguments(layer.symbol, arguments);
            bindings.push((layer.symbol, receiver.clone()));
        }
        Some(bindings)
    }
}

fn without_meta(ty: &Ty) -> (&Ty, bool) {
    match ty {
        Ty::Meta(inner) => (inner, true),
        other => (other, false),
    }
}

/// Keeps only the symbols that pass, if any does. Returns whether any does.
pub(super) fn prefer(symbols: &mut Vec<SymbolId>, passes: impl Fn(SymbolId) -> bool) -> bool {
    let any = symbols.iter().any(|&symbol| passes(symbol));
    if any {
        symbols.retain(|&symbol| passes(symbol));
    }
    any
}
