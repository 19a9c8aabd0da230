//go:build !linux

package linear

// Allocate returns n zeros.
func Allocate[T byte | int32 | float32 | float64](n int) []T { return make([]T, n) }
