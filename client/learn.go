package client

import (
	"context"
	"iter"
	"math"
	"slices"
	"sync"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// LearnEvents learns online from the channel rows. It yields one Started, and then each update as it is made.
// Closing rows ends the run and yields the Result, which has the model. A bad row also ends it: the Result so far
// comes first, and then the error.
//
// A row must not change once it is sent. Nothing receives from rows after the sequence has ended, so the sender
// should also watch a context.
//
// A lost stream is not resumed. To continue, start a new one from [Latest.Model].
func (c *Client) LearnEvents(ctx context.Context, setup *pb.LearnSetup, rows <-chan *pb.Row) iter.Seq2[*pb.Event, error] {
	return c.learnEvents(ctx, setup, func(ctx context.Context) (*pb.Dataset, bool) {
		ready := readyRows(ctx, rows)
		return &pb.Dataset{Rows: ready}, ready != nil
	})
}

// LearnParts is like [Client.LearnEvents] for rows that come many at a time, as from [FromMatrix] or [FromCSR], which
// is much faster. A part may have any size, and must not change once it is sent.
func (c *Client) LearnParts(ctx context.Context, setup *pb.LearnSetup, parts <-chan *pb.Dataset) iter.Seq2[*pb.Event, error] {
	return c.learnEvents(ctx, setup, func(ctx context.Context) (*pb.Dataset, bool) {
		select {
		case part, open := <-parts:
			return part, open
		case <-ctx.Done():
			return nil, false
		}
	})
}

// rowSource waits for the next rows. It returns false at their end, or when ctx is done.
type rowSource func(ctx context.Context) (*pb.Dataset, bool)

func (c *Client) learnEvents(ctx context.Context, setup *pb.LearnSetup, next rowSource) iter.Seq2[*pb.Event, error] {
	return sequence(func(emit func(*pb.Event) error) error {
		emit = withTraining(emit)
		if err := checkText(&pb.LearnRequest{Setup: setup}, 0); err != nil {
			return err
		}
		staged := staging{Client: c}
		defer staged.deleteUploads(ctx)
		model, err := staged.stageModel(ctx, setup, setup.GetModel())
		if err != nil {
			return err
		}
		setup := setup
		if model != setup.GetModel() {
			setup = shallowCopy(setup)
			setup.Model = model
		}
		var sender sync.WaitGroup
		defer sender.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		call, err := c.rpc.Learn(ctx)
		if err != nil {
			return err
		}
		badRow := make(chan error, 1)
		sender.Go(func() {
			// A send fails only with the stream, and then Recv says why.
			if call.Send(&pb.LearnRequest{Setup: setup}) == nil && sendRows(ctx, call, next, badRow) == nil {
				_ = call.CloseSend()
			}
		})
		err = receive(joinParts(call.Recv), isResult, func(events []*pb.Event) (err error) {
			for i := 0; i < len(events) && err == nil; i++ {
				err = emit(events[i])
			}
			return err
		})
		// If the first row was the bad one, the server knows only that it got none.
		about := errorInfo(err).GetMetadata()
		if len(badRow) > 0 && (err == nil || about["field"] == "part" && about["row"] == "") {
			return <-badRow
		}
		return err
	})
}

// sendRows sends rows to their end, or up to one that cannot be sent, whose refusal it puts in badRow. To send that
// row would break the stream, and lose the result.
func sendRows(ctx context.Context, call pb.PerceptronService_LearnClient, next rowSource, badRow chan<- error) error {
	sent := 0
	for data, more := next(ctx); more; data, more = next(ctx) {
		names := data.GetFeatureNames()
		for part := range parts(data, math.MaxInt32) {
			part.FeatureNames, part.Positive, part.LabelCase = names, data.GetPositive(), data.GetLabelCase()
			names = nil
			good, refused := sendable(part, sent)
			if refused != nil {
				badRow <- refused
			}
			if good != nil {
				if err := call.Send(&pb.LearnRequest{Part: good}); err != nil {
					return err
				}
			}
			if refused != nil {
				return ctx.Err()
			}
			sent += rowCount(part)
		}
	}
	return ctx.Err()
}

// sendable returns the rows of part that come before the first that cannot be sent, or nil if there are none, and the
// refusal of that row. The rows count from firstRow.
func sendable(part *pb.Dataset, firstRow int) (*pb.Dataset, error) {
	if err := checkSize(part, "part", firstRow); err != nil {
		return nil, err
	}
	bad := slices.IndexFunc(part.GetRows(), hasBadText)
	if bad < 0 && len(part.GetRows()) > 0 {
		return part, nil
	}
	err := checkText(&pb.LearnRequest{Part: part}, firstRow)
	switch {
	case err == nil:
		return part, nil
	case bad > 0:
		part.Rows = part.Rows[:bad]
		return part, err
	}
	return nil, err
}

// Learn learns online until the channel rows is closed, and returns the result. It ignores setup.Stream and asks for
// no updates. After a bad row it returns both the result so far and the error.
func (c *Client) Learn(ctx context.Context, setup *pb.LearnSetup, rows <-chan *pb.Row) (*pb.Result, error) {
	quiet := shallowCopy(setup)
	quiet.Stream = silence()
	return resultOf(c.LearnEvents(ctx, quiet, rows))
}

// readyRows waits for a row, and takes with it those that are ready, up to about a part. It returns nil at the end.
func readyRows(ctx context.Context, rows <-chan *pb.Row) (ready []*pb.Row) {
	for size := 0; size < partBytes && (ready == nil || len(rows) > 0); {
		select {
		case row, open := <-rows:
			if !open {
				return ready
			}
			ready, size = append(ready, row), size+rowBytes(row)
		case <-ctx.Done():
			return nil
		}
	}
	return ready
}
