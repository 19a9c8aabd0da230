package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perceptron/perceptron/client/internal/table"
)

// outcome spells the first row, the classes and the weights, or else the refusal.
func outcome(text string, options table.Options) string {
	got, err := load(text, options)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(got.Dense()[0], got.Classes, got.Weights)
}

func TestAColumnOfWeights(t *testing.T) {
	type o = table.Options
	for name, tc := range map[string]struct {
		text    string
		options o
		want    string
	}{
		"last, and no label":   {"a,y,w\n5,no,2\n7,yes,.5\n", o{Weight: "w"}, "[5] [no yes] [2 0.5]"},
		"by number":            {"2,5,no\n1,7,yes\n", o{Weight: "1"}, "[5] [no yes] [2 1]"},
		"a decimal comma":      {"a;w;y\n5;0,5;no\n7;1;yes\n", o{Weight: "w"}, "[5] [no yes] [0.5 1]"},
		"absent rows":          {"a,w,y\n5,1,no\n?,0,No\nx,0,\n7,1,yes\n", o{Weight: "w"}, "[5] [no yes] [1 0 0 1]"},
		"one label is left":    {"a,w,y\n5,1,no\n6,1,no\n7,0,yes\n", o{Weight: "w"}, `every row has the label "no"`},
		"none is left":         {"a,w,y\n5,0,no\n7,0,yes\n", o{Weight: "w"}, "every row has the weight 0"},
		"negative":             {"a,w,y\n5,1,no\n7,-1,yes\n", o{Weight: "w"}, `f:3: the weight, column "w", is "-1"; a weight is`},
		"infinite":             {"a,w,y\n5,1,no\n7,inf,yes\n", o{Weight: "w"}, `f:3: the weight, column "w", is "inf"`},
		"a word":               {"a,w,y\n5,1,no\n6,1,no\n7,two,yes\n", o{Weight: "w"}, `f:4: the weight, column "w", is "two"`},
		"missing":              {"a,w,y\n5,1,no\n7,NaN,yes\n", o{Weight: "w"}, `f:3: the weight, column "w", is "NaN"; fill it in`},
		"dropped":              {"a,w,y\n5,1,no\n6,,no\n7,2,yes\n", o{Weight: "w", DropMissing: true}, "[5] [no yes] [1 2]"},
		"the label too":        {clean, o{Weight: "a", Label: "1"}, `column "a" holds the weights, so --label cannot`},
		"the group too":        {clean, o{Weight: "a", Group: "a"}, "so --group cannot"},
		"a feature too":        {clean, o{Weight: "a", Features: []string{"1-2"}}, "so --features cannot"},
		"ignored too":          {clean, o{Weight: "a", Ignore: []string{"a"}}, "so --ignore cannot"},
		"LIBSVM":               {"no 0:2 1:5\nmaybe 0:0\nyes 1:7 0:3\n", o{Weight: "0"}, "[5] [no yes] [2 0 3]"},
		"LIBSVM, not listed":   {"no 0:2 1:5\nyes 1:7\n", o{Weight: "0"}, "f:2: the weight, index 0, is empty"},
		"LIBSVM, negative":     {"no 0:-2 1:5\n", o{Weight: "0"}, `f:1: the weight, index 0, is "-2"`},
		"LIBSVM, repeated":     {"no 0:2 1:5 0:2\n", o{Weight: "0"}, "f:1: index 0 is repeated"},
		"LIBSVM, with no name": {"no 0:2 1:5\n", o{Weight: "w"}, "it takes one index"},
	} {
		assert.Contains(t, outcome(tc.text, tc.options), tc.want, name)
	}
}

func TestAModelKnowsItsColumnOfWeights(t *testing.T) {
	for name, tc := range map[string]struct {
		model      string // its features, its weights and its label
		predicting bool
		text, want string
	}{
		"used":                    {"a b w y", false, "w,b,a,y\n2,6,5,1\n", "[5 6] [1] [2]"},
		"not needed":              {"a b w y", false, "a,b,y\n5,6,1\n", "[5 6] [1] []"},
		"passed over":             {"a b w y", true, "a,b,w\n5,6,1\n5,6,-1\n", "[5 6] [] []"},
		"no header":               {"x2 x3 x1 x4", false, "2,5,6,1\n", "[5 6] [1] [2]"},
		"no header or weights":    {"x2 x3 x1 x4", false, "5,6,1\n", "[5 6] [1] []"},
		"no header or labels":     {"x2 x3 x1 x4", true, "2,5,6\n", "[5 6] [] []"},
		"only the features":       {"x2 x3 x1 x4", true, "5,6\n", "[5 6] [] []"},
		"weights after the label": {"x1 x2 x4 x3", true, "5,6,0,1\n", "[5 6] [0] []"},
		"either may be lacking":   {"x2 x3 x1 x4", true, "5,6,1\n", "it is not clear"},
		"a header at last":        {"x1 x2 x4 x3", false, "a,b,y,w\n5,6,1,2\n", "[5 6] [1] [2]"},
		"LIBSVM":                  {"1 2 0 -", false, "1 0:2 1:5 2:6\n", "[5 6] [1] [2]"},
		"LIBSVM, not needed":      {"1 2 0 -", false, "1 1:5 2:6\n", "[5 6] [1] []"},
		"LIBSVM, passed over":     {"1 2 0 -", true, "1 0:2 1:5 2:6\n", "[5 6] [1] []"},
	} {
		names := strings.Fields(tc.model)
		assert.Contains(t, outcome(tc.text, table.Options{Expect: &table.Expectation{
			Features: names[:2], WeightName: names[2], LabelName: names[3], Predicting: tc.predicting,
			IsClass: func(label string) bool { return label == "0" || label == "1" },
		}}), tc.want, name)
	}
}
