use crate::fixture::check;

#[test]
fn imports_aliases_and_re_exports() {
    check(
        "//- src/shop/__init__.py
from .tax import «a»rate as levy
from .tax import *
//- src/shop/tax.py
def «=a»rate(): ...
//- src/shop/other.py
def «=b»rate(): ...
//- tests/use.py
import shop.tax
import shop.other as other
from shop import «a»levy, tax
from elsewhere import rate
«a»levy(), shop.tax.«a»rate(), shop.«a»rate, tax.«a»rate(), other.«b»rate(), rate()
",
    );
}

#[test]
fn shadowing_strings_and_comments() {
    check(
        "//- a.py
def «=a»run(): ...
def parameter(run): run()
def local():
    run = 1
    return run
def others():  # run
    return 'run', f'{«a»run()}', [run for run in []], lambda run: run, dict(run=«a»run)
class Job:
    def «=b»run(self): «a»run()
    again = «b»run
",
    );
}

#[test]
fn receivers() {
    check(
        "//- a.py
from typing import Dict, Generic, List, Optional, TypeVar, Union
T = TypeVar('T')
class «=mail»Mail:
    def «=a»send(self): ...
class Post:
    def «=b»send(self): ...
class Air(Post):
    def «=c»send(self): super().«b»send()
class Holder(Generic[T]):
    def get(self) -> T: ...
class Office:
    def __init__(self, post: Post):
        self.mail, self.post = «mail»Mail(), post
    @property
    def air(self) -> 'Optional[Air]': ...
    def «=d»send(self, named: Dict[str, List['«mail»Mail']], held: Holder[Post], unknown):
        self.mail.«a»send(), self.post.«b»send(), self.air.«c»send(), held.get().«b»send()
        for name, mails in named.items():
            mails[0].«a»send()
            sorted(mails, key=lambda mail: mail.«a»send())
        unknown.«?a,?b,?c,?d»send()
        'text'.send()
",
    );
}

#[test]
fn unions_and_narrowing() {
    check(
        "//- a.py
class Cat:
    def «=a»speak(self): ...
    def __enter__(self): return self
class Dog:
    def «=b»speak(self): ...
def talk(pet: Cat | Dog, other):
    pet.«a,b»speak()
    if isinstance(other, Dog) and other.«b»speak():
        other.«b»speak()
    match pet:
        case Dog(): pet.«b»speak()
    if not isinstance(pet, Cat):
        return pet.«b»speak()
    pet.«a»speak()
    with Cat() as cat:
        cat.«a»speak()
    cat = Dog()
    cat.«b»speak()
",
    );
}

#[test]
fn overloads_and_accessors_are_one_symbol() {
    check(
        "//- a.py
class Box:
    @property
    def «=a»size(self): ...
    @«a»size.setter
    def size(self, value): ...
    @overload
    def get(self): ...
    def «=b»get(self, key=None): ...
Box().«a»size = Box().«b»get()
",
    );
}

#[test]
fn cycles_and_syntax_errors() {
    check(
        "//- a.py
from b import *
from b import lost
class A(B):
    def «=a»go(self): self.«a»go(), self.stop(), lost.«?a»go()
//- b.py
from a import *
from a import lost
class B(A): ...
B().«a»go()
def broken(:
",
    );
}

#[test]
fn named_tuples_unpack() {
    check(
        "//- a.py
class Mail:
    def «=a»send(self): ...
class Parcel(NamedTuple):
    weight: int
    mail: Mail
def go(parcels: list[Parcel]):
    for weight, mail in parcels:
        mail.«a»send(), weight.send(), parcels[0][1].«a»send()
",
    );
}

#[test]
fn a_string_names_a_type_only_for_the_library_s_own_cast_and_forms() {
    check(
        "//- a.py
import typing
from typing import cast
class «=a»B: ...
Many = list['«a»B']
More = typing.Optional['«a»B']
def go(view, row, dict):
    cast('«a»B', view), typing.cast('«a»B', view)
    view.cast('B'), view.cast('B', [2, 2]), row.dict['B'], row.cell.type['B'], dict['B']
",
    );
}
