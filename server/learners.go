package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/wire"
)

// learners is those that hold a name on this server.
type learners struct {
	locks  registry.Locks // for joining and leaving
	byName sync.Map
}

var errHeld = fault.At("name", fault.New(fault.KindNameHeld, "another replica is learning on it"))

// join returns the learner that a stream is to feed, and the record of its producer. They are nil if the stream's features
// are not known yet. part is its first rows, or nil. The caller must call leave.
func (s *service) join(c *call, setup *pb.LearnSetup, part *pb.Dataset) (*learner, *producerRecord, error) {
	l := &learner{checker: c.checker, setup: setup, callID: setup.GetCallId()}
	if setup.GetName() == "" {
		from, err := startUnnamed(c, l, part)
		if err != nil || l.run == nil {
			return nil, nil, err
		}
		return l, &producerRecord{rows: from}, nil
	}
	defer s.learners.locks.Lock(setup.GetName())()
	if found, ok := s.learners.byName.Load(setup.GetName()); ok {
		if live := found.(*learner); live.hold.Err() == nil && !replaces(setup, live.hold.Latest().Named) {
			return live.admit(c, setup)
		}
	}
	record, err := s.startNamedLearner(c, l, part)
	if err != nil && l.run != nil {
		l.checker.Lease.Release()
	}
	if err != nil || l.run == nil {
		return nil, nil, err
	}
	l.users, record.users = 1, 1
	s.learners.byName.Store(setup.GetName(), l)
	return l, record, nil
}

// startUnnamed returns the rows that have been learned.
func startUnnamed(c *call, l *learner, part *pb.Dataset) (rows int64, _ error) {
	if l.setup.GetCheckpoint() == nil {
		return 0, l.startAfresh(c, part)
	}
	from, err := c.checker.Resumed(l.setup.GetCheckpoint())
	if err != nil {
		return 0, err
	}
	return from.Progress.GetRows(), l.start(c.checker.Lease, from, func(k wire.Checker) (*wire.Job, error) {
		return k.LearnOn(c.ctx, l.setup, from, true)
	})
}

// startAfresh does nothing if the features are not known yet.
func (l *learner) startAfresh(c *call, part *pb.Dataset) error {
	if part == nil && !wire.KnowsFeatures(l.setup) {
		return nil
	}
	return l.start(c.checker.Lease, nil, func(k wire.Checker) (*wire.Job, error) { return k.Learn(c.ctx, l.setup, part) })
}

// hasFed reports whether the producer of a stream has fed a name before.
func hasFed(setup *pb.LearnSetup, named *pb.NamedModel) bool {
	id := cmp.Or(setup.GetProducer(), setup.GetCallId())
	return slices.ContainsFunc(named.GetProducers(), func(p *pb.Producer) bool {
		return p.GetId() == id && p.GetAnonymous() == (setup.GetProducer() == "")
	})
}

func isSameCall(setup *pb.LearnSetup, named *pb.NamedModel) bool {
	return setup.GetCallId() != "" && (setup.GetCallId() == named.GetCallId() || setup.GetProducer() == "" && hasFed(setup, named))
}

// replaces reports whether a stream is to start a name anew, and has not done so already.
func replaces(setup *pb.LearnSetup, named *pb.NamedModel) bool {
	return setup.GetReplace() && !isSameCall(setup, named)
}

// learnOn checks a stream that goes on with the model of a name.
func learnOn(ctx context.Context, checker wire.Checker, setup *pb.LearnSetup, view *registry.View) (*wire.Job, error) {
	again := hasFed(setup, view.Named)
	if setup.GetModel() != nil && !again {
		return nil, fault.At("name", fault.New(fault.KindNameTaken, "it has a model already; leave out ${model}, or take it over with ${replace}"))
	}
	job, err := checker.LearnOn(ctx, setup, view.Snapshot, again)
	return job, fault.Change(err, func(f *fault.Error) {
		if f.Place == "model" {
			f.Place = "name"
		}
	})
}

// admit adds a producer to a learner that is at work.
func (l *learner) admit(c *call, setup *pb.LearnSetup) (*learner, *producerRecord, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	checker := c.checker
	checker.Lease = checker.Lease.Another()
	defer checker.Lease.Release()
	job, err := learnOn(c.ctx, checker, setup, l.hold.Latest())
	if err != nil {
		return nil, nil, err
	} else if !job.Agrees(l.job) {
		return nil, nil, fault.Invalid("name", "others are learning on it with other settings; leave yours out")
	}
	record, err := l.recordOf(setup)
	if err != nil {
		return nil, nil, err
	}
	if l.users, record.users, l.changed = l.users+1, record.users+1, true; setup.GetCallId() != l.callID {
		l.callID = ""
	}
	return l, record, nil
}

// startNamedLearner starts l from what the store has, or else afresh, and claims its name.
func (s *service) startNamedLearner(c *call, l *learner, part *pb.Dataset) (*producerRecord, error) {
	setup := l.setup
	view, err := s.names.Stored(c.ctx, setup.GetName())
	if fault.Is(err, fault.KindUnknownName) {
		view, err = &registry.View{}, nil
	}
	if err != nil {
		return nil, err
	}
	anew := view.ID == "" || replaces(setup, view.Named)
	switch {
	case anew && setup.LastUpdate != nil && !setup.GetReplace():
		return nil, registry.Gone("", view.Entry)
	case anew:
		err = l.startAfresh(c, part)
	case registry.IsRun(view.Named) && (view.Held() || view.Restarts > 0 || view.Snapshot == nil):
		return nil, fault.At("name", fault.New(fault.KindNameTaken, "its run has not ended; wait, cancel it, or take it over with ${replace}"))
	case view.Held() && (setup.GetCallId() == "" || setup.GetCallId() != view.Named.GetCallId()):
		return nil, errHeld
	case setup.LastUpdate != nil && view.Named.GetState() == pb.State_STATE_CANCELLED:
		return nil, registry.Gone(view.ID, view.Entry)
	default:
		for _, p := range view.Named.GetProducers() {
			l.producers = append(l.producers, &producerRecord{id: p.GetId(), anonymous: p.GetAnonymous(), rows: p.GetRows()})
		}
		err = l.start(c.checker.Lease, view.Snapshot, func(k wire.Checker) (*wire.Job, error) { return learnOn(c.ctx, k, setup, view) })
	}
	if err != nil || l.run == nil {
		return nil, err
	}
	record, err := l.recordOf(setup)
	if err != nil {
		return nil, err
	}
	first, err := l.snapshot()
	if err := cmp.Or(err, checkFirstRow(setup, record)); err != nil {
		return nil, err
	}
	if !anew && !first.LearnsLike(view.Snapshot) {
		l.altered = first
	}
	blobs := registry.NoRecipe()
	blobs[store.State] = registry.Cut(first.Checkpoint())
	l.hold, err = s.names.Claim(c.ctx, setup.GetName(), first, func(e *store.Entry) (store.Blobs, error) {
		if changed := e.ID != view.ID || e.Version != view.Version+1; changed && (!anew || !setup.GetReplace()) {
			return nil, errHeld
		} else if anew || registry.IsRun(e.Named) {
			e.ID = rand.Text()
		}
		e.Named, e.Restarts = l.describe(e.Named, first), 0
		return blobs, nil
	})
	return record, err
}

func checkFirstRow(setup *pb.LearnSetup, record *producerRecord) error {
	if first := setup.GetFirstRow(); first > record.rows {
		return fault.Invalid("setup.first_row", "it is %d, but only %d rows have been learned, so some would be missing", first, record.rows)
	}
	return nil
}

// leave ends a producer's use of a learner, after a failure that may be nil. It returns once its rows are in the store.
func (s *service) leave(l *learner, record *producerRecord, failure error) error {
	if l.hold == nil {
		l.checker.Lease.Release()
		return nil
	}
	name := l.setup.GetName()
	defer s.learners.locks.Lock(name)()
	l.mu.Lock()
	err := l.publish(true)
	l.users, record.users = l.users-1, record.users-1
	l.mu.Unlock()
	if l.users > 0 {
		return cmp.Or(err, l.hold.Save())
	}
	s.learners.byName.CompareAndDelete(name, l)
	defer l.checker.Lease.Release()
	return cmp.Or(err, l.hold.Release(nil, func(e *store.Entry) {
		if e.Named.State = stateAfter(failure); e.Named.GetState() == pb.State_STATE_FAILED {
			e.Named.Failure = wire.Reason(failure)
		}
	}))
}
