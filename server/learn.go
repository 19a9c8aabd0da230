package server

import (
	"cmp"
	"math"
	"sync/atomic"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/stream"
	"github.com/perceptron/perceptron/server/internal/wire"
)

func (s *service) Learn(rpc pb.PerceptronService_LearnServer) error {
	return admitStream(s, rpc, 0, func(c *call, out *stream.Batcher) error {
		l := &learnSession{call: c, out: out, updates: &s.updates}
		return l.finish(l.follow(rpc, s.config.StallTimeout))
	})
}

// learnSession is one call of Learn.
type learnSession struct {
	call    *call
	out     *stream.Batcher
	updates *atomic.Int64
	setup   *pb.LearnSetup
	// These are nil until the number of features is known.
	job    *wire.Job
	run    *run.Online
	events *stream.Sender

	last         train.Event // update
	tally        run.Tally   // at that update
	heldBack     bool        // whether only the rate has kept that from the client
	checkpointed int         // the rows that the client has had a checkpoint of
}

// catchUpDelay returns the longest that a thinned stream leaves its client without the latest model. It grows with a
// large model, so that checkpoints take a small share of the time.
func (l *learnSession) catchUpDelay() time.Duration {
	const least, perWeight = 90 * time.Millisecond, 900 * time.Nanosecond
	if l.run == nil {
		return least
	}
	return max(least, perWeight*time.Duration(linear.Hyperplanes(len(l.run.Classes))*l.run.Map.Len()))
}

func (l *learnSession) follow(rpc pb.PerceptronService_LearnServer, patience time.Duration) error {
	// Rows may be far apart, but the setup must come.
	wake, armed := time.NewTimer(cmp.Or(patience, math.MaxInt64)), false
	defer wake.Stop()
	for request, err := range receive(l.call.ctx, rpc.Recv, wake.C) {
		switch {
		case err != nil:
		case request != nil:
			err = l.take(request)
		case l.setup == nil:
			err = fault.New(fault.KindStalled, "no setup has come for %v${--stall-timeout}", patience)
		default:
			armed, err = false, l.catchUp()
		}
		if err != nil {
			return err
		}
		if !armed && (request != nil || l.heldBack) {
			armed = true
			wake.Reset(l.catchUpDelay())
		}
	}
	if l.run == nil {
		return fault.Invalid("part", "there are no rows")
	}
	return nil
}

func (l *learnSession) take(request *pb.LearnRequest) error {
	if (l.setup == nil) == (request.GetSetup() == nil) {
		return fault.Invalid("setup", "the first message must have it, and no other may")
	}
	l.setup = cmp.Or(l.setup, request.GetSetup())
	part := request.GetPart()
	if l.run == nil && (len(l.setup.GetFeatureNames()) > 0 || l.setup.GetFeatures() != 0 || l.setup.GetModel() != nil || part != nil) {
		if err := l.start(part); err != nil {
			return err
		}
	}
	if part == nil && request.GetSetup() != nil {
		return nil
	}
	if l.run == nil {
		return fault.Invalid("part", "there are no rows; set one of rows, table and packed")
	}
	return l.call.checker.EachPart(l.job, l.run, part, l.learn)
}

func (l *learnSession) start(part *pb.Dataset) (err error) {
	if l.job, err = l.call.checker.Learn(l.call.ctx, l.setup, part); err != nil {
		return err
	}
	online, err := run.NewOnline(l.job.Spec, func(bytes float64) error { return l.call.checker.Lease.Take("part", bytes) })
	if err != nil {
		return err
	}
	l.run, l.events = online, stream.NewSender(l.out, l.job, l.updates)
	l.events.Report(&l.tally)
	return l.events.Started(l.job.Started(&online.Spec, online.Start, nil), online.Start.Weights)
}

func (l *learnSession) learn(part *data.Problem) error {
	l.run.Feed(l.call.ctx, part)
	for {
		event, err := l.run.Advance(l.call.ctx)
		if err != nil || event.Kind != train.Updated {
			return err
		}
		l.last, l.tally = *event, l.run.Tally
		if l.heldBack, err = l.events.Offer(l.call.ctx, &l.last); err != nil {
			return err
		}
	}
}

// catchUp sends what thinning has kept from the client.
func (l *learnSession) catchUp() (err error) {
	if l.heldBack {
		l.heldBack, err = l.events.Offer(l.call.ctx, &l.last)
	}
	if err != nil || l.run == nil || l.checkpointed == l.run.Rows() {
		return err
	}
	if o := l.job.Stream; o.GetEvery() == 1 && o.MaxEventsPerSecond == nil && !l.run.Average && !l.run.Standardize {
		return nil // The updates tell the model.
	}
	l.checkpointed = l.run.Rows()
	result, err := l.run.Result()
	if err != nil {
		return err
	}
	return l.events.Checkpoint(l.job.Result(result))
}

// finish sends the model, even after a failure.
func (l *learnSession) finish(failure error) error {
	if l.run == nil {
		return failure
	}
	defer l.events.Close()
	learned, err := l.run.Result()
	if err != nil {
		return cmp.Or(failure, err)
	}
	result := l.job.Result(learned)
	if failure != nil {
		result.Stop = pb.Stop_STOP_FAILED
	}
	return cmp.Or(failure, l.events.Result(result))
}
