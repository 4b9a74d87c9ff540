class Object { String toString(); int get hashCode; get runtimeType; }
class bool {}
class num {}
class int extends num {}
class double extends num {}
class String { List<String> split(pattern); String trim(); String substring(start); String operator +(other); }

class Iterator<E> { E get current; }
class Iterable<E> {
  E get _element;
  E get first;
  E get firstOrNull;
  E get last;
  E get lastOrNull;
  E get single;
  Iterator<E> get iterator;
  Iterable<(int, E)> get indexed;
  Iterable<E> get nonNulls;
  E elementAt(index);
  E firstWhere(bool test(E element));
  E lastWhere(bool test(E element));
  E singleWhere(bool test(E element));
  E reduce(E combine(E one, E other));
  T fold<T>(T initial, T combine(T sum, E element));
  bool any(bool test(E element));
  bool every(bool test(E element));
  void forEach(void action(E element));
  Iterable<E> where(bool test(E element));
  Iterable<E> skipWhile(bool test(E element));
  Iterable<E> takeWhile(bool test(E element));
  Iterable<E> skip(count);
  Iterable<E> take(count);
  Iterable<E> followedBy(other);
  Iterable<T> whereType<T>();
  Iterable<T> cast<T>();
  Iterable<T> map<T>(T convert(E element));
  Iterable<T> expand<T>(Iterable<T> convert(E element));
  List<E> toList();
  Set<E> toSet();
}
class List<E> extends Iterable<E> {
  List.from(Iterable<E> elements);
  List.of(Iterable<E> elements);
  List.unmodifiable(Iterable<E> elements);
  List.filled(length, E fill);
  List.generate(length, E make(int index));
  E operator [](index);
  List<E> operator +(other);
  Iterable<E> get reversed;
  E removeAt(index);
  E removeLast();
  List<E> sublist(start);
  Map<int, E> asMap();
  int indexWhere(bool test(E element));
  void removeWhere(bool test(E element));
  void sort(int compare(E one, E other));
}
class Set<E> extends Iterable<E> { Set.from(Iterable<E> elements); Set.of(Iterable<E> elements); }
class Queue<E> extends Iterable<E> { E removeFirst(); E removeLast(); }
class MapEntry<K, V> { MapEntry(this.key, this.value); K key; V value; }
class Map<K, V> {
  Map.from(Map<K, V> other);
  Map.of(Map<K, V> other);
  V operator [](key);
  V remove(key);
  V putIfAbsent(key, make);
  Iterable<K> get keys;
  Iterable<V> get values;
  Iterable<MapEntry<K, V>> get entries;
  void forEach(void action(K key, V value));
  Map<A, B> map<A, B>(MapEntry<A, B> convert(K key, V value));
}

class Future<T> { Future.value(T value); T get _awaited; Future<R> then<R>(R use(T value)); }
class Completer<T> { Future<T> get future; }
class Stream<T> {
  T get _element;
  Future<T> get first;
  Future<List<T>> toList();
  Stream<T> where(bool test(T event));
  Stream<R> map<R>(R convert(T event));
  Object listen(void use(T event));
}
class StreamController<T> { Stream<T> get stream; }
