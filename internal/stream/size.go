//go:build !unbatched

package stream

const batchBytes = 256 << 10
