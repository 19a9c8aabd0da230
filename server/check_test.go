package server_test

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"pgregory.net/rapid"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func lineModel(weights, bias string) string {
	return `"model":{"version":1,"degree":1,"feature_names":["x1","x2"],"classes":["-1","1"],"weights":[` + weights + `],"bias":` + bias + `}`
}

func TestChecksWorkedByHand(t *testing.T) {
	c := start(t)
	for request, want := range map[string]string{
		`{"dataset":{"example":"and"},"worst":1,` + lineModel("3,4", "-6.5") + `}`: `{"separates":true,"margin":0.09999999999999999,` +
			`"worst":[{"row":3,"x":[1,1],"y":1,"score":0.5}]}`,
		`{"dataset":{"example":"and"},"worst":2,` + lineModel("1,1", "-1") + `}`: `{"worst":[{"row":1,"x":[0,1],"y":-1,"score":0},` +
			`{"row":2,"x":[1,0],"y":-1,"score":0}]}`,
		// 3 * 0.1 rounds up to 0.30000000000000004, so the score is computed as 1e-30, and is in truth below 0.
		`{"dataset":{"rows":[{"x":[0.1,0.30000000000000004],"y":1}]},` + lineModel("3,-1", "1e-30") + `}`: `{}`,
	} {
		response, err := c.Check(t.Context(), parse[pb.CheckRequest](t, request))
		require.NoError(t, err)
		requireSame(t, parse[pb.CheckResponse](t, want), response)
	}
}

func TestTheWorstRowsAreThoseOfASort(t *testing.T) {
	c := start(t)
	rapid.Check(t, func(t *rapid.T) {
		var x [][]float64
		var y []int
		var want []*pb.ScoredRow
		for i, v := range rapid.SliceOfN(rapid.IntRange(-9, 9), 1, 60).Draw(t, "values") {
			x, y = append(x, []float64{float64(v), 0}), append(y, 1-i%2*2)
			want = append(want, &pb.ScoredRow{Row: new(int64(i)), X: x[i], Y: int32(y[i]), Score: new(float64(v) + 0.5)})
		}
		slices.SortStableFunc(want, func(a, b *pb.ScoredRow) int { return cmp.Compare(float64(a.Y)**a.Score, float64(b.Y)**b.Score) })
		request := parse[pb.CheckRequest](t, `{`+lineModel("1,1", "0.5")+`}`)
		request.Dataset, request.Worst = rows(t, x, y), rapid.Int32Range(0, 12).Draw(t, "worst")
		response, err := c.Check(context.Background(), request)
		require.NoError(t, err)
		requireSame(t, &pb.CheckResponse{Worst: want[:min(len(want), int(request.Worst))]}, &pb.CheckResponse{Worst: response.Worst})
	})
}

func TestCheckRefusesWhatItCannotProve(t *testing.T) {
	c := start(t)
	for dataset, message := range map[string]string{
		`{"rows":[{"sparse":{"indices":[0],"values":[1]},"y":1}]}`:               "dense numbers",
		`{"table":{"columns":[{"numbers":[1]},{"numbers":[1]}],"labels":["1"]}}`: "not a table",
		`{"example":"and","positive":"1"}`:                                       "its own classes",
		`{"example":"and"},"worst":-1`:                                           "worst: -1 is negative",
		`{"rows":[{"x":[1,2],"label":"other"}]}`:                                 `"other"`,
		`{"rows":[{"x":[1,2]}]}`:                                                 "label is missing",
	} {
		_, err := c.Check(t.Context(), parse[pb.CheckRequest](t, `{"dataset":`+dataset+`,`+lineModel("1,1", "0")+`}`))
		requireRefusal(t, err, codes.InvalidArgument, message)
	}
}
