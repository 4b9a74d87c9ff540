//! Functions that can be called as methods of their first parameter, wherever their namespace or
//! their class is in scope.

use super::Resolver;
use super::generics::Fit;
use super::ty::{Entity, Group, Module, Target, Ty};
use crate::facts::{Expr, ExprId, Flags, Name, RefId, ScopeId};
use crate::index::{FileId, SymbolId};

impl Resolver<'_> {
    /// Adds those that take `receiver` to the members that were `found`, as further overloads.
    pub(super) fn add_extension_methods(
        &mut self,
        file: FileId,
        id: RefId,
        receiver: &Ty,
        found: &mut Vec<Entity>,
    ) {
        if matches!(receiver, Ty::Unknown | Ty::Meta(_) | Ty::Module(_)) {
            return;
        }
        let (index, reference) = (self.index, &self.facts(file)[id]);
        let (mut targets, mut is_in_doubt) = (Vec::new(), false);
        for &offer in index.extensions_named(reference.name) {
            let Expr::Def(def) = self.facts(offer.file)[index[offer].value] else { continue };
            let symbol = SymbolId { def, ..offer };
            let Some(&first) = self.parameters(symbol).first() else { continue };
            if !index[symbol].spaces.has(reference.spaces) || !self.is_in_scope(symbol, file, id) {
                continue;
            }
            let wanted = self.parameter_type(first);
            match self.fit_as_receiver(&wanted, receiver, file) {
                Fit::No => {}
                Fit::Perhaps => is_in_doubt = true,
                Fit::Subtype | Fit::Exact => {
                    let mut bindings = Vec::new();
                    self.unify(&wanted, receiver, &mut bindings);
                    targets.push(Target { symbol, bindings });
                }
            }
        }
        if is_in_doubt || !targets.is_empty() {
            found.retain(|entity| !entity.is_external());
        }
        match found.first_mut() {
            _ if targets.is_empty() => {}
            Some(Entity::Defs(group)) => {
                let is_method = |own: &Target| index[own.symbol].kind.is_callable();
                if group.targets.iter().all(is_method) {
                    group.targets.extend(targets);
                }
            }
            _ => found.push(Entity::Defs(Group { targets, is_static: false })),
        }
    }

    /// Like `fit`, but sure of what takes everything.
    fn fit_as_receiver(&mut self, wanted: &Ty, receiver: &Ty, file: FileId) -> Fit {
        match wanted {
            Ty::Parameter(parameter) => {
                let bounds = self.bounds(*parameter);
                bounds.iter().map(|bound| self.fit(bound, receiver)).min().unwrap_or(Fit::Subtype)
            }
            Ty::Instance(symbol, _)
                if self.language(file).root_type == Some(self.index[*symbol].name) =>
            {
                Fit::Subtype
            }
            _ => self.fit(wanted, receiver),
        }
    }

    fn is_in_scope(&mut self, function: SymbolId, file: FileId, id: RefId) -> bool {
        let (index, facts) = (self.index, self.facts(file));
        let namespaces_around = |file: FileId, scope| {
            let shared = move |scope| index[file].shared().filter(move |part| part.0 == scope);
            index[file].facts.outward(scope).flat_map(shared).map(|part| part.1)
        };
        let family = self.language(file).family;
        let home = namespaces_around(function.file, index[function].scope).next();
        let Some(home) = home.filter(|_| self.language(function.file).family == family) else {
            return false;
        };
        if namespaces_around(file, facts[id].scope).any(|namespace| namespace == home) {
            return true;
        }
        let in_scope = move |file: FileId, scope: ScopeId| {
            let wildcards = index[file].facts.wildcards.iter();
            wildcards.filter(move |it| it.scope == scope).map(move |wildcard| (file, wildcard))
        };
        let mut wildcards: Vec<_> =
            facts.outward(facts[id].scope).flat_map(|scope| in_scope(file, scope)).collect();
        for (_, wildcard) in wildcards.clone() {
            if let Ty::Module(Module::Tree(path)) = self.value(file, wildcard.source) {
                let wide = index.namespace(family, Name::TREE_WIDE).iter();
                let near = wide.filter(|part| index[part.0].path.starts_with(&path));
                wildcards.extend(near.flat_map(|&(file, scope)| in_scope(file, scope)));
            }
        }
        wildcards.into_iter().any(|(file, wildcard)| {
            if let Expr::Namespace(name) = index[file].facts[wildcard.source] {
                return name == home;
            }
            let (class, owner) = (self.annotated(file, wildcard.source), self.owner(function));
            class.any(&mut |part| matches!(part, Ty::Instance(symbol, _) if Some(*symbol) == owner))
        })
    }

    /// Whether a call passes the function's first argument before the dot.
    pub(super) fn passes_receiver(&self, function: SymbolId, file: FileId, call: ExprId) -> bool {
        let facts = self.facts(file);
        let Expr::Call { callee, .. } = facts[call] else { return false };
        self.index[function].flags.has(Flags::EXTENDS_FIRST)
            && facts.head(callee).is_some_and(|head| facts[head].receiver.is_some())
    }
}
