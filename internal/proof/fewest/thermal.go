package fewest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
	"github.com/perceptron/perceptron/internal/pace"
)

// job is the state of one share of a round.
type job struct {
	*space
	rng     *rand.Rand
	scanner *scan.BinaryScanner
	order   []int32
	pacer   pace.Pacer
	// The memory of polish: each row's y*s and its slope along the line, and the points of the line at which one
	// changes its side.
	scores, slopes []float64
	crossings      []crossing
}

func newJob(s *space, rng *rand.Rand) *job {
	return &job{space: s, rng: rng, scanner: scan.NewBinaryScanner(s.rows, s.positive), order: linear.InOrder(s.rows.Rows())}
}

// What a visit, a mistake and an update cost beside their multiply-adds.
const visitWork, mistakeWork, updateWork = 32, 80, 240

// epochWork returns the cost of a pass over the rows.
func (s *space) epochWork() float64 { return float64(s.rows.Rows() * (s.rows.Features() + visitWork)) }

// run returns the best normal that a job finds with so much work. No one length or temperature
// suits all data, so the jobs of a round cover a range of each between them.
func (s *job) run(ctx context.Context, number int, best []float64, work float64) ([]float64, error) {
	const (
		coldest, hottest = 0.2, 6.0
		polishShare      = 0.15
		warmShare        = 0.3 // of the restarts, which begin at the best normal so far
	)
	restarts := 1
	if number%2 == 1 && work > 1000*s.epochWork() {
		restarts = 4 << (number % 4 / 2 * 2)
	}
	work /= float64(restarts)
	var found []float64
	fewest := math.Inf(1)
	for range restarts {
		temperature := coldest * math.Pow(hottest/coldest, (float64(number)+s.rng.Float64())/jobs)
		start := make([]float64, len(best))
		if s.rng.Float64() < warmShare {
			// The longer the start, the less of it melts.
			floats.ScaleTo(start, temperature*3*math.Pow(30, s.rng.Float64()), best)
		}
		normal, err := s.anneal(ctx, start, temperature, work*(1-polishShare))
		if err != nil {
			return nil, err
		}
		errors, err := s.polish(ctx, normal, work*polishShare)
		if err != nil {
			return nil, err
		}
		if errors < fewest {
			found, fewest = normal, errors
		}
	}
	return found, nil
}

// anneal is Frean's thermal perceptron: at a mistake, w += f*exp(y*s/(T*f))*y*z, with f falling
// from 1 to 0. Rows that are far on the wrong side count for less and less, so the weights
// settle where they would if those rows were not there.
func (s *job) anneal(ctx context.Context, start []float64, temperature float64, work float64) ([]float64, error) {
	const (
		negligible   = -8 // an exponent below which the update is not worth making
		shuffleEvery = 8  // epochs
	)
	s.scanner.Set(linear.Hyperplane{W: start})
	for epoch, spent := 0, 0; float64(spent) < work; epoch++ {
		if err := s.pacer.Step(ctx, len(s.order)*(len(start)+visitWork)); err != nil {
			return nil, err
		}
		if epoch%shuffleEvery == 0 {
			s.rng.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
		}
		f := 1 - float64(spent)/work
		spent += len(s.order) * (len(start) + visitWork)
		for visit := 0; visit < len(s.order); visit++ {
			var ys float64
			spent += mistakeWork
			if visit, ys = s.scanner.NextRough(s.order, visit); visit < len(s.order) && ys > negligible*temperature*f {
				spent += updateWork + len(start)
				row := int(s.order[visit])
				s.scanner.Add(s.worth[row]*f*math.Exp(ys/(temperature*f)), linear.Hyperplane{W: s.rows.Row(row)})
			}
		}
	}
	return slices.Clone(s.scanner.Weights()[0].W), nil
}
