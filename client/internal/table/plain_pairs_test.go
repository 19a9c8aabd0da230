package table

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// A block reads a line, with whichever loops the CPU has, only as strconv does. It reads all that are plain.
func TestPlainPairsAreReadExactly(t *testing.T) {
	plain := rapid.StringMatching(`-?([0-9]|[0-9]{1,19}|[0-9]{1,9}\.[0-9]{0,10}|[0-9]\.[0-9]{13,17})`)
	odd := rapid.StringMatching(`[-+.0-9:e/ \x80-\xff]{0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			line, index, clean := "1", 0, true
			for range rapid.IntRange(0, 12).Draw(t, "pairs") {
				index += rapid.IntRange(1, maxIndex/12).Draw(t, "step")
				pair := " " + strconv.Itoa(index) + ":" + plain.Draw(t, "value")
				if rapid.IntRange(0, 30).Draw(t, "spoil") == 17 {
					at := rapid.IntRange(0, len(pair)).Draw(t, "at")
					pair, clean = pair[:at]+odd.Draw(t, "odd")+pair[min(len(pair), at+rapid.IntRange(0, 2).Draw(t, "cut")):], false
				}
				line += pair
			}
			read := plainPairsOf(line, noColumn)
			if read == nil {
				require.False(t, clean, line)
				continue
			}
			fields := strings.Fields(line)[1:]
			require.Len(t, read.indices, len(fields), line)
			require.True(t, rises(read.indices), line)
			for k, field := range fields {
				name, cell, _ := strings.Cut(field, ":")
				index, err := strconv.ParseUint(name, 10, 64)
				require.NoError(t, err, line)
				value, err := strconv.ParseFloat(cell, 64)
				require.NoError(t, err, line)
				require.EqualValues(t, index, read.indices[k], line)
				require.Equal(t, math.Float64bits(value), math.Float64bits(read.values[k]), line)
			}
		}
	})
}

func TestPlainPairsLeaveIndicesThatNeedThought(t *testing.T) {
	require.NotNil(t, plainPairsOf("1 1:1 "+strconv.Itoa(maxIndex)+":1", 7))
	for _, line := range []string{"1 0:1", "1 2:1 2:1", "1 3:1 2:1", "1 6:1 7:1", "1 1:1 " + strconv.Itoa(maxIndex+1) + ":1", "1 100000001:1"} {
		require.Nil(t, plainPairsOf(line, 7), line)
	}
}

// plainPairsOf reads text as the first line of a block.
func plainPairsOf(text string, weight int) *plainPairs {
	b := block{text: []byte(text + lineGap + strings.Repeat("1 1:1"+lineGap, 20))}
	b.lines = []line{{text: b.text[:len(text)]}}
	b.readPairs(weight)
	return b.lines[0].pairs
}
