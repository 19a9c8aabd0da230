package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	// partBytes leaves room, under gRPC's 4 MiB, for names and settings.
	partBytes     = 1 << 20
	deleteTimeout = 5 * time.Second
)

// Upload stores data on the server, and returns a data set that refers to it.
// Use it to send large data once for several calls, and then call
// [Client.Delete].
func (c *Client) Upload(ctx context.Context, data *pb.Dataset) (*pb.Dataset, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := c.rpc.UploadDataset(ctx)
	if err != nil {
		return nil, err
	}
	first := true
	for part := range parts(data) {
		request := &pb.UploadDatasetRequest{Part: part}
		if first {
			part.FeatureNames, request.TotalRows = data.GetFeatureNames(), int64(rowCount(data))
			first = false
		}
		if err := call.Send(request); errors.Is(err, io.EOF) {
			break // The server has refused, and CloseAndRecv says why.
		} else if err != nil {
			return nil, err
		}
	}
	response, err := call.CloseAndRecv()
	if err != nil {
		return nil, err
	}
	return &pb.Dataset{Id: response.GetId(), Positive: data.GetPositive()}, nil
}

// Delete makes the server forget a data set that [Client.Upload] returned.
func (c *Client) Delete(ctx context.Context, uploaded *pb.Dataset) error {
	_, err := c.rpc.DeleteDataset(ctx, &pb.DeleteDatasetRequest{Id: uploaded.GetId()})
	return err
}

// stage returns data in a form that fits one message, and a function to call
// once the server has no more need of it.
func (c *Client) stage(ctx context.Context, data *pb.Dataset) (staged *pb.Dataset, release func(), err error) {
	if rowCount(data) == 0 || proto.Size(data) <= partBytes {
		return data, func() {}, nil
	}
	if staged, err = c.Upload(ctx, data); err != nil {
		return nil, nil, err
	}
	return staged, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
		defer cancel()
		_ = c.Delete(ctx, staged) // A failure here must not cost the caller the answer.
	}, nil
}

func rowCount(data *pb.Dataset) int {
	return len(data.GetRows()) + len(data.GetPacked().GetY())/8
}

// parts splits data into new messages of whole rows, which share its memory.
// Whatever is wrong with data stays wrong in some part, for the server to name.
func parts(data *pb.Dataset) iter.Seq[*pb.Dataset] {
	return func(yield func(*pb.Dataset) bool) {
		rest := &pb.Dataset{Example: data.GetExample(), Id: data.GetId(), Rows: data.GetRows()}
		if p := data.GetPacked(); p != nil {
			rest.Packed = &pb.Packed{Features: p.GetFeatures(), X: p.GetX(), Y: p.GetY(), Labels: p.GetLabels()}
		}
		for more := true; more; more = len(rest.Rows) > 0 || len(rest.GetPacked().GetX()) > 0 {
			part := &pb.Dataset{Example: rest.Example, Id: rest.Id, Rows: cutRows(rest), Packed: cutPacked(rest.Packed)}
			if !yield(part) {
				return
			}
		}
	}
}

func cutRows(rest *pb.Dataset) []*pb.Row {
	n := 0
	for size := 0; n < len(rest.Rows) && size < partBytes; n++ {
		const framing = 4
		size += proto.Size(rest.Rows[n]) + framing
	}
	rows := rest.Rows[:n]
	rest.Rows = rest.Rows[n:]
	return rows
}

func cutPacked(rest *pb.Packed) *pb.Packed {
	if rest == nil {
		return nil
	}
	rowBytes := 8 * max(1, int(rest.Features))
	rows := max(1, partBytes/(rowBytes+8))
	x, y := min(rows*rowBytes, len(rest.X)), min(rows*8, len(rest.Y))
	part := &pb.Packed{Features: rest.Features, X: rest.X[:x], Y: rest.Y[:y], Labels: rest.Labels}
	rest.X, rest.Y = rest.X[x:], rest.Y[y:]
	return part
}
