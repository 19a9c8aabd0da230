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

// feed is a bounded queue of rows. Its own goroutine fills it, so a pause in the input holds up no earlier row.
type feed struct {
	rows <-chan table.Row
	// err is why rows was closed, if not for the end of the input.
	err error
}

// queueLength returns how many rows of so many features a queue holds.
func queueLength(features int) int {
	const values = 1 << 15
	return 1 + values/(features+4)
}

// startFeed queues the rows of reader until check refuses one. A read cannot be cancelled, so
// after ctx ends the goroutine may stay until the input moves or the process exits.
func startFeed(ctx context.Context, reader *table.Reader, check func(*table.Row) error) *feed {
	rows := make(chan table.Row, queueLength(len(reader.Layout().Features)))
	f := &feed{rows: rows}
	go func() {
		defer close(rows)
		for {
			row, err := reader.Next()
			if errors.Is(err, io.EOF) {
				return
			} else if err == nil {
				err = check(&row)
			}
			if err != nil {
				f.err = err
				return
			}
			row.X = slices.Clone(row.X)
			select {
			case rows <- row:
			case <-ctx.Done():
				return
			}
		}
	}()
	return f
}

// openReader starts to read the data that the command line names, a row at a time.
func (a *app) openReader(
	f *dataFlags, args []string, model *pb.Model, predicting bool,
) (*table.Reader, io.Closer, error) {
	in, options, err := a.open(f, args)
	if err != nil {
		return nil, nil, err
	}
	options.Live, options.Copy = in.live, in.copy
	reader, err := table.NewReader(in.name, in, expecting(options, model, predicting))
	if err != nil {
		return nil, nil, cmp.Or(err, in.Close())
	}
	a.places.data = report.Source{Name: in.name, Label: reader.Layout().Label}
	return reader, in, nil
}
