package pace

import (
	"context"
	"runtime"
	"sync/atomic"
)

// MostJobs is the most that one search of a [Crew] may have.
const MostJobs = 32

// A Crew shares searches of a few microseconds among the spare cores. Waking a thread would take longer than that, so
// its members spin between searches, and leave when none has come for a while. The zero value is ready. It is for one
// goroutine.
type Crew struct {
	search  atomic.Pointer[search]
	members atomic.Int32
	_       [64]byte // keeps the caller's own fields out of the cache line that members spin on
}

type search struct {
	job     func(i int) int
	jobs    int32
	next    atomic.Int32
	results [MostJobs]atomic.Int32 // 2 more than what each job has returned, or 0
}

// First returns the first result that is not -1 among those of the jobs 0 to n-1, or -1.
//
// It never waits long for a member, who may have lost its core. So a job may be run twice, and may still be running
// after First has returned. It must write nothing, and be safe whatever the caller does before [Crew.Wait].
func (c *Crew) First(n int, job func(i int) int) int {
	const patience = 1 << 13 // spins, of about a cycle each
	s := &search{job: job, jobs: int32(n)}
	c.search.Store(s)
	defer s.next.Store(s.jobs)
	if int(c.members.Load()) < n-1 && spareCores.TryAcquire(1) {
		c.members.Add(1)
		go c.serve()
	}
	for i := range n {
		for spins := 0; s.results[i].Load() == 0; spins++ {
			if !s.takeJob() && spins > patience {
				s.run(i)
			}
		}
		if result := int(s.results[i].Load()) - 2; result >= 0 {
			return result
		}
	}
	return -1
}

// Wait returns when no job is running, and the members have left.
func (c *Crew) Wait() {
	for c.search.Store(nil); c.members.Load() > 0; {
		runtime.Gosched()
	}
}

func (c *Crew) serve() {
	const patience = 1 << 17 // spins
	defer spareCores.Release(1)
	defer c.members.Add(-1)
	var pacer Pacer
	for spins := 0; spins < patience; spins++ {
		s := c.search.Load()
		if s == nil {
			return
		}
		for s.takeJob() {
			spins, _ = 0, pacer.Step(context.Background(), slice/64) // That context never ends.
		}
	}
}

// takeJob runs the next job, and reports whether there was one.
func (s *search) takeJob() bool {
	if s.next.Load() >= s.jobs {
		return false
	}
	i := s.next.Add(1) - 1
	if i < s.jobs {
		s.run(int(i))
	}
	return i < s.jobs
}

func (s *search) run(i int) {
	result := s.job(i)
	s.results[i].Store(int32(result + 2))
	if result >= 0 {
		s.next.Store(s.jobs)
	}
}
