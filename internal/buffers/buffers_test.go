package buffers_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/buffers"
)

func TestABufferHasItsLengthAndUnderTwiceTheRoom(t *testing.T) {
	for _, length := range []int{0, 1, 2, 3, 1024, 1025, 2048, 1500, 1023, 4 << 20} {
		buffer := buffers.Pool.Get(length)
		require.Len(t, *buffer, length)
		require.LessOrEqual(t, cap(*buffer), max(1, 2*length-1))
		*buffer = (*buffer)[:length/2] // gRPC may give back a prefix.
		buffers.Pool.Put(buffer)
	}
}
