// Kotlin's additions to the JDK. Its collections are Java's, and a sequence is an iterable.

fun <T, R> T.let(block: (T) -> R): R
fun <T, R> T.run(block: T.() -> R): R
fun <T> T.also(block: (T) -> Unit): T
fun <T> T.apply(block: T.() -> Unit): T
fun <T> T.takeIf(test: (T) -> Boolean): T
fun <T> T.takeUnless(test: (T) -> Boolean): T
fun <T, R> T.use(block: (T) -> R): R
fun <A, B> A.to(that: B): Pair<A, B>
fun <R> run(block: () -> R): R
fun <T, R> with(receiver: T, block: T.() -> R): R
fun <R> synchronized(lock: Any, block: () -> R): R
fun <T> requireNotNull(value: T): T
fun <T> checkNotNull(value: T): T
fun <T> lazy(initializer: () -> T): Lazy<T>
fun <R> runCatching(block: () -> R): Result<R>
fun buildString(block: StringBuilder.() -> Unit): String
fun <T> buildList(block: List<T>.() -> Unit): List<T>
fun repeat(times: Int, action: (Int) -> Unit)

class Unit
class Lazy<T>(val value: T) {
  fun getValue(): T
}
class Pair<A, B>(val first: A, val second: B)
class Triple<A, B, C>(val first: A, val second: B, val third: C)
class IndexedValue<T>(val index: Int, val value: T)
class Result<T> {
  fun getOrNull(): T
  fun getOrThrow(): T
  fun onSuccess(action: (T) -> Unit): Result<T>
  fun onFailure(action: (Throwable) -> Unit): Result<T>
  fun <R> map(transform: (T) -> R): Result<R>
}
typealias Sequence<T> = Iterable<T>

fun <T> listOf(vararg items: T): List<T>
fun <T> listOfNotNull(vararg items: T): List<T>
fun <T> mutableListOf(vararg items: T): List<T>
fun <T> arrayListOf(vararg items: T): ArrayList<T>
fun <T> emptyList(): List<T>
fun <T> setOf(vararg items: T): Set<T>
fun <T> mutableSetOf(vararg items: T): Set<T>
fun <T> emptySet(): Set<T>
fun <T> sequenceOf(vararg items: T): Iterable<T>
fun <T> arrayOf(vararg items: T): Array<T>
fun <T> arrayOfNulls(size: Int): Array<T>
fun <K, V> mapOf(vararg pairs: Pair<K, V>): Map<K, V>
fun <K, V> mutableMapOf(vararg pairs: Pair<K, V>): Map<K, V>
fun <K, V> hashMapOf(vararg pairs: Pair<K, V>): HashMap<K, V>
fun <K, V> emptyMap(): Map<K, V>

fun String.plus(other: Any): String
fun Int.plus(other: Int): Int
fun Int.minus(other: Int): Int
fun Int.times(other: Int): Int
fun Int.rangeTo(last: Int): Iterable<Int>
fun Int.until(end: Int): Iterable<Int>
fun Number.toInt(): Int
fun Number.toLong(): Long
fun Number.toDouble(): Double
val <T> Class<T>.java: Class<T>
val <E> Enum<E>.entries: List<E>

fun <T> Array<T>.get(index: Int): T
fun <T> Array<T>.first(): T
fun <T> Array<T>.toList(): List<T>
fun <T> Array<T>.forEach(action: (T) -> Unit)
fun <T> Array<T>.filter(test: (T) -> Boolean): List<T>
fun <T> Array<T>.firstOrNull(test: (T) -> Boolean): T
fun <T, R> Array<T>.map(transform: (T) -> R): List<R>

fun <T> List<T>.component1(): T
fun <T> List<T>.component2(): T
fun <T> List<T>.getOrNull(index: Int): T
fun <T> List<T>.removeAt(index: Int): T
fun <T> List<T>.orEmpty(): List<T>
fun <T> Iterable<T>.withIndex(): Iterable<IndexedValue<T>>
fun <T> Iterable<T>.toSet(): Set<T>
fun <T> Iterable<T>.toMutableSet(): Set<T>
fun <T> Iterable<T>.toTypedArray(): Array<T>
fun <T> Iterable<T>.forEachIndexed(action: (Int, T) -> Unit)
fun <T> Iterable<T>.partition(test: (T) -> Boolean): Pair<List<T>, List<T>>
fun <T> Iterable<T>.reduce(step: (T, T) -> T): T
fun <T> Iterable<T>.joinToString(separator: String = "", prefix: String = "", postfix: String = "", show: (T) -> Any = null): String
fun <R> Iterable<*>.filterIsInstance(): List<R>
fun <T, R> Iterable<T>.map(transform: (T) -> R): List<R>
fun <T, R> Iterable<T>.mapNotNull(transform: (T) -> R): List<R>
fun <T, R> Iterable<T>.mapIndexed(transform: (Int, T) -> R): List<R>
fun <T, R> Iterable<T>.flatMap(transform: (T) -> Iterable<R>): List<R>
fun <T, R> Iterable<T>.fold(initial: R, step: (R, T) -> R): R
fun <T, R> Iterable<T>.sumOf(select: (T) -> R): R
fun <T, R> Iterable<T>.maxOf(select: (T) -> R): R
fun <T, R> Iterable<T>.zip(other: Iterable<R>): List<Pair<T, R>>
fun <T, K> Iterable<T>.groupBy(key: (T) -> K): Map<K, List<T>>
fun <T, K> Iterable<T>.associateBy(key: (T) -> K): Map<K, T>
fun <T, V> Iterable<T>.associateWith(value: (T) -> V): Map<T, V>
fun <T, K, V> Iterable<T>.associate(entry: (T) -> Pair<K, V>): Map<K, V>
fun <T> Iterable<T>.toList(): List<T>
fun <T> Iterable<T>.toMutableList(): List<T>
fun <T> Iterable<T>.asSequence(): List<T>
fun <T> Iterable<T>.distinct(): List<T>
fun <T> Iterable<T>.sorted(): List<T>
fun <T> Iterable<T>.reversed(): List<T>
fun <T> Iterable<T>.filterNotNull(): List<T>
fun <T> Iterable<T>.take(argument: Any): List<T>
fun <T> Iterable<T>.drop(argument: Any): List<T>
fun <T> Iterable<T>.dropLast(argument: Any): List<T>
fun <T> Iterable<T>.takeLast(argument: Any): List<T>
fun <T> Iterable<T>.plus(argument: Any): List<T>
fun <T> Iterable<T>.minus(argument: Any): List<T>
fun <T> Iterable<T>.sortedWith(argument: Any): List<T>
fun <T> Iterable<T>.filter(select: (T) -> Any): List<T>
fun <T> Iterable<T>.filterNot(select: (T) -> Any): List<T>
fun <T> Iterable<T>.takeWhile(select: (T) -> Any): List<T>
fun <T> Iterable<T>.dropWhile(select: (T) -> Any): List<T>
fun <T> Iterable<T>.onEach(select: (T) -> Any): List<T>
fun <T> Iterable<T>.sortedBy(select: (T) -> Any): List<T>
fun <T> Iterable<T>.sortedByDescending(select: (T) -> Any): List<T>
fun <T> Iterable<T>.distinctBy(select: (T) -> Any): List<T>
fun <T> Iterable<T>.first(select: (T) -> Any = null): T
fun <T> Iterable<T>.firstOrNull(select: (T) -> Any = null): T
fun <T> Iterable<T>.last(select: (T) -> Any = null): T
fun <T> Iterable<T>.lastOrNull(select: (T) -> Any = null): T
fun <T> Iterable<T>.single(select: (T) -> Any = null): T
fun <T> Iterable<T>.singleOrNull(select: (T) -> Any = null): T
fun <T> Iterable<T>.find(select: (T) -> Any = null): T
fun <T> Iterable<T>.findLast(select: (T) -> Any = null): T
fun <T> Iterable<T>.minBy(select: (T) -> Any = null): T
fun <T> Iterable<T>.maxBy(select: (T) -> Any = null): T
fun <T> Iterable<T>.minByOrNull(select: (T) -> Any = null): T
fun <T> Iterable<T>.maxByOrNull(select: (T) -> Any = null): T
fun <T> Iterable<T>.any(test: (T) -> Boolean = null): Boolean
fun <T> Iterable<T>.all(test: (T) -> Boolean = null): Boolean
fun <T> Iterable<T>.none(test: (T) -> Boolean = null): Boolean
fun <T> Iterable<T>.count(test: (T) -> Boolean = null): Int
fun <T> Iterable<T>.indexOfFirst(test: (T) -> Boolean = null): Int
fun <T> Iterable<T>.indexOfLast(test: (T) -> Boolean = null): Int

val <K, V> Map<K, V>.keys: Set<K>
val <K, V> Map<K, V>.values: Collection<V>
val <K, V> Map<K, V>.entries: Set<Map.Entry<K, V>>
val <K, V> Map.Entry<K, V>.key: K
val <K, V> Map.Entry<K, V>.value: V
fun <K, V> Map.Entry<K, V>.component1(): K
fun <K, V> Map.Entry<K, V>.component2(): V
fun <K, V> Map<K, V>.iterator(): Iterator<Map.Entry<K, V>>
fun <K, V> Map<K, V>.getValue(key: K): V
fun <K, V> Map<K, V>.getOrPut(key: K, default: () -> V): V
fun <K, V> Map<K, V>.toMap(): Map<K, V>
fun <K, V> Map<K, V>.toMutableMap(): Map<K, V>
fun <K, V> Map<K, V>.forEach(action: (Map.Entry<K, V>) -> Unit)
fun <K, V> Map<K, V>.filter(test: (Map.Entry<K, V>) -> Boolean): Map<K, V>
fun <K, V, R> Map<K, V>.map(transform: (Map.Entry<K, V>) -> R): List<R>
fun <K, V, R> Map<K, V>.mapValues(transform: (Map.Entry<K, V>) -> R): Map<K, R>
