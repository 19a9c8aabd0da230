package cli

import (
	"os"
	"runtime"
	"sync"

	"github.com/perceptron/perceptron/internal/ml/linear"
)

// ballast is never touched, and so takes no real memory. It keeps a small heap from being collected all the time.
var ballast []byte //nolint:unused // It only has to stay alive.

// prepareHeap spares a run on a file of middling size about a fifth of its time, which would go to page faults and to
// collections. Memory that has asked for huge pages keeps them when it is freed and used again.
var prepareHeap = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 24<<20)
		linear.Allocate[byte](96 << 20)
		runtime.GC()
	}
})

// leastPrepared is the bytes of the smallest file that gains by prepareHeap.
const leastPrepared = 256 << 10
