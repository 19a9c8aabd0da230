// Package pace lets long loops be cancelled, and share the processor.
package pace

import (
	"cmp"
	"context"
	"runtime"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/semaphore"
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

// spareCores limits the goroutines that all calls of Each in the process have beyond one each.
var spareCores = semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0) - 1))

// Each runs the jobs 0 to n-1, on as many of so many workers as there are spare cores for. It returns the error of
// the first that fails, or the cause of ctx's end. A job's panic is raised again on the caller's goroutine.
func Each(ctx context.Context, workers, n int, job func(i int) error) error {
	pool, errs := iter.Iterator[error]{MaxGoroutines: 1}, make([]error, n)
	for pool.MaxGoroutines < min(workers, n) && spareCores.TryAcquire(1) {
		defer spareCores.Release(1)
		pool.MaxGoroutines++
	}
	run := func(i int, err *error) {
		if *err = context.Cause(ctx); *err == nil {
			*err = job(i)
		}
	}
	if n == 1 {
		run(0, &errs[0]) // Waking another thread can cost more than the job.
	} else {
		pool.ForEachIdx(errs, run)
	}
	return cmp.Or(errs...)
}

// Ahead starts a job on a spare core, if there is one. It returns a function that waits for the job, or else runs it. That
// raises the job's panic again. A caller that no longer wants a short job may leave it uncalled.
func Ahead(job func()) (finish func()) {
	if !spareCores.TryAcquire(1) {
		return job
	}
	var running conc.WaitGroup
	running.Go(func() {
		defer spareCores.Release(1)
		job()
	})
	return running.Wait
}

// Ranges is like [Each] for the ranges of n things, which each cost so much work. A range has a multiple of some things,
// but for the last, and takes a fraction of a millisecond. Work that is not worth waking a thread for stays on the caller's.
func Ranges(ctx context.Context, n, work, multiple int, job func(from, to int) error) error {
	const rangeWork, sharedRanges = 1 << 15, 8
	size := (rangeWork/work/multiple + 1) * multiple
	ranges := (n + size - 1) / size
	workers := max(1, Workers(ranges/sharedRanges))
	return Each(ctx, workers, workers, func(worker int) (err error) {
		var pacer Pacer
		for i := worker * ranges / workers; i < (worker+1)*ranges/workers && err == nil; i++ {
			if err = job(i*size, min(n, (i+1)*size)); err == nil {
				err = pacer.Step(ctx, size*work)
			}
		}
		return err
	})
}
