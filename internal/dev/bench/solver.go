package main

import (
	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (b *bench) separate() {
	d := b.start(perceptrond)
	for _, share := range []float64{0, flipped} {
		data := harness.NewData(10_000, 50, share)
		request, verdict := &pb.SeparateRequest{Dataset: b.uploaded(d, data)}, ""
		r := race(5, timed(func() []float64 {
			if must(d.Client.Separate(b.ctx, request)).GetVerdict() == pb.Verdict_VERDICT_SEPARABLE {
				verdict = "separable"
				return []float64{1}
			}
			verdict = "not separable"
			return []float64{0}
		}), b.peer.work("separate", data, 0, ""))
		agree(r[0].Numbers, r[1].Numbers, 0)
		timeRow("Separate, "+shape(data)+", "+verdict+", proof included", "scipy's nnls", r, 1)
	}
}

func (b *bench) trials() {
	const trials = 1000
	d := b.start(perceptrond)
	request := &pb.CapacityRequest{Points: []int64{200}, Dimensions: []int64{100}, Trials: new(int64(trials))}
	r := race(3, timed(func() []float64 {
		points, _, err := d.Client.Capacity(b.ctx, request)
		check(err)
		return []float64{float64(points[0].GetExperiment().GetSeparable()) / trials}
	}), b.peer.work("trials", harness.NewData(200, 100, 0), trials, ""))
	agree(r[0].Numbers, r[1].Numbers, 0.08)
	row("Capacity's trials, P = 200, N = 100", r[0].rate(trials), "scipy's nnls, "+r[1].rate(trials),
		r[1].Seconds/r[0].Seconds, 1.5)
}
