package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/perceptron/perceptron/client/internal/report"
	"github.com/perceptron/perceptron/client/internal/table"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// feed reads rows on a goroutine of its own, so that those that have come can be dealt with while the input
// pauses. It holds a bounded number.
type feed[T any] struct {
	rows <-chan T
	// err is why rows was closed, if not for the end of the input.
	err error
}

// feedRows returns how many rows of so many features a queue holds.
func feedRows(features int) int {
	const values = 1 << 15
	return 1 + values/(features+4)
}

// startFeed converts each row of reader. A read cannot be cancelled, so after ctx ends the goroutine may stay
// until the input moves or the process exits.
func startFeed[T any](ctx context.Context, reader *table.Reader, convert func(table.Row) (T, error)) *feed[T] {
	rows := make(chan T, feedRows(len(reader.Layout().Features)))
	f := &feed[T]{rows: rows}
	go func() {
		defer close(rows)
		for {
			row, err := reader.Next()
			var converted T
			if err == nil {
				row.X = slices.Clone(row.X)
				converted, err = convert(row)
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					f.err = err
				}
				return
			}
			select {
			case rows <- converted:
			case <-ctx.Done():
				return
			}
		}
	}()
	return f
}

// openReader starts to read the data that the command line names, a row at a time.
func (a *app) openReader(f *dataFlags, args []string, model *pb.Model, labelOptional bool) (*table.Reader, io.Closer, error) {
	options, err := f.tableOptions()
	if err != nil {
		return nil, nil, err
	}
	in, err := a.open(f, args)
	if err != nil {
		return nil, nil, err
	}
	options.Live, options.Copy = in.live, in.copy
	reader, err := table.NewReader(in.name, in, expecting(options, model, labelOptional))
	if err != nil {
		return nil, nil, cmp.Or(err, in.Close())
	}
	a.places.data = report.Source{Name: in.name, Label: reader.Layout().Label}
	return reader, in, nil
}
