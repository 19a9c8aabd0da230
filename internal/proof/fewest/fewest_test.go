package fewest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/dev/testenv"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/ml/scan"
)

var sets = flag.Int("sets", 300, "how many seeded sets to check against enumeration")

// degenerate is a seeded set on an integer grid, with the ties of real data.
type degenerate struct {
	samples []sample
	problem *data.Problem
	noBias  bool
	typed   bool // its values are tenths, which a float64 only comes near
}

func newDegenerate(seed int) (d degenerate) {
	rng := rand.New(rand.NewPCG(uint64(seed), 20))
	rows, features, reach := 3+rng.IntN(14), 1+rng.IntN(3), 1+rng.IntN(3)
	switch seed % (100 + 900*min(1, seed/1000)) { // A few are large enough for matchings, and for flats with boxes of their own.
	case 0:
		rows, features = 12+rng.IntN(4), 6
	case 1, 2:
		rows, features, reach = 60+rng.IntN(80), 2, 40
	case 3:
		rows, features, reach = 40, 3, 6
	case 4, 5, 6, 7:
		rows, features = 14, 4
	}
	d.noBias, d.typed = rng.IntN(4) == 0, rng.IntN(4) == 0
	flatShare, heaviest, extra := rng.Float64()*float64(rng.IntN(2)), []int{1, 1, 3, 1000}[rng.IntN(4)], rng.IntN(6)
	var x [][]float64
	var class []int32
	var weights []float64
	for range rows {
		z := make([]int, features)
		for j := range z {
			z[j] = rng.IntN(2*reach+1) - reach
		}
		if rng.Float64() < flatShare {
			z[0] = z[features-1] * (seed % 2)
		}
		z = append(z, [][]int{{2}, {z[0]}, {z[0] - 2*z[features-1]}, nil, nil, nil}[extra]...)
		s := sample{slices.Clone(z), z[0]+rng.IntN(2*reach+1)*(1+seed%3) > reach*(1+seed%3), 1 + rng.IntN(heaviest)}
		row := make([]float64, len(z))
		for j, v := range z {
			if row[j] = float64(v); d.typed {
				row[j], _ = strconv.ParseFloat(fmt.Sprint(v, "e-1"), 64)
			}
		}
		if !d.noBias {
			s.z = append(s.z, 1)
		}
		d.samples, x, weights, class = append(d.samples, s), append(x, row), append(weights, float64(s.weight)), append(class, 0)
		if s.positive {
			class[len(class)-1] = 1
		}
	}
	d.problem = testenv.Problem(x, class, 2)
	d.problem.Weight = weights
	return d
}

// prepared returns a search that starts from no good weights.
func prepared(t *testing.T, problem *data.Problem, noBias bool) *Search {
	start := Found{linear.Hyperplane{W: make([]float64, problem.X.Features())}, scan.Cost{Weight: problem.TotalWeight() + 1}}
	s := NewSearch(problem, start, Options{Effort: 1, NoBias: noBias, Workers: 1})
	require.NoError(t, s.prepare(t.Context()))
	return s
}

// Each method works alone, with no heuristic to find weights for it. Its bound must never pass the truth.
func TestEachMethodAgreesWithEnumeration(t *testing.T) {
	var tried, proved [2]int
	for seed := range *sets {
		d := newDegenerate(seed)
		fewest := enumerate(d.samples)
		for only := range tried {
			s := prepared(t, d.problem, d.noBias)
			if s.prover != nil && only >= len(s.prover.methods) {
				require.LessOrEqual(t, s.prover.bound(), fewest, "set %d", seed)
				continue
			}
			if s.prover != nil {
				s.prover.methods = s.prover.methods[only : only+1]
			}
			for work := 0.0; !s.Done() && !s.prover.stuck() && work < 5e6; {
				more, err := s.prover.step(t.Context(), 1e9)
				require.NoError(t, err)
				require.LessOrEqual(t, s.prover.bound(), fewest, "set %d, method %d", seed, only)
				work += more
			}
			if s.prover != nil { // Otherwise it has separated the float64 values.
				require.GreaterOrEqual(t, s.best.cost(), fewest, "set %d", seed)
			}
			if tried[only]++; s.Done() {
				proved[only]++
			}
		}
	}
	t.Logf("witnesses proved %d of %d, and boxes %d of %d", proved[0], tried[0], proved[1], tried[1])
	require.Greater(t, proved[0], tried[0]*95/100)
	require.Greater(t, proved[1], tried[1]*95/100)
}

// The best hyperplane is all but that of a flat with many errors in it, which neither cuts nor a few witnesses can settle.
func TestAFlatGetsBoxesOfItsOwn(t *testing.T) {
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 0))
		var flat []sample
		var x [][]float64
		var class []int32
		for i := range 300 {
			a, b, height := rng.IntN(99)-49, rng.IntN(99)-49, []int{0, 0, -1, 1}[i%4]
			positive := height > 0 || height == 0 && a+rng.IntN(120) > 60
			if height == 0 {
				flat = append(flat, sample{[]int{a, b, 1}, positive, 1})
			}
			x, class = append(x, []float64{float64(a), float64(b), float64(3*a - b + height)}), append(class, 0)
			if positive {
				class[i] = 1
			}
		}
		s := prepared(t, testenv.Problem(x, class, 2), false)
		boxes := s.prover.methods[1].(*boxMethod)
		for s.prover.methods = s.prover.methods[1:]; !s.Done() && !s.prover.stuck(); {
			_, err := s.prover.step(t.Context(), 1e9)
			require.NoError(t, err)
		}
		require.Equal(t, [2]int{enumerate(flat), enumerate(flat)}, [2]int{s.prover.bound(), s.best.cost()})
		require.NotEmpty(t, boxes.flats)
	}
}
