package cli

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// release gives the system the whole pages within memory, whose contents are then lost.
func release(memory []byte) {
	page := os.Getpagesize()
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) & uintptr(page-1))
	if whole := (len(memory) - skip) / page * page; whole > 0 {
		_ = unix.Madvise(memory[skip:skip+whole], unix.MADV_DONTNEED) // A failure only costs memory.
	}
}
