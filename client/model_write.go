package client

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/perceptron/perceptron/client/internal/numbers"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// compactJSON returns message with no spaces. protojson's own layout changes from build to build.
func compactJSON(message proto.Message) ([]byte, error) {
	text, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(message)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, text)
	return compact.Bytes(), err
}

// writeLargeModel writes the JSON form of model as it goes. protojson would hold all of the text at once.
func writeLargeModel(out io.Writer, model *pb.Model) error {
	w := modelWriter{out: bufio.NewWriterSize(out, 32<<10)}
	w.message(model.ProtoReflect())
	w.text("\n")
	return cmp.Or(w.err, w.out.Flush())
}

// modelWriter writes each Sparse itself, and leaves the fields around them to protojson.
type modelWriter struct {
	out *bufio.Writer
	err error
}

func (w *modelWriter) text(s string) { _, _ = w.out.WriteString(s) } // The buffer remembers a failure.

func (w *modelWriter) message(m protoreflect.Message) {
	if sparse, ok := m.Interface().(*pb.Sparse); ok {
		w.sparse(sparse)
		return
	}
	w.text("{")
	fields, comma := m.Descriptor().Fields(), ""
	for i := range fields.Len() {
		if field := fields.Get(i); m.Has(field) {
			w.text(comma)
			w.field(m, field)
			comma = ","
		}
	}
	w.text("}")
}

func (w *modelWriter) field(m protoreflect.Message, field protoreflect.FieldDescriptor) {
	value := m.Get(field)
	switch {
	case field.Message() == nil || field.Name() == "settings" || field.Name() == "encodings":
		alone := m.New()
		alone.Set(field, value)
		text, err := compactJSON(alone.Interface())
		if err != nil {
			w.err = err
			return
		}
		w.text(string(text[1 : len(text)-1]))
	case field.IsList():
		w.text(`"` + string(field.Name()) + `":[`)
		for i := range value.List().Len() {
			if i > 0 {
				w.text(",")
			}
			w.message(value.List().Get(i).Message())
		}
		w.text("]")
	default:
		w.text(`"` + string(field.Name()) + `":`)
		w.message(value.Message())
	}
}

func (w *modelWriter) sparse(s *pb.Sparse) {
	indices, values := s.GetIndices(), s.GetValues()
	if len(indices) != len(values) {
		w.err = fmt.Errorf("the model has %d indices for %d weights", len(indices), len(values))
		return
	}
	if bad := slices.IndexFunc(values, func(v float64) bool { return math.IsNaN(v - v) }); bad >= 0 {
		w.err = fmt.Errorf("the model has a weight of %v", values[bad])
		return
	}
	w.text(`{"indices":[`)
	w.nonZeros(values, func(text []byte, n int) []byte { return numbers.AppendInt(text, int64(indices[n])) })
	w.text(`],"values":[`)
	w.nonZeros(values, func(text []byte, n int) []byte { return numbers.AppendFloat(text, values[n]) })
	w.text("]}")
}

// nonZeros writes a number for each n at which values is not 0.
func (w *modelWriter) nonZeros(values []float64, appendAt func(text []byte, n int) []byte) {
	w.err = cmp.Or(w.err, numbers.WriteList(w.out, len(values), func(text []byte, n int) []byte {
		if isZero(values[n]) {
			return text
		}
		return appendAt(text, n)
	}))
}
