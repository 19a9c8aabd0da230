//go:build unbatched

package stream

// The benchmark's baseline sends each event in a message of its own.
const batchBytes = 1
