//go:build !linux

package cli

// release leaves memory to the garbage collector.
func release([]byte) {}
