package data

import (
	_ "embed"
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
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

// Example returns the rows of a built-in data set, and the names of its features.
func Example(name string) (rows []Row, featureNames []string, _ error) {
	text, ok := examples[strings.ToLower(name)]
	if !ok {
		return nil, nil, fault.Invalid("", "%s is not an example; choose from %s",
			fault.Quote(name), fault.QuoteList(ExampleNames()))
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		return nil, nil, err
	}
	features := len(records[0]) - 1
	for _, record := range records[1:] {
		row := Row{X: make([]float64, features), Label: Label{Text: record[features]}, Group: NoLabel}
		for j := range row.X {
			if row.X[j], err = strconv.ParseFloat(record[j], 64); err != nil {
				return nil, nil, err
			}
		}
		rows = append(rows, row)
	}
	return rows, records[0][:features], nil
}
