// Package wire turns requests into the engine's values, and its answers and faults into messages. It refuses all
// that is wrong or too large, so the engine can trust what it is given.
package wire

import (
	"cmp"
	"slices"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
)

// Checker checks the requests of one call.
type Checker struct {
	Lease      *quota.Lease
	Upload     func(id string) (*data.Set, error) // which stays in memory until the call ends
	MaxRunTime time.Duration                      // 0 is no limit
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
	if d.GetId() != "" {
		set, err := c.Upload(d.GetId())
		return set, fault.At(source, err)
	}
	b := &SetBuilder{lease: c.Lease, place: source, expected: rowCount(d), names: d.GetFeatureNames()}
	if inline(d) {
		err = eachRow(d, source, 0, b.add)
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

// SetBuilder gathers a data set, and leases its memory before taking it.
type SetBuilder struct {
	builder            data.Builder
	lease              *quota.Lease
	place              fault.Place // of the rows
	names              []string
	expected           int // rows; 0 if not known
	features, capacity int
}

// NewUpload returns a builder for the parts of an upload.
func (c Checker) NewUpload() *SetBuilder { return &SetBuilder{lease: c.Lease, place: "part"} }

// AddPart takes the next part of an upload.
func (b *SetBuilder) AddPart(request *pb.UploadDatasetRequest, first bool) error {
	part := request.GetPart()
	if first {
		b.expected, b.names = int(request.GetTotalRows()), part.GetFeatureNames()
	} else if len(part.GetFeatureNames()) > 0 {
		return fault.Invalid("part.feature_names", "only the first part may name the features")
	}
	if b.expected < 0 {
		return fault.Invalid("total_rows", "%d is negative", b.expected)
	}
	source, err := checkPart(part)
	if err != nil {
		return err
	}
	return eachRow(part, source, b.builder.Rows(), func(row data.Row) error { return fault.At(b.place, b.add(row)) })
}

func (b *SetBuilder) add(r data.Row) error {
	const groupBytes = 96
	row, groups := b.builder.Rows(), b.builder.Groups()
	b.features = cmp.Or(b.features, len(r.X))
	switch {
	case b.features == 0:
		return fault.InvalidRow(row, "x is empty; a row needs at least one feature")
	case len(r.X) != b.features:
		return fault.InvalidRow(row, "x has length %d, but row 0 has length %d", len(r.X), b.features)
	case row == b.capacity:
		if err := b.grow(); err != nil {
			return err
		}
	}
	if err := b.builder.Add(r); err != nil || b.builder.Groups() == groups {
		return err
	}
	return b.lease.Take(b.place, float64(groupBytes+len(r.Group.Text)))
}

func (b *SetBuilder) grow() error {
	const rowBytes = 24 // beside the features
	capacity := max(b.expected, b.capacity+1, min(b.capacity+b.capacity/4+64, b.lease.MostRows(b.features)))
	if err := b.lease.TakeMatrix(b.place, capacity, b.features); err != nil {
		return fault.Change(err, func(f *fault.Error) {
			if b.expected == 0 && b.capacity > 0 {
				f.Advice = "an upload that sets total_rows needs no room to grow"
			}
		})
	}
	if err := b.lease.Take(b.place, rowBytes*float64(capacity)); err != nil {
		return err
	}
	b.builder.Reserve(capacity, b.features)
	b.lease.Return(int64(b.capacity) * int64(8*b.features+rowBytes))
	b.capacity = capacity
	return nil
}

// Finish returns the set.
func (b *SetBuilder) Finish() (*data.Set, error) {
	switch rows := b.builder.Rows(); {
	case b.expected != 0 && b.expected != rows:
		return nil, fault.Invalid("total_rows", "%d rows were announced, but %d arrived", b.expected, rows)
	case rows == 0:
		return nil, fault.Invalid(b.place, "there are no rows")
	}
	set, err := b.builder.Finish(b.names)
	if err != nil {
		return nil, fault.At("dataset.feature_names", err)
	}
	set.Unlabelled = fault.At(b.place, set.Unlabelled)
	size := 0
	for _, name := range slices.Concat(set.FeatureNames, set.Classes) {
		size += len(name) + 32
	}
	return set, b.lease.Take(b.place, float64(size))
}
