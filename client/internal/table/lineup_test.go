package table_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/table"
)

func TestNoColumnTakesAnothersPlaceInAModel(t *testing.T) {
	for name, tc := range map[string]struct {
		features, label string // of the model
		listed, ignored string // by the user
		text            string
		want            string // the first row and the labels, or a refusal
	}{
		"own names, reordered":   {"a b", "y", "b a", "", "a,b\n2,3\n", "[2 3] []"},
		"the same, by number":    {"a b", "y", "2 1", "", "A,B\n2,3\n", "[2 3] []"},
		"one name out of place":  {"a b", "y", "b c", "", "b,c\n2,3\n", `--features puts "b" in the place of another`},
		"one name in place":      {"a b", "y", "a c", "", "c,a\n2,3\n", "[3 2] []"},
		"other names":            {"a b", "y", "q p", "", "p,q\n2,3\n", "[3 2] []"},
		"no names":               {"x1 x2", "x3", "2 1", "", "2,3\n", "[3 2] []"},
		"a header at last":       {"x1 x2", "x3", "", "", "a,b,y\n2,3,1\n", "[2 3] [1]"},
		"and no label":           {"x1 x2", "x3", "", "", "a,b\n2,3\n", "[2 3] []"},
		"and an id":              {"x2 x3", "x4", "", "", "id,x1,x2,y\n7,2,3,1\n", "[2 3] [1]"},
		"and the label first":    {"x2 x3", "x1", "", "", "y,a,b\n1,2,3\n", "[2 3] [1]"},
		"but a column more":      {"x1 x2", "x3", "", "", "n,a,b,y\n7,2,0,1\n", `no column for the model's feature "x1"`},
		"but a feature less":     {"x1 x2", "x3", "", "", "a,y\n2,1\n", "no column for"},
		"but the label moved":    {"x1 x2", "x3", "", "", "label,a,b\n1,2,0\n", "no column for"},
		"names that were given":  {"x1 x2", "y", "", "", "a,b,y\n2,3,1\n", "no column for"},
		"a label by its name":    {"a", "", "", "", "class,a,n\n1,2,1\n0,2,1\n", "[2] [1 0]"},
		"an id that was trained": {"PassengerId a", "y", "", "", "PassengerId,a,y\n1,5,0\n2,6,1\n", "[1 5] [0 1]"},
		"LIBSVM from 0":          {"1 2", "", "", "", "1 1:3\n0 0:2 1:3\n", "f:2: there is an index 0, which the model lacks"},
		"far down":               {"1 2", "", "", "", strings.Repeat("1 1:3\n", 300) + "0 0:2\n", "f:301: there is an index 0"},
		"shifted":                {"1 2", "", "0-1", "", "1 0:2 1:3\n", "[2 3] [1]"},
		"without its 0":          {"1 2", "", "", "0", "1 0:2 1:3\n", "[3 0] [1]"},
		"LIBSVM from 1":          {"0 1", "", "", "", "1 1:2 2:3\n", "numbers the same features from 1, pass --features 1-2"},
		"without its last":       {"0 1", "", "", "2", "1 1:2 2:3\n", "[0 2] [1]"},
		"LIBSVM reordered":       {"1 2", "", "2 1", "", "1 1:2 2:3\n", "[2 3] [1]"},
	} {
		options := table.Options{Ignore: strings.Fields(tc.ignored), Expect: &table.Expectation{
			Features: strings.Fields(tc.features), LabelName: tc.label, Predicting: true,
			IsClass: func(label string) bool { return label == "0" || label == "1" },
		}}
		if tc.listed != "" {
			options.Features = strings.Fields(tc.listed)
		}
		got, err := load(tc.text, options)
		if err != nil {
			assert.ErrorContains(t, err, tc.want, name)
		} else {
			assert.Equal(t, tc.want, fmt.Sprint(got.Dense()[0], got.Labels()), name)
		}
	}
}

func TestTheWidestHeaderInAnotherCaseIsMatchedInLinearTime(t *testing.T) {
	const width = 1 << 16
	names, cells := make([]string, width), make([]string, width)
	for j := range names {
		names[width-1-j], cells[j] = fmt.Sprint("feature_", j), fmt.Sprint(width-1-j, ".5")
	}
	timed := func(header string) time.Duration {
		start := time.Now()
		got, err := load(header+"\n"+strings.Join(cells, ",")+"\n", table.Options{
			Expect: &table.Expectation{Features: names, Predicting: true},
		})
		require.NoError(t, err)
		assert.Equal(t, []float64{width - 0.5, 0.5}, []float64{got.Dense()[0][0], got.Dense()[0][width-1]})
		return time.Since(start)
	}
	header := strings.Join(names, ",")
	assert.Less(t, timed(strings.ToUpper(header)), 10*timed(header)+time.Second)
}
