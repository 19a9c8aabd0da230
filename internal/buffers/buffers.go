// Package buffers has memory for gRPC's messages. gRPC's own pool clears a buffer before each use, and a whole megabyte
// for any message over 32 KiB, which takes longer than to copy the message.
package buffers

import (
	"math/bits"
	"sync"
)

// Pool is a BufferPool of gRPC's. A buffer may still hold an earlier message, which gRPC always writes over.
var Pool = new(pool)

// pool has the buffers of capacity 1<<i at index i.
type pool [bits.UintSize]sync.Pool

func sizeClass(length int) int { return bits.Len(uint(max(1, length) - 1)) }

// Get returns a buffer of a length.
func (p *pool) Get(length int) *[]byte {
	buffer, ok := p[sizeClass(length)].Get().(*[]byte)
	if !ok {
		buffer = new(make([]byte, 1<<sizeClass(length)))
	}
	*buffer = (*buffer)[:length]
	return buffer
}

// Put takes back a buffer from Get.
func (p *pool) Put(buffer *[]byte) { p[sizeClass(cap(*buffer))].Put(buffer) }
