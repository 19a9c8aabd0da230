package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/perceptron/perceptron/client/internal/table"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// feed is a bounded queue of rows. Its own goroutine fills it, so a pause in the input holds up no earlier row.
type feed struct {
	batches <-chan *table.Batch
	// err is why batches was closed, if not for the end of the input.
	err error
}

// startFeed queues the rows of reader until check refuses one. A read cannot be cancelled, so
// after ctx ends the goroutine may stay until the input moves or the process exits.
func startFeed(ctx context.Context, reader *table.Reader, check func(*table.Row) error) *feed {
	const queued = 2
	batches := make(chan *table.Batch, queued)
	f := &feed{batches: batches}
	go func() {
		defer close(batches)
		f.err = reader.Batches(check, func(batch *table.Batch) bool {
			select {
			case batches <- batch:
				return true
			case <-ctx.Done():
				return false
			}
		})
		f.err = cmp.Or(f.err, ctx.Err())
	}()
	return f
}

// openReader starts to read the data that the command line names, a row at a time.
func (a *app) openReader(f *dataFlags, args []string, model *pb.Model, predicting bool) (*table.Reader, io.Closer, error) {
	in, options, err := a.open(f, args)
	if err != nil {
		return nil, nil, err
	}
	options.Live, options.Copy = in.live, in.copy
	reader, err := table.NewReader(in.name, in, expecting(options, model, predicting))
	if err != nil {
		return nil, nil, cmp.Or(err, in.Close())
	}
	a.places.data = sourceOf(in.name, reader.Layout())
	return reader, in, nil
}
