package table_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/dev/testenv"
)

// paced hands out one piece of input for each Read, and counts them.
type paced struct {
	pieces []string
	given  int
}

func (p *paced) Read(into []byte) (int, error) {
	if p.given == len(p.pieces) {
		return 0, io.EOF
	}
	p.given++
	return copy(into, p.pieces[p.given-1]), nil
}

func TestALiveReaderAsksForNoInputPastTheRowThatItReturns(t *testing.T) {
	for _, pieces := range [][]string{
		{"Run 7\n", "a,b,y\n", "1,2,no\n", "3,4,yes\n", "5,6,no\n"},
		{"# log\r", "a;b;y\r", "1,0;2;no\r", "3;4;yes\r", "5;6;no\r"},
		{"# log\n", "\n", "1 2 no\r\n", "3 4 yes\r\n", "5 6 no\r\n"},
		{"# log\n", "\n", "no 1:1 2:2\n", "yes 1:3 2:4\n", "no 1:5 2:6\n"},
	} {
		input := &paced{pieces: pieces}
		reader, err := table.NewReader("f", input, table.Options{Live: true, Features: []string{"1-2"}})
		require.NoError(t, err)
		for i := range 3 {
			row, err := reader.Next()
			require.NoError(t, err)
			row.Positions = nil
			assert.Equal(t, table.Row{Line: i + 3, X: []float64{float64(2*i + 1), float64(2*i + 2)}, Label: []string{"no", "yes"}[i%2]}, row)
			assert.Equal(t, i+3, input.given, "%q", pieces)
		}
		_, err = reader.Next()
		assert.Equal(t, io.EOF, err)
	}
}

func TestALabelThatOnlyLooksDifferentIsNoNewClass(t *testing.T) {
	got, err := load("x,y\n1,caf\u00e9\n2,cafe\u0301\n", table.Options{Label: "y"})
	require.NoError(t, err)
	assert.Equal(t, []string{"caf\u00e9"}, got.Classes)
	for _, slip := range []string{"yes.", "ｙｅｓ"} {
		_, err := load("x,y\n1,yes\n2,no\n3,"+slip+"\n", table.Options{})
		assert.ErrorContains(t, err, "--label-case fold")
	}
}

func TestPublishedFilesLoadUnedited(t *testing.T) {
	for name, want := range map[string]struct {
		options                 table.Options
		rows, features, classes int
	}{
		"agaricus.txt.test":            {table.Options{}, 1611, 126, 2},
		"banknote_authentication.csv":  {table.Options{}, 1372, 4, 2},
		"breast-cancer-wisconsin.data": {table.Options{Ignore: []string{"1"}, DropMissing: true}, 683, 9, 2},
		"haberman.csv":                 {table.Options{}, 306, 3, 2},
		"heart_scale":                  {table.Options{}, 270, 13, 2},
		"ionosphere.csv":               {table.Options{}, 351, 34, 2},
		"iris.csv":                     {table.Options{}, 150, 4, 3},
		"penguins.csv":                 {table.Options{Label: "sex", Features: []string{"3-6"}, DropMissing: true}, 333, 4, 2},
		"pima-indians-diabetes.csv":    {table.Options{}, 768, 8, 2},
		"sonar.csv":                    {table.Options{}, 208, 60, 2},
		"spambase.data":                {table.Options{}, 4601, 57, 2},
		"winequality-red.csv":          {table.Options{}, 1599, 11, 6},
	} {
		text, err := os.ReadFile(testenv.DataFile(t, name))
		require.NoError(t, err)
		got, err := load(string(text), want.options)
		require.NoError(t, err, name)
		assert.Equal(t, []int{want.rows, want.features, want.classes}, []int{len(got.Dense()), len(got.Layout.Features), len(got.Classes)}, name)
	}
}

func TestNumbersAreReadAsStrconvReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	cells := []string{"-0", "-0.0", ".5", "5.", "-.5", "+7", "007", "999999999999999", "3.1415926536", ".00000000000001"}
	cells = append(cells, "9007199254740993", "9007199254740995", "4503599627370496.5", "4503599627370497.5",
		"9999999999999999999", "18446744073709551617", "0.9999999999999999999", "0.99999999999999999999", "1e5", "1E+05", "0e-19")
	for range 100_000 {
		v := rng.NormFloat64() * math.Pow10(rng.IntN(24)-8)
		cells = append(cells, strconv.FormatFloat(v, "feg"[rng.IntN(3)], rng.IntN(22), 64))
		cells = append(cells, fmt.Sprintf("%d.%d", rng.IntN(1000), rng.Int64N(1e17)))
	}
	got, err := load("x,y\n"+strings.Join(cells, ",1\n")+",0\n", table.Options{Decimal: table.DecimalPoint})
	require.NoError(t, err)
	for i, cell := range cells {
		want, err := strconv.ParseFloat(cell, 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(want), math.Float64bits(got.Values[i]), cell)
	}
}

func TestALongFileKeepsItsLinesAndItsFirstFault(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	lines := []string{"a,b,y"}
	for i := range 100_000 {
		lines = append(lines, fmt.Sprintf("%d.5,%d,%d", i, -2*i, i%2))
	}
	got, err := load(strings.Join(lines, "\n"), table.Options{})
	require.NoError(t, err)
	require.Len(t, got.Dense(), 100_000)
	for i, x := range got.Dense() {
		if x[0] != float64(i)+0.5 || x[1] != float64(-2*i) || got.Lines[i] != i+2 || int(got.Class[i]) != i%2 {
			require.Fail(t, "a row is out of place", "row %d is %v, from line %d", i, x, got.Lines[i])
		}
	}

	lines[70_001] = `1,"2"3,0`
	_, err = load(strings.Join(lines, "\n"), table.Options{})
	assert.ErrorContains(t, err, ":70002: a quote")
	lines[70_000] = "two,1,0"
	_, err = load(strings.Join(lines, "\n"), table.Options{})
	assert.ErrorContains(t, err, `:70001: column "a" is "two"`)
	lines[5000] = "1,0"
	_, err = load(strings.Join(lines, "\n"), table.Options{})
	assert.ErrorContains(t, err, ":5001: ")
}

func TestReadingAheadChangesNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const rows = 20_000
	var file strings.Builder
	file.WriteString("note,a,doors,y\n")
	for i := range rows {
		note, a, doors := fmt.Sprint("n", i%9), fmt.Sprint(float64(i%50)/4), fmt.Sprint(2+i%3)
		switch {
		case i%97 == 0:
			note = "\"one\nn1,2,3,0\n# two \"\"\"" // Its second line would pass for a row.
		case i%89 == 0:
			file.WriteString("# n1,2\n\n")
		case i%83 == 0:
			note, a = "", "NA"
		case i > rows*3/4 && i%2 == 0:
			doors = "more"
		}
		fmt.Fprintf(&file, "%s,%s,%s,%d\n", note, a, doors, i%2)
	}
	text := file.String() + "Total,9,9,9\n"
	want, err := load(text, table.Options{})
	require.NoError(t, err)
	require.Len(t, want.Lines, rows)
	require.ElementsMatch(t, []string{"2", "3", "4", "more"}, want.Columns[2].Text)

	options := table.Options{Copy: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))}
	got, err := load(text, options)
	require.NoError(t, err)
	require.Equal(t, want.Layout, got.Layout)
	require.Equal(t, want.Lines, got.Lines)
	require.Equal(t, spell(want), spell(got))

	reader, err := table.NewReader("f", strings.NewReader(text), options)
	require.NoError(t, err)
	var lines []int
	require.NoError(t, reader.Batches(func(*table.Row) error { return nil }, func(batch *table.Batch) bool {
		lines = append(lines, batch.Lines...)
		return true
	}))
	require.Equal(t, want.Lines, lines)
}

func TestReadingNumbersInBulkChangesNothing(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var file strings.Builder
	file.WriteString("first,a,b,c,y\n")
	for i := range 30_000 {
		cell := func() string {
			if i > 2000 && rng.IntN(500) == 0 {
				return []string{"", "NA", " 7", "1e3", "12345678.5", "0.123456789", `"3"`, "5.", "-.5", "-0"}[rng.IntN(10)]
			}
			return strconv.FormatFloat(rng.NormFloat64()*math.Pow10(rng.IntN(7)), 'f', rng.IntN(9), 64)
		}
		label := []string{"yes", "no", "maybe", ""}[rng.IntN(3+min(1, i%400/399))]
		fmt.Fprintf(&file, "%d,%s,%s,%s,%s\n", i%7, cell(), cell(), cell(), label)
	}
	text := file.String()
	want, err := load(text, table.Options{})
	require.NoError(t, err)
	got, err := load(text, table.Options{Copy: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))})
	require.NoError(t, err)
	require.Equal(t, []any{want.Layout, want.Lines, want.Labels()}, []any{got.Layout, got.Lines, got.Labels()})
	require.Equal(t, fmt.Sprint(want.Values), fmt.Sprint(got.Values))
}

func FuzzLoad(f *testing.F) {
	for _, form := range forms {
		f.Add(form.text, uint8(0))
	}
	for _, text := range textFormats {
		f.Add(text, uint8(0))
	}
	f.Add("no\t\"a b\nyes\tc \"d\nno\t\"e\nf\"\n", uint8(16))
	f.Fuzz(checkAnyInput)
}

// checkAnyInput reads text whole and in batches. Either may refuse it, but what it accepts must be sound.
func checkAnyInput(t *testing.T, text string, flags uint8) {
	options := table.Options{DropMissing: flags&1 != 0, Live: flags&2 != 0, Header: []int{0, 1, 2, table.NoHeader}[flags>>2&3]}
	options.Label = []string{"", "1"}[flags>>4&1]
	check := func(rows table.Rows) {
		require.IsNonDecreasing(t, rows.Lines)
		require.True(t, utf8.ValidString(fmt.Sprint(rows.Columns)))
		for i, v := range rows.Values {
			require.False(t, math.IsInf(v, 0) || math.IsNaN(v) && rows.Columns == nil)
			if rows.Columns != nil && rows.Columns[i%rows.Width].IsText && !math.IsNaN(v) {
				require.NotEmpty(t, rows.Columns[i%rows.Width].Text[int(v)])
			}
		}
		if rows.Starts == nil {
			require.Len(t, rows.Values, rows.Width*len(rows.Lines))
		}
	}
	got, err := load(text, options)
	if err == nil {
		require.NotEmpty(t, got.Lines)
		require.Len(t, got.Labels(), len(got.Lines))
		require.True(t, utf8.ValidString(fmt.Sprint(got.Layout, got.Classes)))
		check(got.Rows)
	} else {
		require.ErrorAs(t, err, new(*table.Error))
	}
	if !options.Live {
		options.Copy = io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
	}
	reader, err := table.NewReader("f", strings.NewReader(text), options)
	if err == nil {
		err = reader.Batches(func(*table.Row) error { return nil }, func(batch *table.Batch) bool {
			check(batch.Rows)
			return true
		})
	}
	if err != nil {
		require.ErrorAs(t, err, new(*table.Error))
	}
}

func BenchmarkLoad(b *testing.B) {
	var text strings.Builder
	rng := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		for range 100 {
			fmt.Fprintf(&text, "%.6f,", rng.NormFloat64())
		}
		fmt.Fprintln(&text, rng.IntN(2))
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		_, err := load(text.String(), table.Options{})
		require.NoError(b, err)
	}
}
