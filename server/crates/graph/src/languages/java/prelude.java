// The parts of the JDK whose types matter, with all packages in one.
//
// An interface that no lambda can stand for is written as a class, so that only its subtypes fit
// it, and so that the members left out are known not to be the project's. `$converted` is what
// boxing or unboxing gives. A primitive extends the one that it widens to.

class Object { Object() {} String toString(); boolean equals(Object o); int hashCode(); Class<?> getClass(); Object clone(); }
class $Null {}
class $Array<T> { T $element; int length; T[] clone(); Iterator<T> iterator(); }
class $Operators {
  // A tie goes to the first, of which nothing is known.
  var promote($Null a, $Null b);
  int promote(int a, int b); long promote(long a, long b); float promote(float a, float b); double promote(double a, double b);
  boolean promote(boolean a, boolean b); String promote(String a, Object b); String promote(Object a, String b); String promote(String a, String b);
}

class void {}
class $Primitive {}
class boolean extends $Primitive { Boolean $converted; }
class double extends $Primitive { Double $converted; }
class float extends double { Float $converted; }
class long extends float { Long $converted; }
class int extends long { Integer $converted; }
class char extends int { Character $converted; }
class short extends int { Short $converted; }
class byte extends short { Byte $converted; }

class Serializable {}
class Cloneable {}
class Comparable<T> { int compareTo(T o); }
class Number implements Serializable { int intValue(); long longValue(); double doubleValue(); float floatValue(); short shortValue(); byte byteValue(); }
class Boolean implements Comparable<Boolean>, Serializable { boolean $converted; Boolean TRUE, FALSE; Boolean valueOf(Object o); boolean parseBoolean(String s); boolean booleanValue(); }
class Byte extends Number implements Comparable<Byte> { byte $converted, MIN_VALUE, MAX_VALUE; int SIZE; Byte valueOf(Object o); byte parseByte(String s); }
class Short extends Number implements Comparable<Short> { short $converted, MIN_VALUE, MAX_VALUE; int SIZE; Short valueOf(Object o); short parseShort(String s); }
class Integer extends Number implements Comparable<Integer> { int $converted, MIN_VALUE, MAX_VALUE, SIZE; Integer valueOf(Object o); int parseInt(String s); int compare(int a, int b); String toHexString(int i); }
class Long extends Number implements Comparable<Long> { long $converted, MIN_VALUE, MAX_VALUE; int SIZE; Long valueOf(Object o); long parseLong(String s); int compare(long a, long b); String toHexString(long i); }
class Float extends Number implements Comparable<Float> { float $converted, MIN_VALUE, MAX_VALUE, NaN; Float valueOf(Object o); float parseFloat(String s); int floatToIntBits(float f); float intBitsToFloat(int i); }
class Double extends Number implements Comparable<Double> { double $converted, MIN_VALUE, MAX_VALUE, NaN, POSITIVE_INFINITY, NEGATIVE_INFINITY; Double valueOf(Object o); double parseDouble(String s); boolean isNaN(); long doubleToLongBits(double d); double longBitsToDouble(long l); }
class Character implements Comparable<Character>, Serializable { char $converted, MIN_VALUE, MAX_VALUE; Character valueOf(char c); char charValue(); char[] toChars(int c); int charCount(int c); char toLowerCase(char c); int toLowerCase(int c); char toUpperCase(char c); int toUpperCase(int c); boolean isDigit(int c); boolean isLetter(int c); boolean isWhitespace(int c); }
class BigInteger extends Number implements Comparable<BigInteger> { BigInteger ZERO, ONE; BigInteger valueOf(long l); BigInteger add(BigInteger b); BigInteger subtract(BigInteger b); BigInteger multiply(BigInteger b); BigInteger divide(BigInteger b); BigInteger negate(); }
class BigDecimal extends Number implements Comparable<BigDecimal> { BigDecimal ZERO, ONE; BigDecimal valueOf(double d); BigDecimal add(BigDecimal b); BigDecimal subtract(BigDecimal b); BigDecimal multiply(BigDecimal b); BigDecimal divide(BigDecimal b); BigDecimal negate(); }
class AtomicInteger extends Number { int get(); int incrementAndGet(); int getAndIncrement(); }
class AtomicLong extends Number { long get(); long incrementAndGet(); long getAndIncrement(); }
class Math { <N> N min(N a, N b); <N> N max(N a, N b); <N> N abs(N a); double pow(double a, double b); double sqrt(double a); double floor(double a); double ceil(double a); long round(double a); }
class System { PrintStream out, err; InputStream in; long currentTimeMillis(); long nanoTime(); String getProperty(String k); String lineSeparator(); }

class CharSequence { int length(); char charAt(int i); CharSequence subSequence(int a, int b); boolean isEmpty(); }
class Appendable { Appendable append(Object o); }
class String implements CharSequence, Comparable<String>, Serializable {
  String substring(int a); String trim(); String strip(); String toLowerCase(); String toUpperCase(); String replace(Object a, Object b);
  String replaceAll(String a, String b); String replaceFirst(String a, String b); String concat(String s); String intern(); String repeat(int n);
  String format(String f, Object... a); String formatted(Object... a); String valueOf(Object o); String join(CharSequence s, Object... a);
  String[] split(String s); char[] toCharArray(); byte[] getBytes(); Stream<String> lines(); int indexOf(Object o); int lastIndexOf(Object o); int codePointAt(int i);
  boolean startsWith(String s); boolean endsWith(String s); boolean contains(CharSequence s); boolean equalsIgnoreCase(String s); boolean matches(String s); boolean isBlank();
}
class StringBuilder implements CharSequence, Appendable { StringBuilder append(Object o); StringBuilder insert(int i, Object o); StringBuilder reverse(); String substring(int a); int indexOf(String s); }
class StringBuffer implements CharSequence, Appendable { StringBuffer append(Object o); StringBuffer insert(int i, Object o); String substring(int a); }
class Pattern { Pattern compile(String s); Matcher matcher(CharSequence s); String pattern(); String quote(String s); String[] split(CharSequence s); }
class Matcher { String group(int i); boolean find(); boolean matches(); int start(); int end(); String replaceAll(String s); }
class Charset { Charset forName(String s); Charset defaultCharset(); String name(); }
class StandardCharsets { Charset UTF_8, UTF_16, US_ASCII, ISO_8859_1; }
class Locale { Locale ROOT, ENGLISH, US; Locale getDefault(); }

class Enum<E> implements Comparable<E>, Serializable { String name(); int ordinal(); static E[] values(); static E valueOf(String s); }
class Type {}
class ParameterizedType extends Type { Type getRawType(); Type[] getActualTypeArguments(); }
class Class<T> implements Type { T cast(Object o); T newInstance(); T[] getEnumConstants(); String getName(); String getSimpleName(); Class<?> getSuperclass(); Class<?> getComponentType(); Class<?> forName(String s); <A> A getAnnotation(Class<A> c); Constructor<T> getConstructor(); Constructor<T> getDeclaredConstructor(); InputStream getResourceAsStream(String s); URL getResource(String s); }
class Constructor<T> { T newInstance(Object... a); }
class Method { String getName(); Class<?> getReturnType(); Class<?> getDeclaringClass(); Object invoke(Object o, Object... a); <A> A getAnnotation(Class<A> c); }
class Field { String getName(); Class<?> getType(); Type getGenericType(); Class<?> getDeclaringClass(); Object get(Object o); <A> A getAnnotation(Class<A> c); }
class Objects { <T> T requireNonNull(T t); <T> T requireNonNullElse(T t, T u); int hash(Object... a); }

class Throwable implements Serializable { String getMessage(); String getLocalizedMessage(); Throwable getCause(); Throwable initCause(Throwable t); }
class Error extends Throwable {}
class AssertionError extends Error {}
class Exception extends Throwable {}
class IOException extends Exception {}
class InterruptedException extends Exception {}
class RuntimeException extends Exception {}
class IllegalArgumentException extends RuntimeException {}
class IllegalStateException extends RuntimeException {}
class NumberFormatException extends IllegalArgumentException {}

interface AutoCloseable { void close(); }
class Closeable implements AutoCloseable {}
class InputStream implements Closeable { int read(); byte[] readAllBytes(); }
class FilterInputStream extends InputStream { InputStream in; }
class BufferedInputStream extends FilterInputStream {}
class ByteArrayInputStream extends InputStream {}
class FileInputStream extends InputStream {}
class OutputStream implements Closeable {}
class FilterOutputStream extends OutputStream { OutputStream out; }
class BufferedOutputStream extends FilterOutputStream {}
class ByteArrayOutputStream extends OutputStream { byte[] toByteArray(); }
class FileOutputStream extends OutputStream {}
class PrintStream extends FilterOutputStream implements Appendable {}
class Reader implements Closeable { int read(); }
class BufferedReader extends Reader { String readLine(); Stream<String> lines(); }
class InputStreamReader extends Reader {}
class StringReader extends Reader {}
class Writer implements Closeable, Appendable { Writer append(Object o); }
class BufferedWriter extends Writer {}
class OutputStreamWriter extends Writer {}
class PrintWriter extends Writer {}
class StringWriter extends Writer {}
class File { String getName(); String getPath(); String getAbsolutePath(); File getParentFile(); File[] listFiles(); Path toPath(); URI toURI(); long length(); }
class Path { Path of(String s); Path resolve(Object o); Path getParent(); Path getFileName(); Path toAbsolutePath(); Path normalize(); File toFile(); }
class Paths { Path get(String s); }
class Files { InputStream newInputStream(Path p); OutputStream newOutputStream(Path p); byte[] readAllBytes(Path p); String readString(Path p); List<String> readAllLines(Path p); Stream<Path> walk(Path p); Stream<Path> list(Path p); }
class URI { URI create(String s); URL toURL(); String getPath(); }
class URL { URI toURI(); String getPath(); String getHost(); String toExternalForm(); InputStream openStream(); }
class ByteBuffer { ByteBuffer wrap(byte[] b); ByteBuffer allocate(int n); byte[] array(); int remaining(); }

interface Runnable { void run(); }
interface Callable<V> { V call(); }
interface Supplier<T> { T get(); }
interface Consumer<T> { void accept(T t); default Consumer<T> andThen(Consumer<T> c) {} }
interface BiConsumer<T, U> { void accept(T t, U u); }
interface Function<T, R> { R apply(T t); default <V> Function<T, V> andThen(Function<R, V> f) {} default <V> Function<V, R> compose(Function<V, T> f) {} }
interface BiFunction<T, U, R> { R apply(T t, U u); }
interface UnaryOperator<T> extends Function<T, T> {}
interface BinaryOperator<T> extends BiFunction<T, T, T> {}
interface Predicate<T> { boolean test(T t); default Predicate<T> and(Predicate<T> p) {} default Predicate<T> or(Predicate<T> p) {} default Predicate<T> negate() {} }
interface BiPredicate<T, U> { boolean test(T t, U u); }
interface BooleanSupplier { boolean getAsBoolean(); }
interface IntSupplier { int getAsInt(); }
interface IntConsumer { void accept(int i); }
interface IntPredicate { boolean test(int i); }
interface IntFunction<R> { R apply(int i); }
interface ToIntFunction<T> { int applyAsInt(T t); }
interface ToLongFunction<T> { long applyAsLong(T t); }
interface ToDoubleFunction<T> { double applyAsDouble(T t); }
interface Comparator<T> {
  int compare(T a, T b);
  default Comparator<T> reversed() {} default <U> Comparator<T> thenComparing(Function<T, U> f) {}
  static <S, U> Comparator<S> comparing(Function<S, U> f) {} static <S> Comparator<S> comparingInt(ToIntFunction<S> f) {}
  static <S> Comparator<S> comparingLong(ToLongFunction<S> f) {} static <S> Comparator<S> comparingDouble(ToDoubleFunction<S> f) {}
}

class Iterable<T> { Iterator<T> iterator(); void forEach(Consumer<T> c); }
class Iterator<E> { E next(); boolean hasNext(); void remove(); void forEachRemaining(Consumer<E> c); }
class ListIterator<E> extends Iterator<E> { E previous(); }
class Enumeration<E> { E nextElement(); }
class Collection<E> extends Iterable<E> {
  int size(); boolean isEmpty(); boolean contains(Object o); boolean add(E e); boolean addAll(Collection<E> c); boolean remove(Object o); void clear();
  boolean removeIf(Predicate<E> p); Stream<E> stream(); Stream<E> parallelStream(); Object[] toArray(); <T> T[] toArray(T[] a);
}
class List<E> extends Collection<E> {
  E get(int i); E set(int i, E e); E remove(int i); void add(int i, E e); E getFirst(); E getLast(); E removeFirst(); E removeLast(); int indexOf(Object o);
  List<E> subList(int a, int b); List<E> reversed(); ListIterator<E> listIterator(); void sort(Comparator<E> c); void replaceAll(UnaryOperator<E> f);
  static <T> List<T> of(T... items); static <T> List<T> copyOf(Collection<T> c);
}
class Set<E> extends Collection<E> { static <T> Set<T> of(T... items); static <T> Set<T> copyOf(Collection<T> c); }
class SortedSet<E> extends Set<E> { E first(); E last(); SortedSet<E> headSet(E e); SortedSet<E> tailSet(E e); }
class NavigableSet<E> extends SortedSet<E> { E floor(E e); E ceiling(E e); E lower(E e); E higher(E e); E pollFirst(); E pollLast(); }
class Queue<E> extends Collection<E> { E peek(); E poll(); E element(); E remove(); boolean offer(E e); }
class Deque<E> extends Queue<E> { E pop(); void push(E e); E getFirst(); E getLast(); E peekFirst(); E peekLast(); E pollFirst(); E pollLast(); E removeFirst(); E removeLast(); Iterator<E> descendingIterator(); }
class BlockingQueue<E> extends Queue<E> { E take(); }
class AbstractCollection<E> extends Collection<E> {}
class AbstractList<E> extends List<E> {}
class AbstractSet<E> extends Set<E> {}
class ArrayList<E> extends AbstractList<E> { ArrayList(Collection<E> c) {} }
class LinkedList<E> extends AbstractList<E> implements Deque<E> { LinkedList(Collection<E> c) {} }
class CopyOnWriteArrayList<E> extends List<E> {}
class Vector<E> extends AbstractList<E> { E elementAt(int i); E firstElement(); E lastElement(); Enumeration<E> elements(); }
class Stack<E> extends Vector<E> { E push(E e); E pop(); E peek(); }
class HashSet<E> extends AbstractSet<E> { HashSet(Collection<E> c) {} }
class LinkedHashSet<E> extends HashSet<E> { LinkedHashSet(Collection<E> c) {} }
class TreeSet<E> extends NavigableSet<E> { TreeSet(Collection<E> c) {} }
class EnumSet<E> extends AbstractSet<E> { static <T> EnumSet<T> allOf(Class<T> c); static <T> EnumSet<T> noneOf(Class<T> c); }
class ArrayDeque<E> extends Deque<E> {}
class PriorityQueue<E> extends Queue<E> {}
class ConcurrentLinkedQueue<E> extends Queue<E> {}
class LinkedBlockingQueue<E> extends BlockingQueue<E> {}

class Map<K, V> {
  class Entry<A, B> { A getKey(); B getValue(); B setValue(B b); }
  V get(Object k); V put(K k, V v); V remove(Object k); V getOrDefault(Object k, V v); V putIfAbsent(K k, V v); V replace(K k, V v);
  V computeIfAbsent(K k, Function<K, V> f); V computeIfPresent(K k, BiFunction<K, V, V> f); V compute(K k, BiFunction<K, V, V> f); V merge(K k, V v, BiFunction<V, V, V> f);
  Set<K> keySet(); Collection<V> values(); Set<Entry<K, V>> entrySet(); void forEach(BiConsumer<K, V> c); int size(); boolean isEmpty(); boolean containsKey(Object k);
  static <A, B> Map<A, B> of(A k, B v); static <A, B> Map<A, B> copyOf(Map<A, B> m); static <A, B> Entry<A, B> entry(A k, B v);
}
class SortedMap<K, V> extends Map<K, V> { K firstKey(); K lastKey(); SortedMap<K, V> headMap(K k); SortedMap<K, V> tailMap(K k); }
class NavigableMap<K, V> extends SortedMap<K, V> { Entry<K, V> firstEntry(); Entry<K, V> lastEntry(); Entry<K, V> floorEntry(K k); Entry<K, V> ceilingEntry(K k); }
class AbstractMap<K, V> extends Map<K, V> {}
class HashMap<K, V> extends AbstractMap<K, V> { HashMap(Map<K, V> m) {} }
class LinkedHashMap<K, V> extends HashMap<K, V> { LinkedHashMap(Map<K, V> m) {} }
class TreeMap<K, V> extends NavigableMap<K, V> { TreeMap(Map<K, V> m) {} }
class EnumMap<K, V> extends AbstractMap<K, V> {}
class IdentityHashMap<K, V> extends AbstractMap<K, V> {}
class WeakHashMap<K, V> extends AbstractMap<K, V> {}
class Hashtable<K, V> extends Map<K, V> { Enumeration<V> elements(); Enumeration<K> keys(); }
class Properties extends Hashtable<Object, Object> { String getProperty(String k); }
class ConcurrentMap<K, V> extends Map<K, V> {}
class ConcurrentHashMap<K, V> extends ConcurrentMap<K, V> {}

class Arrays { <T> List<T> asList(T... items); <T> Stream<T> stream(T[] a); <T> T[] copyOf(T[] a, int n); <T> T[] copyOfRange(T[] a, int i, int j); <T> void sort(T[] a, Comparator<T> c); }
class Collections {
  <T> List<T> emptyList(); <T> Set<T> emptySet(); <K, V> Map<K, V> emptyMap(); <T> List<T> singletonList(T t); <T> Set<T> singleton(T t); <K, V> Map<K, V> singletonMap(K k, V v);
  <T> List<T> unmodifiableList(List<T> l); <T> Set<T> unmodifiableSet(Set<T> s); <K, V> Map<K, V> unmodifiableMap(Map<K, V> m); <T> Collection<T> unmodifiableCollection(Collection<T> c);
  <T> List<T> list(Enumeration<T> e); <T> void sort(List<T> l, Comparator<T> c); <T> T min(Collection<T> c, Comparator<T> o); <T> T max(Collection<T> c, Comparator<T> o);
}

class Optional<T> {
  T get(); T orElse(T t); T orElseGet(Supplier<T> s); T orElseThrow(); boolean isPresent(); boolean isEmpty(); Stream<T> stream();
  void ifPresent(Consumer<T> c); void ifPresentOrElse(Consumer<T> c, Runnable r); Optional<T> filter(Predicate<T> p); Optional<T> or(Supplier<Optional<T>> s);
  <U> Optional<U> map(Function<T, U> f); <U> Optional<U> flatMap(Function<T, Optional<U>> f);
  static <U> Optional<U> of(U u); static <U> Optional<U> ofNullable(U u); static <U> Optional<U> empty();
}
class Stream<T> {
  Stream<T> filter(Predicate<T> p); Stream<T> takeWhile(Predicate<T> p); Stream<T> dropWhile(Predicate<T> p); Stream<T> peek(Consumer<T> c); Stream<T> sorted(Comparator<T> c);
  Stream<T> distinct(); Stream<T> limit(long n); Stream<T> skip(long n); Stream<T> parallel(); Stream<T> sequential(); Iterator<T> iterator();
  <R> Stream<R> map(Function<T, R> f); <R> Stream<R> flatMap(Function<T, Stream<R>> f);
  IntStream mapToInt(ToIntFunction<T> f); LongStream mapToLong(ToLongFunction<T> f); DoubleStream mapToDouble(ToDoubleFunction<T> f);
  void forEach(Consumer<T> c); void forEachOrdered(Consumer<T> c); boolean anyMatch(Predicate<T> p); boolean allMatch(Predicate<T> p); boolean noneMatch(Predicate<T> p);
  Optional<T> findFirst(); Optional<T> findAny(); Optional<T> min(Comparator<T> c); Optional<T> max(Comparator<T> c); Optional<T> reduce(BinaryOperator<T> f); T reduce(T t, BinaryOperator<T> f);
  List<T> toList(); long count(); T[] toArray(IntFunction<T[]> f);
  <A, R> R collect(Collector<T, A, R> c); List<T> collect($ToList c); Set<T> collect($ToSet c);
  static <U> Stream<U> of(U... items); static <U> Stream<U> concat(Stream<U> a, Stream<U> b); static <U> Stream<U> generate(Supplier<U> s); static <U> Stream<U> iterate(U u, UnaryOperator<U> f);
}
class IntStream { IntStream range(int a, int b); IntStream rangeClosed(int a, int b); IntStream filter(IntPredicate p); <U> Stream<U> mapToObj(IntFunction<U> f); Stream<Integer> boxed(); void forEach(IntConsumer c); int sum(); int[] toArray(); }
class LongStream { long sum(); long[] toArray(); }
class DoubleStream { double sum(); double[] toArray(); }
class Collector<T, A, R> {}
class $ToList {}
class $ToSet {}
class Collectors {
  $ToList toList(); $ToList toUnmodifiableList(); $ToSet toSet(); $ToSet toUnmodifiableSet(); Collector<CharSequence, ?, String> joining();
  <T, C> Collector<T, ?, C> toCollection(Supplier<C> s); <T, K> Collector<T, ?, Map<K, List<T>>> groupingBy(Function<T, K> f);
  <T, K, V> Collector<T, ?, Map<K, V>> toMap(Function<T, K> k, Function<T, V> v);
}

class Reference<T> { T get(); }
class WeakReference<T> extends Reference<T> {}
class SoftReference<T> extends Reference<T> {}
class AtomicReference<V> { V get(); V getAndSet(V v); V updateAndGet(UnaryOperator<V> f); V getAndUpdate(UnaryOperator<V> f); }
class ThreadLocal<T> { T get(); static <S> ThreadLocal<S> withInitial(Supplier<S> s); }
class ServiceLoader<S> extends Iterable<S> { static <T> ServiceLoader<T> load(Class<T> c); }
class Thread implements Runnable { Thread currentThread(); String getName(); }
class Future<V> { V get(); }
class ExecutorService { <T> Future<T> submit(Callable<T> c); }
class CompletionStage<T> {
  <U> CompletableFuture<U> thenApply(Function<T, U> f); <U> CompletableFuture<U> thenCompose(Function<T, CompletionStage<U>> f); CompletableFuture<?> thenAccept(Consumer<T> c);
  CompletableFuture<T> whenComplete(BiConsumer<T, Throwable> c); CompletableFuture<T> exceptionally(Function<Throwable, T> f); <U> CompletableFuture<U> handle(BiFunction<T, Throwable, U> f);
}
class CompletableFuture<T> extends CompletionStage<T> implements Future<T> { T join(); static <U> CompletableFuture<U> completedFuture(U u); static <U> CompletableFuture<U> supplyAsync(Supplier<U> s); }
