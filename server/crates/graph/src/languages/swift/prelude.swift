// The standard library, reduced to the members that carry a type. Protocols with associated types
// stand as generic classes, and a literal's type inherits from the others that it can be.

protocol Error {}
class Bool {}
class Double {}
class Int: Double {}
class Character {}
class String: Character, Collection<Character> {}
class IteratorProtocol<Element> { func next() -> Element {} }

class Sequence<Element> {
    func makeIterator() -> IteratorProtocol<Element> {}
    func map<T>(_ transform: (Element) -> T) -> [T] {}
    func compactMap<T>(_ transform: (Element) -> T) -> [T] {}
    func flatMap<T>(_ transform: (Element) -> [T]) -> [T] {}
    func filter(_ test: (Element) -> Bool) -> [Element] {}
    func forEach(_ act: (Element) -> Void) {}
    func first(where test: (Element) -> Bool) -> Element {}
    func last(where test: (Element) -> Bool) -> Element {}
    func firstIndex(where test: (Element) -> Bool) -> Int {}
    func contains(_ element: Element) -> Bool {}
    func contains(where test: (Element) -> Bool) -> Bool {}
    func allSatisfy(_ test: (Element) -> Bool) -> Bool {}
    func sorted(by order: (Element, Element) -> Bool = nil) -> [Element] {}
    func reduce<T>(_ initial: T, _ next: (T, Element) -> T) -> T {}
    func reduce<T>(into initial: T, _ update: (T, Element) -> Void) -> T {}
    func enumerated() -> [(Int, Element)] {}
    func reversed() -> [Element] {}
    func dropFirst(_ count: Int = 1) -> [Element] {}
    func dropLast(_ count: Int = 1) -> [Element] {}
    var lazy: [Element]
    var first: Element
    var last: Element
}

class Collection<Element>: Sequence<Element> {
    var count: Int
    var isEmpty: Bool
    subscript(index: Int) -> Element {}
    func append(_ element: Element) {}
    func removeFirst() -> Element {}
    func removeLast() -> Element {}
    func popLast() -> Element {}
}

class Array<Element>: Collection<Element> { init(_ elements: Sequence<Element>) {} }
class ArraySlice<Element>: Collection<Element> {}
class Set<Element>: Collection<Element> { func insert(_ element: Element) {} }
class Dictionary<Key, Value>: Sequence<(Key, Value)> {
    subscript(key: Key, default fallback: Value = nil) -> Value {}
    var keys: [Key]
    var values: [Value]
}

enum Result<Success, Failure> {
    case success(Success)
    case failure(Failure)
    func get() -> Success {}
}
