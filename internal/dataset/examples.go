package dataset

import (
	_ "embed"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/quota"
)

// Edgar Anderson's measurements of irises, as published in R. A. Fisher, "The
// use of multiple measurements in taxonomic problems" (1936).
//
//go:embed iris.csv
var iris string

var examples = map[string]string{
	"and":  "x1,x2,y\n0,0,-1\n0,1,-1\n1,0,-1\n1,1,1\n",
	"or":   "x1,x2,y\n0,0,-1\n0,1,1\n1,0,1\n1,1,1\n",
	"xor":  "x1,x2,y\n0,0,-1\n0,1,1\n1,0,1\n1,1,-1\n",
	"iris": iris,
}

// ExampleNames lists the built-in data sets.
func ExampleNames() []string { return slices.Sorted(maps.Keys(examples)) }

// ExampleCSV returns a built-in data set as a file, with a header and the label last.
func ExampleCSV(name string) string { return examples[name] }

// Example returns a built-in data set.
func Example(field, name string, lease *quota.Lease) (*Set, error) {
	text, ok := examples[strings.ToLower(name)]
	if !ok {
		return nil, fault.Invalid(field, "%s is not an example; choose from %s", fault.Quote(name), fault.QuoteList(ExampleNames()))
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return nil, err
	}
	x := make([]float64, len(records[0])-1)
	builder := NewBuilder(field, len(records)-1, lease)
	for _, record := range records[1:] {
		for j := range x {
			if x[j], err = strconv.ParseFloat(record[j], 64); err != nil {
				return nil, err
			}
		}
		if err := builder.Add(Row{x, Label{Text: record[len(x)]}, NoLabel}); err != nil {
			return nil, err
		}
	}
	return builder.Finish(records[0][:len(x)])
}
