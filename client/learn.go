package client

import (
	"context"
	"iter"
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
	return sequence(func(emit func(*pb.Event) error) error {
		emit = withTraining(emit)
		if err := checkText(&pb.LearnRequest{Setup: setup}, 0); err != nil {
			return err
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
			if call.Send(&pb.LearnRequest{Setup: setup}) == nil && sendRows(ctx, call, rows, badRow) == nil {
				_ = call.CloseSend()
			}
		})
		err = receive(call.Recv, isResult, func(events []*pb.Event) (err error) {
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

// sendRows sends rows to their end, or up to one that cannot be encoded, whose refusal it puts in badRow. To send that
// row would break the stream, and lose the result.
func sendRows(ctx context.Context, call pb.PerceptronService_LearnClient, rows <-chan *pb.Row, badRow chan<- error) error {
	sent := 0
	for part := nextPart(ctx, rows); part != nil; part = nextPart(ctx, rows) {
		bad := slices.IndexFunc(part, hasBadText)
		if bad >= 0 {
			badRow <- checkText(&pb.LearnRequest{Part: &pb.Dataset{Rows: part}}, sent)
			part = part[:bad]
		}
		if len(part) > 0 {
			if err := call.Send(&pb.LearnRequest{Part: &pb.Dataset{Rows: part}}); err != nil {
				return err
			}
		}
		if bad >= 0 {
			break
		}
		sent += len(part)
	}
	return ctx.Err()
}

// Learn learns online until the channel rows is closed, and returns the result. It ignores setup.Stream and asks for
// no updates. After a bad row it returns both the result so far and the error.
func (c *Client) Learn(ctx context.Context, setup *pb.LearnSetup, rows <-chan *pb.Row) (*pb.Result, error) {
	quiet := shallowCopy(setup)
	quiet.Stream = silence()
	return resultOf(c.LearnEvents(ctx, quiet, rows))
}

// nextPart waits for a row, and takes with it those that are ready. It returns nil at the end.
func nextPart(ctx context.Context, rows <-chan *pb.Row) (part []*pb.Row) {
	for size := 0; size < partBytes && (part == nil || len(rows) > 0); {
		select {
		case row, open := <-rows:
			if !open {
				return part
			}
			part, size = append(part, row), size+8*len(row.GetX())+len(row.GetLabel())+len(row.GetGroup())+32
		case <-ctx.Done():
			return nil
		}
	}
	return part
}
