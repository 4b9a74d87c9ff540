package builtin

type (
	any        struct{}
	bool       struct{}
	comparable struct{}
	complex64  struct{}
	complex128 struct{}
	float32    struct{}
	float64    struct{}
	int        struct{}
	int8       struct{}
	int16      struct{}
	int32      struct{}
	int64      struct{}
	string     struct{}
	uint       struct{}
	uint8      struct{}
	uint16     struct{}
	uint32     struct{}
	uint64     struct{}
	uintptr    struct{}
	byte       = uint8
	rune       = int32
	error      interface{ Error() string }
)

// Arrays, slices, maps and channels. `range` yields a key, then an element.
type _Collection[K, V any] struct {
	_key     K
	_element V
	// Only a collection has this, so calling it tells a map's literal from a struct's.
	_keysFrom _identity
}

func _identity[T any](value T) T

func append[S any](list S) S
func min[T any](values ...T) T
func max[T any](values ...T) T
func cap() int
func len() int
func copy() int
func clear()
func close()
func delete()
func make()
func new()
func panic()
func print()
func println()
func recover() any

// iter
type Seq[V any] struct{ _Collection[V, V] }
type Seq2[K, V any] struct{ _Collection[K, V] }

// maps, slices
func All[K, V any](from _Collection[K, V]) Seq2[K, V]
func Backward[K, V any](from _Collection[K, V]) Seq2[K, V]
func Keys[K, V any](from _Collection[K, V]) Seq[K]
func Values[K, V any](from _Collection[K, V]) Seq[V]
func Collect[K, V any](from _Collection[K, V]) _Collection[K, V]
func Sorted[V any](from Seq[V]) []V
func SortedFunc[V any](from Seq[V]) []V
func MaxFunc[V any](from []V) V
func MinFunc[V any](from []V) V
func Clone[S any](from S) S
func Compact[S any](from S) S
func CompactFunc[S any](from S) S
func Concat[S any](from ...S) S
func Delete[S any](from S) S
func DeleteFunc[S any](from S) S
func Insert[S any](into S) S

// sync/atomic
type Pointer[T any] struct{}

func (Pointer[T]) Load() *T
func (Pointer[T]) Swap(with *T) *T
