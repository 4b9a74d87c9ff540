//! Calls: which overload is meant, what it returns, and what it passes to a closure.

use super::Resolver;
use super::generics::Fit;
use super::ty::{Bindings, Entity, Group, Target, Ty};
use crate::facts::{Expr, ExprId, Flags, Kind, Name, Spaces, UNKNOWN};
use crate::index::{FileId, SymbolId};

/// Something that can be called.
struct Callee {
    /// Empty for a type with no constructor.
    overloads: Group,
    /// The type that a call makes, if it is a construction.
    constructs: Option<Target>,
}

impl<'graph> Resolver<'graph> {
    pub(super) fn call(&mut self, file: FileId, call: ExprId) -> Ty {
        let Expr::Call { callee, .. } = self.facts(file)[call] else { return Ty::Unknown };
        let callee = self.value(file, callee);
        self.invoke(&callee, file, call)
    }

    /// What a value returns when called with unknown arguments.
    pub(super) fn result_of_calling(&mut self, callee: &Ty, file: FileId) -> Ty {
        self.invoke(callee, file, UNKNOWN)
    }

    fn invoke(&mut self, callee: &Ty, file: FileId, call: ExprId) -> Ty {
        let mut results = Vec::new();
        for Callee { overloads, constructs } in self.callees(callee, file) {
            let target = self.best_overloads(&overloads, file, call).into_iter().next();
            let (result, mut bindings) = match (constructs, &target) {
                (Some(made), _) if self.index[made.symbol].kind == Kind::TypeParameter => {
                    (Ty::Parameter(made.symbol), Vec::new())
                }
                (Some(made), _) => (self.own_instance(made.symbol), made.bindings),
                (None, Some(target)) => (self.returned(target.symbol), target.bindings.clone()),
                (None, None) => continue,
            };
            // Arguments are looked at only if the result depends on them.
            let mut is_open = |part: &Ty| match part {
                Ty::Parameter(parameter) => {
                    !bindings.iter().any(|(bound, ty)| bound == parameter && ty.is_known())
                }
                other => matches!(other, Ty::Function(_)),
            };
            if let Some(target) = target.filter(|_| result.any(&mut is_open)) {
                self.infer(
                    target.symbol,
                    overloads.is_static,
                    (file, call),
                    usize::MAX,
                    &mut bindings,
                );
            }
            results.push(result.substitute(&bindings));
        }
        Ty::union(results)
    }

    fn returned(&mut self, function: SymbolId) -> Ty {
        match self.owner(function) {
            Some(owner) if self.index[function].kind == Kind::Variant => self.own_instance(owner),
            _ => self.result(function),
        }
    }

    fn callees(&mut self, callee: &Ty, file: FileId) -> Vec<Callee> {
        let language = self.language(file);
        self.nested(|this| match callee {
            Ty::Union(members) => {
                members.iter().flat_map(|member| this.callees(member, file)).collect()
            }
            Ty::Function(group) => {
                vec![Callee { overloads: Group::clone(group), constructs: None }]
            }
            Ty::Meta(_) => {
                let made = this.instance(callee);
                let constructs = match &made {
                    Ty::Instance(symbol, arguments) => Target {
                        symbol: *symbol,
                        bindings: this.bind_arguments(*symbol, arguments),
                    },
                    Ty::Parameter(symbol) => Target { symbol: *symbol, bindings: Vec::new() },
                    _ => return Vec::new(),
                };
                let overloads = match this.operator(&made, language.constructor, file) {
                    Some(constructors) => constructors,
                    None => Group { targets: vec![constructs.clone()], is_static: false },
                };
                vec![Callee { overloads, constructs: Some(constructs) }]
            }
            Ty::Super(_) => {
                let constructors = this.operator(callee, language.constructor, file);
                constructors
                    .map(|overloads| Callee { overloads, constructs: None })
                    .into_iter()
                    .collect()
            }
            Ty::Parameter(symbol) => {
                this.bounds(*symbol).iter().flat_map(|bound| this.callees(bound, file)).collect()
            }
            Ty::Instance(..) => match this.operator(callee, language.call_operator, file) {
                Some(overloads) => vec![Callee { overloads, constructs: None }],
                None => {
                    let delegate = this.operator(callee, language.delegate, file).map(Entity::Defs);
                    let delegate = this.type_of_entities(delegate.as_slice());
                    let delegate = this.instance(&delegate);
                    if matches!(delegate, Ty::Function(_)) {
                        this.callees(&delegate, file)
                    } else {
                        Vec::new()
                    }
                }
            },
            _ => Vec::new(),
        })
    }

    pub(super) fn operator(
        &mut self,
        receiver: &Ty,
        name: Option<Name>,
        file: FileId,
    ) -> Option<Group> {
        match self
            .declared_members(receiver, self.sought(file, name?, Spaces::ANY))
            .into_iter()
            .next()?
        {
            Entity::Defs(group) => Some(group),
            Entity::Value(_) => None,
        }
    }

    pub(super) fn parameters(&self, function: SymbolId) -> Vec<SymbolId> {
        let facts = self.facts(function.file);
        let def = |&expr| {
            if let Expr::Def(def) = facts[expr] { Some(SymbolId { def, ..function }) } else { None }
        };
        facts[self.index[function].parameters].iter().filter_map(def).collect()
    }

    pub(super) fn parameter_type(&mut self, parameter: SymbolId) -> Ty {
        self.annotated(parameter.file, self.index[parameter].declared)
    }

    pub(super) fn have_same_parameters(&mut self, one: SymbolId, other: SymbolId) -> bool {
        let (one, other) = (self.parameters(one), self.parameters(other));
        one.len() == other.len()
            && one.into_iter().zip(other).all(|(one, other)| {
                if self.language(one.file).ordered_labels
                    && self.index[one].name != self.index[other].name
                {
                    return false;
                }
                match (self.parameter_type(one), self.parameter_type(other)) {
                    (Ty::Instance(one, _), Ty::Instance(other, _)) => one == other,
                    (one, other) => one == other || matches!(other, Ty::Parameter(_)),
                }
            })
    }

    pub(super) fn arguments(&self, file: FileId, call: ExprId) -> &'graph [ExprId] {
        let facts = self.facts(file);
        if let Expr::Call { arguments, .. } = facts[call] { &facts[arguments] } else { &[] }
    }

    /// For each argument, its position and the parameter that takes it; and whether the count fits.
    pub(super) fn pair_up(
        &self,
        function: SymbolId,
        is_static: bool,
        file: FileId,
        call: ExprId,
    ) -> (Vec<(usize, SymbolId)>, bool) {
        let (index, parameters) = (self.index, self.parameters(function));
        if self.language(file).ordered_labels {
            return self.pair_by_labels(&parameters, file, self.arguments(file, call));
        }
        let is_passed = !is_static && self.passes_receiver(function, file, call);
        let parameters = parameters.get(usize::from(is_passed)..).unwrap_or_default();
        let skipped = usize::from(is_static && index[function].flags.has(Flags::RECEIVER));
        let rest = parameters.iter().position(|&parameter| index[parameter].flags.has(Flags::REST));
        let (mut pairs, mut fits) = (Vec::new(), true);
        for (position, &argument) in self.arguments(file, call).iter().enumerate().skip(skipped) {
            let by_place = parameters.get((position - skipped).min(rest.unwrap_or(usize::MAX)));
            let parameter = match self.facts(file)[argument] {
                Expr::Labeled { label: Name::TRAILING, .. } => parameters.last(),
                Expr::Labeled { label, .. } => {
                    parameters.iter().find(|&&parameter| index[parameter].name == label)
                }
                _ => by_place,
            };
            match parameter {
                Some(&parameter) => pairs.push((position, parameter)),
                None => fits &= rest.is_some(),
            }
        }
        let is_met = |parameter: &SymbolId| {
            index[*parameter].flags.has(Flags::OPTIONAL | Flags::REST)
                || pairs.iter().any(|pair| pair.1 == *parameter)
        };
        let fits = fits && parameters.iter().all(is_met);
        (pairs, fits)
    }

    /// Whether an argument takes its type from the call, and so must not be asked for it first.
    fn is_contextual(&self, file: FileId, argument: ExprId) -> bool {
        let facts = self.facts(file);
        facts.contextual(argument).into_iter().any(|def| facts[def].kind.is_callable())
    }

    /// Whether an argument, such as `new()` or `.case`, has no type but the one that is expected.
    fn is_typeless(&self, file: FileId, argument: ExprId) -> bool {
        let facts = self.facts(file);
        facts.contextual(argument).into_iter().any(|def| facts[def].kind == Kind::Parameter)
    }

    fn given(&mut self, file: FileId, argument: ExprId) -> Ty {
        if self.is_typeless(file, argument) { Ty::Unknown } else { self.value(file, argument) }
    }

    /// The overloads that suit a call best, by the number of arguments and then by their types.
    pub(super) fn best_overloads(
        &mut self,
        group: &Group,
        file: FileId,
        call: ExprId,
    ) -> Vec<Target> {
        if group.targets.len() < 2 || call == UNKNOWN {
            return group.targets.clone();
        }
        if self.language(file).nominal.is_some() {
            return self.most_specific(group, file, call);
        }
        let arguments = self.arguments(file, call);
        let mut score = |target: &Target| {
            let (pairs, count_fits) = self.pair_up(target.symbol, group.is_static, file, call);
            let (mut types_fit, mut closeness) = (true, 0);
            for (position, parameter) in pairs.into_iter().filter(|_| count_fits) {
                let wanted = self.parameter_type(parameter).substitute(&target.bindings);
                let given = self.given(file, arguments[position]);
                let fit = self.fit(&wanted, &given);
                types_fit &= fit != Fit::No;
                closeness += fit as u32;
            }
            let is_fixed = !self
                .parameters(target.symbol)
                .iter()
                .any(|&one| self.index[one].flags.has(Flags::REST));
            (count_fits, types_fit, if types_fit { closeness } else { 0 }, is_fixed)
        };
        let scores: Vec<_> = group.targets.iter().map(&mut score).collect();
        let best = scores.iter().max();
        let tied = group.targets.iter().zip(&scores).filter(|(_, score)| Some(*score) == best);
        let tied: Vec<_> = tied.map(|(target, _)| target.clone()).collect();
        // Only if every argument is known can the narrower of two overloads be said to apply.
        if tied.len() > 1
            && arguments.iter().all(|&argument| self.given(file, argument).is_known())
            && let Some(narrowest) = tied.iter().find(|one| {
                tied.iter().all(|other| {
                    one.symbol == other.symbol || self.is_narrower(one.symbol, other.symbol)
                })
            })
        {
            return vec![narrowest.clone()];
        }
        tied
    }

    /// Whether `other` takes whatever `one` takes, and more.
    fn is_narrower(&mut self, one: SymbolId, other: SymbolId) -> bool {
        let pairs = self.parameters(one).into_iter().zip(self.parameters(other));
        let fit = |(one, other)| {
            let (one, other) = (self.parameter_type(one), self.parameter_type(other));
            if one == other { Fit::Exact } else { self.fit(&other, &one) }
        };
        pairs.map(fit).min() == Some(Fit::Subtype)
    }

    /// Binds type parameters from the plain arguments, then from the closures before `until`.
    fn infer(
        &mut self,
        function: SymbolId,
        is_static: bool,
        (file, call): (FileId, ExprId),
        until: usize,
        bindings: &mut Bindings,
    ) {
        let arguments = self.arguments(file, call);
        let mut pairs = self.pair_up(function, is_static, file, call).0;
        pairs.retain(|&(position, _)| {
            position < until || !self.is_contextual(file, arguments[position])
        });
        pairs.sort_by_key(|&(position, _)| self.is_contextual(file, arguments[position]));
        for (position, parameter) in pairs {
            let pattern = self.parameter_type(parameter);
            if position != until
                && pattern.any(&mut |part| matches!(part, Ty::Parameter(_) | Ty::Function(_)))
            {
                let given = self.given(file, arguments[position]);
                self.unify(&pattern, &given, bindings);
            }
        }
    }

    pub(super) fn expected_argument(&mut self, file: FileId, call: ExprId, position: usize) -> Ty {
        let Expr::Call { callee, .. } = self.facts(file)[call] else { return Ty::Unknown };
        let callee = self.value(file, callee);
        let mut expected = Vec::new();
        for Callee { overloads, .. } in self.callees(&callee, file) {
            let mut best = self.best_overloads(&overloads, file, call);
            if !self.is_typeless(file, self.arguments(file, call)[position]) {
                best.truncate(1);
            }
            for Target { symbol, mut bindings } in best {
                let pairs = self.pair_up(symbol, overloads.is_static, file, call).0;
                let Some(&(_, parameter)) = pairs.iter().find(|pair| pair.0 == position) else {
                    continue;
                };
                self.infer(symbol, overloads.is_static, (file, call), position, &mut bindings);
                // The closure's shape may be in a bound, which has to be substituted too.
                let wanted = match self.parameter_type(parameter) {
                    Ty::Parameter(bounded) if self.index[bounded].bases.len > 0 => {
                        Ty::union(self.bounds(bounded))
                    }
                    other => other,
                };
                expected.push(wanted.substitute(&bindings));
            }
        }
        Ty::union(expected)
    }

    pub(super) fn passed_parameter(&mut self, closure: SymbolId, position: usize) -> Ty {
        let expected = self.value(closure.file, self.index[closure].context);
        let mut signatures: Vec<_> = self
            .callees(&expected, closure.file)
            .into_iter()
            .flat_map(|callee| callee.overloads.targets)
            .collect();
        if signatures.is_empty() {
            signatures.extend(self.sole_method(&expected, closure.file));
        }
        let mut passed =
            signatures.iter().map(|target| match self.parameters(target.symbol).get(position) {
                Some(&parameter) => self.parameter_type(parameter).substitute(&target.bindings),
                None => Ty::Unknown,
            });
        passed.find(Ty::is_known).unwrap_or_default()
    }

    /// The one method of an interface, for which a closure can stand.
    fn sole_method(&mut self, expected: &Ty, file: FileId) -> Option<Target> {
        let Ty::Instance(symbol, _) = expected else { return None };
        let interface = Some(&self.index[*symbol]).filter(|def| def.kind == Kind::Interface)?;
        let mut methods = self
            .facts(symbol.file)
            .defs
            .iter()
            .filter(|def| Some(def.scope) == interface.body && def.kind == Kind::Method);
        let name = methods.next().filter(|_| methods.next().is_none())?.name;
        self.operator(expected, Some(name), file)?.targets.pop()
    }
}
