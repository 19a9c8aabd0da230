package client

import (
	"context"
	"sync"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// learning is a call of Learn, over all its attempts. It hands each event on once.
type learning struct {
	setup *pb.LearnSetup // for the next attempt, with the last checkpoint and update
	rows  *backlog
	emit  func(*pb.Event) error

	// What the caller has had: the classes, the row after the last prediction, and the rows of the last tally.
	classes   int
	predicted int64
	tallied   int64
	// failed is a result that an error follows. It is held back while another attempt may get further.
	failed *pb.Event
}

func (l *learning) attempt(ctx context.Context, a *attempts) (err error) {
	setup := shallowCopy(l.setup)
	setup.FirstRow, _ = l.rows.first()
	if checkpoint := setup.GetCheckpoint(); checkpoint != nil {
		a.deleteUploads(ctx) // They are of an earlier model.
		setup.Model, setup.Checkpoint = nil, shallowCopy(checkpoint)
		setup.Checkpoint.Model, err = a.stageModel(ctx, setup, checkpoint.GetModel())
	} else {
		setup.Model, err = a.stageModel(ctx, setup, setup.GetModel())
	}
	if err != nil {
		return err
	}
	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := a.rpc.Learn(ctx)
	if err != nil {
		return err
	}
	sender.Go(func() {
		// A send fails only with the stream, and then Recv says why.
		if call.Send(&pb.LearnRequest{Setup: setup}) == nil {
			_ = l.rows.send(ctx, call, setup.GetFirstRow())
		}
	})
	return receive(joinParts(call.Recv), isResult, func(events []*pb.Event) (err error) {
		for i := 0; i < len(events) && err == nil; i++ {
			err = l.take(events[i], a)
		}
		return err
	})
}

// take hands on an event, unless an earlier attempt has.
func (l *learning) take(event *pb.Event, a *attempts) error {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Started:
		if _, behind := l.rows.first(); !behind {
			a.waited = 0
		}
		return l.start(event, kind.Started)
	case *pb.Event_Update, *pb.Event_Snapshots:
		*l.setup.LastUpdate = event.LastUpdate(nil).GetUpdate()
	case *pb.Event_Prediction:
		if kind.Prediction.GetRow() < l.predicted {
			return nil
		}
		l.predicted = kind.Prediction.GetRow() + 1
	case *pb.Event_Tally:
		rows := kind.Tally.GetRows() + kind.Tally.GetUnlabelled() + kind.Tally.GetSkipped()
		if rows <= l.tallied {
			return nil
		}
		l.tallied = rows
	case *pb.Event_Checkpoint:
		if a.waited = 0; l.rows.keeps && kind.Checkpoint.GetTally() != nil {
			l.rows.trim(kind.Checkpoint.GetRows(), proto.Size(kind.Checkpoint))
			if l.setup.GetName() == "" {
				l.setup.Checkpoint = proto.CloneOf(kind.Checkpoint)
			}
		}
		if kind.Checkpoint.GetModel() != nil && kind.Checkpoint.GetUpdates() < l.setup.GetLastUpdate() {
			return nil
		}
	case *pb.Event_Result:
		if a.finished = kind.Result.GetStop() != pb.Stop_STOP_FAILED; !a.finished {
			l.failed = event
			return nil
		}
	}
	a.waited, l.failed = 0, nil
	return l.emit(event)
}

func (l *learning) start(event *pb.Event, started *pb.Started) error {
	last, stream := l.setup.GetLastUpdate(), l.setup.GetStream()
	// A thinned stream leaves updates out anyway.
	whole := stream == nil || (stream.Every == nil || stream.GetEvery() == 1) && stream.MaxEventsPerSecond == nil
	if l.classes > 0 && started.GetUpdates() > last && whole && l.setup.GetName() != "" && len(started.GetClasses()) == l.classes {
		gap := &pb.Gap{FirstUpdate: last + 1, LastUpdate: started.GetUpdates()}
		if err := l.emit(&pb.Event{Kind: &pb.Event_Gap{Gap: gap}}); err != nil {
			return err
		}
	}
	l.setup.LastUpdate, l.setup.Replace = new(max(last, started.GetUpdates())), false
	if len(started.GetClasses()) <= l.classes {
		return nil
	}
	l.classes, l.failed = len(started.GetClasses()), nil
	return l.emit(event)
}
