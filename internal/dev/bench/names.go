package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
)

// names keeps its store in the temporary folder, so that disk decides the figures.
func (b *bench) names() {
	d := must(harness.StartWith(b.ctx, perceptrond, []string{"--store", filepath.Join(b.peer.folder, "store.db")}))
	b.daemons = append(b.daemons, d)
	for i, data := range []harness.Data{harness.NewData(1, 20, 0), harness.NewData(2000, 20, 0.05), harness.NewData(50, 1000, 0.05)} {
		part, name := data.Dataset(), fmt.Sprint("model", i)
		rate := func(name string) work {
			return func() answer {
				return answer{Seconds: 1 / must(harness.Learn(b.ctx, d.Client, name, part, time.Second))}
			}
		}
		r := race(3, rate(name), rate(""))
		row("Learn under a name, in messages of "+shape(data), r[0].rate(1), "with no name, "+r[1].rate(1), r[1].Seconds/r[0].Seconds, 0.5)

		var learning sync.WaitGroup
		learning.Go(func() { rate(name)() })
		asking := must(client.New(d.Address))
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
		median := waits[len(waits)/2]
		line("Predict of one row by that name, meanwhile", fmt.Sprintf("%.2f ms at the median", 1000*median.Seconds()), "1 ms",
			1000*median.Seconds(), "at most 1x", median < time.Millisecond)
	}
}
