use crate::fixture::{Project, check};

#[test]
fn receiver_decides_the_method() {
    check(
        "//- a.dart
class Log { void «=a»send() {} Log operator +(Log other) => this; }
class Mail {
  Log? log; Map<String, List<Log>> logs = {};
  Future<Log> open() async => Log();
  void «=b»send(Object any) async {
    log?.«a»send(); «b»send(1); this.«b»send(1); (await open()).«a»send(); (log! + log!).«a»send();
    for (final one in logs['k']!) { one.«a»send(); }
    logs.forEach((key, list) => list.map((one) => one).first.«a»send());
    Mail()..«b»send(Log()..«a»send())..log!.«a»send()..«b»send(2);
    if (any is Log) any.«a»send();
    if (any case Mail(:final log)) log!.«a»send();
    final (left, right) = (Log(), Mail()); left.«a»send(); right.«b»send(1);
    try {} on Log catch (caught) { caught.«a»send(); }
    if (any is! Mail) return;
    any.«b»send(1);
  }
}
",
    );
}

#[test]
fn imports_prefixes_combinators_and_exports() {
    check(
        "//- pubspec.yaml
name: shop
//- lib/shop.dart
export 'src/a.dart' hide «b»shut;
export 'src/b.dart' show «d»shut;
//- lib/src/a.dart
void «=a»open() {}
void «=b»shut() {}
//- lib/src/b.dart
void «=c»open() {}
void «=d»shut() {}
//- bin/main.dart
import 'package:shop/shop.dart';
import '../lib/src/b.dart' as b;
import '../lib/src/a.dart' as a show «b»shut;
import 'package:other/other.dart' as other;
void main() { «a»open(); «d»shut(); b.«c»open(); a.«b»shut(); other.open(); }
//- bin/hide.dart
import '../lib/src/a.dart' hide «a»open;
import '../lib/src/b.dart' hide «d»shut;
void main() { «c»open(); «b»shut(); }
",
    );
}

#[test]
fn imports_reach_parts() {
    check(
        "//- a.dart
library shop.a;
import 'util.dart';
part 'b.dart';
part 'src/c.dart';
void «=a»_main() { «b»b(); }
//- b.dart
part of 'a.dart';
void «=b»b() { «a»_main(); «c»c(); «u»util(); }
//- src/c.dart
part of shop.a;
void «=c»c() { «b»b(); «u»util(); }
//- util.dart
void «=u»util() {}
//- user.dart
import 'a.dart';
void f() { «c»c(); «?u»util(); }
",
    );
}

#[test]
fn inheritance_mixins_and_extensions() {
    check(
        "//- a.dart
class Base { void «=b»run() {} }
mixin Early { void run() {} }
mixin «=l»Late on Base { void «=m»run() { super.«b»run(); } }
class Job extends Base with Early, «l»Late { void go() { «m»run(); «e»twice(); } }
extension Repeat on Base { void «=e»twice() { «b»run(); } }
extension on String { Base get «=s»base => Base(); }
typedef Task = Job;
void f(Task task) { task.«m»run(); 'x'.«s»base.«e»twice(); }
",
    );
}

#[test]
fn constructors_and_uses_that_are_not_calls() {
    check(
        "//- a.dart
class «=p»Point {
  final int «=x»x;
  const «p»Point({required this.«x»x});
  const «p»Point.«=z»zero() : «x»x = 0;
  const «p»Point.origin() : this.«z»zero();
  int get «=g»size => «x»x;
  set size(int to) {}
  void «=m»show() {}
}
enum Side { «=s»left, right }
@«p»Point.«z»zero()
void f(Side side) {
  «p»Point(«x»x: 1).«g»size = const «p»Point.«z»zero().«g»size;
  print([«p»Point.«z»zero, «p»Point.«z»zero().«m»show]);
  switch (side) { case Side.«s»left: break; }
}
",
    );
}

#[test]
fn local_scopes_comments_strings_and_silent_doubt() {
    check(
        r"//- a.dart
int «=a»run() => 1;
class Job { void «=b»stop() {} }
/// Calls [run].
void f(unknown) { print('run $«a»run ${«a»run()}' r'$run'); unknown.«?b»stop(); g(run: 1); }
void g({run}) { run(); }
void h() { for (var run in []) { run(); } [].map((run) => run); { var run = 1; run++; } «a»run(); }
void broken() { «a»run(); var = ; }
",
    );
}

#[test]
fn updated_equals_rebuilt() {
    let project = Project::new(
        "//- a.dart\nimport 'b.dart';\nf() => g();\n//- b.dart\n\n//- c.dart\ng() {}\n",
    );
    let (mut graph, path) = (project.graph(), project.root().join("c.dart"));
    let uses =
        |graph: &crate::Graph| graph.references(graph.definitions(&path)[0].id).resolved.len();
    assert_eq!(uses(&graph), 0);
    graph.set_overlay(&project.root().join("b.dart"), "export 'c.dart';\n");
    assert_eq!(uses(&graph), 1);
}
