package cli

import (
	"sync"

	"google.golang.org/grpc/experimental"

	"github.com/perceptron/perceptron/client/internal/heap"
	"github.com/perceptron/perceptron/internal/buffers"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

func init() { experimental.SetDefaultBufferPool(buffers.Pool) }

// askForHugePages spares the page faults of a file that is held whole, and has at least leastPrepared bytes.
var askForHugePages = sync.OnceFunc(func() { heap.Prepare(linear.Allocate[byte]) })

const leastPrepared = 256 << 10
