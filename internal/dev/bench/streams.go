package main

import (
	"fmt"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// streams measures how many updates a second reach each interface, when it is sent them all.
func (b *bench) streams() {
	for _, features := range []int{2, 100} {
		d, epochs := b.draw(shape{"stream", 10_000, features, 2, 0}), 50+600/features
		toGo := timed(func() (a answer) {
			r := &pb.TrainRequest{Dataset: d.uploaded(false), Settings: &pb.Settings{MaxEpochs: new(int64(epochs))}}
			return d.answerOf(last(b.daemon.Client.TrainEvents(b.ctx, r)))
		})
		toCLI := b.cli(func(r record) answer { return answer{Updates: r.Updates} }, "train", d.file(), "--epochs", fmt.Sprint(epochs))
		toHTTP := timed(func() answer {
			r := &pb.TrainRequest{Dataset: d.uploaded(false), Settings: &pb.Settings{MaxEpochs: new(int64(epochs))}}
			events := post(b, "Train", body(r), &pb.TrainResponse{}).GetEvents()
			return d.answerOf(events[len(events)-1].GetResult())
		})
		for _, to := range []struct {
			name string
			work
		}{
			{"Go", toGo}, {"the CLI's jsonl", toCLI}, {"HTTP", toHTTP},
			{"Python's `history()`", b.peer.task("peer_package.history", d.arrays(), epochs)},
			{"a loop in Python", b.peer.task("peer_package.loop", d.arrays(), epochs)},
		} {
			if name := fmt.Sprintf("every update to %s, %d features", to.name, features); b.wants(name) {
				got, want := race(to.work)[0], toGo()
				b.same(name, answer{Numbers: []float64{float64(got.Updates)}}, answer{Numbers: []float64{float64(want.Updates)}})
				b.add(rates, float64(got.Updates)/got.Seconds, name, comma(float64(got.Updates)/got.Seconds)+"/s")
			}
		}
		d.drop()
	}
}
