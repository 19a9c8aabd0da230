package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dev/harness"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const flipped = 0.05

// shapes is the rows and features of the data for Train.
var shapes = [][2]int{{1_000_000, 20}, {100_000, 100}, {10_000, 1000}, {2000, 64}}

func weightsOf(r *pb.Result) []float64 { return append(r.GetWeights(), r.GetBias()) }

func (b *bench) uploaded(d *harness.Daemon, data harness.Data) *pb.Dataset {
	return must(d.Client.Upload(b.ctx, data.Dataset()))
}

func (b *bench) train(d *harness.Daemon, data *pb.Dataset, epochs int, order pb.Order) work {
	request := &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(epochs)), Order: order}}
	return timed(func() []float64 { return weightsOf(must(d.Client.Train(b.ctx, request))) })
}

// bandwidth returns the bytes a second that one core reads from memory, in order.
var bandwidth = sync.OnceValue(func() float64 {
	memory := bytes.Repeat([]byte{1}, 1<<30)
	read := timed(func() []float64 { return []float64{float64(bytes.IndexByte(memory, 0))} })
	return float64(len(memory)) / race(5, read)[0].Seconds
})

// besideFit prints a row for each shape, and returns the mean of their ratios.
func (b *bench) besideFit(title, program string, order pb.Order, target float64) (mean float64) {
	d := b.start(program)
	for _, s := range shapes {
		data, epochs := harness.NewData(s[0], s[1], flipped), 5e8/(s[0]*s[1]) // The epochs read 4 GB.
		task := map[pb.Order]string{pb.Order_ORDER_CYCLIC: "cyclic", pb.Order_ORDER_SHUFFLE: "shuffle"}[order]
		r := race(7, b.train(d, b.uploaded(d, data), epochs, order), b.peer.work(task, data, epochs, ""))
		if order == pb.Order_ORDER_CYCLIC {
			agree(r[0].Numbers, r[1].Numbers, 0)
		} else {
			// The two shuffle differently, so they can only do about as well as each other.
			agree([]float64{errorShare(data, r[0].Numbers)}, []float64{errorShare(data, r[1].Numbers)}, 0.1)
		}
		share := float64(8*len(data.X)*epochs) / r[0].Seconds / bandwidth()
		row(fmt.Sprintf("%s, %s, %d epochs", title, shape(data), epochs),
			fmt.Sprintf("%v; %.0f%% of %.0f GB/s", r[0], 100*share, bandwidth()/1e9),
			fmt.Sprint("scikit-learn, ", r[1]), r[1].Seconds/r[0].Seconds, target)
		mean += r[1].Seconds / r[0].Seconds / 4
	}
	return mean
}

func errorShare(d harness.Data, weights []float64) (share float64) {
	w := linear.Hyperplane{W: weights[:d.Features], B: weights[d.Features]}
	for i, y := range d.Y {
		if (w.Score(d.X[i*d.Features:][:d.Features]) >= 0) != (y > 0) {
			share += 1 / float64(len(d.Y))
		}
	}
	return share
}

func (b *bench) cyclic() {
	mean := b.besideFit("Train, cyclic", perceptrond, pb.Order_ORDER_CYCLIC, 2.5)
	row("Train, cyclic, the mean of the four", "", "", mean, 3)
}

func (b *bench) shuffled() { b.besideFit("Train, shuffled", perceptrond, pb.Order_ORDER_SHUFFLE, 4) }

func (b *bench) purego() {
	b.besideFit("Train, purego", ".cache/perceptrond-purego", pb.Order_ORDER_CYCLIC, 1)
}

func (b *bench) upload() {
	d, data := b.start(perceptrond), harness.NewData(100_000, 100, flipped)
	fromSlices := timed(func() []float64 { return b.train(d, data.Dataset(), 50, pb.Order_ORDER_CYCLIC)().Numbers })
	r := race(7, fromSlices, b.peer.work("cyclic", data, 50, ""))
	agree(r[0].Numbers, r[1].Numbers, 0)
	timeRow("Train, "+shape(data)+", 50 epochs, packing and upload included", "scikit-learn", r, 2)
}

// weights balances the classes, and weighs each row by the size of its first feature.
func (b *bench) weights() {
	d, data := b.start(perceptrond), harness.NewData(100_000, 100, flipped)
	var weights []float64
	for row := range slices.Chunk(data.X, data.Features) {
		weights = append(weights, math.Abs(row[0]))
	}
	set := data.Dataset()
	client.SetWeights(set, weights)
	set = must(d.Client.Upload(b.ctx, set))
	settings := &pb.Settings{MaxEpochs: new(int64(50)), ClassWeight: &pb.ClassWeighting{Balanced: true}}
	r := race(7, timed(func() []float64 {
		return weightsOf(must(d.Client.Train(b.ctx, &pb.TrainRequest{Dataset: set, Settings: settings})))
	}), b.peer.work("weighted", data, 50, ""))
	agree(r[0].Numbers, r[1].Numbers, 0)
	timeRow("Train, cyclic, "+shape(data)+", 50 epochs, class and row weights", "scikit-learn", r, 2.5)
}

func (b *bench) pocketWork(d *harness.Daemon, data *pb.Dataset, updates int) work {
	settings := &pb.Settings{MaxUpdates: new(int64(updates)), Order: pb.Order_ORDER_CYCLIC, Init: pb.Init_INIT_ZERO}
	return timed(func() []float64 {
		return weightsOf(must(d.Client.Pocket(b.ctx, &pb.PocketRequest{Dataset: data, Settings: settings})))
	})
}

func (b *bench) pocket() {
	const oneCore = "GOMAXPROCS=1"
	one, twin := b.start(perceptrond, oneCore), b.start(perceptrond, oneCore)
	narrow, two := b.start(perceptrond, oneCore, "GODEBUG=cpu.avx512f=off"), b.start(perceptrond, "GOMAXPROCS=2")
	for _, s := range [][3]int{{10_000, 20, 40_000}, {100_000, 100, 5000}} {
		data, updates := harness.NewData(s[0], s[1], flipped), s[2]
		on := func(d *harness.Daemon) work { return b.pocketWork(d, b.uploaded(d, data), updates) }
		r := race(3, on(one), on(narrow), b.peer.work("pocket", data, updates, ""))
		numpy := r[2]
		for _, a := range r {
			agree(a.Numbers, numpy.Numbers, 0)
		}
		title := fmt.Sprintf("Pocket, %s, %s updates, ", shape(data), humanize.Comma(int64(updates)))
		if scan.Backend() == "avx512" {
			row(title+"one core, AVX-512", r[0].rate(updates), "numpy, "+numpy.rate(updates), numpy.Seconds/r[0].Seconds, 30)
		}
		row(title+"one core, no AVX-512", r[1].rate(updates), "numpy, "+numpy.rate(updates), numpy.Seconds/r[1].Seconds, 15)
		if data.Features == 100 {
			// Two virtual cores may be one real one. What two separate runs gain shows the most that there is to gain.
			r = race(9, on(one), on(two), together(on(one), on(twin)))
			agree(r[1].Numbers, numpy.Numbers, 0)
			beside := fmt.Sprintf("one core, %s; two runs at once gain %.2fx",
				r[0].rate(updates), 2*r[0].Seconds/r[2].Seconds)
			row(title+"two cores", r[1].rate(updates), beside, r[0].Seconds/r[1].Seconds, 1.4)
		}
	}
}

// peak returns by how many bytes the data and a run on it raise the peak memory of a new daemon, and that peak.
func (b *bench) peak(data harness.Data, run func(*harness.Daemon, *pb.Dataset)) (rise, peak float64) {
	d := b.start(perceptrond)
	defer b.killDaemons()
	idle, _, err := d.Memory()
	check(err)
	run(d, b.uploaded(d, data))
	_, peak, err = d.Memory()
	check(err)
	return peak - idle, peak
}

func (b *bench) memory() {
	var times [3]answer
	var rises [3]float64
	var data harness.Data
	var peak float64
	for i, rows := range []int{200_000, 2_000_000, 1_000_000} {
		data = harness.NewData(rows, 100, flipped)
		rises[i], peak = b.peak(data, func(d *harness.Daemon, set *pb.Dataset) {
			times[i] = race(3, b.train(d, set, 10, pb.Order_ORDER_CYCLIC))[0]
		})
	}
	tenfold := func(what, large, small string, ratio float64) {
		line("Train, 2,000,000 x 100, "+what, large, "a tenth of the rows, "+small, ratio,
			"about 10x", 7 < ratio && ratio < 13)
	}
	tenfold("10 epochs", times[1].String(), times[0].String(), times[1].Seconds/times[0].Seconds)
	tenfold("the rise in memory", megabytes(rises[1]), megabytes(rises[0]), rises[1]/rises[0])
	size := float64(8 * len(data.X))
	atMost := func(what string, most float64) {
		line(what+", "+shape(data)+", the server's peak memory", megabytes(peak), "the data, "+megabytes(size),
			peak/size, fmt.Sprintf("at most %gx", most), peak <= most*size)
	}
	atMost("Train", 1.5)
	_, peak = b.peak(data, func(d *harness.Daemon, set *pb.Dataset) { b.pocketWork(d, set, 5000)() })
	atMost("Pocket", 2)
}
