// The parts of JavaScript's standard library that carry a project's types from one place to another.
// `__element` is what indexing or iterating gives, and `__awaited` what `await` gives.

declare class String {}
declare class Number {}

interface Iterable<T> { __element: T; }
interface Iterator<T> extends Iterable<T> { next(): { value: T }; }
type IterableIterator<T> = Iterator<T>;
type AsyncIterable<T> = Iterable<T>;
type AsyncIterator<T> = Iterator<T>;
type Generator<T> = Iterator<T>;
type AsyncGenerator<T> = Iterator<T>;
type ArrayLike<T> = Iterable<T>;

declare class Array<T> implements Iterable<T> {
  static from<U>(items: Iterable<U>): U[];
  at(place: number): T;
  pop(): T;
  shift(): T;
  slice(): T[];
  splice(): T[];
  concat(): T[];
  reverse(): T[];
  values(): Iterator<T>;
  entries(): Iterator<[number, T]>;
  sort(order?: (one: T, other: T) => number): T[];
  toSorted(order?: (one: T, other: T) => number): T[];
  filter(test: (item: T) => unknown): T[];
  find(test: (item: T) => unknown): T;
  findLast(test: (item: T) => unknown): T;
  findIndex(test: (item: T) => unknown): number;
  some(test: (item: T) => unknown): boolean;
  every(test: (item: T) => unknown): boolean;
  forEach(action: (item: T) => void): void;
  map<U>(change: (item: T) => U): U[];
  flatMap<U>(change: (item: T) => U | U[]): U[];
  reduce<U>(step: (total: U, item: T) => U, start?: U): U;
}
type ReadonlyArray<T> = T[];

declare class Set<T> implements Iterable<T> {
  constructor(items?: Iterable<T>);
  keys(): Iterator<T>;
  values(): Iterator<T>;
  forEach(action: (item: T) => void): void;
}
type ReadonlySet<T> = Set<T>;

declare class Map<K, V> implements Iterable<[K, V]> {
  constructor(entries?: Iterable<[K, V]>);
  get(key: K): V;
  keys(): Iterator<K>;
  values(): Iterator<V>;
  entries(): Iterator<[K, V]>;
  forEach(action: (value: V, key: K) => void): void;
}
declare class WeakMap<K, V> extends Map<K, V> {}
type ReadonlyMap<K, V> = Map<K, V>;

declare class Promise<T> {
  static resolve<U>(value: U | Promise<U>): Promise<U>;
  static all<U>(values: Iterable<U | Promise<U>>): Promise<U[]>;
  __awaited: T;
  then<U>(next: (value: T) => U | Promise<U>): Promise<U>;
  catch(): Promise<T>;
  finally(): Promise<T>;
}
type PromiseLike<T> = Promise<T>;

interface Record<K, V> { __element: V; }
type Partial<T> = T;
type Required<T> = T;
type Readonly<T> = T;
type NonNullable<T> = T;
type Pick<T, K> = T;
type Omit<T, K> = T;
type Exclude<T, U> = T;

declare class Object {
  static assign<T>(target: T): T;
  static freeze<T>(target: T): T;
  static values<V>(record: Record<string, V>): V[];
  static entries<V>(record: Record<string, V>): [string, V][];
}
