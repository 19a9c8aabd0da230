package client

import (
	"context"
	"errors"
	"io"
	"iter"
	"math"

	"google.golang.org/protobuf/proto"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// partBytes leaves room, under gRPC's 4 MiB, for names, a model and a test set.
const partBytes = 512 << 10

// Upload stores data on the server, and returns a data set that refers to it.
// Use it to send large data once for several calls, and call [Client.Delete] after the last.
func (c *Client) Upload(ctx context.Context, data *pb.Dataset) (*pb.Dataset, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := c.rpc.UploadDataset(ctx)
	if err != nil {
		return nil, err
	}
	sent, total := 0, rowCount(data)
	for part := range parts(data, math.MaxInt32) {
		request := &pb.UploadDatasetRequest{Part: part}
		if sent == 0 {
			part.FeatureNames, request.TotalRows = data.GetFeatureNames(), int64(total)
		}
		if err := call.Send(request); errors.Is(err, io.EOF) {
			break // The server has refused, and CloseAndRecv says why.
		} else if err != nil {
			return nil, err
		}
		sent += rowCount(part)
		c.onUpload(sent, total)
	}
	response, err := call.CloseAndRecv()
	if err != nil {
		return nil, err
	}
	return &pb.Dataset{Id: response.GetId(), Positive: data.GetPositive(), LabelCase: data.GetLabelCase()}, nil
}

// Delete makes the server forget uploaded, a data set that [Client.Upload] returned.
func (c *Client) Delete(ctx context.Context, uploaded *pb.Dataset) error {
	_, err := c.rpc.DeleteDataset(ctx, &pb.DeleteDatasetRequest{Id: uploaded.GetId()})
	return err
}

func rowCount(data *pb.Dataset) int {
	return len(data.GetRows()) + len(data.GetPacked().GetX())/8/max(1, int(data.GetPacked().GetFeatures()))
}

// parts splits data into new messages that share its memory, each with no more rows than most.
// Whatever is wrong with data stays wrong in some part, for the server to name.
func parts(data *pb.Dataset, most int) iter.Seq[*pb.Dataset] {
	return func(yield func(*pb.Dataset) bool) {
		rest := &pb.Dataset{Example: data.GetExample(), Id: data.GetId(), Rows: data.GetRows()}
		if data.GetPacked() != nil {
			rest.Packed = shallowCopy(data.GetPacked())
		}
		for more := true; more; more = len(rest.Rows) > 0 || len(rest.GetPacked().GetX()) > 0 {
			rows, packed := cutRows(rest, most), cutPacked(rest.Packed, most)
			if !yield(&pb.Dataset{Example: rest.Example, Id: rest.Id, Rows: rows, Packed: packed}) {
				return
			}
		}
	}
}

func cutRows(rest *pb.Dataset, most int) []*pb.Row {
	n := 0
	for size := 0; n < min(len(rest.Rows), most) && size < partBytes; n++ {
		const framing = 4
		size += proto.Size(rest.Rows[n]) + framing
	}
	rows := rest.Rows[:n]
	rest.Rows = rest.Rows[n:]
	return rows
}

func cutPacked(rest *pb.Packed, most int) *pb.Packed {
	if rest == nil {
		return nil
	}
	rowBytes := 8 * max(1, int(rest.Features))
	rows := min(max(1, partBytes/(rowBytes+24)), most)
	last := rows*rowBytes >= len(rest.X)
	cut := func(from *[]byte, size int) []byte {
		if last || size > len(*from) {
			size = len(*from)
		}
		part := (*from)[:size]
		*from = (*from)[size:]
		return part
	}
	return &pb.Packed{
		Features: rest.Features, Labels: rest.Labels,
		X: cut(&rest.X, rows*rowBytes), Y: cut(&rest.Y, rows*8),
		Groups: cut(&rest.Groups, rows*8), Weights: cut(&rest.Weights, rows*8),
	}
}
