//! Relations between types: type arguments, bounds, subtyping and unification.

use std::sync::Arc;

use super::Resolver;
use super::ty::{Bindings, Ty};
use crate::facts::{Expr, Kind, Name, Spaces};
use crate::index::SymbolId;

/// How well a value suits a type, from worst to best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    No,
    #[default]
    Perhaps,
    Subtype,
    Exact,
}

impl Resolver<'_> {
    fn type_parameters(&mut self, symbol: SymbolId) -> Vec<SymbolId> {
        let (facts, mut parameters) = (self.facts(symbol.file), Vec::new());
        for &expr in &facts[self.index[symbol].generics] {
            if let Expr::Def(def) = facts[expr] {
                parameters.push(SymbolId { def, ..symbol });
            } else if let Ty::Parameter(parameter) = self.annotated(symbol.file, expr)
                && !parameters.contains(&parameter)
            {
                parameters.push(parameter);
            }
        }
        parameters
    }

    pub(super) fn bind_arguments(&mut self, generic: SymbolId, arguments: &[Ty]) -> Bindings {
        let arguments = arguments.iter().cloned().chain(std::iter::repeat(Ty::Unknown));
        self.type_parameters(generic).into_iter().zip(arguments).collect()
    }

    /// A value of a type as the type's own body sees it.
    pub(super) fn own_instance(&mut self, symbol: SymbolId) -> Ty {
        Ty::Instance(symbol, self.type_parameters(symbol).into_iter().map(Ty::Parameter).collect())
    }

    pub(super) fn bases(&mut self, symbol: SymbolId) -> Vec<Ty> {
        let mut bases = Vec::new();
        for &base in &self.facts(symbol.file)[self.index[symbol].bases] {
            bases.extend_from_slice(self.annotated(symbol.file, base).alternatives());
        }
        bases
    }

    /// What a value of [`Ty::Parameter`] is known to be.
    pub(super) fn bounds(&mut self, parameter: SymbolId) -> Vec<Ty> {
        match self.index[parameter].kind {
            Kind::TypeParameter | Kind::Alias => self.bases(parameter),
            _ => vec![self.own_instance(parameter)],
        }
    }

    /// The type arguments that `value` has as a `supertype`, if it is one.
    pub(super) fn upcast(&mut self, value: &Ty, supertype: SymbolId) -> Option<Arc<[Ty]>> {
        self.nested(|this| match value {
            Ty::Instance(symbol, arguments) if *symbol == supertype => Some(arguments.clone()),
            Ty::Instance(symbol, arguments) => {
                let ancestry = this.ancestry(*symbol);
                let layer = ancestry.iter().find(|layer| layer.symbol == supertype)?;
                match layer.view.substitute(&this.bind_arguments(*symbol, arguments)) {
                    Ty::Instance(_, arguments) => Some(arguments),
                    _ => None,
                }
            }
            Ty::Parameter(parameter) => {
                this.bounds(*parameter).iter().find_map(|bound| this.upcast(bound, supertype))
            }
            Ty::Union(members) => members.iter().find_map(|member| this.upcast(member, supertype)),
            Ty::Tuple(items) => {
                let sequence = this.tuple_as_instance(
                    items,
                    this.sought(supertype.file, Name::NONE, Spaces::TYPE),
                );
                this.upcast(&sequence, supertype)
            }
            _ => None,
        })
    }

    pub(super) fn fit(&mut self, wanted: &Ty, given: &Ty) -> Fit {
        self.nested(|this| match (wanted, given) {
            (Ty::Unknown, _) | (_, Ty::Unknown) => Fit::Perhaps,
            (Ty::Union(options), _) => {
                options.iter().map(|option| this.fit(option, given)).max().unwrap_or_default()
            }
            (_, Ty::Union(options)) => {
                options.iter().map(|option| this.fit(wanted, option)).max().unwrap_or_default()
            }
            (Ty::Parameter(_), _) => Fit::Perhaps,
            (Ty::External { name, .. }, Ty::External { name: other, .. }) if name == other => {
                Fit::Exact
            }
            (Ty::External { .. }, _) | (_, Ty::External { .. }) => Fit::Perhaps,
            (Ty::Instance(symbol, arguments), _) => this.fit_instance(*symbol, arguments, given),
            (Ty::Function(_), Ty::Function(_)) | (Ty::Tuple(_), Ty::Tuple(_)) => Fit::Subtype,
            (Ty::Meta(wanted), Ty::Meta(given)) => this.fit(wanted, given),
            (_, Ty::Instance(..)) => Fit::No,
            _ => Fit::Perhaps,
        })
    }

    fn fit_instance(&mut self, wanted: SymbolId, arguments: &[Ty], given: &Ty) -> Fit {
        let Some(held) = self.upcast(given, wanted) else {
            return if self.may_conform(wanted, given) { Fit::Perhaps } else { Fit::No };
        };
        // Containers of different things differ, but a looser match inside is still a match.
        if arguments.iter().zip(&*held).any(|(one, other)| self.fit(one, other) == Fit::No) {
            return Fit::No;
        }
        match given {
            Ty::Instance(same, _) | Ty::Parameter(same) if *same == wanted => Fit::Exact,
            _ => Fit::Subtype,
        }
    }

    /// Whether a value may be a `wanted` without saying so: a closure for an interface, or anything
    /// for one of the prelude's, which does not list every implementation.
    fn may_conform(&self, wanted: SymbolId, given: &Ty) -> bool {
        let def = &self.index[wanted];
        let is_standard = self.index.is_prelude(wanted.file);
        let is_open = match given {
            Ty::Function(_) => true,
            Ty::Instance(symbol, _) => self.index[*symbol].name == Name::NONE,
            _ => false,
        };
        def.kind == Kind::Interface && (is_standard || is_open)
            || def.name == Name::NONE
            || is_standard && self.language(wanted.file).root_type == Some(def.name)
    }

    /// Binds the type parameters in `pattern` so that it matches `given`. The first binding stays.
    pub(super) fn unify(&mut self, pattern: &Ty, given: &Ty, bindings: &mut Bindings) {
        self.nested(|this| match (pattern, given) {
            (_, Ty::Unknown) => {}
            (Ty::Parameter(parameter), _) => {
                match bindings.iter_mut().find(|(bound, _)| bound == parameter) {
                    Some((_, known)) if known.is_known() => return,
                    Some((_, unknown)) => *unknown = given.clone(),
                    None => bindings.push((*parameter, given.clone())),
                }
                // `F: Fn() -> U` tells `U`.
                if this.index[*parameter].kind == Kind::TypeParameter {
                    for bound in this.bases(*parameter) {
                        this.unify(&bound, given, bindings);
                    }
                }
            }
            // A closure stands for an interface by the signature through which that is called.
            (Ty::Instance(symbol, _), Ty::Function(_) | Ty::Meta(_)) => {
                let call = this.language(symbol.file).call_operator;
                if let Some(signature) = this.operator(pattern, call, symbol.file) {
                    this.unify(&Ty::Function(Arc::new(signature)), given, bindings);
                }
            }
            (Ty::Instance(symbol, patterns), _) if !patterns.is_empty() => {
                for (pattern, given) in
                    patterns.iter().zip(this.upcast(given, *symbol).unwrap_or_default().iter())
                {
                    this.unify(pattern, given, bindings);
                }
            }
            (Ty::Tuple(patterns), Ty::Tuple(items)) => {
                for (pattern, given) in patterns.iter().zip(items.iter()) {
                    this.unify(pattern, given, bindings);
                }
            }
            (Ty::Meta(pattern), Ty::Meta(given)) => this.unify(pattern, given, bindings),
            (Ty::Union(options), _) => {
                // In `T | Promise<T>`, the option with more shape goes first.
                let (bare, shaped): (Vec<_>, Vec<_>) =
                    options.iter().partition(|option| matches!(option, Ty::Parameter(_)));
                for option in shaped.into_iter().chain(bare) {
                    this.unify(option, given, bindings);
                }
            }
            (Ty::Function(group), _) => {
                if let Some(target) = group.targets.first() {
                    let wanted = this.result(target.symbol);
                    if wanted.any(&mut |part| matches!(part, Ty::Parameter(_))) {
                        // An alias's own parameters stand for the caller's.
                        let renamed: Vec<_> = target
                            .bindings
                            .iter()
                            .filter(|(_, ty)| ty.is_known())
                            .cloned()
                            .collect();
                        let given = this.result_of_calling(given, target.symbol.file);
                        this.unify(&wanted.substitute(&renamed), &given, bindings);
                    }
                }
            }
            _ => {}
        });
    }
}
