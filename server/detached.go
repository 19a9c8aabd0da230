package server

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/perceptron/perceptron/internal/fault"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/internal/registry"
	"github.com/perceptron/perceptron/server/internal/store"
	"github.com/perceptron/perceptron/server/internal/stream"
)

// mostRestarts keeps a run that brings its server down from doing so for ever.
const mostRestarts = 3

// detachedRuns is those that have no client. Each is run from its recipe in the store, by whichever server holds it.
type detachedRuns struct {
	service *service
	ctx     context.Context
	cancel  context.CancelCauseFunc
	working sync.WaitGroup
}

func (d *detachedRuns) start(s *service) {
	d.service = s
	d.ctx, d.cancel = context.WithCancelCause(context.Background())
	if s.config.Store != nil {
		d.working.Go(d.adopt)
	}
}

func (d *detachedRuns) stop() {
	d.cancel(errStopping)
	d.working.Wait()
}

// adopt takes over the runs whose server has gone.
func (d *detachedRuns) adopt() {
	s := d.service
	for {
		select {
		case <-d.ctx.Done():
			return
		case <-time.After(s.config.Lease / 2):
		}
		abandoned, _ := s.names.Store.Abandoned(d.ctx) // It is asked again soon.
		for _, found := range abandoned {
			if !s.calls.hasRoom() {
				break
			}
			hold, err := s.names.Claim(d.ctx, found.Named.GetName(), nil, func(e *store.Entry) (store.Blobs, error) {
				if e.Restarts--; e.Held() || e.Restarts < 0 {
					return nil, errTaken
				}
				return nil, nil
			})
			if err == nil {
				d.run(hold)
			}
		}
	}
}

// run returns at once.
func (d *detachedRuns) run(hold *registry.Hold) {
	s := d.service
	d.working.Go(func() {
		err := fault.New(fault.KindInternal, "the server failed on this run")
		defer func() {
			if p := recover(); p != nil {
				s.config.Logger.Error("panic", "value", fmt.Sprint(p), "stack", string(debug.Stack()))
			}
			releaseAfter(hold, err)
		}()
		err = admitStream(s, nobody{d.ctx}, s.config.MaxRunTime, func(c *call, out *stream.Batcher) error {
			recipe, err := s.names.Recipe(c.ctx, hold.Saved().Entry, c.checker.Lease)
			if err != nil {
				return err
			}
			request, checker := recipe.Follow(c.checker, &pb.StreamOptions{Every: new(int64(0))}, nil)
			r, err := checkRun(c.ctx, checker, request)
			if err != nil {
				return err
			}
			return s.runNamed(c, out, hold, r, request.GetOrigin())
		})
	})
}

// nobody is the client of a detached run.
type nobody struct{ ctx context.Context }

func (nobody) Send(*pb.TrainResponse) error { return nil }
func (n nobody) Context() context.Context   { return n.ctx }
