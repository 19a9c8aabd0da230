package refine

import (
	"context"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/perceptron/perceptron/internal/kernel"
	"github.com/perceptron/perceptron/internal/pace"
)

func env(name string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv(name), 64); err == nil {
		return v
	}
	return d
}

var (
	pTlo    = env("TLO", 0.3)
	pThi    = env("THI", 30)
	pPolish = env("POLISH", 0.25)
	pWarm   = env("WARM", 0.25)
	pWlo    = env("WLO", 3)
	pWhi    = env("WHI", 100)
	pSplit  = env("SPLIT", 5)
	pMaxE   = env("MAXE", 20000)
)

// search is one job's state.
type search struct {
	*space
	rng   *rand.Rand
	plane *kernel.Plane
	order []int32
	pacer pace.Pacer
	lines
}

func newSearch(s *space, rng *rand.Rand) *search {
	return &search{space: s, rng: rng, plane: kernel.NewPlane(s.rows, s.positive), order: kernel.InOrder(s.rows.Rows())}
}

// visitWork is the cost of a visit beside its multiply-adds.
const visitWork = 64

// run returns the best normal that it finds with so much work.
func (s *search) run(ctx context.Context, job int, best []float64, work float64) ([]float64, error) {
	epochs := work / float64(s.rows.Rows()*(s.rows.Features()+visitWork))
	restarts := 1 << (job % int(pSplit))
	epochs = min(epochs/float64(restarts), pMaxE)
	var found []float64
	fewest := math.MaxInt
	for range restarts {
		temperature := s.logUniform(pTlo, pThi)
		start := make([]float64, len(best))
		if s.rng.Float64() < pWarm {
			floats.ScaleTo(start, temperature*s.logUniform(pWlo, pWhi), best)
		}
		normal, err := s.anneal(ctx, start, temperature, int(math.Ceil(epochs*(1-pPolish))))
		if err != nil {
			return nil, err
		}
		errors, err := s.polish(ctx, normal, int(math.Ceil(epochs*pPolish/4)))
		if err != nil {
			return nil, err
		}
		if errors < fewest {
			found, fewest = normal, errors
		}
	}
	return found, nil
}

func (s *search) logUniform(low, high float64) float64 {
	return low * math.Pow(high/low, s.rng.Float64())
}

// anneal is Frean's thermal perceptron: at a mistake, w += f*exp(y*s/(T*f))*y*z, with f falling
// from 1 to 0. Rows that are far on the wrong side count for less and less, so the weights
// settle where they would if those rows were not there.
func (s *search) anneal(ctx context.Context, start []float64, temperature float64, epochs int) ([]float64, error) {
	const coldest = -10 // an exponent below which the update is not worth making
	s.plane.Set(kernel.Weights{W: start})
	for epoch := range epochs {
		if err := s.pacer.Step(ctx, len(s.order)*(len(start)+visitWork)); err != nil {
			return nil, err
		}
		if epoch%8 == 0 {
			s.rng.Shuffle(len(s.order), func(i, j int) { s.order[i], s.order[j] = s.order[j], s.order[i] })
		}
		f := 1 - float64(epoch)/float64(epochs)
		for visit := 0; visit < len(s.order); visit++ {
			var ys float64
			if visit, ys = s.plane.Rough(s.order, visit); visit < len(s.order) && ys > coldest*temperature*f {
				s.plane.Add(f*math.Exp(ys/(temperature*f)), s.rows.Row(int(s.order[visit])), 0)
			}
		}
	}
	return slices.Clone(s.plane.Weights().W), nil
}
