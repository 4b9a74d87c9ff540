//! The places that declare a type's members, in the order in which they are searched: its parts,
//! its extensions, then those of its supertypes.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Resolver;
use super::generics::Fit;
use super::ty::{Bindings, Entity, Module, Sought, Ty};
use crate::facts::{Expr, Flags, Name};
use crate::index::{FileId, SymbolId};

const MAX_LAYERS: usize = 512;

/// One place where the members of a type are declared.
#[derive(Clone)]
pub(super) struct Layer {
    /// A type or an extension.
    pub symbol: SymbolId,
    /// The type that `symbol` is or extends, in terms of the subtype's own type parameters.
    pub view: Ty,
}

impl Resolver<'_> {
    /// Every place that declares members of a type, nearest first.
    pub(super) fn ancestry(&mut self, symbol: SymbolId) -> Arc<[Layer]> {
        self.memoised(
            |memo| &mut memo.ancestries,
            symbol,
            |this| {
                let own = this.own_instance(symbol);
                let parts = this.type_parts(symbol);
                let mut layers: Vec<_> =
                    parts.iter().map(|&symbol| Layer { symbol, view: own.clone() }).collect();
                let extensions =
                    this.extensions(this.index[symbol].name, &own, this.index[symbol.file].prelude);
                layers.extend(
                    extensions.into_iter().map(|symbol| Layer { symbol, view: own.clone() }),
                );
                let prepended = this.prepended(&parts);
                let mut layers = this.with_inherited(layers);
                if this.language(symbol.file).method_sets {
                    this.shallowest_first(symbol, &mut layers);
                }
                layers.sort_by_key(|layer| !prepended.contains(&layer.symbol));
                layers.into()
            },
        )
    }

    /// The layers that come before a type's own, given its parts.
    fn prepended(&mut self, parts: &[SymbolId]) -> Vec<SymbolId> {
        let mut found = Vec::new();
        for part in parts {
            let facts = self.facts(part.file);
            for &base in &facts[facts[part.def].bases] {
                if matches!(facts[base], Expr::Prepended(_))
                    && let Ty::Instance(base, _) = self.annotated(part.file, base)
                {
                    found.extend(self.ancestry(base).iter().map(|layer| layer.symbol));
                }
            }
        }
        found
    }

    pub(super) fn extension_layers(
        &mut self,
        name: Name,
        extended: &Ty,
        prelude: FileId,
    ) -> Vec<Layer> {
        let extensions = self.extensions(name, extended, prelude);
        self.with_inherited(
            extensions.into_iter().map(|symbol| Layer { symbol, view: extended.clone() }).collect(),
        )
    }

    /// The extensions of every type whose bounds `receiver` may meet.
    pub(super) fn blanket_layers(&mut self, receiver: &Ty, sought: Sought) -> Vec<Layer> {
        let (index, mut layers) = (self.index, Vec::new());
        for &symbol in index.extensions_named(Name::NONE) {
            if index[symbol.file].prelude == sought.prelude
                && !matches!(receiver, Ty::External { .. })
                && let Ty::Parameter(parameter) = self.this(symbol)
                && self.bounds(parameter).iter().all(|bound| self.fit(bound, receiver) != Fit::No)
            {
                layers.push(Layer { symbol, view: receiver.clone() });
            }
        }
        self.with_inherited(layers)
    }

    /// Appends the ancestry of each layer's supertypes.
    pub(super) fn with_inherited(&mut self, mut layers: Vec<Layer>) -> Vec<Layer> {
        let own = layers.len();
        for position in 0..own {
            let Layer { symbol, view } = layers[position].clone();
            let mut outer = Bindings::new();
            if self.is_extension(symbol) {
                let extended = self.this(symbol);
                self.unify(&extended, &view, &mut outer);
            }
            for base in self.bases(symbol) {
                let Ty::Instance(base, arguments) = base.substitute(&outer) else { continue };
                let bindings = self.bind_arguments(base, &arguments);
                for layer in
                    self.ancestry(base).iter().take(MAX_LAYERS.saturating_sub(layers.len()))
                {
                    // In a diamond, the common base comes after both sides.
                    match layers.iter().position(|known| known.symbol == layer.symbol) {
                        Some(known) if known < own => continue,
                        Some(known) => drop(layers.remove(known)),
                        None => {}
                    }
                    layers.push(Layer {
                        symbol: layer.symbol,
                        view: layer.view.substitute(&bindings).bounded(),
                    });
                }
            }
        }
        layers
    }

    /// A type and, if it is declared in several parts, the others.
    fn type_parts(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let (index, mut parts) = (self.index, vec![symbol]);
        let (file, def) = (&index[symbol.file], &index[symbol]);
        if def.flags.has(Flags::PARTIAL) {
            parts.extend(
                file.facts
                    .defs_in(def.scope, def.name)
                    .iter()
                    .map(|&def| SymbolId { def, ..symbol }),
            );
            for (_, namespace) in file.shared().filter(|part| part.0 == def.scope) {
                let sought = self.sought(symbol.file, def.name, def.spaces);
                for entity in self.module_members(Module::Namespace(namespace), sought).iter() {
                    if let Entity::Defs(group) = entity {
                        parts.extend(group.targets.iter().map(|target| target.symbol));
                    }
                }
            }
            let mut seen = FxHashSet::default();
            parts.retain(|&part| {
                index[part].flags.has(Flags::PARTIAL)
                    && (part == symbol || index[part].spaces.has(def.spaces))
                    && seen.insert(part)
            });
        }
        parts
    }

    /// The extensions of a type, those that implement nothing first.
    fn extensions(&mut self, name: Name, extended: &Ty, prelude: FileId) -> Vec<SymbolId> {
        let index = self.index;
        let named = if name == Name::NONE { &[] } else { index.extensions_named(name) };
        let is_for_it = |&extension: &SymbolId| {
            index[extension.file].language.family == index[prelude].language.family
                && self.this(extension).alternatives().iter().any(|target| {
                    match (target, extended) {
                        (Ty::Instance(one, _), Ty::Instance(other, _)) => one == other,
                        (Ty::External { .. }, Ty::External { .. }) => true,
                        _ => false,
                    }
                })
        };
        let mut extensions: Vec<_> = named.iter().copied().filter(is_for_it).collect();
        extensions.sort_by_key(|&extension| index[extension].bases.len > 0);
        extensions
    }
}
