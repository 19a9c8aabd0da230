package wire

import (
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// A hyperplane is a message with weights, whole or sparse.
type hyperplane interface {
	GetWeights() []float64
	GetSparse() *pb.Sparse
	GetBias() float64
}

func vectorOf(s *pb.Sparse) linear.Vector {
	if s.GetIndices() == nil {
		return linear.Vector{Indices: []int32{}, Values: s.GetValues()}
	}
	return linear.Vector{Indices: s.GetIndices(), Values: s.GetValues()}
}

// checkSparse returns the weights that a field lists, in order.
func checkSparse(field fault.Place, s *pb.Sparse, features int) (linear.Vector, error) {
	v, err := data.CheckSparse(vectorOf(s), features, fault.NoRow)
	if err != nil {
		return v, fault.At(field, err)
	}
	return v, checkWeights(field, v.Values, len(v.Values))
}

// checkHyperplane returns a weight for each of a map's features. Those of a wide map must include all that h lists.
func checkHyperplane(field fault.Place, h hyperplane, m *feature.Map) (linear.Hyperplane, error) {
	checked := linear.Hyperplane{W: h.GetWeights(), B: h.GetBias()}
	switch {
	case !linear.Finite(checked.B):
		return checked, fault.Invalid(field, "the bias is missing or not finite")
	case len(checked.W) > 0 && (h.GetSparse() != nil || m.Wide()):
		return checked, fault.Invalid(field, "set only one of weights and sparse, and in a wide model only sparse")
	case h.GetSparse() == nil && !m.Wide():
		return checked, checkWeights(field, checked.W, m.Len())
	}
	v, err := checkSparse(field, h.GetSparse(), max(m.Features, m.Len()))
	if err != nil {
		return checked, err
	}
	if m.Wide() {
		v.Indices = feature.Positions(v.Indices, m.Indices)
	}
	checked.W = v.Dense(nil, m.Len())
	return checked, nil
}

// form is how the messages about a model carry its weights.
type form struct {
	run.Schema
	large bool
}

func formOf(s run.Schema) form { return form{s, s.Large()} }

// of returns weights whole, sharing their memory, or else those that are not 0.
func (f form) of(w []float64) ([]float64, *pb.Sparse) {
	if !f.large {
		return w, nil
	}
	count := 0
	for _, v := range w {
		count += int(min(linear.Magnitude(v), 1))
	}
	// Writing every weight, and stepping past only those that count, spares a branch that cannot be predicted.
	indices, values := linear.Allocate[int32](count), linear.Allocate[float64](count)
	for j, n := 0, 0; n < count; j++ {
		indices[n], values[n] = f.index(j), w[j]
		n += int(min(linear.Magnitude(w[j]), 1))
	}
	return nil, &pb.Sparse{Indices: indices, Values: values}
}

// index returns the feature that a weight is for.
func (f form) index(j int) int32 {
	if f.Map.Wide() {
		return f.Map.Indices[j]
	}
	return int32(j)
}

func (f form) hyperplane(h linear.Hyperplane) *pb.Hyperplane {
	message := &pb.Hyperplane{Bias: h.B}
	message.Weights, message.Sparse = f.of(h.W)
	return message
}

// weights returns the fields that carry c: the first three with two classes, and otherwise the last.
func (f form) weights(c linear.Classifier) (whole []float64, sparse *pb.Sparse, bias *float64, byClass []*pb.ClassWeights) {
	if len(c) == 1 {
		whole, sparse = f.of(c[0].W)
		return whole, sparse, &c[0].B, nil
	}
	for k := range c {
		byClass = append(byClass, f.class(c, k))
	}
	return nil, nil, nil, byClass
}

func (f form) class(c linear.Classifier, k int) *pb.ClassWeights {
	class := &pb.ClassWeights{Label: f.Classes[k], Bias: &c[k].B}
	class.Weights, class.Sparse = f.of(c[k].W)
	return class
}
