package daemon

import (
	"os"
	"runtime"
	"runtime/debug"
)

// collectOften keeps garbage to a fifth of the heap, where Go would let it equal a large upload. That is cheap, since
// data holds no pointers. A ballast, which is never touched and so takes no real memory, keeps a small heap from being
// collected all the time. The ballast lives until end is called.
//
// An operator who sets GOGC or GOMEMLIMIT gets Go's own behaviour: the ballast would count against that limit.
func collectOften(maxMemory int64) (end func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	// A fifth of the ballast becomes real garbage, which must fit a small container too.
	ballast := make([]byte, min(128<<20, maxMemory/2))
	debug.SetGCPercent(20)
	return func() { runtime.KeepAlive(ballast) }
}
