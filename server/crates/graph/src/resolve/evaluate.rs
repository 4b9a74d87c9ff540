//! The type of an expression or a definition.

use std::sync::Arc;

use super::Resolver;
use super::generics::Fit;
use super::ty::{Entity, Group, Module, Target, Ty};
use crate::facts::{Expr, ExprId, Flags, Kind, List, RefId, Spaces, UNKNOWN};
use crate::index::{FileId, SymbolId};

impl Resolver<'_> {
    pub(super) fn value(&mut self, file: FileId, expr: ExprId) -> Ty {
        if expr == UNKNOWN {
            return Ty::Unknown;
        }
        self.memoised(
            |memo| &mut memo.values,
            (file, expr),
            |this| this.evaluate(file, expr).bounded(),
        )
    }

    /// A value of the type that `expr` spells.
    pub(super) fn annotated(&mut self, file: FileId, expr: ExprId) -> Ty {
        let spelled = self.value(file, expr);
        self.instance(&spelled)
    }

    fn values(&mut self, file: FileId, list: List) -> Vec<Ty> {
        self.facts(file)[list].iter().map(|&item| self.value(file, item)).collect()
    }

    fn evaluate(&mut self, file: FileId, expr: ExprId) -> Ty {
        let (facts, symbol) = (self.facts(file), |def| SymbolId { file, def });
        match facts[expr] {
            Expr::Unknown | Expr::Test { .. } | Expr::Not(_) => Ty::Unknown,
            Expr::Reference(reference) => self.type_of_reference(file, reference),
            Expr::Def(def) => self.type_of_entities(&[Entity::Defs(Group::of([symbol(def)]))]),
            Expr::Standard(name) => {
                let found = self.standard(self.sought(file, name, Spaces::TYPES));
                self.type_of_entities(&found)
            }
            Expr::Module(specifier) => self.module(file, specifier),
            Expr::Scope(scope) => Ty::Module(Module::Scope(file, scope)),
            Expr::Namespace(name) => Ty::Module(Module::Namespace(name)),
            Expr::This(def) => self.this(symbol(def)),
            Expr::Prepended(base) => self.value(file, base),
            Expr::Super(def) => Ty::Super(symbol(def)),
            Expr::Call { .. } => self.call(file, expr),
            Expr::Labeled { value, .. } | Expr::And(_, value) => self.value(file, value),
            Expr::Apply { generic, arguments } => {
                let generic = self.value(file, generic);
                Ty::union(
                    generic
                        .alternatives()
                        .iter()
                        .map(|generic| self.apply(generic, file, arguments)),
                )
            }
            Expr::Instance(spelled) => self.annotated(file, spelled),
            Expr::TypeOf(value) => self.value(file, value).meta(),
            Expr::Tuple(items) => Ty::Tuple(self.values(file, items).into()),
            Expr::Union(members) => Ty::union(self.values(file, members)),
            Expr::Or(left, right) => Ty::union([self.value(file, left), self.value(file, right)]),
            Expr::First(attempts) => facts[attempts]
                .iter()
                .map(|&attempt| self.value(file, attempt))
                .find(Ty::is_known)
                .unwrap_or_default(),
            Expr::Narrow { value, to } => {
                let (value, to) = (self.value(file, value), self.tested_type(file, to));
                if to.is_known() {
                    Ty::union(to.alternatives().iter().map(|to| self.narrow(&value, to)))
                } else {
                    value
                }
            }
            Expr::Exclude { value, not } => {
                let (value, not) = (self.value(file, value), self.tested_type(file, not));
                let rest = Ty::union(
                    value
                        .alternatives()
                        .iter()
                        .filter(|one| self.fit(&not, one) < Fit::Subtype)
                        .cloned(),
                );
                if rest.is_known() { rest } else { value }
            }
            Expr::Proven(predicate) => match self.value(file, predicate) {
                Ty::Function(group) => {
                    let proven = |target: &Target| {
                        Ty::union(self.bases(target.symbol)).substitute(&target.bindings)
                    };
                    Ty::union(group.targets.iter().map(proven)).meta()
                }
                _ => Ty::Unknown,
            },
            Expr::Expected(def) => self.value(file, facts[def].context),
            Expr::Argument { call, index } => self.expected_argument(file, call, index as usize),
            Expr::Parameter { function, index } => {
                self.passed_parameter(symbol(function), index as usize)
            }
        }
    }

    fn type_of_reference(&mut self, file: FileId, id: RefId) -> Ty {
        let facts = self.facts(file);
        let (reference, found) = (&facts[id], self.bind(file, id));
        let first = |found: &[Entity]| match found.first()? {
            Entity::Defs(group) => Some(group.targets.first()?.symbol),
            Entity::Value(_) => None,
        };
        let receiver_name = |id: RefId| {
            facts[id].receiver.map(|receiver| facts.head(receiver).map(|head| facts[head].name))
        };
        for narrowing in facts.narrowings_of(reference.name).iter().rev() {
            if narrowing.span.contains(reference.span.start)
                && receiver_name(narrowing.subject) == receiver_name(id)
                && first(&self.bind(file, narrowing.subject)) == first(&found)
            {
                return self.value(file, narrowing.value);
            }
        }
        if found.is_empty() && reference.receiver.is_none() && reference.spaces.are_only_types() {
            // A type that nothing in the project defines.
            return Ty::External { name: reference.name, is_standard: false };
        }
        // An implied member is often one guess of several, and must leave room for the next.
        if reference.span.is_empty() && found.iter().all(Entity::is_external) {
            return Ty::Unknown;
        }
        let ty = self.type_of_entities(&found);
        let is_singleton =
            first(&found).is_some_and(|symbol| self.index[symbol].flags.has(Flags::SINGLETON));
        let is_value = [Spaces::VALUE, Spaces::FIELD | Spaces::TYPE].contains(&reference.spaces);
        if is_singleton && is_value { self.instance(&ty) } else { ty }
    }

    pub(super) fn type_of_entities(&mut self, entities: &[Entity]) -> Ty {
        let mut types = Vec::new();
        for entity in entities {
            match entity {
                Entity::Value(ty) => types.push(ty.clone()),
                Entity::Defs(Group { targets, is_static }) => {
                    let is_function = |target: &Target| {
                        let def = &self.index[target.symbol];
                        def.kind.is_callable() || def.kind == Kind::Variant && def.body.is_some()
                    };
                    let (functions, mut others): (Vec<_>, Vec<_>) =
                        targets.iter().cloned().partition(is_function);
                    // One part of a type leads to all the others.
                    others.dedup_by(|one, other| {
                        let (one, other) = (&self.index[one.symbol], &self.index[other.symbol]);
                        one.flags.has(Flags::PARTIAL)
                            && other.flags.has(Flags::PARTIAL)
                            && one.spaces == other.spaces
                    });
                    if !functions.is_empty() {
                        types.push(Ty::Function(Arc::new(Group {
                            targets: functions,
                            is_static: *is_static,
                        })));
                    }
                    // An annotation on one of several assignments speaks for all.
                    let is_annotated = |this: &Self, target: &Target| {
                        matches!(this.index[target.symbol].kind, Kind::Field | Kind::Variable)
                            && this.index[target.symbol].declared != UNKNOWN
                    };
                    let any_annotated = others.iter().any(|target| is_annotated(self, target));
                    for target in &others {
                        if !any_annotated || is_annotated(self, target) {
                            types
                                .push(self.type_of_def(target.symbol).substitute(&target.bindings));
                        }
                    }
                }
            }
        }
        Ty::union(types)
    }

    fn type_of_def(&mut self, symbol: SymbolId) -> Ty {
        let def = &self.index[symbol];
        match def.kind {
            Kind::Class | Kind::Interface | Kind::Enum => {
                Ty::Instance(symbol, Arc::default()).meta()
            }
            Kind::Alias if def.generics.len > 0 => Ty::Instance(symbol, Arc::default()).meta(),
            // An alias with no target is an associated type, known by its bounds.
            Kind::Alias if def.declared == UNKNOWN && def.bases.len > 0 => {
                Ty::Parameter(symbol).meta()
            }
            Kind::Alias => self.nested(|this| this.annotated(symbol.file, def.declared)).meta(),
            Kind::TypeParameter => Ty::Parameter(symbol).meta(),
            Kind::Variant => {
                self.owner(symbol).map_or(Ty::Unknown, |owner| self.own_instance(owner))
            }
            // A mixin.
            Kind::Module
                if def.body.is_some_and(|body| {
                    self.facts(symbol.file)[body].kind == crate::facts::ScopeKind::Members
                }) =>
            {
                Ty::Instance(symbol, Arc::default()).meta()
            }
            Kind::Module if def.value == UNKNOWN => {
                def.body.map_or(Ty::Unknown, |body| Ty::Module(Module::Scope(symbol.file, body)))
            }
            _ if def.flags.has(Flags::REST) => self.value(symbol.file, def.value),
            _ => self.result(symbol),
        }
    }

    /// What a variable holds or a function returns: as declared, or else as inferred.
    pub(super) fn result(&mut self, symbol: SymbolId) -> Ty {
        match &self.index[symbol] {
            def if def.declared == UNKNOWN => self.value(symbol.file, def.value),
            def => self.annotated(symbol.file, def.declared),
        }
    }

    /// The receiver within a type or an extension.
    pub(super) fn this(&mut self, owner: SymbolId) -> Ty {
        if self.is_extension(owner) {
            self.annotated(owner.file, self.index[owner].declared)
        } else {
            Ty::Parameter(owner)
        }
    }

    /// A value of a type, with generic aliases expanded.
    pub(super) fn instance(&mut self, spelled: &Ty) -> Ty {
        match spelled {
            Ty::Meta(inner) => match &**inner {
                Ty::Instance(alias, arguments) if self.index[*alias].kind == Kind::Alias => self
                    .nested(|this| {
                        let bindings = this.bind_arguments(*alias, arguments);
                        this.annotated(alias.file, this.index[*alias].declared)
                            .substitute(&bindings)
                            .bounded()
                    }),
                other => other.clone(),
            },
            Ty::Union(members) => Ty::union(members.iter().map(|member| self.instance(member))),
            Ty::Tuple(items) => Ty::Tuple(items.iter().map(|item| self.instance(item)).collect()),
            Ty::Function(_) | Ty::External { .. } => spelled.clone(),
            _ => Ty::Unknown,
        }
    }

    fn apply(&mut self, generic: &Ty, file: FileId, arguments: List) -> Ty {
        let arguments = |this: &mut Self| -> Arc<[Ty]> {
            this.facts(file)[arguments]
                .iter()
                .map(|&argument| this.annotated(file, argument))
                .collect()
        };
        match generic {
            Ty::Meta(inner) => match **inner {
                Ty::Instance(symbol, _) => Ty::Instance(symbol, arguments(self)).meta(),
                _ => generic.clone(),
            },
            Ty::Function(group) => {
                let (mut group, arguments) = (Group::clone(group), arguments(self));
                for target in &mut group.targets {
                    target.bindings.extend(self.bind_arguments(target.symbol, &arguments));
                }
                Ty::Function(Arc::new(group))
            }
            // An unknown wrapper may well pass on the members of what it wraps.
            Ty::External { .. } => {
                let index = self.index;
                let mut is_ours = |ty: &Ty| matches!(ty, Ty::Instance(symbol, _) if !index.is_prelude(symbol.file));
                let may_delegate = self.language(file).delegate.is_some();
                if may_delegate && arguments(self).iter().any(|argument| argument.any(&mut is_ours))
                {
                    Ty::Unknown
                } else {
                    generic.clone()
                }
            }
            _ => Ty::Unknown,
        }
    }

    /// The type in a test, where a tuple of types means any of them.
    fn tested_type(&mut self, file: FileId, expr: ExprId) -> Ty {
        match self.value(file, expr) {
            Ty::Tuple(types) => Ty::union(types.iter().map(|ty| self.instance(ty))),
            other => self.instance(&other),
        }
    }

    fn narrow(&mut self, value: &Ty, to: &Ty) -> Ty {
        // A variant takes its type arguments from the value that matched it.
        if let Ty::Function(group) = to
            && let [Target { symbol, .. }] = group.targets[..]
            && self.index[symbol].kind == Kind::Variant
            && let Some(arguments) =
                self.owner(symbol).and_then(|owner| Some((owner, self.upcast(value, owner)?)))
        {
            let bindings = self.bind_arguments(arguments.0, &arguments.1);
            return Ty::Function(Arc::new(Group {
                targets: vec![Target { symbol, bindings }],
                is_static: false,
            }));
        }
        let kept = Ty::union(
            value.alternatives().iter().filter(|one| self.fit(to, one) >= Fit::Subtype).cloned(),
        );
        let is_vague = |ty: &Ty| matches!(ty, Ty::Instance(_, arguments) if !arguments.iter().any(Ty::is_known));
        if !kept.is_known() || is_vague(&kept) && !is_vague(to) { to.clone() } else { kept }
    }
}
