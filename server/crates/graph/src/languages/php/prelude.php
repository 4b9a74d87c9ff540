<?php
// The parts of PHP's library that carry a type from one place to another.

/**
 * An array.
 * @template V
 */
class Items {
    /** @return V */
    function current() {}
    /** @return V */
    function offsetGet($key) {}
}

/**
 * @template K
 * @template V
 */
interface Traversable {
    /** @return V */
    function current();
}

/**
 * @template K
 * @template V
 * @extends Traversable<K, V>
 */
interface Iterator extends Traversable {}

/**
 * @template K
 * @template V
 * @extends Traversable<K, V>
 */
interface Generator extends Traversable {}

/**
 * @template K
 * @template V
 * @extends Traversable<K, V>
 */
interface IteratorAggregate extends Traversable {
    /** @return Traversable<K, V> */
    function getIterator();
}

/**
 * @template K
 * @template V
 */
interface ArrayAccess {
    /** @return V */
    function offsetGet();
}

/**
 * @template K
 * @template V
 * @extends Traversable<K, V>
 * @extends ArrayAccess<K, V>
 */
interface ArrayIterator extends Traversable, ArrayAccess {}

interface BackedEnum {
    /** @return static[] */
    static function cases();
    static function from($value): static;
    static function tryFrom($value): static;
}

/**
 * @template V
 * @param V[] $array
 * @return V
 */
function current($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V
 */
function reset($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V
 */
function end($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V
 */
function array_pop($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V
 */
function array_shift($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V[]
 */
function array_values($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V[]
 */
function array_reverse($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V[]
 */
function array_slice($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V[]
 */
function array_merge($array) {}

/**
 * @template V
 * @param V[] $array
 * @return V[]
 */
function array_unique($array) {}

/**
 * @template V
 * @param V[] $array
 * @param callable(V) $callback
 * @return V[]
 */
function array_filter($array, $callback) {}

/**
 * @template V
 * @param V[] $array
 * @param callable(V, V) $callback
 */
function usort($array, $callback) {}

/**
 * @template V
 * @param V[] $array
 * @param callable(V, V) $callback
 */
function uasort($array, $callback) {}

/**
 * @template V
 * @template R
 * @param callable(V): R $callback
 * @param V[] $array
 * @return R[]
 */
function array_map($callback, $array) {}
