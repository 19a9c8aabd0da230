package wire

import (
	"cmp"
	"errors"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// withTable hands use the rows of a part that is a table, up to one that is bad: their cells as a set, and the rest of
// each as a row. They count from first, and hold memory only until use returns.
func (c Checker) withTable(part *pb.Dataset, first int, use func(*data.Set, []data.Row) error) error {
	source, _, err := checkPart(part)
	b := &SetBuilder{lease: c.Lease.Another(), place: source, expected: rowCount(part)}
	defer b.lease.Release()
	if err := cmp.Or(err, b.startTable(part, source)); err != nil {
		return err
	}
	fromFirst := func(err error) error {
		return fault.Change(fault.At(source, err), func(f *fault.Error) {
			if f.Row != fault.NoRow && f.Place == source {
				f.Row += first
			}
		})
	}
	var rows []data.Row
	bad := b.eachTableRow(part, source, 0, func(row data.Row) error {
		if row.Weight != nil {
			row.Weight = new(*row.Weight)
		}
		err := b.add(data.Row{X: row.X, Label: data.NoLabel, Group: data.NoLabel})
		if row.X = nil; err == nil {
			rows = append(rows, row)
		}
		return err
	})
	if b.expected = len(rows); len(rows) == 0 {
		return fromFirst(bad)
	}
	table, err := b.Finish()
	if err == nil {
		err = use(table, rows)
	}
	return fromFirst(cmp.Or(err, bad))
}

// eachEncodedRow is like eachRow for a table.
func (c Checker) eachEncodedRow(online *run.Online, part *pb.Dataset, sparse bool, visit func(data.Row) error) error {
	var failure error // of visit, which numbers the rows itself
	err := c.withTable(part, online.Rows, func(table *data.Set, rows []data.Row) error {
		var present []int32
		for i, row := range rows {
			if row.Weight == nil || *row.Weight != 0 {
				present = append(present, int32(i))
			}
		}
		var dense []float64
		next := 0
		// visitUpTo visits the rows before end. The last has the features x, and any others are absent.
		visitUpTo := func(end int, x linear.Vector) error {
			for ; next < end && failure == nil; next++ {
				row, v := rows[next], x
				if next < end-1 {
					v = x.Emptied()
				}
				if row.X, row.Indices = v.Values, v.Indices; !sparse {
					dense = v.Dense(dense, online.Map.Width())
					row.X, row.Indices = dense, nil
				}
				failure = visit(row)
			}
			return failure
		}
		err := online.Encode(table, present, func(row int32, x linear.Vector) error { return visitUpTo(int(row)+1, x) })
		end := len(rows)
		if f, ok := errors.AsType[*fault.Error](err); ok && failure == nil {
			end = f.Row
		}
		return cmp.Or(visitUpTo(end, linear.Vector{}.Emptied()), err)
	})
	return cmp.Or(fault.At("part", failure), err)
}
