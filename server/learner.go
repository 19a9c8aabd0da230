package server

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// learner is a model that is learning. Under a name, several producers take turns at it.
type learner struct {
	mu      sync.Mutex
	checker wire.Checker // with the memory of the run
	setup   *pb.LearnSetup
	job     *wire.Job
	run     *run.Online
	// altered is the model that has gained a class or other settings since the last update, or nil.
	altered *wire.Snapshot

	// The rest is for a name.
	hold      *registry.Hold
	producers []*producerRecord // in the order in which they last came
	callID    string            // of the only call that has fed it on this server, or ""
	users     int
	changed   bool      // since it was last published
	quiet     time.Time // until when that would take too large a share of the time
}

// producerRecord is how far a producer has got.
type producerRecord struct {
	id        string
	anonymous bool
	rows      int64
	users     int
}

// start gives the learner a new run, of the job that check returns and with the counts of from, which may be nil.
func (l *learner) start(lease *quota.Lease, from *wire.Snapshot, check func(wire.Checker) (*wire.Job, error)) error {
	checker := l.checker
	checker.Lease = lease.Another()
	job, err := check(checker)
	var online *run.Online
	if err == nil {
		online, err = run.NewOnline(job.Spec, func(bytes float64) error { return checker.Lease.Take("part", bytes) })
	}
	if err != nil {
		checker.Lease.Release()
		return err
	}
	if from != nil {
		from.Restore(online)
	}
	if l.run != nil {
		l.checker.Lease.Release()
	}
	l.checker, l.job, l.run = checker, job, online
	return nil
}

func (l *learner) snapshot() (*wire.Snapshot, error) {
	result, err := l.run.Result()
	if err != nil {
		return nil, err
	}
	return l.job.Snapshot(result.Model.Clone(), wire.ProgressOf(result)), nil
}

func (l *learner) addClass(ctx context.Context, name string) error {
	from, err := l.snapshot()
	if err == nil {
		from, err = from.WithClass(name)
	}
	start := l.job.Settings.GetInit()
	if err == nil {
		err = l.start(l.checker.Lease, from, func(c wire.Checker) (*wire.Job, error) { return c.LearnOn(ctx, l.setup, from, true) })
	}
	if err == nil {
		l.altered, l.job.Settings.Init = from, start
	}
	return err
}

// feed returns where the learner's watchers take its updates from, or nil.
func (l *learner) feed() *registry.Feed {
	if l.hold == nil {
		return nil
	}
	return l.hold.Feed()
}

// publish lets the model answer under its name, if it has one. Unless it is urgent, that may wait for a later call.
func (l *learner) publish(urgent bool) error {
	began := time.Now()
	if l.hold == nil || !l.changed || !urgent && began.Before(l.quiet) {
		return nil
	}
	s, err := l.snapshot()
	if err != nil {
		return err
	}
	l.hold.Publish(l.describe(l.hold.Latest().Named, s), s)
	// A small model is then published after every message, so that a prediction follows the updates that were seen.
	const free = 200 * time.Microsecond
	l.changed, l.quiet = false, time.Now().Add(20*(time.Since(began)-free))
	return nil
}

func (l *learner) describe(named *pb.NamedModel, s *wire.Snapshot) *pb.NamedModel {
	named = registry.Describe(named, s)
	named.Writer, named.CallId, named.Producers = pb.Writer_WRITER_LEARN, l.callID, nil
	for _, p := range l.producers {
		named.Producers = append(named.Producers, &pb.Producer{Id: p.id, Anonymous: p.anonymous, Rows: new(p.rows)})
	}
	return named
}

// recordOf returns that of a stream's producer, and makes one if there is none.
func (l *learner) recordOf(setup *pb.LearnSetup) (*producerRecord, error) {
	const most = 1000 // of each kind
	own := &producerRecord{id: cmp.Or(setup.GetProducer(), setup.GetCallId()), anonymous: setup.GetProducer() == ""}
	if own.id == "" {
		return own, nil
	}
	alike := 0
	for i, p := range l.producers {
		if p.anonymous != own.anonymous {
			continue
		} else if alike++; p.id == own.id {
			l.producers = append(slices.Delete(l.producers, i, i+1), p)
			return p, nil
		}
	}
	if alike >= most && !own.anonymous {
		return nil, fault.TooLarge("setup.producer", "the name has had %d producers, which is the limit", most)
	} else if idle := slices.IndexFunc(l.producers, func(p *producerRecord) bool { return p.anonymous && p.users == 0 }); alike >= most && idle >= 0 {
		l.producers = slices.Delete(l.producers, idle, idle+1)
	}
	l.producers = append(l.producers, own)
	return own, nil
}
