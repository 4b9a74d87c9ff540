// The parts of Rust's standard library that carry a project's types from one place to another.
// This is data, never compiled. References are left out, since the graph sees through them, and
// the iterator traits take their item as a type argument.

struct bool; struct char; struct str; struct f32; struct f64; struct isize; struct usize;
struct i8; struct i16; struct i32; struct i64; struct u8; struct u16; struct u32; struct u64;

// What every value is taken to have.
trait AnyValue {
    fn clone(self) -> Self; fn to_owned(self) -> Self; fn default() -> Self; fn to_string(self) -> String;
    fn as_ref(self) -> Self; fn as_mut(self) -> Self; fn borrow(self) -> Self; fn borrow_mut(self) -> Self;
}

trait Into<T> { fn into(self) -> T; }
trait AsRef<T> { fn as_ref(self) -> T; }
trait Future<T> {}

struct String;
impl String { type Target = str; fn new() -> String; fn from<T>(text: T) -> String; fn as_str(self) -> str; }
impl str { fn to_owned(self) -> String; fn trim(self) -> str; fn as_bytes(self) -> Slice<u8>; fn parse<T>(self) -> Result<T>; }

enum Option<T> { Some(T), None }
use Option::{None, Some};
impl<T> Option<T> {
    fn unwrap(self) -> T; fn expect(self, message: str) -> T; fn unwrap_or(self, other: T) -> T;
    fn unwrap_or_default(self) -> T; fn unwrap_or_else(self, make: fn() -> T) -> T;
    fn get_or_insert(self, value: T) -> T; fn get_or_insert_with(self, make: fn() -> T) -> T; fn insert(self, value: T) -> T;
    fn take(self) -> Self; fn replace(self, value: T) -> Self; fn cloned(self) -> Self; fn copied(self) -> Self;
    fn as_deref(self) -> Self; fn as_deref_mut(self) -> Self; fn or(self, other: Self) -> Self;
    fn or_else(self, make: fn() -> Self) -> Self; fn filter(self, test: fn(T)) -> Self; fn inspect(self, look: fn(T)) -> Self;
    fn is_some_and(self, test: fn(T)) -> bool; fn is_none_or(self, test: fn(T)) -> bool;
    fn map<U>(self, change: fn(T) -> U) -> Option<U>; fn and_then<U>(self, change: fn(T) -> Option<U>) -> Option<U>;
    fn map_or<U>(self, other: U, change: fn(T) -> U) -> U; fn map_or_else<U>(self, make: fn() -> U, change: fn(T) -> U) -> U;
    fn ok_or<E>(self, error: E) -> Result<T, E>; fn ok_or_else<E>(self, make: fn() -> E) -> Result<T, E>;
    fn context(self) -> Result<T>; fn with_context(self) -> Result<T>; fn flatten(self) -> T;
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)>; fn iter(self) -> Iterator<T>; fn iter_mut(self) -> Iterator<T>;
}
impl<T> IntoIterator<T> for Option<T> {}
impl bool { fn then<T>(self, make: fn() -> T) -> Option<T>; fn then_some<T>(self, value: T) -> Option<T>; }

enum Result<T, E> { Ok(T), Err(E) }
use Result::{Err, Ok};
impl<T, E> Result<T, E> {
    fn unwrap(self) -> T; fn expect(self, message: str) -> T; fn unwrap_or(self, other: T) -> T;
    fn unwrap_or_default(self) -> T; fn unwrap_or_else(self, make: fn(E) -> T) -> T; fn unwrap_err(self) -> E;
    fn ok(self) -> Option<T>; fn err(self) -> Option<E>; fn is_ok_and(self, test: fn(T)) -> bool;
    fn context(self) -> Result<T>; fn with_context(self) -> Result<T>; fn inspect_err(self, look: fn(E)) -> Self;
    fn map<U>(self, change: fn(T) -> U) -> Result<U, E>; fn map_err<F>(self, change: fn(E) -> F) -> Result<T, F>;
    fn and_then<U>(self, change: fn(T) -> Result<U, E>) -> Result<U, E>; fn or_else(self, change: fn(E)) -> Result<T>;
    fn map_or<U>(self, other: U, change: fn(T) -> U) -> U;
}
impl<T, E> IntoIterator<T> for Result<T, E> {}

trait IntoIterator<T> { fn into_iter(self) -> Iterator<T>; }
trait Iterator<T>: IntoIterator<T> {
    fn next(self) -> Option<T>; fn next_back(self) -> Option<T>; fn peek(self) -> Option<T>; fn last(self) -> Option<T>;
    fn nth(self, place: usize) -> Option<T>; fn min(self) -> Option<T>; fn max(self) -> Option<T>; fn count(self) -> usize;
    fn find(self, test: fn(T)) -> Option<T>; fn min_by_key(self, key: fn(T)) -> Option<T>; fn max_by_key(self, key: fn(T)) -> Option<T>;
    fn any(self, test: fn(T)) -> bool; fn all(self, test: fn(T)) -> bool; fn position(self, test: fn(T)) -> Option<usize>;
    fn for_each(self, action: fn(T)); fn try_for_each(self, action: fn(T)); fn partition(self, test: fn(T)) -> (Vec<T>, Vec<T>);
    fn rev(self) -> Iterator<T>; fn cloned(self) -> Iterator<T>; fn copied(self) -> Iterator<T>; fn peekable(self) -> Iterator<T>;
    fn by_ref(self) -> Iterator<T>; fn skip(self, count: usize) -> Iterator<T>; fn take(self, count: usize) -> Iterator<T>;
    fn chain(self, more: IntoIterator<T>) -> Iterator<T>; fn filter(self, test: fn(T)) -> Iterator<T>;
    fn skip_while(self, test: fn(T)) -> Iterator<T>; fn take_while(self, test: fn(T)) -> Iterator<T>; fn inspect(self, look: fn(T)) -> Iterator<T>;
    fn map<U>(self, change: fn(T) -> U) -> Iterator<U>; fn filter_map<U>(self, change: fn(T) -> Option<U>) -> Iterator<U>;
    fn flat_map<U>(self, change: fn(T) -> IntoIterator<U>) -> Iterator<U>; fn find_map<U>(self, change: fn(T) -> Option<U>) -> Option<U>;
    fn enumerate(self) -> Iterator<(usize, T)>; fn zip<U>(self, other: IntoIterator<U>) -> Iterator<(T, U)>;
    fn fold<A>(self, start: A, step: fn(A, T) -> A) -> A; fn collect(self) -> Vec<T>;
}
impl<T, I: IntoIterator<T>> Iterator<I> { fn flatten(self) -> Iterator<T>; }
use {Iterator as DoubleEndedIterator, Iterator as ExactSizeIterator, Iterator as Iter, Iterator as IterMut, Iterator as IntoIter};
fn once<T>(item: T) -> Iterator<T>;

struct Slice<T>;
impl<T> Slice<T> {
    fn index(self) -> T; fn get(self, place: usize) -> Option<T>; fn get_mut(self, place: usize) -> Option<T>;
    fn first(self) -> Option<T>; fn first_mut(self) -> Option<T>; fn last(self) -> Option<T>; fn last_mut(self) -> Option<T>;
    fn iter(self) -> Iterator<T>; fn iter_mut(self) -> Iterator<T>; fn to_vec(self) -> Vec<T>; fn len(self) -> usize;
    fn split_first(self) -> Option<(T, Self)>; fn split_last(self) -> Option<(T, Self)>; fn split_at(self, place: usize) -> (Self, Self);
    fn windows(self, size: usize) -> Iterator<Self>; fn chunks(self, size: usize) -> Iterator<Self>;
    fn sort_by(self, order: fn(T, T)); fn sort_by_key(self, key: fn(T)); fn sort_unstable_by(self, order: fn(T, T));
    fn sort_unstable_by_key(self, key: fn(T)); fn binary_search_by(self, order: fn(T));
}
impl<T> IntoIterator<T> for Slice<T> {}

// Also stands for the other sequences and the sets.
struct Vec<T>;
impl<T> Vec<T> {
    type Target = Slice<T>;
    fn new() -> Self; fn with_capacity(size: usize) -> Self; fn as_slice(self) -> Slice<T>; fn drain(self) -> Iterator<T>;
    fn pop(self) -> Option<T>; fn pop_front(self) -> Option<T>; fn pop_back(self) -> Option<T>; fn front(self) -> Option<T>;
    fn back(self) -> Option<T>; fn remove(self, place: usize) -> T; fn swap_remove(self, place: usize) -> T; fn retain(self, test: fn(T));
}
impl<T> IntoIterator<T> for Vec<T> {}
use {Vec as VecDeque, Vec as BinaryHeap, Vec as HashSet, Vec as BTreeSet, Vec as IndexSet};

struct HashMap<K, V>;
impl<K, V> HashMap<K, V> {
    fn new() -> Self; fn index(self, key: K) -> V; fn get(self, key: K) -> Option<V>; fn get_mut(self, key: K) -> Option<V>;
    fn insert(self, key: K, value: V) -> Option<V>; fn remove(self, key: K) -> Option<V>; fn shift_remove(self, key: K) -> Option<V>;
    fn get_key_value(self, key: K) -> Option<(K, V)>; fn remove_entry(self, key: K) -> Option<(K, V)>; fn entry(self, key: K) -> Entry<K, V>;
    fn iter(self) -> Iterator<(K, V)>; fn iter_mut(self) -> Iterator<(K, V)>; fn drain(self) -> Iterator<(K, V)>;
    fn keys(self) -> Iterator<K>; fn values(self) -> Iterator<V>; fn values_mut(self) -> Iterator<V>; fn into_values(self) -> Iterator<V>;
    fn retain(self, test: fn(K, V));
}
impl<K, V> IntoIterator<(K, V)> for HashMap<K, V> {}
use {HashMap as BTreeMap, HashMap as IndexMap};

mod hash_map {
    type Iter<K, V> = Iterator<(K, V)>; type Keys<K, V> = Iterator<K>; type Values<K, V> = Iterator<V>;
    use {Iter as IterMut, Iter as IntoIter, Values as ValuesMut, Values as IntoValues};
}
use {hash_map as btree_map, hash_map as map};

enum Entry<K, V> { Occupied(OccupiedEntry<K, V>), Vacant(VacantEntry<K, V>) }
impl<K, V> Entry<K, V> { fn or_insert(self, value: V) -> V; fn or_insert_with(self, make: fn() -> V) -> V; fn or_default(self) -> V; }
struct OccupiedEntry<K, V>;
impl<K, V> OccupiedEntry<K, V> { fn key(self) -> K; fn get(self) -> V; fn get_mut(self) -> V; fn into_mut(self) -> V; fn remove(self) -> V; }
struct VacantEntry<K, V>;
impl<K, V> VacantEntry<K, V> { fn key(self) -> K; fn insert(self, value: V) -> V; }

// Also stands for the other pointers and guards.
struct Box<T>;
impl<T> Box<T> { type Target = T; fn new(value: T) -> Self; fn pin(value: T) -> Self; fn clone(self) -> Self; fn into_owned(self) -> T; }
use {Box as Rc, Box as Arc, Box as Pin, Box as Cow, Box as LazyLock, Box as Ref, Box as RefMut, Box as MutexGuard};

struct RefCell<T>;
impl<T> RefCell<T> { fn new(value: T) -> Self; fn borrow(self) -> T; fn borrow_mut(self) -> T; fn into_inner(self) -> T; fn get(self) -> T; }
use RefCell as Cell;

struct Mutex<T>;
impl<T> Mutex<T> { fn new(value: T) -> Self; fn lock(self) -> Result<T>; fn read(self) -> Result<T>; fn write(self) -> Result<T>; }
use Mutex as RwLock;

struct OnceLock<T>;
impl<T> OnceLock<T> { fn get(self) -> Option<T>; fn get_or_init(self, make: fn() -> T) -> T; }
use OnceLock as OnceCell;

mod mem {
    fn take<T>(place: T) -> T;
    fn replace<T>(place: T, value: T) -> T;
}
