//! Overloads in a language whose subtypes are all declared: the most specific applicable one wins.
//!
//! One overload rules out another only if it applies whenever the other does. Those that an
//! unknown argument leaves standing tie, and so stay "possible".

use super::Resolver;
use super::ty::{Group, Target, Ty};
use crate::facts::{ExprId, Flags, Kind, Name, Spaces};
use crate::index::{FileId, SymbolId};
use crate::language::Nominal;

/// How an argument gets into a parameter, from worst to best.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Passing {
    Never,
    #[default]
    Perhaps,
    Converted,
    Subtype,
    Exact,
}

struct Candidate {
    target: Target,
    /// For each argument, its parameter's type and how it gets there.
    slots: Vec<(Ty, Passing)>,
    /// Whether it gathers arguments, and whether it converts any. Less is tried first.
    phase: (bool, bool),
    /// How many parameters are left to their defaults.
    omitted: usize,
}

impl Resolver<'_> {
    pub(super) fn most_specific(
        &mut self,
        group: &Group,
        file: FileId,
        call: ExprId,
    ) -> Vec<Target> {
        let candidates =
            group.targets.iter().filter_map(|one| self.candidate(one, group.is_static, file, call));
        let mut candidates: Vec<_> = candidates.collect();
        let applies = |one: &Candidate| one.slots.iter().all(|slot| slot.1 != Passing::Never);
        if candidates.iter().any(applies) {
            candidates.retain(applies);
        }
        let mut standing = Vec::new();
        for one in &candidates {
            let mut others = candidates.iter().filter(|other| other.target != one.target);
            if !others.any(|other| self.beats(other, one, file) && !self.beats(one, other, file)) {
                standing.push(one.target.clone());
            }
        }
        if standing.is_empty() { group.targets.clone() } else { standing }
    }

    /// `None` if the number of arguments does not fit.
    fn candidate(
        &mut self,
        target: &Target,
        is_static: bool,
        file: FileId,
        call: ExprId,
    ) -> Option<Candidate> {
        let (pairs, true) = self.pair_up(target.symbol, is_static, file, call) else { return None };
        let (index, parameters) = (self.index, self.parameters(target.symbol));
        let is_rest = |parameter: SymbolId| index[parameter].flags.has(Flags::REST);
        let (mut slots, mut gathers) = (Vec::new(), parameters.iter().copied().any(is_rest));
        for &(position, parameter) in &pairs {
            let given = self.value(file, self.arguments(file, call)[position]);
            let mut wanted = self.parameter_type(parameter).substitute(&target.bindings);
            if is_rest(parameter) && pairs.len() == parameters.len() {
                let array = self.value(parameter.file, index[parameter].value);
                if self.passing(&array, &given, file) >= Passing::Subtype {
                    (wanted, gathers) = (array, false);
                }
            }
            let passing = self.passing(&wanted, &given, file);
            slots.push((wanted, passing));
        }
        let converts = slots.iter().any(|slot| slot.1 == Passing::Converted);
        let (phase, omitted) = ((gathers, converts), parameters.len().saturating_sub(pairs.len()));
        Some(Candidate { target: target.clone(), slots, phase, omitted })
    }

    fn beats(&mut self, one: &Candidate, other: &Candidate, file: FileId) -> bool {
        let pairs = || one.slots.iter().zip(&other.slots);
        if !pairs().all(|(own, rival)| own.1 > Passing::Perhaps || own.0 == rival.0) {
            return false;
        }
        if one.phase != other.phase {
            return one.phase < other.phase;
        }
        if pairs().all(|(own, rival)| own.0 == rival.0) && one.omitted != other.omitted {
            return one.omitted < other.omitted;
        }
        pairs().all(|(own, rival)| {
            own.0 == rival.0
                || own.1 == Passing::Exact
                || self.passing(&rival.0, &own.0, file) >= Passing::Subtype
        })
    }

    fn passing(&mut self, wanted: &Ty, given: &Ty, file: FileId) -> Passing {
        let Some(rules) = self.language(file).nominal else { return Passing::Perhaps };
        self.nested(|this| match (wanted, given) {
            (Ty::Unknown, _) | (_, Ty::Unknown) => Passing::Perhaps,
            (_, Ty::Union(options)) => {
                options.iter().map(|one| this.passing(wanted, one, file)).min().unwrap_or_default()
            }
            _ if wanted == given => Passing::Exact,
            _ if this.is_standard(given, rules.null) => {
                if this.is_primitive(wanted, rules, file) {
                    Passing::Never
                } else {
                    Passing::Subtype
                }
            }
            (Ty::Parameter(parameter), _) => {
                let erased = this.bounds(*parameter).into_iter().next();
                let erased = erased.or_else(|| this.root(file)).unwrap_or_default();
                this.passing(&erased, given, file).min(Passing::Subtype)
            }
            _ => match this.unconverted(wanted, given, rules, file) {
                Passing::Never => {
                    let converted = this.sought(file, rules.conversion, Spaces::ANY);
                    let converted = this.declared_members(given, converted);
                    match this.type_of_entities(&converted) {
                        Ty::Unknown => Passing::Never,
                        to => this.unconverted(wanted, &to, rules, file).min(Passing::Converted),
                    }
                }
                passing => passing,
            },
        })
    }

    fn unconverted(&mut self, wanted: &Ty, given: &Ty, rules: Nominal, file: FileId) -> Passing {
        let language = self.language(file);
        let is_root = language.root_type.is_some_and(|root| self.is_standard(wanted, root));
        match (wanted, given) {
            (_, Ty::Function(_) | Ty::Meta(_)) if is_root => Passing::Never,
            (Ty::Instance(..) | Ty::Function(_), Ty::Function(_) | Ty::Meta(_)) => {
                self.closure_passing(wanted, given, file)
            }
            _ if is_root && self.is_primitive(given, rules, file) => Passing::Never,
            _ if is_root => Passing::Subtype,
            (Ty::Instance(symbol, wanted_parts), _) => match self.upcast(given, *symbol) {
                Some(parts)
                    if language.tuple_type.is_some_and(|of| self.is_standard(wanted, of)) =>
                {
                    match (wanted_parts.first(), parts.first()) {
                        (Some(wanted), Some(given)) => match self.passing(wanted, given, file) {
                            Passing::Converted => Passing::Never,
                            passing => passing,
                        },
                        _ => Passing::Perhaps,
                    }
                }
                Some(_) if matches!(given, Ty::Instance(same, _) if same == symbol) => {
                    Passing::Exact
                }
                Some(_) => Passing::Subtype,
                None if self.is_uninferred(given) => Passing::Perhaps,
                // A library's type is no subtype of the project's, and primitives have no others.
                None if self.index.is_prelude(symbol.file)
                    && !self.is_primitive(wanted, rules, file)
                    && self.has_unknown_supertypes(given) =>
                {
                    Passing::Perhaps
                }
                None => Passing::Never,
            },
            (Ty::External { name, .. }, Ty::External { name: same, .. }) if name == same => {
                Passing::Exact
            }
            (_, Ty::Instance(..) | Ty::Parameter(_))
                if !self.is_uninferred(given) && !self.has_unknown_supertypes(given) =>
            {
                Passing::Never
            }
            _ => Passing::Perhaps,
        }
    }

    /// A function suits a type that can be called, if a closure's parameters are as many.
    fn closure_passing(&mut self, wanted: &Ty, given: &Ty, file: FileId) -> Passing {
        let signature = match wanted {
            Ty::Function(group) => Some(Group::clone(group)),
            _ => self.operator(wanted, self.language(file).call_operator, file),
        };
        let Some(signature) = signature.and_then(|mut group| group.targets.pop()) else {
            return if self.has_unknown_supertypes(wanted) {
                Passing::Perhaps
            } else {
                Passing::Never
            };
        };
        let Ty::Function(group) = given else { return Passing::Perhaps };
        let Some(closure) =
            group.targets.first().filter(|one| self.index[one.symbol].name == Name::NONE)
        else {
            return Passing::Perhaps;
        };
        let (taken, passed) = (self.parameters(closure.symbol), self.parameters(signature.symbol));
        let required = taken.iter().filter(|&&one| !self.index[one].flags.has(Flags::OPTIONAL));
        if (required.count()..=taken.len()).contains(&passed.len()) {
            Passing::Subtype
        } else {
            Passing::Never
        }
    }

    /// Whether this is a method's type parameter with no bound, which a call may have left open.
    fn is_uninferred(&self, ty: &Ty) -> bool {
        matches!(ty, Ty::Parameter(symbol)
            if self.index[*symbol].bases.len == 0
                && self.owner(*symbol).is_some_and(|owner| self.index[owner].kind.is_callable()))
    }

    fn has_unknown_supertypes(&mut self, ty: &Ty) -> bool {
        self.nested(|this| match ty {
            Ty::Instance(symbol, _) => this.ancestry(*symbol).iter().any(|layer| {
                let bases = this.bases(layer.symbol);
                bases.len() < this.index[layer.symbol].bases.len as usize
                    || bases.iter().any(|base| !matches!(base, Ty::Instance(..)))
            }),
            Ty::Parameter(symbol) => {
                this.bounds(*symbol).iter().any(|bound| this.has_unknown_supertypes(bound))
            }
            _ => true,
        })
    }

    fn is_standard(&self, ty: &Ty, name: Name) -> bool {
        matches!(ty, Ty::Instance(symbol, _)
            if self.index[*symbol].name == name && self.index.is_prelude(symbol.file))
    }

    fn is_primitive(&mut self, ty: &Ty, rules: Nominal, file: FileId) -> bool {
        let primitive =
            self.standard_type(rules.primitive, self.sought(file, Name::NONE, Spaces::TYPE));
        matches!(ty, Ty::Instance(symbol, _) if self.index[*symbol].kind == Kind::Class)
            && primitive.is_some_and(|primitive| self.upcast(ty, primitive).is_some())
    }

    fn root(&mut self, file: FileId) -> Option<Ty> {
        let sought = self.sought(file, Name::NONE, Spaces::TYPE);
        let root = self.standard_type(self.language(file).root_type?, sought)?;
        Some(self.own_instance(root))
    }
}
