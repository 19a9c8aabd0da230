package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

type run struct {
	address string
	// requests differ in their seeds, and want is the fingerprint of each one's stream on an idle server.
	requests                    []*pb.TrainRequest
	want                        []uint64
	finished, cancelled, events atomic.Int64
}

// all prints one line when the streams begin, and another when they have ended.
func (r *run) all() error {
	idle, err := client.New(r.address)
	if err != nil {
		return err
	}
	defer idle.Close()
	data := harness.NewData(2000, 20, 0.05).Dataset()
	for seed := range uint64(8) {
		settings := &pb.Settings{MaxEpochs: new(int64(100)), Order: pb.Order_ORDER_SHUFFLE, Seed: &seed}
		request := &pb.TrainRequest{Dataset: data, Settings: settings}
		sum, err := r.fingerprint(context.Background(), idle, request)
		if err != nil {
			return err
		}
		r.requests, r.want = append(r.requests, request), append(r.want, sum)
	}
	ctx, cancel := context.WithTimeout(context.Background(), duration)
	defer cancel()
	fmt.Printf("%d streams for %v\n", streams, duration)
	var users sync.WaitGroup
	errs := make([]error, streams)
	for i := range streams {
		users.Go(func() { errs[i] = r.user(ctx, i) })
	}
	users.Wait()
	fmt.Printf("streams: %d finished and right, %d cancelled, %d stalled throughout; %d events\n",
		r.finished.Load(), r.cancelled.Load(), streams/4, r.events.Load())
	return errors.Join(errs...)
}

// fingerprint depends on every event's numbers, and on their order.
func (r *run) fingerprint(ctx context.Context, c *client.Client, request *pb.TrainRequest) (sum uint64, _ error) {
	events := int64(0)
	defer func() { r.events.Add(events) }()
	for event, err := range c.TrainEvents(ctx, request) {
		if err != nil {
			return 0, err
		}
		u := event.GetUpdate()
		scalars := []float64{u.GetBias(), float64(u.GetUpdate()), float64(event.GetEpoch().GetMistakes())}
		for _, numbers := range [][]float64{u.GetWeights(), event.GetResult().GetWeights(), scalars} {
			for _, v := range numbers {
				sum = bits.RotateLeft64(sum, 7)*0x9e3779b97f4a7c15 + math.Float64bits(v)
			}
		}
		events++
	}
	return sum, nil
}

// user keeps one stream open, on a connection of its own, and never retries. A quarter of the users stall, and a
// quarter cancel at random.
func (r *run) user(ctx context.Context, i int) error {
	c, err := client.New(r.address, client.WithPatience(0))
	if err != nil {
		return err
	}
	defer c.Close()
	if i%4 == 0 {
		endless := &pb.Settings{MaxEpochs: new(int64(math.MaxInt64))}
		for _, err := range c.TrainEvents(ctx, &pb.TrainRequest{Dataset: r.requests[0].GetDataset(), Settings: endless}) {
			<-ctx.Done()
			return err
		}
	}
	for rng := rand.New(rand.NewPCG(uint64(i), 0)); ctx.Err() == nil; {
		patience, k := duration, rng.IntN(len(r.requests))
		if i%4 == 1 {
			patience = time.Duration(rng.Int64N(int64(time.Second)))
		}
		call, cancel := context.WithCancel(context.WithoutCancel(ctx))
		timer := time.AfterFunc(patience, cancel)
		sum, err := r.fingerprint(call, c, r.requests[k])
		timer.Stop()
		cancel()
		switch {
		case i%4 == 1 && status.Code(err) == codes.Canceled:
			r.cancelled.Add(1)
		case err != nil:
			return err
		case sum != r.want[k]:
			return errors.New("a stream differs from the same one on an idle server")
		default:
			r.finished.Add(1)
		}
	}
	return nil
}
