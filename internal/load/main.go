// Command load keeps 200 streams open on a perceptrond for a minute, and checks what they and the server do.
// Run it with `make load`, on Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	streams  = 200
	duration = time.Minute
	// warmUp is how long memory may take to reach its level.
	warmUp = 15 * time.Second
)

type run struct {
	daemon *harness.Daemon
	// requests differ in their seeds, and want is the fingerprint of each one's stream on an idle server.
	requests                    []*pb.TrainRequest
	want                        []uint64
	finished, cancelled, events atomic.Int64
}

func main() {
	d, err := harness.Start(context.Background(), "bin/perceptrond")
	if err != nil {
		log.Fatal(err)
	}
	err = (&run{daemon: d}).all()
	if d.Kill(); err != nil {
		log.Fatal(err)
	}
}

func (r *run) all() error {
	data := harness.NewData(2000, 20, 0.05).Dataset()
	for seed := range uint64(8) {
		request := &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(100)), Order: pb.Order_ORDER_SHUFFLE, Seed: &seed}}
		sum, err := r.fingerprint(context.Background(), r.daemon.Client, request)
		if err != nil {
			return err
		}
		r.requests, r.want = append(r.requests, request), append(r.want, sum)
	}
	ctx, cancel := context.WithTimeout(context.Background(), duration)
	defer cancel()
	var users sync.WaitGroup
	errs := make([]error, streams+1)
	for i := range streams {
		users.Go(func() { errs[i] = r.user(ctx, i) })
	}
	errs[streams] = r.watch(ctx)
	cancel()
	users.Wait()
	fmt.Printf("streams: %d finished and right, %d cancelled, %d stalled throughout; %d events\n", r.finished.Load(), r.cancelled.Load(), streams/4, r.events.Load())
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
		for _, numbers := range [][]float64{u.GetWeights(), event.GetResult().GetWeights(), {u.GetBias(), float64(u.GetUpdate()), float64(event.GetEpoch().GetMistakes())}} {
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
	c, err := client.New(r.daemon.Address, client.WithPatience(0))
	if err != nil {
		return err
	}
	defer c.Close()
	if i%4 == 0 {
		for _, err := range c.TrainEvents(ctx, &pb.TrainRequest{Dataset: r.requests[0].GetDataset(), Settings: &pb.Settings{MaxEpochs: new(int64(math.MaxInt64))}}) {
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

// watch asks for AND again and again, and follows the server's memory.
func (r *run) watch(ctx context.Context) error {
	var waits []time.Duration
	var memory []float64
	for began := time.Now(); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		asked := time.Now()
		result, err := r.daemon.Client.Train(context.WithoutCancel(ctx), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
		if err != nil || !slices.Equal(result.GetWeights(), []float64{3, 2}) {
			return fmt.Errorf("AND gave %v: %w", result.GetWeights(), err)
		}
		waits = append(waits, time.Since(asked))
		if now, _, err := r.daemon.Memory(); err != nil {
			return err
		} else if time.Since(began) > warmUp {
			memory = append(memory, now/1e6)
		}
	}
	slices.Sort(waits)
	slow, early, late := waits[len(waits)*99/100], slices.Max(memory[:len(memory)/2]), slices.Max(memory[len(memory)/2:])
	fmt.Printf("AND, %d times: median %v, 99th percentile %v\n", len(waits), waits[len(waits)/2].Round(time.Millisecond), slow.Round(time.Millisecond))
	fmt.Printf("the server's peak memory after %v: %.0f MB in the first half, %.0f MB in the second\n", warmUp, early, late)
	if slow > 250*time.Millisecond || late > 1.15*early {
		return errors.New("AND took over 250 ms, or memory grew by over 15%")
	}
	return nil
}
