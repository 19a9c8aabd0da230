package server_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// moons returns two interlocking half circles.
func moons(seed uint64, n int) (x [][]float64, y []int) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		sin, cos := math.Sincos(math.Pi * rng.Float64())
		if i%2 == 1 {
			sin, cos = 0.5-sin, 1-cos
		}
		x, y = append(x, []float64{cos + rng.NormFloat64()/15, sin + rng.NormFloat64()/15}), append(y, i%2)
	}
	return x, y
}

func TestBumpsLearnMoonsAndTheirModelFollowsItsFormula(t *testing.T) {
	c := start(t)
	x, y := moons(1, 300)
	testX, testY := moons(2, 300)
	for _, standardize := range []bool{false, true} {
		result := onThreads(t, func() *pb.Result {
			result, err := c.Train(t.Context(), &pb.TrainRequest{
				Dataset: rows(t, x, y), Holdout: &pb.Holdout{Test: rows(t, testX, testY)},
				Settings: &pb.Settings{Radial: new(int32(50)), Standardize: standardize},
			})
			require.NoError(t, err)
			return result
		})
		requireFields(t, `{"stop":"STOP_CONVERGED","errors":0}`, result)
		assert.Less(t, result.GetHeldOut().GetErrors(), int64(5))
		model := result.GetModel()
		require.EqualValues(t, 4, model.GetVersion())
		answer, err := c.Predict(t.Context(), model, rows(t, testX, testY))
		require.NoError(t, err)
		r, scale := model.GetRadial(), append(model.GetRadial().GetScale(), 1, 1)
		for i, row := range testX {
			score := model.GetBias()
			for k, centre := range slices.Collect(slices.Chunk(r.GetCentres(), 2)) {
				require.Contains(t, x, centre)
				distance := math.Hypot((row[0]-centre[0])*scale[0], (row[1]-centre[1])*scale[1]) / r.GetWidth()
				score += model.GetWeights()[k] * math.Exp(-distance*distance/2)
			}
			require.InDelta(t, score, answer[i].GetScore(), 1e-9)
		}
	}
}

func TestBumpsHaveTheirRecordedBits(t *testing.T) {
	result := resultOf(trainEvents(t, start(t),
		`{"dataset":{"example":"iris"},"settings":{"radial":40,"standardize":true,"average":true,"max_epochs":20},"stream":{"every":0}}`))
	assert.Equal(t, []float64{0.565, 1.6643671122548485}, []float64{result.GetModel().GetRadial().GetWidth(), result.GetClassWeights()[2].GetBias()})
}

func TestBumpsGoWithEveryRuleThePocketAndProofs(t *testing.T) {
	c := start(t)
	for _, rule := range []string{"FIXED", "ERROR_CORRECTION", "BATCH", "ABSOLUTE"} {
		request := `{"dataset":{"example":"xor"},"settings":{"radial":9,"rule":"RULE_` + rule + `"}}`
		events := trainEvents(t, c, request)
		assert.EqualValues(t, 4, events[0].GetStarted().GetFeatures(), "only four rows differ")
		requireFields(t, `{"stop":"STOP_CONVERGED","errors":0}`, resultOf(events))
		result, err := c.Pocket(t.Context(), parse[pb.PocketRequest](t, request))
		require.NoError(t, err)
		assert.Zero(t, result.GetErrors())
	}
	for request, verdict := range map[string]pb.Verdict{
		`{"dataset":{"example":"xor"},"radial":4}`:                                   pb.Verdict_VERDICT_SEPARABLE,
		`{"dataset":{"example":"iris","positive":"versicolor"},"radial":2,"seed":3}`: pb.Verdict_VERDICT_NOT_SEPARABLE,
	} {
		answer, err := c.Separate(t.Context(), parse[pb.SeparateRequest](t, request))
		require.NoError(t, err)
		assert.Equal(t, verdict, answer.GetVerdict())
	}
}

func TestARunGoesOnWithTheBumpsOfItsModel(t *testing.T) {
	c := start(t)
	run := func(settings string, from *pb.Model) (*pb.Result, error) {
		request := parse[pb.TrainRequest](t, `{"dataset":{"example":"iris"},"settings":`+settings+`}`)
		request.Model = from
		return c.Train(t.Context(), request)
	}
	whole, err := run(`{"radial":20,"standardize":true,"max_epochs":5}`, nil)
	require.NoError(t, err)
	first, err := run(`{"radial":20,"standardize":true,"max_epochs":2}`, nil)
	require.NoError(t, err)
	rest, err := run(`{"max_epochs":3}`, first.GetModel())
	require.NoError(t, err)
	requireSame(t, whole.GetModel(), rest.GetModel())
	_, err = run(`{"radial":20}`, first.GetModel())
	requireRefusal(t, err, codes.InvalidArgument, "settings.radial: the model has its own features")
	first.Model.Radial.Centres = first.Model.Radial.Centres[1:]
	_, err = run(`{}`, first.GetModel())
	requireRefusal(t, err, codes.InvalidArgument, "model.radial")
	for settings, message := range map[string]string{
		`{"radial":0}`: "settings.radial", `{"radial":3,"degree":2}`: "take the place of", `{"radial_width":1}`: "which is not set",
		`{"radial":3,"radial_width":1e-320}`: "out of range",
	} {
		_, err = run(settings, nil)
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}
