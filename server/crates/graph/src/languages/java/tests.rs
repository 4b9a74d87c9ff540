use crate::fixture::{Project, check};

#[test]
fn the_receiver_decides() {
    check(
        "//- Mail.java
class Logger { void «=log»log() {} }
class Mailer { Logger logger; void «=send»send() {} Logger logger() { return logger; } }
class Service {
  Mailer mailer; Mailer[] spares;
  void «=own»send() { this.mailer.«send»send(); mailer.logger().«log»log(); spares[0].logger.«log»log(); }
  void log(Object any) { «own»send(); ((Mailer) any).«send»send(); var next = new Mailer(); next.«send»send(); Math.log(1); }
}
",
    );
}

#[test]
fn packages_and_imports_decide() {
    check(
        "//- x/Util.java
package org.shop;
public class «=u»Util { public static int «=max»MAX; public static void «=go»go() {} public static class «=in»Inner {} }
//- y/Util.java
package org.bank;
public class «=b»Util { public static void go() {} }
//- z/Same.java
package org.shop;
import org.bank.*;
class Same { «u»Util util; org.bank.«b»Util other; void run() { org.shop.«u»Util.«go»go(); } }
//- Single.java
package org.bank;
import org.shop.«u»Util;
import org.shop.«u»Util.«in»Inner;
import static org.shop.«u»Util.«go»go;
class Single { «u»Util util; «in»Inner inner; void run() { «go»go(); } }
//- Wild.java
package app;
import org.bank.*;
import static org.shop.«u»Util.*;
class Wild { «b»Util util; «in»Inner inner; int run() { «go»go(); return «max»MAX; } }
//- Library.java
package org.shop;
import com.vendor.Util;
class Library { Util util; void run() { Util.go(); } }
",
    );
}

#[test]
fn local_scopes_hide_fields() {
    check(
        "//- A.java
class A {
  int «=r»r; int r() { return «r»r; }
  void parameter(int r) { r++; this.«r»r = r; }
  void local() { «r»r++; { int r = 0; r++; } «r»r++; for (int r : new int[«r»r]) r++; r: for (;;) break r; }
  void other(Object any) { Runnable one = () -> «r»r++; use(r -> r); if (any instanceof String r) r.length(); «r»r++; }
  void resource() { try (var r = open()) { r.close(); } catch (Exception e) { «r»r++; } }
}
",
    );
}

#[test]
fn uses_that_are_not_calls() {
    check(
        "//- A.java
@interface «=tag»Tag { Class<?> «=kind»kind(); }
class «=fault»Fault extends Exception {}
class «=job»Job { «job»Job() {} static void «=run»run() {} void «=stop»stop() {} }
class A<T extends «job»Job> {
  @«tag»Tag(«kind»kind = «job»Job.class) java.util.List<? extends «job»Job>[] jobs;
  void go(T job) throws «fault»Fault {
    use(«job»Job::«run»run, job::«stop»stop, «job»Job::new, job instanceof «job»Job);
    try {} catch (Error | «fault»Fault e) {}
  }
}
",
    );
}

#[test]
fn inheritance_and_nesting() {
    check(
        "//- A.java
interface Shape { default void «=draw»draw() {} class «=pen»Pen {} }
class Base implements Shape { void «=base»size() {} }
class Outer extends Base {
  void «=own»size() { super.«base»size(); «draw»draw(); «pen»Pen pen; }
  class Inner implements Shape { void «=inner»go() { «own»size(); Outer.this.«own»size(); Outer.super.«base»size(); Shape.super.«draw»draw(); } }
  void make(Outer outer) { new Base() { void go() { «base»size(); } }; outer.new Inner().«inner»go(); }
}
",
    );
}

#[test]
fn overloads_go_by_count_then_by_type() {
    check(
        "//- A.java
class Node {} class Text extends Node {} class Word extends Text {}
class Base { void «=a»add() {} void «=b»add(Node node) {} void «=c»add(String name) {} }
class Page extends Base { void «=d»add(Text text) {} void «=e»add(String name) {} }
class A { void go(Page page) {
  page.«a»add(); page.«b»add(new Node()); page.«d»add(new Text()); page.«d»add(new Word());
  page.«e»add(1 + \"\"); new Base().«c»add(\"\"); page.«?b,?d,?e»add(unknown());
} }
",
    );
}

#[test]
fn overloads_widen_then_box_then_gather() {
    check(
        "//- A.java
class A {
  void «=long»f(long n) {} void «=box»f(Integer n) {} void «=any»f(Object o) {} void «=many»f(String... s) {}
  void «=int»g(int n) {} void «=text»g(String s) {} void «=chars»g(char[] c) {} void «=bytes»g(byte[] b) {}
  void «=null»h(String s) {} void h(int n) {} void h(Object o) {}
  void «=run»on(Runnable r) {} void «=take»on(java.util.function.Consumer<A> c) {}
  void go(Integer boxed, String[] names, byte[] data, char c) {
    «long»f(1); «box»f(boxed); «any»f(true); «any»f(\"\"); «many»f(\"\", \"\"); «many»f(); «many»f(names);
    «int»g(boxed); «int»g(c + 1); «text»g(c + names[0]); «chars»g(\"\".toCharArray()); «bytes»g(data); «null»h(null);
    «run»on(() -> {}); «take»on(a -> a.«int»g(1));
  }
}
",
    );
}

#[test]
fn static_overloads_compete_with_the_others() {
    check(
        "//- A.java
class A { static void «=a»parse(String text) {} void «=b»parse() { «a»parse(\"\"); «b»parse(); } }
",
    );
}

#[test]
fn generics_and_lambdas_carry_types() {
    check(
        "//- A.java
import java.util.*;
import java.util.stream.Collectors;
class Owner { void «=call»call() {} }
class Pet { Owner «=owner»owner() {} }
interface Visitor<T> { void visit(T item); default void done() {} }
class Box<T extends Pet> { T item; Owner get() { return item.«owner»owner(); } <R> R as(Class<R> type) {} }
class A { void go(List<Pet> pets, Map<String, Pet> named, Box<Pet> box) {
  pets.stream().filter(p -> p.«owner»owner() != null).map(p -> p.«owner»owner()).forEach(o -> o.«call»call());
  pets.stream().map(Pet::«owner»owner).collect(Collectors.toList()).get(0).«call»call();
  for (var entry : named.entrySet()) entry.getValue().«owner»owner();
  Optional.of(box.item).map(Pet::«owner»owner).ifPresent(o -> o.«call»call());
  Visitor<Owner> visitor = o -> o.«call»call();
  box.as(Owner.class).«call»call(); new ArrayList<>(pets).get(0).«owner»owner();
} }
",
    );
}

#[test]
fn enums_records_and_patterns() {
    check(
        "//- A.java
enum Mode { «=on»ON { void flip() { «off»OFF.«flip»flip(); } }, «=off»OFF; void «=flip»flip() {} }
record Pair(Mode «=left»left, Mode right) { Mode first() { return «left»left; } }
class A { static final int «=const»ON = 1; void go(Mode mode, int n, Object any, Pair pair) {
  switch (mode) { case «on»ON: n = «const»ON; } switch (n) { case «const»ON: }
  pair.«left»left().«flip»flip(); Mode.values()[0].«flip»flip();
  if (!(any instanceof Mode found)) return;
  found.«flip»flip();
  var result = switch (any) { case Pair(var one, Mode two) -> one; case Mode other when other == Mode.«on»ON -> other; };
  result.«flip»flip();
} }
",
    );
}

#[test]
fn a_construction_also_uses_one_constructor() {
    let project = Project::new(
        "//- A.java
class A {
  A(int n) {}
  A() { this(1); }
}
class B extends A { B() { super(2); new A(); new A(3); } }
",
    );
    let graph = project.graph();
    let defined = graph.definitions(&project.root().join("A.java"));
    let counts: Vec<_> =
        defined.iter().map(|one| graph.references(one.id).resolved.len()).collect();
    assert_eq!(counts[1..3], [3, 1]);
}

#[test]
fn doubt_is_not_silent() {
    check(
        "//- A.java
class A { void «=a»save() {} void go(com.vendor.Store store) { store.find().«?a»save(); store.save(); } }
",
    );
}

#[test]
fn comments_strings_and_syntax_errors() {
    check(
        "//- A.java
class A {
  /** {@link #save} */ void «=a»save() { String text = \"save()\"; } // save()
  void broken() { int n = ; «a»save(); }
  void whole() { «a»save(); }
}
",
    );
}

#[test]
fn updated_equals_rebuilt() {
    let project = Project::new(
        "//- A.java
package app;
import lib.*;
class A { Tool tool; }
",
    );
    let mut graph = project.graph();
    let user = project.root().join("A.java");
    assert_eq!(graph.definitions_at(&user, 2, 10), []);
    project.write("Tool.java", "package lib; public class Tool {}");
    graph.refresh();
    assert_eq!(graph.definitions_at(&user, 2, 10)[0].name, "Tool");
}
