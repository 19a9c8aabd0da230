package cli

import (
	"sync"

	"google.golang.org/grpc/experimental"

	"github.com/perceptron/perceptron/client/internal/heap"
	"github.com/perceptron/perceptron/internal/buffers"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

func init() { experimental.SetDefaultBufferPool(buffers.Pool) }

// askForHugePages spares most of the page faults of a file that is held whole.
var askForHugePages = sync.OnceFunc(func() { heap.Prepare(linear.Allocate[byte]) })

// worthHugePages is the bytes of the smallest file that gains by them.
const worthHugePages = 256 << 10
