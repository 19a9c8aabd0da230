package main

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
)

// names keeps its store in the temporary folder, so that disk decides the figures.
func (b *bench) names() {
	for _, size := range [][2]int{{1, 20}, {2000, 20}, {50, 1000}} {
		title := fmt.Sprintf("rows learned under a name, in messages of %s x %s", comma(size[0]), comma(size[1]))
		if !b.wants(title) {
			continue
		}
		data := harness.NewData(size[0], size[1], 0.05)
		part, name := data.Dataset(), fmt.Sprint("model", size[0])
		rate := func(name string) work {
			return func() answer {
				return answer{Seconds: 1 / must(harness.Learn(b.ctx, b.daemon.Client, name, part, time.Second))}
			}
		}
		r := race(rate(name), rate(""))

		var learning sync.WaitGroup
		learning.Go(func() { rate(name)() })
		asking := must(client.New(b.daemon.Address))
		one := harness.Data{Features: data.Features, X: data.X[:data.Features]}.Dataset()
		var waits []time.Duration
		for began := time.Now(); time.Since(began) < 900*time.Millisecond; {
			asked := time.Now()
			must(asking.PredictNamed(b.ctx, name, one))
			waits = append(waits, time.Since(asked))
		}
		learning.Wait()
		check(asking.Close())
		slices.Sort(waits)
		b.add(rates, 1/r[0].Seconds, title, fmt.Sprintf("%s/s, or %s with no name; a prediction meanwhile takes %v",
			comma(1/r[0].Seconds), comma(1/r[1].Seconds), answer{Seconds: waits[len(waits)/2].Seconds()}))
	}
}
