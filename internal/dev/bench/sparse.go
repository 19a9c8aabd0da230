package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/perceptron/perceptron/internal/dev/harness"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const sparseRows = 200_000

// trainSparse has no bias, like its peer. Its numbers are the weights that are not 0.
func (b *bench) trainSparse(d *harness.Daemon, data *pb.Dataset, epochs int, order pb.Order) work {
	request := &pb.TrainRequest{Dataset: data, Settings: &pb.Settings{MaxEpochs: new(int64(epochs)), Order: order, NoBias: true}}
	return timed(func() []float64 {
		result := must(d.Client.Train(b.ctx, request))
		agree([]float64{float64(result.GetEpochs())}, []float64{float64(epochs)}, 0)
		return result.GetModel().GetSparse().GetValues()
	})
}

func (b *bench) sparse() {
	d := b.start(perceptrond)
	for _, data := range []sparseData{emails(), randomSparse(sparseRows, 1)} {
		set := must(d.Client.Upload(b.ctx, data.dataset()))
		for _, o := range []struct {
			order      pb.Order
			name, task string
			target     float64
		}{{pb.Order_ORDER_CYCLIC, "cyclic", "sparse", 2}, {pb.Order_ORDER_SHUFFLE, "shuffled", "sparse shuffle", 3}} {
			// A run that converges stops, and the peer would not.
			settings := &pb.Settings{MaxEpochs: new(int64(50)), Order: o.order, NoBias: true}
			epochs := int(must(d.Client.Train(b.ctx, &pb.TrainRequest{Dataset: set, Settings: settings})).GetEpochs())
			r := race(7, b.trainSparse(d, set, epochs, o.order), b.peer.sparseWork(o.task, data, epochs))
			if o.order == pb.Order_ORDER_CYCLIC {
				agree(r[0].Numbers, r[1].Numbers, 0)
			}
			timeRow(fmt.Sprintf("Train, %s, %s, %d epochs", o.name, data.name, epochs), "scikit-learn", r, o.target)
		}
	}
}

// wabbit returns one pass of Vowpal Wabbit. Python's start is not timed.
func (b *bench) wabbit(data, model string) work {
	const script = `import sys, time, vowpalwabbit
began = time.perf_counter()
vw = vowpalwabbit.Workspace(arg_list=sys.argv[1:])
rows = vw.get_weighted_examples()
vw.finish()
print(time.perf_counter() - began, rows)`
	return func() answer {
		a := answer{Numbers: make([]float64, 1)}
		out := must(exec.CommandContext(b.ctx, ".cache/text/bin/python", "-c", script,
			"--quiet", "--data", data, "--bit_precision", "20", "--loss_function", "hinge", "--final_regressor", model).Output())
		must(fmt.Sscan(string(out), &a.Seconds, &a.Numbers[0]))
		return a
	}
}

func (b *bench) learn() {
	in := func(name string) string { return filepath.Join(b.peer.folder, name) }
	for _, data := range []sparseData{emails(), randomSparse(sparseRows, 1)} {
		ours, theirs := data.write(in("rows.svm"), ""), data.write(in("rows.vw"), " |")
		r := race(5, timed(func() []float64 {
			check(exec.CommandContext(b.ctx, "bin/perceptron", "learn", ours, "--classes=-1,1", "--save", in("model.json")).Run())
			return nil
		}), b.wabbit(theirs, in("model.vw")))
		agree(r[1].Numbers, []float64{float64(len(data.y))}, 0)
		timeRow("`learn`, from a file of "+data.name+" to a saved model", "Vowpal Wabbit", r, 2)
	}
}

func (b *bench) growth() {
	const epochs = 3
	measure := func(data sparseData) (took answer, rise float64) {
		d := b.start(perceptrond)
		defer b.killDaemons()
		idle, _, err := d.Memory()
		check(err)
		whole := timed(func() []float64 {
			set := must(d.Client.Upload(b.ctx, data.dataset()))
			defer func() { check(d.Client.Delete(b.ctx, set)) }()
			return b.trainSparse(d, set, epochs, pb.Order_ORDER_CYCLIC)().Numbers
		})
		whole()
		_, peak, err := d.Memory()
		check(err)
		return race(3, whole)[0], peak - idle
	}
	data := randomSparse(sparseRows, 1)
	base, rise := measure(data)
	line("Train, "+data.name+", the server's peak memory, with the model", megabytes(rise), "the CSR, "+megabytes(data.bytes()),
		rise/data.bytes(), "at most 2x", rise <= 2*data.bytes())
	long, _ := measure(randomSparse(10*sparseRows, 1))
	ratio := long.Seconds / base.Seconds
	line("Upload and 3 epochs, ten times those rows", long.String(), base.String(), ratio, "about 10x", ratio < 13)
	wide, _ := measure(randomSparse(sparseRows, 10))
	ratio = wide.Seconds / base.Seconds
	line("Upload and 3 epochs, ten times that width", wide.String(), base.String(), ratio, "about 1x", ratio < 1.3)
}

// cliPeak returns the most memory that a run of the CLI holds. The kernel's own figure for a child starts at its
// parent's, so this watches it.
func (b *bench) cliPeak(args ...string) (peak float64) {
	cmd := exec.CommandContext(b.ctx, "bin/perceptron", args...)
	check(cmd.Start())
	for ; ; time.Sleep(time.Millisecond) {
		_, now, err := harness.Memory(cmd.Process)
		if err != nil {
			check(cmd.Wait())
			return peak
		}
		peak = now
	}
}

func (b *bench) cliPeaks() {
	atMost := func(name, path string, size float64) {
		peak := b.cliPeak("train", path, "--epochs", "5")
		line("The CLI's peak memory, "+name+", with the model", megabytes(peak), "the data, "+megabytes(size), peak/size,
			"at most 2.5x", peak <= 2.5*size)
	}
	sparse, dense := randomSparse(sparseRows, 1), harness.NewData(200_000, 100, flipped)
	atMost(sparse.name, sparse.write(filepath.Join(b.peer.folder, "rows.svm"), ""), sparse.bytes())
	atMost(shape(dense), b.csvFile(dense), float64(8*len(dense.X)))
}
