package table_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/table"
)

func TestIndicesBecomePositions(t *testing.T) {
	type o = table.Options
	wideFrom := func(first int) *table.Expectation { return &table.Expectation{Wide: true, FirstIndex: first} }
	for name, tc := range map[string]struct {
		text      string
		options   o
		positions []int32
		width     int
		wide      bool
	}{
		"unsorted":              {"1 3:1\t1:2\n", o{}, []int32{2, 0}, 3, false},
		"the widest with names": {"1 65536:1\n", o{}, []int32{65535}, 65536, false},
		"one more":              {"1 0:1 65536:1\n", o{}, []int32{0, 65536}, 65537, true},
		"the last index":        {"1 5:1 67108863:1\n", o{}, []int32{4, 67108862}, 67108863, true},
		"a few of many":         {"1 5:1 900001:1\n", o{Features: []string{"900000-900002"}}, []int32{1}, 3, false},
		"many of many":          {"1 5:1 20:1 900001:1\n", o{Features: []string{"10-100000"}}, []int32{19}, 100000, true},
		"all but a few":         {"1 5:1 20:1 900001:1\n", o{Ignore: []string{"1-9"}}, []int32{19, 900000}, 900001, true},
		"all but many":          {"1 5:1 20:1 900001:1\n", o{Ignore: []string{"10-900000"}}, []int32{4, 9}, 10, false},
		"a wide model from 1":   {"1 5:1 900001:1\n", o{Expect: wideFrom(1)}, []int32{4, 900000}, 0, true},
		"a wide model from 0":   {"1 5:1\n", o{Expect: wideFrom(0)}, []int32{5}, 0, true},
		"a weight among them":   {"1 1:1 2:9 3:1\n", o{Weight: "2"}, []int32{0, 1}, 2, false},
		"a weight far off":      {"1 1:1 999999:2\n1 7:1 999999:0\n", o{Weight: "999999"}, []int32{0}, 1, false},
	} {
		got, err := load(tc.text, tc.options)
		require.NoError(t, err, name)
		assert.Equal(t, tc.positions, got.Positions, name)
		assert.Equal(t, tc.width, got.Width, name)
		assert.Equal(t, tc.wide, got.Layout.Wide, name)
		assert.Equal(t, tc.wide, got.Layout.Features == nil, name)
	}
}

func TestAWideFileTakesNoMemoryInItsWidth(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := load("1 1:1\n-1 67108863:1\n", table.Options{Ignore: []string{"5-60000000"}})
	runtime.ReadMemStats(&after)
	require.NoError(t, err)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

// sparseText returns rows of 60 values among 2^20 features.
func sparseText(rows int) string {
	var text strings.Builder
	rng := rand.New(rand.NewPCG(1, 1))
	for range rows {
		fmt.Fprint(&text, 2*rng.IntN(2)-1)
		for k := range 60 {
			fmt.Fprintf(&text, " %d:%.6f", k*17_000+rng.IntN(17_000), rng.NormFloat64())
		}
		fmt.Fprintln(&text)
	}
	return text.String()
}

func TestTheSizeOfAFileChangesNothingButTheMemory(t *testing.T) {
	text := sparseText(6000)
	want, err := load(text, table.Options{})
	require.NoError(t, err)
	for _, size := range []int{len(text), len(text) * 9 / 10, 2 * len(text)} {
		got, err := load(text, table.Options{Copy: io.NewSectionReader(strings.NewReader(""), 0, int64(size))})
		require.NoError(t, err)
		assert.True(t, assert.ObjectsAreEqual(want, got), "size %d", size)
	}
}

func TestReadingPairsAheadChangesNothing(t *testing.T) {
	start := sparseText(3000)
	for _, last := range []string{
		"1", "1 ", "1 3:1 ", "\t1\t3:1\t4:-2.5\t", "1 9:1 3:2", "1 3:1 3:2", "1 0:1 3:2", "1 3:1 # 4:1", "1#x 3:1", "3:1 4:2",
		"1 qid:3 4:1", "1 3:1  4:2", "1 3:1e400", "1 3:NA", "1 3:", "1 3:1 4", "1 2:7 5:1 99999999:1", "1\u00a03:1 4:2", "1 3:1\n4:2 5:1",
	} {
		for _, options := range []table.Options{{}, {DropMissing: true}, {Ignore: []string{"3"}}, {Weight: "4", DropMissing: true}} {
			text := start + last + "\n-1 4:1 5:0.25"
			want, wantErr := load(text, options)
			options.Copy = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
			got, err := load(text, options)
			require.Equal(t, wantErr, err, last)
			require.True(t, assert.ObjectsAreEqual(want, got), last)
		}
	}
}

func TestNoRowOfABatchWaitsForALiveInput(t *testing.T) {
	input := &paced{pieces: []string{"a 1:1\nb 2:1\n# a pause\n", "a 3:1\nb 4", ":1\na 5:x\n"}}
	reader, err := table.NewReader("f", input, table.Options{Live: true})
	require.NoError(t, err)
	var got []string
	err = reader.Batches(func(*table.Row) error { return nil }, func(b *table.Batch) bool {
		got = append(got, fmt.Sprint(input.given, b.Lines, b.Labels, b.Positions))
		return true
	})
	assert.ErrorContains(t, err, "f:6: index 5")
	assert.Equal(t, []string{"1 [1 2] [a b] [1 2]", "2 [4] [a] [3]", "3 [5] [b] [4]"}, got)
}

func BenchmarkSparseBatches(b *testing.B) {
	text := sparseText(20_000)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		reader, err := table.NewReader("f", strings.NewReader(text), table.Options{})
		require.NoError(b, err)
		require.NoError(b, reader.Batches(func(*table.Row) error { return nil }, func(*table.Batch) bool { return true }))
	}
}
