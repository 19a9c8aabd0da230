// Package wire turns requests into the engine's values, and its answers and faults into messages. It refuses all
// that is wrong or too large, so the engine can trust what it is given.
package wire

import (
	"cmp"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
)

// Checker checks the requests of one call.
type Checker struct {
	Lease *quota.Lease
	// These find uploads, which stay in memory until the call ends.
	UploadedSet   func(id string) (*data.Set, error)
	UploadedModel func(id string) (*Model, error)
	MaxRunTime    time.Duration // 0 is no limit
}

// dataset resolves the data set in a field of the request.
func (c Checker) dataset(field fault.Place, d *pb.Dataset) (*data.Set, error) {
	source, err := sourceOf(d, field)
	if err := cmp.Or(err, checkEnum(field+".label_case", d.GetLabelCase())); err != nil {
		return nil, err
	}
	if !inline(d) && len(d.GetFeatureNames()) > 0 {
		return nil, fault.Invalid(field+".feature_names", "the features of %s have their names already", string(source))
	}
	features, err := statedFeatures(d, field)
	if err != nil {
		return nil, err
	}
	if d.GetId() != "" {
		set, err := c.UploadedSet(d.GetId())
		return set, fault.At(source, err)
	}
	b := &SetBuilder{lease: c.Lease, place: source, expected: rowCount(d), names: d.GetFeatureNames()}
	if err := b.start(d, field, source, features); err != nil {
		return nil, err
	}
	if isSparse(d) {
		b.expectedValues = valueCount(d)
	}
	if inline(d) {
		err = b.eachRow(d, source, 0, b.add)
	} else {
		var rows []data.Row
		rows, b.names, err = data.Example(d.GetExample())
		b.expected = len(rows)
		for i := 0; i < len(rows) && err == nil; i++ {
			err = b.add(rows[i])
		}
	}
	if err != nil {
		return nil, fault.At(source, err)
	}
	return b.Finish()
}

// dropAbsentFeatures leaves a run's data only the features of the rows that are present.
func (c Checker) dropAbsentFeatures(spec *run.Spec) error {
	if !spec.Data.HasAbsentFeatures() {
		return nil
	}
	return c.Lease.ResizeValues("dataset", 0, len(spec.Data.X.Values()), func() { spec.Data = spec.Data.EmptyAbsent() })
}
