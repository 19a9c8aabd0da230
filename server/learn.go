package server

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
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
	return admitStream(s, rpc, 0, func(c *call, out *stream.Batcher) (err error) {
		p := &producer{call: c, service: s, out: out, delay: catchUpDelay}
		err = fault.New(fault.KindInternal, "the server failed on this call") // It stands if that panics.
		defer func() { err = p.finish(err) }()
		return p.follow(rpc)
	})
}

// producer is one call of Learn.
type producer struct {
	*call
	service *service
	out     *stream.Batcher
	setup   *pb.LearnSetup
	next    int64 // the number of the next row to come

	// These are nil until the number of features is known.
	learner *learner
	record  *producerRecord
	stop    func() bool // the wait for the loss of a name

	job      *wire.Job // the learner's, when the client was last sent its start
	events   *stream.Sender
	last     train.Event // update
	tally    run.Tally   // at that update
	heldBack bool        // whether only the rate has kept that from the client
	broken   error       // why the client can be sent no more

	checkpointed int64 // the rows that the client has had a checkpoint of
	tallies      tallyClock
	delay        time.Duration // until it next catches up
	behind       bool          // whether it has anything to catch up with
}

// catchUpDelay is the longest that a stream leaves its client without the latest model, unless that is large.
const catchUpDelay = 90 * time.Millisecond

func (p *producer) follow(rpc pb.PerceptronService_LearnServer) error {
	// Rows may be far apart, but the setup must come.
	patience := p.service.config.StallTimeout
	wake, armed := time.NewTimer(cmp.Or(patience, math.MaxInt64)), false
	defer wake.Stop()
	for request, err := range receive(p.ctx, rpc.Recv, wake.C) {
		switch {
		case err != nil:
		case request != nil:
			p.behind, err = true, p.take(request)
		case p.setup == nil:
			err = fault.New(fault.KindStalled, "no setup has come for %v${--stall-timeout}", patience)
		default:
			armed, err = false, p.catchUp(false)
		}
		if err != nil {
			return err
		}
		if !armed && p.behind {
			armed = true
			wake.Reset(p.delay)
		}
	}
	if p.learner == nil {
		return fault.Invalid("part", "there are no rows")
	}
	return nil
}

func (p *producer) take(request *pb.LearnRequest) (err error) {
	if (p.setup == nil) == (request.GetSetup() == nil) {
		return fault.Invalid("setup", "the first message must have it, and no other may")
	} else if p.setup == nil {
		p.setup, p.next, err = request.GetSetup(), request.GetSetup().GetFirstRow(), wire.CheckLearnNaming(request.GetSetup())
	}
	part := request.GetPart()
	if err == nil && p.learner == nil {
		err = p.join(part)
	}
	switch {
	case err != nil:
	case part != nil:
		err = p.inTurn(func() error { return p.learnRows(part) })
	case request.GetSetup() == nil && !request.GetCheckpoint():
		err = fault.Invalid("part", "there are no rows; set one of rows, table and packed")
	}
	if err == nil && request.GetCheckpoint() {
		err = p.catchUp(true)
	}
	return err
}

func (p *producer) join(part *pb.Dataset) (err error) {
	if p.learner, p.record, err = p.service.join(p.call, p.setup, part); p.learner == nil {
		return err
	}
	if hold := p.learner.hold; hold != nil {
		p.stop = hold.OnLoss(p.cancel)
	}
	return p.inTurn(func() error {
		p.checkpointed, p.tallies.next = min(p.next, p.record.rows), time.Now().Add(time.Second)
		return checkFirstRow(p.setup, p.record)
	})
}

// inTurn runs work while no other producer uses the learner, once the client knows the shape of its model.
func (p *producer) inTurn(work func() error) (err error) {
	l := p.learner
	run := func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if err = p.sendStart(); err == nil {
			err = work()
		}
	}
	if l.hold == nil {
		run()
	} else if failure := p.out.Hold(run); failure != nil {
		return failure
	}
	return cmp.Or(err, p.broken)
}

// sendStart does nothing if the client has had the start of the learner's present job.
func (p *producer) sendStart() error {
	l := p.learner
	if p.job == l.job {
		return nil
	} else if p.events != nil {
		p.events.Close()
	}
	result, err := l.run.Result()
	if err != nil {
		return err
	}
	job := l.job.For(p.setup.GetStream())
	p.job, p.events, p.heldBack = l.job, stream.NewSender(p.out, job, nil), false
	p.events.Report(&p.tally)
	started := job.StartedAt(result.Model, result.Updates, l.run.Reports)
	started.LearnedRows = p.record.rows
	return p.events.Started(started, l.run.Weights().Clone(), p.setup.LastUpdate != nil)
}

// learnRows learns from those rows of a part that have not come before.
func (p *producer) learnRows(part *pb.Dataset) error {
	l, first, rows := p.learner, p.next, wire.RowCount(part)
	p.next += int64(rows)
	for p.record.rows < p.next || rows == 0 { // A part that seems to have no rows is still checked.
		l.run.Rows = int(p.record.rows)
		err := l.checker.EachPart(l.job, l.run, wire.RowsFrom(part, min(rows, int(p.record.rows-first))), p.learn)
		if p.record.rows, l.changed = int64(l.run.Rows), true; err == nil {
			break
		} else if err := cmp.Or(p.overcome(err), context.Cause(p.ctx)); err != nil {
			return err
		}
	}
	return l.publish(false)
}

// overcome makes way for the rows after a failure, if the setup allows. Otherwise it returns the failure.
func (p *producer) overcome(failure error) error {
	l := p.learner
	f, ok := errors.AsType[*fault.Error](failure)
	switch {
	case !ok || p.broken != nil || p.record.rows >= p.next:
	case int64(f.Row) != p.record.rows || strings.HasSuffix(string(f.Place), ".starts"):
	case f.Kind == fault.KindInvalid && l.job.UnknownLabel != "" && p.setup.GetNewClasses():
		return cmp.Or(l.addClass(p.ctx, l.job.UnknownLabel), p.sendStart())
	case (f.Kind == fault.KindInvalid || f.Kind == fault.KindNotFinite) && p.setup.GetSkipBad():
		p.record.rows++
		l.run.Tally.Skipped++
		return nil
	}
	return failure
}

// learn goes on to the end of its rows even if the call ends, so that the model stands between two rows.
func (p *producer) learn(rows *data.Problem, unlabelled []int32) error {
	l, ctx := p.learner, context.WithoutCancel(p.ctx)
	before := l.run.Updates()
	defer func() { p.service.updates.Add(l.run.Updates() - before) }()
	l.run.Feed(ctx, rows, unlabelled)
	for {
		event, err := l.run.Advance(ctx)
		switch {
		case err != nil || event.Kind == train.EpochEnded:
			return cmp.Or(err, p.broken, context.Cause(p.ctx))
		case event.Kind == train.Predicted:
			predicted := l.run.Prediction
			p.broken = cmp.Or(p.broken, p.out.Add(&pb.Event{Kind: &pb.Event_Prediction{Prediction: &pb.Prediction{
				Label: l.run.Classes[predicted.Class], Score: &predicted.Score, Row: new(int64(event.Row)), Update: &event.Updates,
			}}}))
		default:
			l.feed().Add(event, l.run.Map, &l.run.Tally, l.altered)
			l.altered = nil
			if p.broken == nil && event.Updates > p.setup.GetLastUpdate() {
				p.last, p.tally = *event, l.run.Tally
				p.heldBack, p.broken = p.events.Offer(ctx, &p.last)
			}
		}
	}
}

// catchUp sends what the client lacks: the update that thinning has kept back, a tally and a checkpoint. If it is
// urgent, it does not leave a name's rows to be stored in their time.
func (p *producer) catchUp(urgent bool) error {
	l := p.learner
	if p.behind = false; l == nil {
		return nil
	}
	var checkpoint *pb.Checkpoint
	var rows int64
	err := p.inTurn(func() (err error) {
		const perWeight = 900 * time.Nanosecond // so that checkpoints take a small share of the time
		if p.heldBack = p.heldBack && p.last.Updates == l.run.Updates(); p.heldBack {
			p.heldBack, err = p.events.Offer(p.ctx, &p.last)
		}
		tally := wire.TallyOf(&l.run.Tally)
		if err == nil {
			_, err = p.tallies.send(p.out, tally)
		}
		if rows = p.record.rows; l.hold == nil && err == nil && (urgent || rows > p.checkpointed) {
			p.delay = max(catchUpDelay, perWeight*time.Duration(linear.Hyperplanes(len(l.run.Classes))*l.run.Map.Len()))
			var result run.Result
			result, err = l.run.Result()
			checkpoint = l.job.Snapshot(result.Model, wire.ProgressOf(result)).Checkpoint()
			checkpoint.Rows = rows
		}
		err = cmp.Or(err, l.publish(urgent))
		p.behind = p.heldBack || p.tallies.owes(tally) || l.hold != nil && l.changed
		return err
	})
	if err == nil && l.hold != nil {
		checkpoint, err = p.stored(urgent, rows)
	}
	if err == nil && checkpoint != nil {
		p.checkpointed, err = checkpoint.GetRows(), stream.Send(p.out, &pb.Event{Kind: &pb.Event_Checkpoint{Checkpoint: checkpoint}})
	}
	p.behind = p.behind || p.checkpointed < rows
	return err
}

// stored returns a checkpoint of the producer's rows that are in the store, or nil if that would tell nothing new. So
// many have been learned.
func (p *producer) stored(urgent bool, learned int64) (*pb.Checkpoint, error) {
	hold := p.learner.hold
	// A producer with no id has no record in the store, so it can know only that all its rows are there.
	if urgent || p.record.id == "" && learned > p.checkpointed {
		if err := cmp.Or(p.inTurn(func() error { return p.learner.publish(true) }), hold.Save()); err != nil {
			return nil, err
		}
	}
	view, rows := hold.Saved(), learned
	if p.record.id != "" {
		rows = 0
	}
	for _, record := range view.Named.GetProducers() {
		if record.GetId() == p.record.id && record.GetAnonymous() == p.record.anonymous {
			rows = record.GetRows()
		}
	}
	if progress := view.Snapshot.Progress; urgent || rows > p.checkpointed {
		return &pb.Checkpoint{Rows: rows, Updates: progress.GetUpdates(), Tally: progress.GetTally()}, nil
	}
	return nil, nil
}

// finish sends the model, even after a failure, unless it is a name's and cannot be stored.
func (p *producer) finish(failure error) error {
	l := p.learner
	if l == nil {
		return failure
	} else if p.stop != nil {
		p.stop()
	}
	var result *pb.Result
	err := p.inTurn(func() error {
		learned, err := l.run.Result()
		if l.hold != nil { // Other producers may go on.
			learned.Model = learned.Model.Clone()
			learned.Running = learned.Running.Clone()
		}
		if err == nil {
			result = l.job.Result(learned)
		}
		return err
	})
	if p.events != nil {
		defer p.events.Close()
	}
	if err := cmp.Or(p.service.leave(l, p.record, failure), err); err != nil {
		return cmp.Or(failure, err)
	}
	if failure != nil {
		result.Stop = pb.Stop_STOP_FAILED
	}
	return cmp.Or(failure, p.events.Result(result))
}
