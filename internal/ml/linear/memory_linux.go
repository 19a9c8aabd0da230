package linear

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Allocate returns n zeros. Large arrays ask for huge pages, which are quicker to
// fault in and, under a random order, spare most of the TLB's misses.
func Allocate[T any](n int) []T {
	const hugePage = 2 << 20
	values := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= 2*hugePage {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size), unix.MADV_HUGEPAGE) // It is only advice.
	}
	return values
}
