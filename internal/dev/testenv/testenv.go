// Package testenv is what the tests of several packages share: their seeding,
// the published data files, and generators of awkward numbers.
package testenv

import (
	"flag"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
)

// Main runs a package's tests, and fails if a goroutine outlives them. Property
// tests get a fixed seed, which -rapid.seed overrides.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	goleak.VerifyTestMain(m)
}

// DataFile returns the path of a published data set in the folder that
// PERCEPTRON_DATA names, and skips the test if that is unset.
func DataFile(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("PERCEPTRON_DATA")
	if folder == "" {
		t.Skip("PERCEPTRON_DATA is unset")
	}
	path := filepath.Join(folder, name)
	require.FileExists(t, path)
	return path
}

// Rows draws up to maxRows rows of up to maxFeatures features, of a kind on which
// the order of a sum matters or its range runs out.
func Rows(t *rapid.T, maxRows, maxFeatures int) [][]float64 {
	features := rapid.IntRange(1, maxFeatures).Draw(t, "features")
	kinds := []string{"one-decimal", "tied", "huge", "tiny", "badly scaled", "far from zero"}
	kind := rapid.SampledFrom(kinds).Draw(t, "kind")
	scale, shift := make([]float64, features), make([]float64, features)
	for j := range scale {
		power := func(least, most int) float64 { return math.Pow10(rapid.IntRange(least, most).Draw(t, "power")) }
		scale[j] = 1
		switch kind {
		case "huge":
			scale[j] = power(150, 154)
		case "tiny":
			scale[j] = power(-163, -158)
		case "badly scaled":
			scale[j] = power(-12, 12)
		case "far from zero":
			shift[j] = power(0, 9)
		}
	}
	rows := make([][]float64, rapid.IntRange(1, maxRows).Draw(t, "rows"))
	for i := range rows {
		rows[i] = make([]float64, features)
		for j, tenths := range rapid.SliceOfN(rapid.IntRange(-12, 12), features, features).Draw(t, "row") {
			if kind == "tied" {
				tenths = tenths % 2 * 10
			}
			rows[i][j] = float64(float64(tenths)/10*scale[j]) + shift[j]
		}
	}
	return rows
}

// Signs draws n labels, each -1 or +1.
func Signs[T int8 | int | float64](t *rapid.T, n int) []T {
	return rapid.SliceOfN(rapid.SampledFrom([]T{-1, 1}), n, n).Draw(t, "labels")
}

// Problem returns the problem of all the rows x, with these classes.
func Problem(x [][]float64, class []int32, classes int) *data.Problem {
	m := linear.NewMatrix(len(x[0]), len(x))
	for _, row := range x {
		m.Append(row)
	}
	return data.NewProblem(m, class, classes)
}
