package table_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/dev/testenv"
)

// withFirstColumn returns a table of that column, a feature and a label. It has no header if name is "".
func withFirstColumn(name string, rows int, cell func(row int) any) string {
	var text strings.Builder
	if name != "" {
		text.WriteString(name + ",a,y\n")
	}
	for i := range rows {
		fmt.Fprintf(&text, "%v,%d.5,%d\n", cell(i), i%7, 2*i/rows)
	}
	return text.String()
}

func countFrom(first int64) func(int) any { return func(i int) any { return first + int64(i) } }

// scattered gives long whole numbers that all differ, in no order.
func scattered(i int) any { return 100_000 + i*i*7919%899_981 }

// stream reads a row at a time, and returns the layout at the end and the number of rows.
func stream(input io.Reader, options table.Options) (table.Layout, int, error) {
	reader, err := table.NewReader("f", input, options)
	if err != nil {
		return table.Layout{}, 0, err
	}
	for rows := 0; ; rows++ {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Layout(), rows, nil
		} else if err != nil {
			return table.Layout{}, rows, err
		}
		if len(row.X) != len(reader.Layout().Features) {
			return table.Layout{}, rows, fmt.Errorf("line %d has %d features", row.Line, len(row.X))
		}
	}
}

func TestIDsAreToldFromFeaturesAlikeInAWholeFileAndRowByRow(t *testing.T) {
	const leftOut, kept, keptWithNote, doubt = "left out", "", "counts the rows, and is used", "may hold ids"
	type example struct {
		name string
		rows int
		cell func(row int) any
		want string
	}
	examples := map[string]example{
		"a counter":                 {"", 30, countFrom(1), leftOut},
		"a counter of any name":     {"tag", 30, countFrom(0), leftOut},
		"a count called No":         {"No.", 6, countFrom(101), leftOut},
		"a count called row":        {"row", 30, func(i int) any { return i + i/4 }, leftOut},
		"a counter as numpy saves":  {"", 30, func(i int) any { return fmt.Sprintf("%.18e", float64(i)) }, leftOut},
		"a short, hinted counter":   {"obs", 5, countFrom(1), leftOut},
		"ids of text":               {"sample_id", 4, func(i int) any { return fmt.Sprint("S-", i) }, leftOut},
		"ids past 2^53":             {"tweet_id", 30, countFrom(1 << 60), leftOut},
		"ids with a repeat":         {"user_id", 40, func(i int) any { return scattered(max(i, 1)) }, leftOut},
		"ids with a gap and a word": {"user_id", 300, func(i int) any { return []any{"", "C7", i}[min(max(i-250, 250-i), 2)] }, leftOut},

		"a store that repeats":    {"store_id", 90, func(i int) any { return i % 45 }, kept},
		"a store, after 200 rows": {"store_id", 900, func(i int) any { return i % 300 }, kept},
		"counts only at first":    {"", 900, func(i int) any { return min(i, 300) }, kept},
		"an index with fractions": {"index", 30, func(i int) any { return float64(i) / 4 }, kept},
		"doses":                   {"", 30, func(i int) any { return 2 * i }, kept},
		"a grid":                  {"", 100, func(i int) any { return i % 10 }, kept},
		"a named area":            {"area", 40, scattered, kept},
		"ages in no order":        {"age", 31, func(i int) any { return 18 + i*12%31 }, kept},
		"ages with gaps":          {"age", 30, func(i int) any { return 18 + i + i/3 }, keptWithNote},
		"depths with gaps":        {"depth", 30, func(i int) any { return i + i/4 }, keptWithNote},
		"a countdown":             {"size", 30, func(i int) any { return 30 - i }, keptWithNote},
		"a teaching table":        {"hours", 10, countFrom(1), keptWithNote},
		"a tiny table":            {"", 4, countFrom(1), keptWithNote},
		"years":                   {"Year", 30, countFrom(1990), keptWithNote},
		"Unix times":              {"", 30, countFrom(1_700_000_000), keptWithNote},
		"dates":                   {"", 28, countFrom(20240101), keptWithNote},

		"long codes":              {"", 40, scattered, doubt},
		"a hint and no order":     {"Sample code number", 40, scattered, doubt},
		"a counter from anywhere": {"", 12, countFrom(20_000_001), doubt},
		"a counter that falls":    {"", 30, func(i int) any { return 99 - i }, doubt},
		"a counter with gaps":     {"", 30, func(i int) any { return i + i/4 }, doubt},
		"a shuffled counter":      {"", 31, func(i int) any { return i * 12 % 31 }, doubt},
		"an index, twice":         {"index", 60, func(i int) any { return i % 30 }, doubt},
	}
	for _, name := range []string{
		"PassengerId", "User ID", "sample_id", "customerID", "USERID", "userid", "ID_number", "uuid",
		"SK_ID_CURR", "ids", "id2", "Row No", "rownames", "RowNumber", "index", "S.No", "Sl. No.", "№",
	} {
		examples[name] = example{name, 6, scattered, leftOut}
	}
	for _, name := range []string{"lipid", "LIPID", "amountPaid", "fatty acid", "grid", "width", "NO", "no", "row", "Sn"} {
		examples[name] = example{name, 40, scattered, kept}
		examples[name+", in a few rows"] = example{name, 4, func(i int) any { return []int{31, 12, 87, 5}[i] }, kept}
	}
	for _, name := range []string{"age", "dose", "temperature", "x"} {
		examples[name] = example{name, 30, countFrom(18), keptWithNote}
	}
	byThrees := func(i int) any { return 100_003 + 3*i }
	for name, want := range map[string]string{
		"SK_ID_CURR": leftOut, "movieid": doubt, "pk": doubt, "lipid": kept, "acid": kept, "valid": kept, "humid": kept,
	} {
		examples[name+", rising"] = example{name, 30, byThrees, want}
		examples[name+", rising in a few rows"] = example{name, 6, byThrees, want}
	}
	for name, tc := range examples {
		t.Run(name, func(t *testing.T) {
			text := withFirstColumn(tc.name, tc.rows, tc.cell)
			whole, err := load(text, table.Options{})
			layout, rows, streamErr := stream(strings.NewReader(text), table.Options{Copy: io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))})
			require.Equal(t, err, streamErr)
			if tc.want == doubt {
				assert.ErrorContains(t, err, doubt)
				assert.Regexp(t, "leave it out with --ignore [a-z1]+, or use it with --features 1-2$", err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, whole.Layout, layout)
			assert.Equal(t, []int{tc.rows, tc.rows}, []int{len(whole.Dense()), rows})
			if tc.want == leftOut {
				assert.Equal(t, []float64{1.5}, whole.Dense()[1])
			} else {
				assert.Len(t, whole.Dense()[1], 2)
			}
			if tc.want == kept {
				assert.Empty(t, whole.Layout.Notes)
			} else {
				assert.Contains(t, strings.Join(whole.Layout.Notes, "\n"), tc.want)
			}
		})
	}
}

func TestWhichColumnsAreTheLabelAndTheFeatures(t *testing.T) {
	type o = table.Options
	var counters, gaps strings.Builder
	for i := range 30 {
		fmt.Fprintf(&counters, "%d,%d,%d\n", i+1, i+20, i%2)
		fmt.Fprintf(&gaps, "%d,%s,%d\n", i+1, []string{"?", "?", "0.5"}[i%3], i%2)
	}
	for name, tc := range map[string]struct {
		text    string
		options o
		want    string // the features and the label, or a refusal
	}{
		"only counters":            {counters.String(), o{}, "[x1 x2] x3"},
		"an id and one counter":    {"PassengerId,x,y\n" + counters.String(), o{}, "[x] y"},
		"an index alone":           {"index,y\n0,0\n1,0\n2,1\n", o{}, "no other column is left for the features; to use it, pass --features index"},
		"an id alone":              {"id,y\n0,0\n1,0\n2,1\n", o{}, "pass --features id"},
		"an id is all that's left": {"sample_id,a,y\n7,1,0\n3,2,1\n", o{Ignore: []string{"a"}}, "pass --features sample_id"},
		"an index, asked for":      {"index,y\n0,0\n1,0\n2,1\n", o{Features: []string{"index"}}, "[index] y"},
		"a counter beside ages":    {"tag,age,y\n" + counters.String(), o{}, "[age] y"},
		"a counter alone":          {counters.String(), o{Ignore: []string{"2"}}, "[x1] x3"},
		"a counter that's named":   {gaps.String(), o{Features: []string{"1-2"}, DropMissing: true}, "[x1 x2] x3"},
		"dropped rows count":       {gaps.String(), o{DropMissing: true}, "[x2] x3"},
		"an id in the middle":      {"a,rowId,b,y\n.5,7,1,0\n.5,9,1,1\n", o{}, "[a b] y"},
		"an id after the label":    {"a,y,sample_id\n.5,0,7\n.5,1,3\n.5,1,9\n", o{}, "[a] y"},
		"classes called ids":       {"a,b,class_id\n.5,0,7\n.5,1,3\n.5,1,9\n", o{}, "[a b] class_id"},
		"label first":              {"label,p,q\n3,1,0\n7,2,0\n", o{}, "[p q] label"},
		"Class in the middle":      {"p,Class,q\n3,1,0\n7,2,0\n", o{}, "[p q] Class"},
		"class as a feature":       {"class,p,y\n3,1,0\n7,2,1\n", o{Features: []string{"class"}}, "[class] y"},
		"two names, one last":      {"class,p,target\n3,1,0\n7,2,1\n", o{}, "[class p] target"},
		"two names":                {"class,target,p\n3,1,0\n7,2,1\n", o{}, "pass --label class or --label target"},
		"a constant guess":         {"3,10,0\n7,4,0.0\n", o{}, `every row has the label "0", going by column 3`},
		"a constant, named":        {"3,10,0\n7,4,0\n", o{Label: "3"}, "[x1 x2] x3"},
		"a constant target":        {"a,target\n3,1\n7,1\n", o{}, "[a] target"},
		"years above":              {"2019,2020,2021\n1,2,0\n3,4,1\n3,5,1\n", o{}, "may be a header or a row"},
		"years and a word":         {"2021,2020,kind\n1,2,p\n3,4,q\n3,5,q\n", o{}, "may be a header or a row"},
		"wavelengths above":        {"400,410,420\n.1,.2,0\n.3,.4,1\n.3,.5,1\n", o{}, "may be a header or a row"},
		"wavelengths and class":    {"400,410,class\n.1,.2,p\n.3,.4,q\n", o{}, "[400 410] class"},
		"a rising first row":       {"0,2,3\n4,1,1\n6,7,2\n", o{}, "[x1 x2] x3"},
		"rows of years":            {"1990,1995,p\n1980,1999,q\n", o{}, "[x1 x2] x3"},
		"multiple labels":          {"0,1 1:1\n1,2 2:1\n", o{}, `f:1: the row has multiple labels, "0,1"`},
		"multiple words":           {"red,big 1:1\nred 2:1\n", o{}, "f:1: the row has multiple labels"},
		"a time of day":            {"1,2,2024-01-01 12:30\n3,4,2024-01-02 12:30\n", o{Ignore: []string{"3"}}, "[x1] x2"},
	} {
		got, err := load(tc.text, tc.options)
		if err != nil {
			assert.ErrorContains(t, err, tc.want, name)
		} else {
			assert.Equal(t, tc.want, fmt.Sprint(got.Layout.Features, " ", got.Layout.LabelName), name)
		}
	}
}

func TestAGapInAColumnThatOnlyBeganLikeIDsIsNeverReadAsZero(t *testing.T) {
	_, err := load(withFirstColumn("store_id", 900, func(i int) any {
		if i == 250 {
			return ""
		}
		return i % 300
	}), table.Options{DropMissing: true})
	assert.ErrorContains(t, err, "looks like ids only in the first rows, and has no number on line 252")
}

func TestAStreamIsJudgedByItsFirstRowsAndCorrectedByLaterOnes(t *testing.T) {
	trickle := func(text string) (table.Layout, int, error) {
		return stream(iotest.OneByteReader(strings.NewReader(text)), table.Options{Live: true})
	}
	layout, _, err := trickle(withFirstColumn("PassengerId", 300, countFrom(1)))
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, layout.Features)
	assert.Len(t, layout.Notes, 1)

	layout, _, err = trickle(withFirstColumn("store_id", 30, func(i int) any { return i % 3 }))
	require.NoError(t, err)
	assert.Contains(t, layout.Notes, `column "store_id" was left out, but later rows show that it holds no ids; --features 1-2 uses it`)

	for _, length := range []int{30, 1000} {
		_, rows, err := trickle(withFirstColumn("", length, countFrom(1)))
		assert.ErrorContains(t, err, "by now it looks like row numbers or ids; leave it out with --ignore 1, or use it with --features 1-2")
		assert.Equal(t, min(length, 199), rows)
	}
}

func TestPublishedFilesLoseTheirIDs(t *testing.T) {
	read := func(name string) (*table.Table, error) {
		text, err := os.ReadFile(testenv.DataFile(t, name))
		require.NoError(t, err)
		return load(string(text), table.Options{DropMissing: true})
	}
	glass, err := read("glass.data")
	require.NoError(t, err)
	assert.Equal(t, strings.Fields("x2 x3 x4 x5 x6 x7 x8 x9 x10"), glass.Layout.Features)
	_, err = read("breast-cancer-wisconsin.data")
	assert.ErrorContains(t, err, "leave it out with --ignore 1, or use it with --features 1-10")
}
