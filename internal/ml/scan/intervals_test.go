package scan

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// boxAnswers runs each of the loops of the search over boxes on seeded rows, and returns all that they give.
func boxAnswers(seed uint64) (answers []any) {
	rng := rand.New(rand.NewPCG(seed, 0))
	n, size := 1+rng.IntN(150), int32(1)<<(4+rng.IntN(23))
	value := func() int32 { return rng.Int32N(2*size) - size }
	table, v := make([]int32, n*(FreeAxes+1)), NewIntervals(2*(n+Spare))
	for i := range table {
		table[i] = value()
	}
	for i := range n {
		v.At[i], v.Score[i], v.Radius[i], v.Worth[i] = int32(rng.IntN(n)*(FreeAxes+1)), value(), size+rng.Int32N(size/4), 1+rng.Int32N(9)
	}
	buckets := make([]int32, n+Spare)
	cut := Cut{Column: table[rng.IntN(FreeAxes):], Shift: rng.Int32N(3), Sign: rng.Int32N(3) - 1}
	span := v.Narrow(n+Spare, Span{0, n}, cut, 2*rng.Int32N(2)-1, Buckets{value(), rng.Int32N(24), 40}, buckets)
	below, above := v.Keep(&span, -size/2, size/3)
	answers = append(answers, buckets[:n], below, above, span.Of(v.At), span.Of(v.Score), span.Of(v.Radius), span.Of(v.Worth))

	face := NewFace(table, rng.IntN(FreeAxes+1))
	var sums, sizes [FreeAxes]float32
	var centre, shifts [FreeAxes]int32
	for k := range centre {
		centre[k], shifts[k] = value(), rng.Int32N(32)
	}
	bytes, excess, keys, bits := make([]uint64, n+Spare), make([]int32, n), make([]int16, n+Spare), make([]uint64, 3)
	face.AddTotals(v.At[:n], &sums, &sizes)
	face.Quantize(bytes, excess, v.At[:n], &centre, &shifts)
	for i := range keys {
		keys[i] = int16(rng.IntN(1500) - 300)
	}
	Conflicts(bits, bytes[:n], keys[:n], bytes[0], -100)
	for i := range n {
		distance := 0
		for k := range FreeAxes {
			gap := int(uint8(bytes[0]>>(8*k))) - int(uint8(bytes[i]>>(8*k)))
			distance += max(gap, -gap)
		}
		if bits[i/64]>>(i%64)&1 == 1 != (distance-100 < int(keys[i])) {
			panic("a conflict is wrong")
		}
	}
	return append(answers, sums, sizes, bytes[:n], excess)
}

func TestEveryBackendHasTheSameBoxes(t *testing.T) {
	defer func(b *backend) { chosen = b }(chosen)
	for seed := range uint64(300) {
		chosen = backends[len(backends)-1]
		plain := boxAnswers(seed)
		for _, chosen = range backends {
			require.Equal(t, plain, boxAnswers(seed), "%s, seed %d", chosen.name, seed)
		}
	}
}

func TestEveryBackendPricesAndPivots(t *testing.T) {
	defer func(b *backend) { chosen = b }(chosen)
	columns := NewColumns(70, 3, func(column, row int) float64 { return float64((column*37 + row*11) % 71) })
	for _, chosen = range backends {
		column, reduced := columns.Cheapest(slices.Repeat([]float64{5}, columns.Len()), []float64{1, 0, 0})
		require.Equal(t, 23, column, chosen.name)
		require.InDelta(t, -65, reduced, 1e-3)
		rows := slices.Repeat([]float64{1}, 16)
		AddOuter(rows, []float64{2, -1}, []float64{1, 2, 3, 4, 5, 6, 7, 8})
		require.Equal(t, []float64{3, 5, 7, 9, 11, 13, 15, 17, 0, -1, -2, -3, -4, -5, -6, -7}, rows)
	}
}
