package wire

import (
	"slices"

	"github.com/perceptron/perceptron/internal/cell"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// checkEncodings returns the encoder of a model, or nil if it has none.
func (c Checker) checkEncodings(m *pb.Model) (*feature.Encoder, error) {
	const field = "model.encodings"
	given, names := m.GetEncodings(), m.GetFeatureNames()
	switch {
	case len(given) == 0:
		return nil, nil
	case len(given) != len(names):
		return nil, fault.Invalid(field, "there are %d, for %d columns", len(given), len(names))
	case m.GetVersion() < m.OldestVersion():
		return nil, fault.Invalid("model.version", "it is %d, but the model takes %d", m.GetVersion(), m.OldestVersion())
	}
	columns, width, size := make([]feature.Encoding, len(given)), 0, 0
	for j, e := range given {
		kind := cell.Kind(e.GetKind())
		isValue := kind == cell.Numbers || kind == cell.Times
		switch {
		case kind < cell.Numbers || kind > cell.Times || !linear.Finite(e.GetMedian()):
			return nil, fault.Invalid(field, "entry %d needs one of the first four kinds, and a finite median", j)
		case e.GetBuckets() < 0 || isValue && (len(e.GetVocabulary()) > 0 || e.GetBuckets() > 0) || kind == cell.Words && e.GetGaps():
			return nil, fault.Invalid(field, "entry %d has a field that does not go with its kind", j)
		}
		if err := checkEnum(field, e.GetDateOrder()); err != nil {
			return nil, err
		}
		columns[j] = feature.Encoding{
			Name: names[j], Kind: kind, Median: e.GetMedian(), Order: cell.DateOrder(e.GetDateOrder()),
			Gaps: e.GetGaps(), Values: e.GetVocabulary(), Buckets: int(e.GetBuckets()),
		}
		if width += min(e.Width(), data.MaxSparseFeatures+1); width > data.MaxSparseFeatures {
			return nil, fault.TooLarge(field, "they make more than %d features", data.MaxSparseFeatures)
		}
		for _, value := range e.GetVocabulary() {
			size += 192 + 2*len(value)
		}
	}
	if width == 0 {
		return nil, fault.Invalid(field, "they make no feature")
	}
	return feature.NewEncoder(columns), c.Lease.Take("model", float64(size))
}

// inputsOfEncoder returns the features that an encoder makes, as [run.NewMap] takes them. Of hashed ones it lists none.
func inputsOfEncoder(e *feature.Encoder) feature.Map {
	if names := e.Names(); names != nil {
		return feature.Map{Inputs: names}
	} else if e.Hashed() {
		return feature.Map{Features: e.Width()}
	}
	return feature.Map{Features: e.Width(), Indices: linear.InOrder(e.Width())}
}

// encodingsOf takes an encoder that may be nil.
func encodingsOf(e *feature.Encoder) (encodings []*pb.Encoding) {
	if e == nil {
		return nil
	}
	for _, c := range e.Columns {
		encoding := &pb.Encoding{
			Kind: pb.ColumnKind(c.Kind), Median: c.Median, Gaps: c.Gaps, Vocabulary: c.Values,
			DateOrder: pb.DateOrder(c.Order), Buckets: int32(c.Buckets),
		}
		for i := 0; c.Buckets > 0 && i < len(c.Values); i++ {
			encoding.VocabularyBuckets = append(encoding.VocabularyBuckets, c.Bucket(c.Values[i]))
		}
		encodings = append(encodings, encoding)
	}
	return encodings
}

// reportsOf returns none if all the columns are numbers without gaps.
func reportsOf(reports []feature.Report) (messages []*pb.ColumnReport) {
	if !slices.ContainsFunc(reports, func(r feature.Report) bool { return r.Kind != cell.Numbers || r.Features > 1 || r.Gaps > 0 }) {
		return nil
	}
	for _, r := range reports {
		messages = append(messages, &pb.ColumnReport{
			Name: r.Name, Kind: pb.ColumnKind(r.Kind), Features: int32(r.Features), Gaps: r.Gaps, Unseen: r.Unseen, Merged: r.Merged,
		})
	}
	return messages
}
