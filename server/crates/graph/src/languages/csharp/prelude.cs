// The base class library, reduced to the members that carry a type. LINQ's operators stand as
// members of IEnumerable, and a number inherits from the types that it converts to implicitly.

class Object { String ToString(); Boolean Equals(Object other); Int32 GetHashCode(); Type GetType(); }
class Type {} class Boolean {} class Decimal {} class Double {} class Single : Double {}
class Int64 : Single, Decimal {} class Int32 : Int64 {} class Int16 : Int32 {} class SByte : Int16 {}
class UInt64 : Single, Decimal {} class UInt32 : UInt64, Int64 {} class UInt16 : UInt32, Int32 {}
class Byte : UInt16, Int16 {} class Char : UInt16 {}
class Exception { String Message; Exception InnerException; }
class Console {} class Convert {} class Debug {} class Directory {} class Enum {} class File {} class GC {}
class Math {} class Path {} class TimeSpan {} class DateTime {} class DateTimeOffset {} class Guid {}

class String : IEnumerable<Char> {
    Int32 Length; String Empty; Char this[Int32 index] { get; }
    String Format(); String Join(); String Concat(); String Substring(); String Replace(); String Trim();
    String ToLower(); String ToUpper(); String[] Split();
}

delegate void Action();
delegate void Action<A>(A a);
delegate void Action<A, B>(A a, B b);
delegate void Action<A, B, C>(A a, B b, C c);
delegate R Func<R>();
delegate R Func<A, R>(A a);
delegate R Func<A, B, R>(A a, B b);
delegate R Func<A, B, C, R>(A a, B b, C c);
delegate Boolean Predicate<T>(T item);
delegate Int32 Comparison<T>(T one, T other);
delegate void EventHandler<T>(Object sender, T arguments);

class Lazy<T> { T Value; }
class AsyncLocal<T> { T Value; }
class ThreadLocal<T> { T Value; }
class KeyValuePair<K, V> { K Key; V Value; }
class Task { Task<T> FromResult<T>(T result); Task<T> Run<T>(Func<T> work); }
class Task<T> : Task { T Result; Task<T> ConfigureAwait(); TaskAwaiter<T> GetAwaiter(); }
class ValueTask<T> : Task<T> {}
class TaskAwaiter<T> { T GetResult(); }

interface IEnumerator<T> { T Current { get; } }
interface IAsyncEnumerable<T> : IEnumerable<T> {}
interface IEnumerable<T> {
    IEnumerator<T> GetEnumerator();
    IEnumerable<T> Where(Func<T, Boolean> test);
    IEnumerable<T> TakeWhile(Func<T, Boolean> test);
    IEnumerable<T> SkipWhile(Func<T, Boolean> test);
    IEnumerable<T> OrderBy<K>(Func<T, K> key);
    IEnumerable<T> OrderByDescending<K>(Func<T, K> key);
    IEnumerable<T> ThenBy<K>(Func<T, K> key);
    IEnumerable<T> ThenByDescending<K>(Func<T, K> key);
    IEnumerable<T> DistinctBy<K>(Func<T, K> key);
    T First(Func<T, Boolean> test = null);
    T FirstOrDefault(Func<T, Boolean> test = null);
    T Last(Func<T, Boolean> test = null);
    T LastOrDefault(Func<T, Boolean> test = null);
    T Single(Func<T, Boolean> test = null);
    T SingleOrDefault(Func<T, Boolean> test = null);
    IEnumerable<T> Skip(); IEnumerable<T> Take(); IEnumerable<T> Distinct(); IEnumerable<T> Reverse();
    IEnumerable<T> Concat(); IEnumerable<T> Append(); IEnumerable<T> Union(); IEnumerable<T> Except();
    IEnumerable<T> AsEnumerable(); IEnumerable<R> OfType<R>(); IEnumerable<R> Cast<R>();
    IEnumerable<R> Select<R>(Func<T, Int32, R> map);
    IEnumerable<R> SelectMany<R>(Func<T, IEnumerable<R>> map);
    IEnumerable<IGrouping<K, T>> GroupBy<K>(Func<T, K> key);
    Dictionary<K, T> ToDictionary<K>(Func<T, K> key);
    Dictionary<K, V> ToDictionary<K, V>(Func<T, K> key, Func<T, V> value);
    A Aggregate<A>(A seed, Func<A, T, A> fold);
    Boolean Any(Func<T, Boolean> test); Boolean All(Func<T, Boolean> test); Int32 Count(Func<T, Boolean> test);
    R Sum<R>(Func<T, R> map); R Min<R>(Func<T, R> map); R Max<R>(Func<T, R> map);
    T MinBy<K>(Func<T, K> key); T MaxBy<K>(Func<T, K> key); T ElementAt(); Boolean Contains(T item);
    List<T> ToList(); T[] ToArray(); HashSet<T> ToHashSet();
}
interface IQueryable<T> : IEnumerable<T> {}
interface IGrouping<K, T> : IEnumerable<T> { K Key { get; } }
interface IReadOnlyCollection<T> : IEnumerable<T> { Int32 Count { get; } }
interface IReadOnlyList<T> : IReadOnlyCollection<T> { T this[Int32 index] { get; } }
interface ICollection<T> : IReadOnlyCollection<T> { void Add(T item); Boolean Remove(T item); void Clear(); }
interface IList<T> : ICollection<T>, IReadOnlyList<T> {}
interface ISet<T> : ICollection<T> {}
interface IReadOnlyDictionary<K, V> : IReadOnlyCollection<KeyValuePair<K, V>> {
    V this[K key] { get; } IEnumerable<K> Keys { get; } IEnumerable<V> Values { get; }
    Boolean TryGetValue(K key, out V value); V GetValueOrDefault(); Boolean ContainsKey(K key);
}
interface IDictionary<K, V> : IReadOnlyDictionary<K, V> { void Add(K key, V value); Boolean Remove(K key); }

class Array<T> : IList<T> { Int32 Length; }
class Span<T> : IList<T> {}
class ImmutableArray<T> : IList<T> {}
class ImmutableList<T> : IList<T> {}
class Collection<T> : IList<T> {}
class HashSet<T> : ISet<T> {}
class List<T> : IList<T> {
    void ForEach(Action<T> act); T Find(Predicate<T> test); void RemoveAll(Predicate<T> test);
    void Sort(Comparison<T> compare);
}
class Queue<T> : IReadOnlyCollection<T> { T Dequeue(); T Peek(); Boolean TryDequeue(out T item); }
class Stack<T> : IReadOnlyCollection<T> { T Pop(); T Peek(); Boolean TryPop(out T item); }
class Dictionary<K, V> : IDictionary<K, V> {}
class ConcurrentDictionary<K, V> : IDictionary<K, V> { V GetOrAdd(K key, Func<K, V> make); }
