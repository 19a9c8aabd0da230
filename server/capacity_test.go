package server_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestCoversNumbers(t *testing.T) {
	c := start(t)
	point := func(p, n int64) *pb.CapacityPoint {
		points, _, err := c.Capacity(t.Context(), &pb.CapacityRequest{Points: []int64{p}, Dimensions: []int64{n}})
		require.NoError(t, err)
		require.Len(t, points, 1)
		return points[0]
	}
	requireFields(t, `{"count":"14","fraction":0.875}`, point(4, 3))
	assert.InDelta(t, -0.05799194697768675, point(4, 3).GetLog10(), 1e-16)
	requireFields(t, `{"count":"3882"}`, point(16, 5))
	requireFields(t, `{"count":"8","fraction":1,"log10":0}`, point(3, 7))
	requireFields(t, `{"fraction":0.5}`, point(2000, 1000))
	requireFields(t, `{"fraction":0}`, point(10000, 100))
	assert.InDelta(t, -2770.18025872828, point(10000, 100).GetLog10(), 1e-10)
	assert.Len(t, point(100_000, 50_000).GetCount(), 30103)

	large := point(10_000_000, 5_000_000)
	assert.Nil(t, large.Count)
	requireFields(t, `{"fraction":0.5}`, large)
}

func TestCapacityGoesCurveByCurve(t *testing.T) {
	points, _, err := start(t).Capacity(t.Context(), &pb.CapacityRequest{Points: []int64{5, 4}, Dimensions: []int64{2, 3}})
	require.NoError(t, err)
	var counts []string
	for _, point := range points {
		counts = append(counts, point.GetCount())
	}
	assert.Equal(t, []string{"10", "8", "22", "14"}, counts)
}

func TestBadSizesAreRefused(t *testing.T) {
	c := start(t)
	refused := func(points, dimensions []int64, code codes.Code, message string) {
		_, _, err := c.Capacity(t.Context(), &pb.CapacityRequest{Points: points, Dimensions: dimensions})
		requireRefusal(t, err, code, message)
	}
	many := slices.Repeat([]int64{1}, 1001)
	refused(nil, []int64{1}, codes.InvalidArgument, "points: the list is empty")
	refused([]int64{1}, []int64{2, 0}, codes.InvalidArgument, "dimensions: 0 is less than 1")
	refused([]int64{1e13}, []int64{1}, codes.ResourceExhausted, "points: 10000000000000 is past the limit")
	refused(many, many, codes.ResourceExhausted, "1002001 pairs")
}
