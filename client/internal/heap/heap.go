// Package heap keeps the CLI's small heap from being collected all the time, unless the user has set how it is to grow.
// It imports little, so that Go starts it before the libraries whose tables would cause the first collections.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ballast is never touched, so it takes no real memory itself. It lets as much garbage pile up before a collection.
var ballast []byte

func init() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 32<<20)
	}
}

// Prepare has allocate take memory, and frees that for all that comes later. Memory that has asked for huge pages keeps them.
func Prepare(allocate func(bytes int) []byte) {
	if ballast != nil {
		defer debug.SetGCPercent(debug.SetGCPercent(-1)) // So large an allocation would start a collection of its own.
		allocate(3 * len(ballast))
		runtime.GC()
	}
}
