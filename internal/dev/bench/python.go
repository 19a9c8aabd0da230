package main

import (
	"fmt"

	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// python measures the Python package, from an array to an array.
func (b *bench) python() {
	data := harness.NewData(100_000, 100, flipped)
	r := race(5, b.peer.work("package fit", data, 50, ""), b.peer.work("cyclic", data, 50, ""))
	agree(r[0].Numbers, r[1].Numbers, 0)
	timeRow("Python's `fit`, "+shape(data)+", 50 epochs", "scikit-learn", r, 2)
	data = harness.NewData(10, 2, flipped)
	for i, how := range []string{"each one's defaults", "50 epochs"} {
		r := race(5, b.peer.work("package iris", data, 50*i, ""), b.peer.work("iris", data, 50*i, ""))
		timeRow("Python's `fit`, iris, "+how, "scikit-learn", r, 1)
	}

	d := b.start(perceptrond)
	for _, c := range []struct{ features, epochs, target int }{{2, 1500, 1_000_000}, {100, 200, 400_000}} {
		data := harness.NewData(10_000, c.features, flipped)
		r := race(5, b.peer.work("package history", data, c.epochs, ""), b.peer.work("package loop", data, c.epochs, ""))
		want := b.train(d, data.Dataset(), c.epochs, pb.Order_ORDER_CYCLIC)().Numbers
		for i, form := range []string{"`history()`", "a loop"} {
			agree(r[i].Numbers[:c.features+1], want, 0)
			rateRow(fmt.Sprintf("Every update to Python, in %s, %d features", form, c.features), r[i], r[i].updates(), c.target, "")
		}
	}

	data = harness.NewData(2_000_000, 20, flipped)
	r = race(5, b.peer.work("package predict", data, 10_000, ""), b.peer.work("predict", data, 10_000, ""))
	agree(r[0].Numbers, r[1].Numbers, 0)
	rateRow("Python's `predict`, "+shape(data), r[0], len(data.Y), 2_000_000, "scikit-learn, "+r[1].rate(len(data.Y)))
}

// rateRow prints a rate whose target is a rate too.
func rateRow(name string, a answer, count, target int, beside string) {
	missed := ""
	if float64(count)/a.Seconds < float64(target) {
		missed = ", missed"
	}
	fmt.Printf("| %s | %s | %s | | %s%s |\n", name, a.rate(count), beside, answer{Seconds: 1}.rate(target), missed)
}
