package server_test

import (
	"context"
	"math/big"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// requireJointProof checks a verdict on classes that are numbered from 0, in rational arithmetic.
func requireJointProof(t require.TestingT, z []vector, class []int, response *pb.SeparateResponse) {
	if model := response.GetModel(); model != nil {
		for i, row := range z {
			score := func(h *pb.ClassWeights) *big.Rat { return row.dot(append(slices.Clone(h.GetWeights()), h.GetBias())) }
			for k, rival := range model.GetClassWeights() {
				require.True(t, k == class[i] || score(model.GetClassWeights()[class[i]]).Cmp(score(rival)) > 0)
			}
		}
		return
	}
	w := response.GetWitness()
	require.NotEmpty(t, w.GetFractions())
	for _, name := range response.GetClasses() {
		for j := range z[0] {
			sum := new(big.Rat)
			for i, row := range w.GetRows() {
				term, _ := new(big.Rat).SetString(w.GetFractions()[i])
				require.Positive(t, term.Sign())
				require.Equal(t, strconv.Itoa(class[row]), w.GetLabels()[i])
				require.NotEqual(t, w.GetLabels()[i], w.GetRivals()[i])
				if term.Mul(term, z[row][j]); w.GetLabels()[i] == name {
					sum.Add(sum, term)
				} else if w.GetRivals()[i] == name {
					sum.Sub(sum, term)
				}
			}
			require.Zero(t, sum.Sign())
		}
	}
}

func TestEveryVerdictOnManyClassesHasAProof(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		classes, degree, noBias := rapid.IntRange(3, 5).Draw(t, "classes"), pick[int32](t, "degree", 1, 1, 2), rapid.Bool().Draw(t, "no bias")
		x := rapid.SliceOfN(rapid.SliceOfN(rapid.Map(rapid.IntRange(-9, 9), func(v int) float64 { return float64(v) }), 2, 2), classes, 2*classes+2).Draw(t, "rows")
		class, lifted := make([]int, len(x)), slices.Clone(x)
		for i, row := range x {
			if class[i] = i % classes; degree == 2 {
				lifted[i] = append(slices.Clone(row), row[0]*row[0], row[0]*row[1], row[1]*row[1])
			}
		}
		response, err := c.Separate(context.Background(), &pb.SeparateRequest{Dataset: rows(t, x, class), Degree: &degree, NoBias: noBias})
		require.NoError(t, err)
		requireJointProof(t, signedRows(lifted, slices.Repeat([]int{1}, len(x)), noBias), class, response)
	})
}

func TestClassesThatPartInPairsMayNotPartAtOnce(t *testing.T) {
	// Three segments, each with an end near the middle of the next, like a pinwheel.
	x, class := [][]float64{{-30, 0}, {9, 0}, {20, -20}, {1, 18}, {20, 60}, {-9, 2}}, []int{0, 0, 1, 1, 2, 2}
	response, err := start(t).Separate(t.Context(), &pb.SeparateRequest{Dataset: rows(t, x, class)})
	require.NoError(t, err)
	require.Equal(t, pb.Verdict_VERDICT_NOT_SEPARABLE, response.GetVerdict())
	assert.Empty(t, response.GetWitness().GetPoint())
	requireJointProof(t, signedRows(x, slices.Repeat([]int{1}, len(x)), false), class, response)
}

func TestAPairOfClasses(t *testing.T) {
	c := start(t)
	separate := func(dataset string) (*pb.SeparateResponse, error) {
		return c.Separate(t.Context(), parse[pb.SeparateRequest](t, `{"dataset":{"example":"iris"`+dataset+`}}`))
	}
	all, err := separate("")
	require.NoError(t, err)
	assert.Equal(t, []string{"versicolor", "virginica"}, slices.Compact(all.GetWitness().GetLabels()))
	pair, err := separate(`,"classes":["virginica","Setosa"]`)
	require.NoError(t, err)
	requireFields(t, `{"verdict":"VERDICT_SEPARABLE","rows":100,"classes":["setosa","virginica"]}`, pair)
	for classes, cause := range map[string]string{`"setosa"`: "two classes", `"setosa","rose"`: `"rose" is not a class`, `"setosa","SETOSA"`: "one class"} {
		_, err = separate(`,"classes":[` + classes + `]`)
		requireRefusal(t, err, codes.InvalidArgument, cause)
	}

	result, err := c.Pocket(t.Context(), parse[pb.PocketRequest](t,
		`{"dataset":{"example":"iris","classes":["versicolor","virginica"]},"holdout":{"test":{"example":"iris"}},"settings":{"refine":true}}`))
	require.NoError(t, err)
	requireFields(t, `{"errors":1,"optimal":true}`, result)
	requireFields(t, `{"rows":100,"errors":1}`, result.GetHeldOut())
	_, err = c.Predict(t.Context(), result.GetModel(), &pb.Dataset{Example: "iris", Classes: []string{"setosa", "virginica"}})
	requireRefusal(t, err, codes.InvalidArgument, "dataset.classes")
}
