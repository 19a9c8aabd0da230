package report

import (
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/client"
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
	hashed     func(j int) string // names the features of a table that Learn has hashed; otherwise nil
	columns    []*pb.ColumnReport // nil unless the rows are a table
}

func featuresOf(source Source, started *pb.Started) features {
	f := features{names: started.GetFeatureNames(), width: started.GetFeatures(), firstIndex: source.FirstIndex, columns: started.GetColumns()}
	return f.encoded(started.GetInputNames(), started.GetEncodings())
}

// encoded gives names to wide features that are made of the columns of a table.
func (f features) encoded(columns []string, encodings []*pb.Encoding) features {
	if !f.wide() || encodings == nil {
		return f
	}
	name := client.FeatureNamer(columns, encodings)
	if slices.ContainsFunc(encodings, func(e *pb.Encoding) bool { return e.GetBuckets() > 0 }) {
		f.hashed = name
		return f
	}
	for _, e := range encodings {
		for range e.Width() {
			f.names = append(f.names, name(len(f.names)))
		}
	}
	return f
}

// after returns the features with what a run has found out about them by its end.
func (f features) after(result *pb.Result) features {
	if result.GetColumns() != nil {
		f.columns = result.GetColumns()
	}
	return f.encoded(result.GetModel().GetFeatureNames(), result.GetModel().GetEncodings())
}

func (f features) wide() bool { return len(f.names) == 0 }

// name returns that of the feature at position j.
func (f features) name(j int32) string {
	if f.hashed != nil {
		return f.hashed(int(j))
	} else if f.wide() {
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
	r.columns(f.columns)
}

func (r *record) bumps(radial *pb.Radial, names []string) {
	if radial != nil {
		r.int("radial", int64(len(names)))
		r.float("radial_width", radial.GetWidth())
	}
}

func (s *summary) features(f features) {
	switch {
	case f.columns != nil:
		s.columns(f.columns, f.hashed != nil)
	case !f.wide():
		s.list("features", len(f.names), func(j int) string { return clipName(f.names[j]) })
	case f.width == 0 || f.width == openWidth:
		s.fact("features", "numbered from %d", f.firstIndex)
	default:
		s.fact("features", "%s, numbered from %d", humanize.Comma(int64(f.width)), f.firstIndex)
	}
}
