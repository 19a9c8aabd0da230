package wire

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/quota"
)

// SetBuilder gathers a data set, and leases its memory before taking it.
type SetBuilder struct {
	builder            data.Builder
	lease              *quota.Lease
	place              fault.Place // of the rows
	names              []string
	expected           int // rows; 0 if not known
	features, capacity int // of sparse rows, the features are those stated, or 0

	columns                               []data.Column // nil unless the set is a table
	sparse                                bool
	values, expectedValues, valueCapacity int // that sparse rows list
}

// NewUpload returns a builder for the parts of an upload.
func (c Checker) NewUpload() *SetBuilder { return &SetBuilder{lease: c.Lease, place: "part"} }

// AddPart takes the next part of an upload.
func (b *SetBuilder) AddPart(request *pb.UploadDatasetRequest, first bool) error {
	part := request.GetPart()
	if first {
		b.expected, b.expectedValues, b.names = int(request.GetTotalRows()), int(request.GetTotalValues()), part.GetFeatureNames()
	} else if len(part.GetFeatureNames()) > 0 {
		return fault.Invalid("part.feature_names", "only the first part may name the features")
	}
	if b.expected < 0 {
		return fault.Invalid("total_rows", "%d is negative", b.expected)
	}
	source, features, err := checkPart(part)
	switch {
	case err != nil:
	case b.expectedValues < 0 || first && b.expectedValues > 0 && !isSparse(part):
		err = fault.Invalid("total_values", "it is %d; it goes with sparse rows, and is not negative", b.expectedValues)
	case first:
		err = b.start(part, "part", source, features)
	case isTable(part) && b.columns == nil || len(part.GetRows()) > 0 && b.columns != nil:
		err = fault.Invalid(source, "the parts must all be tables, or none")
	case b.sparse && features != 0 && features != b.features:
		err = fault.Invalid("part.features", "it is %d, but the first part says otherwise", features)
	}
	if err != nil {
		return err
	}
	return b.eachRow(part, source, b.builder.Rows(), func(row data.Row) error { return fault.At(b.place, b.add(row)) })
}

func (b *SetBuilder) eachRow(d *pb.Dataset, source fault.Place, first int, visit func(data.Row) error) error {
	if b.columns != nil {
		return b.eachTableRow(d, source, first, visit)
	}
	return eachRow(d, source, first, visit)
}

// start takes the form of the rows from d, which is in a field, has them in source, and states so many features.
func (b *SetBuilder) start(d *pb.Dataset, field, source fault.Place, features int) error {
	if isTable(d) {
		return b.startTable(d, source)
	} else if !isSparse(d) {
		return nil
	}
	b.sparse, b.features = true, cmp.Or(features, len(b.names))
	b.builder.Sparse(b.features)
	return b.lease.CheckSparseFeatures(field+".features", b.features)
}

func (b *SetBuilder) add(r data.Row) error {
	const groupBytes = 96
	row, groups := b.builder.Rows(), b.builder.Groups()
	err := checkKind(r, b.sparse, row)
	if !b.sparse {
		b.features = cmp.Or(b.features, len(r.X))
	}
	switch {
	case err != nil:
	case !b.sparse && b.features == 0:
		err = fault.InvalidRow(row, "x is empty; a row needs at least one feature")
	case !b.sparse && len(r.X) != b.features:
		err = fault.InvalidRow(row, "x has length %d, but row 0 has length %d", len(r.X), b.features)
	case row == b.capacity:
		err = b.grow()
	}
	if b.values += len(r.Indices); err == nil && b.values > b.valueCapacity {
		err = b.growValues()
	}
	if err != nil {
		return err
	}
	if err := b.builder.Add(r); err != nil || b.builder.Groups() == groups {
		return err
	}
	return b.lease.Take(b.place, float64(groupBytes+len(r.Group.Text)))
}

// grown returns room for at least so many things, of which at most so many are allowed.
func grown(needed, expected, most int) int {
	if needed <= expected {
		return expected
	}
	return max(needed, min(needed+needed/4+64, most))
}

func (b *SetBuilder) grow() error {
	const rowBytes = 32 // beside the features
	features := b.features
	if b.sparse {
		features = 1 // A row's start takes as much.
	}
	capacity := grown(b.capacity+1, b.expected, b.lease.MostRows(features))
	if err := b.lease.TakeMatrix(b.place, capacity, features); err != nil {
		return fault.Change(err, func(f *fault.Error) {
			if b.expected == 0 && b.capacity > 0 {
				f.Advice = "an upload that sets total_rows needs no room to grow"
			}
		})
	}
	if err := b.lease.Take(b.place, rowBytes*float64(capacity)); err != nil {
		return err
	}
	b.builder.Reserve(capacity, features)
	b.lease.Return(int64(b.capacity) * int64(8*features+rowBytes))
	b.capacity = capacity
	return nil
}

func (b *SetBuilder) growValues() error {
	capacity := grown(b.values, b.expectedValues, b.lease.MostValues())
	return b.lease.ResizeValues(b.place, b.valueCapacity, capacity, func() {
		b.builder.ReserveValues(capacity)
		b.valueCapacity = capacity
	})
}

// Finish returns the set.
func (b *SetBuilder) Finish() (*data.Set, error) {
	switch rows := b.builder.Rows(); {
	case b.expected != 0 && b.expected != rows:
		return nil, fault.Invalid("total_rows", "%d rows were announced, but %d arrived", b.expected, rows)
	case b.expectedValues != 0 && b.expectedValues != b.values:
		return nil, fault.Invalid("total_values", "%d values were announced, but %d arrived", b.expectedValues, b.values)
	case rows == 0:
		return nil, fault.Invalid(b.place, "there are no rows")
	}
	set, err := b.builder.Finish(b.names)
	if err != nil {
		return nil, fault.At("dataset.feature_names", err)
	}
	set.Unlabelled = fault.At(b.place, set.Unlabelled)
	size := 4 * len(set.Indices)
	for _, name := range slices.Concat(set.FeatureNames, set.Classes) {
		size += len(name) + 32
	}
	return set, b.lease.Take(b.place, float64(size))
}
