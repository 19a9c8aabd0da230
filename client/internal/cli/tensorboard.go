package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/export"
)

func tensorboardFlag(g group, folder *string) {
	g.Func("tensorboard", "write the mistakes, errors, loss and weights to this `folder`, for TensorBoard", func(path string) error {
		if *folder = path; path == "" {
			return errors.New("it takes a folder")
		}
		return nil
	})
}

// call is [app.call], during which the log's events also go to TensorBoard, unless folder is "".
func (r *runLog) call(ctx context.Context, folder string, work func(context.Context, *client.Client) error) (err error) {
	if folder == "" {
		return r.app.call(ctx, work)
	}
	if r.board, err = export.NewBoard(folder); err != nil {
		return badInput("--tensorboard: %w", err)
	} else if r.board.Shared {
		r.say("--tensorboard: %s has an earlier run, and TensorBoard will draw both as one; give each a folder of its own", folder)
	}
	r.pipe.ignoreClosed.Store(true)
	err = r.app.call(ctx, work)
	if failed := r.board.Close(); err == nil && failed != nil {
		return fmt.Errorf("--tensorboard: %w", failed)
	}
	return err
}
