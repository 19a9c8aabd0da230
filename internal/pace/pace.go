// Package pace lets long loops be cancelled, and share the processor.
package pace

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/sourcegraph/conc"
)

// slice is the work between two yields: a few hundred microseconds. Go itself would
// preempt only after 10 ms.
const slice = 1 << 20

// turnstile lets only a few yielding goroutines into Go's run queue at a time. The others wait here, in turn, so a
// short call or a network read does not queue behind a hundred long runs.
var turnstile = make(chan struct{}, runtime.GOMAXPROCS(0))

// Pacer paces one goroutine. The zero value is ready.
type Pacer struct{ work int }

// Step records some work, in multiply-adds or the like. It returns the cause of
// ctx's end, if that has come.
func (p *Pacer) Step(ctx context.Context, work int) error {
	const overhead = 256
	if p.work += work + overhead; p.work > slice {
		p.work = 0
		select {
		case turnstile <- struct{}{}:
			runtime.Gosched()
			<-turnstile
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}

// Workers returns how many goroutines the cores can keep busy with so many jobs. GOMAXPROCS can change at any
// time, so a caller asks once, and uses that answer both to size its memory and to call Each.
func Workers(jobs int) int { return min(jobs, runtime.GOMAXPROCS(0)) }

// Each runs the jobs 0 to n-1, and returns the error of the first that fails. A worker,
// from 0 to workers-1, runs one job at a time. A job's panic is raised again on the
// caller's goroutine.
func Each(workers, n int, job func(worker, i int) error) error {
	var next atomic.Int64
	var group conc.WaitGroup
	errs := make([]error, n)
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if errs[i] = job(worker, i); errs[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	for worker := 1; worker < min(workers, n); worker++ {
		group.Go(func() { work(worker) })
	}
	func() {
		defer group.Wait()
		work(0)
	}()
	return cmp.Or(errs...)
}
