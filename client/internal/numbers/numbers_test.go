package numbers_test

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/numbers"
)

func TestFloatsHaveTheTextOfStrconv(t *testing.T) {
	check := func(v float64) {
		for _, v := range []float64{v, -v, math.Nextafter(v, 0), math.Nextafter(v, math.Inf(1))} {
			form := byte('f')
			if size := math.Abs(v); size != 0 && (size < 1e-6 || size >= 1e15) {
				form = 'e'
			}
			if want, got := "x"+strconv.FormatFloat(v, form, -1, 64), string(numbers.AppendFloat([]byte("x"), v)); got != want {
				require.Equal(t, want, got)
			}
		}
	}
	for _, v := range []float64{0, math.NaN(), math.Inf(1), math.MaxFloat64, math.SmallestNonzeroFloat64} {
		check(v)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for power := -24; power < 54; power++ {
		check(math.Ldexp(1, power))
		check(math.Pow10(power))
		for range 1000 {
			v := math.Ldexp(1+rng.Float64(), power)
			check(v)
			check(math.Float64frombits(math.Float64bits(v) &^ (1<<rng.IntN(52) - 1))) // These include ties.
			check(float64(rng.Int64N(int64(math.Pow10(1+rng.IntN(17))))) / math.Pow10(rng.IntN(23)))
		}
	}
}

func TestIntsHaveTheTextOfStrconv(t *testing.T) {
	for power := int64(1); power <= 1e17; power *= 10 {
		for _, n := range []int64{power - 1, power, power + 1, 987_654_321_987_654_321 % power, -power} {
			require.Equal(t, "x"+strconv.FormatInt(n, 10), string(numbers.AppendInt([]byte("x"), n)))
		}
	}
}

func TestAListKeepsItsOrderAndLeavesOutEmptyItems(t *testing.T) {
	for _, kept := range []func(int) bool{
		func(int) bool { return true },
		func(int) bool { return false },
		func(i int) bool { return i%3 == 1 && i/numbers.Block%2 == 1 },
	} {
		var want []string
		for i := range 5*numbers.Block + 7 {
			if kept(i) {
				want = append(want, strconv.Itoa(i))
			}
		}
		var got strings.Builder
		require.NoError(t, numbers.WriteList(&got, 5*numbers.Block+7, func(text []byte, i int) []byte {
			if !kept(i) {
				return text
			}
			return strconv.AppendInt(text, int64(i), 10)
		}))
		require.Equal(t, strings.Join(want, ","), got.String())
	}
}

func TestAListReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	gone := errors.New("gone")
	require.NoError(t, reader.CloseWithError(gone))
	require.ErrorIs(t, numbers.WriteList(writer, 3*numbers.Block, func(text []byte, _ int) []byte { return append(text, '1') }), gone)
}

func BenchmarkFloat(b *testing.B) {
	values, text := make([]float64, 1<<12), []byte{}
	for i := range values {
		values[i] = rand.NormFloat64()
	}
	for name, spell := range map[string]func([]byte, float64) []byte{
		"own":     numbers.AppendFloat,
		"strconv": func(to []byte, v float64) []byte { return strconv.AppendFloat(to, v, 'f', -1, 64) },
	} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				text = spell(text[:0], values[i%len(values)])
			}
		})
	}
}
