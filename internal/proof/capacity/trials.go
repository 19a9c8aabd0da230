package capacity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/train"
	"github.com/perceptron/perceptron/internal/pace"
	"github.com/perceptron/perceptron/internal/proof/separate"
	"github.com/perceptron/perceptron/internal/seeds"
)

// Experiment is a number of random labelings, each decided by the solver.
type Experiment struct {
	// Frame holds the user's points. If it is nil, each trial draws Points Gaussian points
	// with Dim coordinates, and has no bias.
	Frame       *separate.Frame
	Points, Dim int
	Trials      int64
	Seed        uint64
	Epochs      int64 // for which the perceptron tries each separable trial; 0 for none
	Workers     int   // the most goroutines
}

// Trial is one labeling.
type Trial struct {
	Number int64 // from 1
	separate.Verdict
	Learned bool
	Updates int64 // that learning it took
}

// Tally is what an experiment found.
type Tally struct {
	Separable, Undecided, Learned int64
	MedianUpdates                 float64 // NaN if none was learned
}

// Work estimates the cost of an experiment, in about nanoseconds.
func Work(points, dim, trials, epochs float64) float64 {
	return trials * (5000 + points*dim*(40+min(points, dim)) + epochs*points*(5+dim/8))
}

// batch returns how many trials lie between two reports of progress. It does not depend on
// the machine, so neither does the stream.
func (e Experiment) batch() int {
	const work, least, most = 2e8, 32, 4096
	return int(min(max(work/Work(float64(e.Points), float64(e.Dim), 1, float64(e.Epochs)), least), most, float64(e.Trials)))
}

// Bytes returns the memory that the experiment takes, the user's points aside.
func (e Experiment) Bytes() float64 {
	p, n := float64(e.Points), float64(e.Dim)
	bytes := float64(min(e.Workers, e.batch()))*(24*p*(n+4)+separate.SolverBytes(e.Points, e.Dim)) + 32*n*float64(e.batch())
	if e.Epochs > 0 {
		bytes += 16 * float64(e.Trials)
	}
	return bytes
}

// Run makes the trials, and hands them to report in order, a batch at a time.
func (e Experiment) Run(ctx context.Context, report func([]Trial) error) (Tally, error) {
	var tally Tally
	var updates []int64
	batch := make([]Trial, e.batch())
	for done := int64(0); done < e.Trials; done += int64(len(batch)) {
		batch = batch[:min(int64(len(batch)), e.Trials-done)]
		if err := pace.Each(ctx, e.Workers, len(batch), func(i int) (err error) {
			batch[i], err = e.trial(ctx, done+int64(i)+1)
			return err
		}); err != nil {
			return Tally{}, err
		}
		for _, t := range batch {
			if t.Separator != nil {
				tally.Separable++
			} else if t.Witness == nil {
				tally.Undecided++
			}
			if t.Learned {
				updates = append(updates, t.Updates)
			}
		}
		if err := report(batch); err != nil {
			return Tally{}, err
		}
	}
	slices.Sort(updates)
	tally.Learned, tally.MedianUpdates = int64(len(updates)), math.NaN()
	if len(updates) > 0 {
		tally.MedianUpdates = float64(updates[len(updates)/2]+updates[(len(updates)-1)/2]) / 2
	}
	return tally, nil
}

func (e Experiment) trial(ctx context.Context, number int64) (t Trial, err error) {
	rng := seeds.Trial.Job(e.Seed, int64(e.Points), int64(e.Dim), number)
	frame := e.Frame
	if frame == nil {
		if frame, err = separate.NewFrame(ctx, gaussian(rng, e.Points, e.Dim), linear.InOrder(e.Points), true); err != nil {
			return t, err
		}
	}
	classes := make([]int32, e.Points)
	for i := range classes {
		classes[i] = rng.Int32N(2)
	}
	problem := data.NewProblem(frame.X, classes, 2)
	t.Number = number
	t.Verdict, err = separate.NewJudge(frame, problem.Y, separate.Standard{}).Decide(ctx, problem.Rows)
	if err != nil || t.Separator == nil || e.Epochs == 0 {
		return t, err
	}
	settings := train.Settings{Rate: 1, MaxEpochs: e.Epochs, NoBias: frame.NoBias}
	trainer := train.New(problem, settings, train.State{Weights: linear.NewClassifier(2, frame.X.Features())})
	err = trainer.Finish(ctx)
	t.Learned, t.Updates = trainer.Stop() == train.Converged, trainer.State().Updates
	return t, err
}

func gaussian(rng *rand.Rand, points, dim int) *linear.Matrix {
	x, row := linear.NewMatrix(dim, points), make([]float64, dim)
	for range points {
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		x.Append(row)
	}
	return x
}

// Wilson returns the 95% score interval for the share successes/trials.
func Wilson(successes, trials int64) (low, high float64) {
	const z = 1.959963984540054
	lowEnd := func(k, n float64) float64 {
		// This form of the smaller root has no cancellation, and is exactly 0 at k = 0.
		return k * k / n / (k + z*z/2 + z*math.Sqrt(k*(n-k)/n+z*z/4))
	}
	return lowEnd(float64(successes), float64(trials)), 1 - lowEnd(float64(trials-successes), float64(trials))
}
