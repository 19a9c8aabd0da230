package wire

import (
	"google.golang.org/protobuf/proto"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// ModelBuilder gathers the parts of a model, and leases its memory before taking it.
type ModelBuilder struct {
	checker Checker
	encoded []byte
	total   int64
}

// NewModelUpload returns an empty builder.
func (c Checker) NewModelUpload() *ModelBuilder { return &ModelBuilder{checker: c} }

// AddPart takes the next part of an upload.
func (b *ModelBuilder) AddPart(request *pb.UploadModelRequest, first bool) error {
	if first {
		b.total = request.GetTotalBytes()
		if err := checkAtLeast("total_bytes", &b.total, 1); err != nil {
			return err
		}
		if err := b.checker.Lease.Take("total_bytes", float64(b.total)); err != nil {
			return err
		}
		b.encoded = make([]byte, 0, b.total)
	}
	if int64(len(b.encoded)+len(request.GetPart())) > b.total {
		return fault.Invalid("total_bytes", "%d bytes were announced, but more arrived", b.total)
	}
	b.encoded = append(b.encoded, request.GetPart()...)
	return nil
}

// Finish returns the model, and keeps on lease only its memory.
func (b *ModelBuilder) Finish() (*Model, error) {
	if b.total == 0 || int64(len(b.encoded)) != b.total {
		return nil, fault.Invalid("total_bytes", "%d bytes were announced, and %d arrived", b.total, len(b.encoded))
	}
	m, lease := &pb.Model{}, b.checker.Lease
	structure, err := Inspect(b.encoded, m.ProtoReflect().Descriptor())
	numbers := 2 * b.total // An index takes more room in memory than on the wire.
	if err == nil {
		err = lease.Take("part", float64(numbers+int64(structure)))
	}
	if err != nil {
		return nil, err
	}
	if err := proto.Unmarshal(b.encoded, m); err != nil {
		return nil, fault.Invalid("part", "the model cannot be decoded: %v", err)
	} else if m.GetId() != "" {
		return nil, fault.Invalid("model.id", "an upload carries the model itself")
	}
	b.encoded = nil
	lease.Return(b.total)
	model, err := b.checker.model(m, true)
	lease.Return(max(0, numbers-2*data.MaxNameBytes)) // The names are kept.
	return model, err
}
