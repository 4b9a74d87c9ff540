// The built-in types and the namespace `std`, with only the members that carry a type.

struct __integer {};
struct __character : __integer {};
struct __boolean : __integer {};
struct __real {};

// A pointer, an array or an iterator.
template <class T> struct __pointer {
    using __pointee = T;
    T* operator->();
    T operator*();
    T operator[](int);
    T __item;
};
struct __text : __pointer<char> {};

template <class T> T static_cast(...);
template <class T> T dynamic_cast(...);
template <class T> T const_cast(...);
template <class T> T reinterpret_cast(...);

template <class T> struct __holder {
    T* operator->();
    T operator*();
    T operator[](int);
    T* get();
    T* release();
};
template <class T> struct unique_ptr : __holder<T> {};
template <class T> struct shared_ptr : __holder<T> {};
template <class T> struct weak_ptr { shared_ptr<T> lock(); };
template <class T> struct optional : __holder<T> { T value(); T value_or(T); };
template <class T> struct atomic { T load(); T exchange(T); T operator->(); };
template <class T> struct reference_wrapper { T get(); };
template <class T> struct future { T get(); };
template <class T> struct enable_shared_from_this { shared_ptr<T> shared_from_this(); };
template <class T> struct function { using __pointee = T; };
template <class A, class B> struct pair { A first; B second; };

template <class T> struct __container {
    using value_type = T;
    using iterator = T*;
    using const_iterator = T*;
    using reverse_iterator = T*;
    using const_reverse_iterator = T*;
    T* begin(); T* end(); T* cbegin(); T* cend(); T* rbegin(); T* rend();
    T* find(...); T* lower_bound(...); T* upper_bound(...); T* erase(...);
    int size();
    bool empty();
};
template <class T> struct __sequence : __container<T> {
    T operator[](int); T at(int); T front(); T back(); T top(); T emplace_back(...);
    T* data();
};
template <class T> struct vector : __sequence<T> {};
template <class T> struct array : __sequence<T> {};
template <class T> struct deque : __sequence<T> {};
template <class T> struct list : __sequence<T> {};
template <class T> struct forward_list : __sequence<T> {};
template <class T> struct span : __sequence<T> {};
template <class T> struct initializer_list : __sequence<T> {};
template <class T> struct queue : __sequence<T> {};
template <class T> struct priority_queue : __sequence<T> {};
template <class T> struct stack : __sequence<T> {};
struct string : __sequence<char> { char* c_str(); string substr(...); int find(...); };
struct string_view : __sequence<char> { string_view substr(...); int find(...); };

template <class T> struct set : __container<T> { pair<T*, bool> insert(...); };
template <class T> struct multiset : __container<T> {};
template <class T> struct unordered_set : set<T> {};
template <class K, class V> struct map : set<pair<K, V>> { V operator[](K); V at(K); };
template <class K, class V> struct multimap : __container<pair<K, V>> {};
template <class K, class V> struct unordered_map : map<K, V> {};

template <class T> T move(T);
template <class T> T forward(T);
template <class T> T min(T, T);
template <class T> T max(T, T);
template <class T> T next(T, ...);
template <class T> T prev(T, ...);
template <class T> unique_ptr<T> make_unique(...);
template <class T> shared_ptr<T> make_shared(...);
template <class T> shared_ptr<T> static_pointer_cast(...);
template <class T> shared_ptr<T> dynamic_pointer_cast(...);
template <class A, class B> pair<A, B> make_pair(A, B);
template <class T> T* find(T*, T*, ...);
template <class T> T* find_if(T*, T*, bool(T));
template <class T> T* remove_if(T*, T*, bool(T));
template <class T> bool any_of(T*, T*, bool(T));
template <class T> bool all_of(T*, T*, bool(T));
template <class T> void for_each(T*, T*, void(T));
template <class T> void sort(T*, T*, bool(T, T));
