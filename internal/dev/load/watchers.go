package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// stallWatchers has one daemon learn in turn on two names, of which one has watchers that read nothing.
func stallWatchers() error {
	const watchers, rounds, round = 1000, 15, time.Second
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	folder, err := os.MkdirTemp("", "load")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	d, err := harness.StartWith(ctx, "bin/perceptrond", []string{"--store", filepath.Join(folder, "store.db")})
	if err != nil {
		return err
	}
	defer d.Kill()
	part := harness.NewData(2000, 20, 0.05).Dataset()
	learn := func(name string, duration time.Duration) float64 {
		rate, failure := harness.Learn(ctx, d.Client, name, part, duration)
		err = errors.Join(err, failure)
		return rate
	}
	learn("watched", round)
	alone := learn("alone", 3*round)
	conn, failure := grpc.NewClient(d.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16))
	if failure != nil {
		return failure
	}
	defer conn.Close()
	for range watchers {
		call, failure := pb.NewPerceptronServiceClient(conn).Watch(ctx, &pb.WatchRequest{Name: "watched"})
		if failure == nil {
			_, failure = call.Recv()
		}
		if failure != nil {
			return failure
		}
	}
	filling := learn("watched", warmUp)
	var shares, memory []float64
	for range rounds {
		shares = append(shares, learn("watched", round)/learn("alone", round))
		now, _, failure := d.Memory()
		memory, err = append(memory, now/1e6), errors.Join(err, failure)
	}
	share, early, late := percentile(shares, 50), percentile(memory[:rounds/2], 50), percentile(memory[rounds/2:], 50)
	after := learn("watched", 3*round)
	fmt.Printf("%d stalled watchers: their name learns at %.0f%% of the rate of one with none; %.0f rows a second before they came, "+
		"%.0f while their buffers filled and %.0f after; memory %.0f MB in the first half and %.0f MB in the second\n",
		watchers, 100*share, alone, filling, after, early, late)
	if share < 0.9 || late > 1.15*early {
		return errors.Join(err, errors.New("the watchers cost over 10%, or memory grew by over 15%"))
	}
	return err
}
