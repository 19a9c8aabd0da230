package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perceptron/perceptron/client/internal/table"
)

func TestAFileLinesUpWithAModelOrIsRefused(t *testing.T) {
	const unclear = "it is not clear which"
	for name, tc := range map[string]struct {
		features, label, columns string // of the training file
		text                     string
		want                     string // the first row and its label, or a refusal
	}{
		"by name":                     {"a b", "y", "", "B,note,y,a\n2,hi,1,3\n", "[3 2] [1]"},
		"a name is missing":           {"a b", "y", "", "a,c\n2,3\n", `no column for the model's feature "b"`},
		"a name is repeated":          {"a b", "y", "", "a,b,a\n2,3,4\n", `more than one column is called "a"`},
		"in the model's order":        {"b a", "y", "", "2,3\n", "[2 3] []"},
		"with a label":                {"a b", "y", "", "2,3,1\n", "[2 3] [1]"},
		"with a label first":          {"a b", "y", "", "yes,2,3\n", "[2 3] [yes]"},
		"with a column too many":      {"a b", "y", "", "7,2,3\n", unclear},
		"an unknown label":            {"a b", "y", "", "2,3,0\n2,3,1\n2,3,maybe\n", "[2 3] [0 1 maybe]"},
		"reordered, without a label":  {"x2 x1", "x3", "", "2,3\n", "[3 2] []"},
		"reordered, and cut out":      {"x3 x2", "x4", "", "2,3\n", unclear},
		"as trained":                  {"x2 x3", "x4", "", "101,2,3,1\n", "[2 3] [1]"},
		"as trained, less the label":  {"x2 x3", "x4", "", "101,2,3\n", "[2 3] []"},
		"an id first or a label last": {"x2 x3", "x4", "", "101,2,1\n", unclear},
		"the label was first":         {"x2 x3", "x1", "", "1,2,0\n", "[2 0] [1]"},
		"and is gone":                 {"x2 x3", "x1", "", "2,3\n", "[2 3] []"},
		"never in a file":             {"x1 x2", "", "", "101,2,3\n", unclear},
		"a header of numbers":         {"0 1", "y", "", "1,0\n0.0,5.5\n", "may be a header or a row"},
		"a test file with no header":  {"b a", "y", "a b y", "2,3,1\n", "[3 2] [1]"},
		"a test file with a header":   {"x2 x1", "x3", "x1 x2 x3", "a,b,y\n2,3,1\n", "[3 2] [1]"},
		"LIBSVM without labels":       {"1 2", "", "", "2:3\n1:1 7:1\n", "[0 3] []"},
	} {
		got, err := load(tc.text, table.Options{Expect: &table.Expectation{
			Features: strings.Fields(tc.features), LabelName: tc.label, Predicting: true,
			Training: table.Layout{Columns: strings.Fields(tc.columns)},
			IsClass:  func(label string) bool { return label == "0" || label == "1" || label == "yes" },
		}})
		if err != nil {
			assert.ErrorContains(t, err, tc.want, name)
		} else {
			assert.Equal(t, tc.want, fmt.Sprint(got.Dense()[0], got.Labels()), name)
		}
	}
}

func TestAModelOfATableGetsEveryRow(t *testing.T) {
	for _, tc := range []struct{ features, text, want string }{
		{"note", "meet 10:30\nsee you\n", "note: [meet 10:30] , [see you] "},
		{"note size", "note,size\nTotal,1\nsee you,\n(2 rows)\n", "note size: [Total] 1 , [see you] _ "},
		{"note size", `{"Note":"hi"}`, "note size: [hi] _ "},
	} {
		features := strings.Fields(tc.features)
		got, err := load(tc.text, table.Options{Expect: &table.Expectation{
			Features: features, Columns: []table.Column{{IsText: true}, {Gaps: true}}[:len(features)],
			LabelName: "y", Predicting: true, IsClass: func(string) bool { return false },
		}})
		if assert.NoError(t, err, tc.text) {
			got.Classes, got.Class = []string{""}, make([]int32, len(got.Lines))
			assert.Equal(t, tc.want, spell(got))
		}
	}
}
