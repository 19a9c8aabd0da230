package harness

import (
	"context"
	"time"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Learn feeds a stream the same part until so long has passed, and returns the rows a second. The name may be "".
func Learn(ctx context.Context, c *client.Client, name string, part *pb.Dataset, duration time.Duration) (float64, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	feed, began := make(chan *pb.Dataset), time.Now()
	go func() {
		defer close(feed)
		for time.Since(began) < duration {
			select {
			case feed <- part:
			case <-ctx.Done():
				return
			}
		}
	}()
	var first, last int64
	setup := &pb.LearnSetup{Name: name, Classes: []string{"-1", "1"}, Stream: &pb.StreamOptions{Every: new(int64(0))}}
	if named, _, err := c.GetModel(ctx, &pb.GetModelRequest{Name: name, HeaderOnly: true}); err == nil {
		first = named.GetRows()
	}
	for event, err := range c.LearnParts(ctx, setup, feed) {
		if err != nil {
			return 0, err
		}
		last = event.GetResult().GetTally().GetRows()
	}
	return float64(last-first) / time.Since(began).Seconds(), nil
}
