package report

import (
	"strconv"

	"github.com/dustin/go-humanize"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// openWidth is the width of a model whose Learn could not know how many features were to come.
const openWidth = 1 << 26

// features is what a model's features are called: by their names, or in a wide model by the numbers that a LIBSVM
// file gives them.
type features struct {
	names      []string // nil if the model is wide
	width      int32    // of a wide model; 0 if it is not known
	firstIndex int32
}

func featuresOf(source Source, started *pb.Started) features {
	return features{started.GetFeatureNames(), started.GetFeatures(), source.FirstIndex}
}

func (f features) wide() bool { return len(f.names) == 0 }

// name returns that of the feature at position j.
func (f features) name(j int32) string {
	if f.wide() {
		return strconv.FormatInt(int64(j)+int64(f.firstIndex), 10)
	}
	return f.names[j]
}

// equation writes "name = value" for the feature at position j.
func (f features) equation(j int32, value float64) string {
	return clipName(f.name(j)) + " = " + brief(value)
}

func (r *record) features(f features) {
	if f.wide() {
		r.int("first_index", int64(f.firstIndex))
	} else {
		r.nested("feature_names", f.names)
	}
}

func (s *summary) features(f features) {
	switch {
	case !f.wide():
		s.list("features", len(f.names), func(j int) string { return clipName(f.names[j]) })
	case f.width == 0 || f.width == openWidth:
		s.fact("features", "numbered from %d", f.firstIndex)
	default:
		s.fact("features", "%s, numbered from %d", humanize.Comma(int64(f.width)), f.firstIndex)
	}
}
