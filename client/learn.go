package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// LearnEvents learns online from the channel rows. It yields one Started, and then each update as it is made.
// Closing rows ends the run and yields the Result, which has the model. A bad row also ends it: the Result so far
// comes first, and then the error.
//
// A row must not change once it is sent. Nothing receives from rows after the sequence has ended, so the sender
// should also watch a context.
//
// The client keeps the rows since the last Checkpoint, about 64 MiB of them at most. After a lost server it sends them
// again, so each counts once, and the model has the bits of an undisturbed run. Under a Name, the updates that were
// stored and never received are reported as a Gap.
func (c *Client) LearnEvents(ctx context.Context, setup *pb.LearnSetup, rows <-chan *pb.Row) iter.Seq2[*pb.Event, error] {
	return c.learnEvents(ctx, setup, func(ctx context.Context) (*pb.Dataset, bool) {
		ready := readyRows(ctx, rows)
		return &pb.Dataset{Rows: ready}, ready != nil
	})
}

// LearnParts is like [Client.LearnEvents] for rows that come many at a time, as from [FromMatrix] or [FromCSR], which
// is much faster. A part may have any size, and must not change once it is sent. With a patience of zero the client keeps no
// rows, and is done with a part when it receives the next.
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
		if err := checkText(&pb.LearnRequest{Setup: setup}, 0); err != nil {
			return err
		}
		ctx := ctx
		l := &learning{setup: shallowCopy(setup), emit: withTraining(emit), rows: newBacklog(next, setup.GetFirstRow(), c.patience > 0)}
		if setup.GetName() != "" {
			l.setup.CallId = cmp.Or(setup.GetCallId(), rand.Text())
		}
		if setup.GetModel().GetId() == "" {
			ctx = atName(ctx, setup.GetName())
		}
		err := c.retry(ctx, l.attempt)
		if l.failed != nil {
			err = cmp.Or(l.emit(l.failed), err)
		}
		// If the first row was the bad one, the server knows only that it got none.
		if about := errorInfo(err).GetMetadata(); l.rows.refused != nil && (err == nil || about["field"] == "part" && about["row"] == "") {
			return l.rows.refused
		}
		return err
	})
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
			return ready
		}
	}
	return ready
}
