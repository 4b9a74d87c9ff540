use crate::fixture::check;

#[test]
fn the_receiver_decides() {
    check(
        "//- a.kt
class Logger {
  fun «=log»log() {}
}
class Mailer(val «=logger»logger: Logger) {
  fun «=send»send() = «logger»logger.«log»log()
}
class Service(mailer: Mailer) {
  val mailer = mailer
  val spare by lazy { Mailer(«logger»logger = Logger()) }
  val first
    get() = spare
  fun «=own»send() { this.mailer.«send»send(); first?.«logger»logger!!.«log»log(); «own»send() }
}
",
    );
}

#[test]
fn imports_and_aliases_decide() {
    check(
        "//- a.kt
package org.shop
fun «=open»open() {}
private fun «=hidden»hidden() {}
class «=cart»Cart
typealias Basket = «cart»Cart
fun «cart»Cart.«=fill»fill() {}
//- b.kt
package org.bank
fun «=bank»open() {}
//- c.kt
package app
import org.shop.«open»open as start
import org.shop.«cart»Cart as Trolley
import org.bank.*
fun main(trolley: «cart»Trolley) { «open»start(); «bank»open(); org.shop.«open»open() }
//- d.kt
package org.shop
private fun hidden() {}
fun main(basket: Basket) { «open»open(); hidden(); basket.«fill»fill() }
",
    );
}

#[test]
fn extensions_apply_where_they_are_visible() {
    check(
        "//- a.kt
package one
open class Page {
  fun «=own»size() = 1
}
class Cover : Page()
fun Page.«=one»print() { «own»size() }
fun Cover.size() = 2
val Page.«=next»next: Page get() = this
//- b.kt
package two
import one.Page
fun Page.«=two»print() {}
fun go(page: Page) = page.«two»print()
//- c.kt
package three
import one.«one»print
import one.«next»next
fun go(cover: one.Cover) { cover.«next»next.«one»print(); cover.«own»size() }
",
    );
}

#[test]
fn local_scopes_hide_properties() {
    check(
        "//- a.kt
val «=r»r = 1
fun «=f»f() {}
fun parameter(r: Int, f: () -> Unit) { r + 1; f() }
fun local(f: Int) {
  run { val r = «r»r; r }
  for (r in 0..«r»r) r
  listOf(1).map { r -> r }
  «f»f()
}
",
    );
}

#[test]
fn uses_that_are_not_calls() {
    check(
        "//- a.kt
annotation class «=tag»Tag
interface «=job»Job {
  fun «=stop»stop()
}
fun «=start»start() {}
@«tag»Tag
class Pool<T : «job»Job>(job: «job»Job) : «job»Job by job {
  val all = listOf(::«start»start, «job»Job::«stop»stop, «job»Job::class)
}
",
    );
}

#[test]
fn objects_companions_and_enums() {
    check(
        "//- a.kt
object Registry {
  fun «=add»add() {}
}
enum class Mode {
  «=on»ON, OFF;
  fun «=flip»flip() {}
}
class User {
  fun «=greet»greet() { «make»make() }
  companion object {
    fun «=make»make() = User()
  }
}
fun go() { val all = Registry; all.«add»add(); User.«make»make().«greet»greet(); Mode.«on»ON.«flip»flip() }
",
    );
}

#[test]
fn lambdas_and_scope_functions_carry_types() {
    check(
        "//- a.kt
class Owner {
  fun «=call»call() {}
}
data class Pet(val «=owner»owner: Owner)
fun build(name: String = \"\", block: Pet.() -> Unit) {}
fun go(pets: List<Pet>, named: Map<String, Pet>, pet: Pet) {
  pets.map { it.«owner»owner }.forEach { it.«call»call() }
  pet.let { it.«owner»owner }.apply { «call»call() }.also { run { it.«call»call() } }
  with(pet) { this.«owner»owner.«call»call() }
  build { «owner»owner.«call»call() }
  for ((name, each) in named) each.«owner»owner
  val (first) = pets[0].copy()
  first.«call»call()
}
",
    );
}

#[test]
fn smart_casts_and_inheritance() {
    check(
        "//- a.kt
open class Shape {
  open fun «=base»area() {}
}
class Circle : Shape() {
  override fun «=own»area() { super.«base»area() }
}
fun go(shape: Shape) {
  if (shape is Circle) shape.«own»area() else shape.«base»area()
  when (shape) {
    is Circle -> shape.«own»area()
    else -> shape.«base»area()
  }
  if (shape !is Circle) return
  shape.«own»area()
}
",
    );
}

#[test]
fn overloads_and_doubt() {
    check(
        "//- a.kt
fun «=n»show(count: Int) {}
fun «=s»show(text: String, bold: Boolean = false) {}
class Page {
  fun «=save»save() {}
}
fun go() { «n»show(1); «s»show(\"\"); «s»show(bold = true, text = \"\"); «?n,?s»show(load()); load().«?save»save() }
",
    );
}

#[test]
fn java_and_kotlin_see_each_other() {
    check(
        "//- Store.java
package app;
public class «=store»Store {
  public java.util.List<«item»Item> «=all»all() { return null; }
  public «item»Item getFirst() { ItemKt.«make»make().«sell»sell(); Shop.INSTANCE.«open»open(); }
}
//- Item.kt
package app
class «=item»Item {
  fun «=sell»sell() {}
}
object Shop {
  fun «=open»open() {}
}
fun «=make»make() = «item»Item()
fun go(store: «store»Store) { store.«all»all().first().«sell»sell(); store.first.«sell»sell() }
",
    );
}

#[test]
fn templates_comments_and_syntax_errors() {
    check(
        "//- a.kt
val «=name»name = 1
fun «=f»f() = \"name f() $«name»name ${«name»name} ${«f»f()}\" // name
fun broken() { val x = }
fun whole() = «f»f()
",
    );
}
