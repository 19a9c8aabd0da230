package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/client/internal/table"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// loadModel reads a model file, unless path is "".
func (a *app) loadModel(path string) (*pb.Model, error) {
	if path == "" {
		return nil, nil
	} else if a.page != nil {
		return client.ReadModel(bytes.NewReader(a.page.Model.Contents), path)
	}
	model, err := client.LoadModel(path)
	if err != nil {
		return nil, badFile(err)
	}
	a.places.model = path
	return model, nil
}

// classified is a model, or the start of a run.
type classified interface {
	GetClasses() []string
	GetOneAgainstRest() bool
	GetLabelCase() pb.LabelCase
}

// labelingOf returns the classes of c, under the user's --label-case if there is one.
func labelingOf(c classified, flag label.Case) label.Labeling {
	return label.Labeling{
		Classes: c.GetClasses(), AgainstRest: c.GetOneAgainstRest(), Case: cmp.Or(flag, label.Case(c.GetLabelCase())),
	}
}

// expecting returns options under which a file's rows line up with model, if there is one.
func expecting(options table.Options, model *pb.Model, predicting bool) table.Options {
	if model == nil {
		return options
	}
	options.Classes = labelingOf(model, options.LabelCase)
	options.Expect = &table.Expectation{
		Features: model.GetFeatureNames(), LabelName: model.GetLabelName(), WeightName: model.GetWeightName(),
		Predicting: predicting, IsClass: options.Classes.Resembles,
		Wide: model.GetFeatures() > 0 && model.GetEncodings() == nil, FirstIndex: int(model.GetFirstIndex()),
		Ignored: model.GetIgnoredIndices(),
	}
	// The server refuses a model whose encodings do not go with its names.
	for k := 0; model.GetEncodings() != nil && k < len(model.GetFeatureNames()); k++ {
		e := model.Encodings[min(k, len(model.Encodings)-1)]
		options.Expect.Columns = append(options.Expect.Columns,
			table.Column{IsText: e.GetKind() != pb.ColumnKind_COLUMN_KIND_NUMBERS, Gaps: e.GetGaps()})
	}
	return options
}

// expectingLike returns options under which a test file lines up with the training file.
func expectingLike(options table.Options, training *table.Table, positive string) table.Options {
	// The names carry the choice of columns over, wherever the test file has them.
	options.Label, options.Features, options.Ignore, options.Categorical, options.Text = "", nil, nil, nil, nil
	options = expecting(options, &pb.Model{
		FeatureNames: training.Layout.Features, LabelName: training.Layout.LabelName, Classes: training.Classes,
	}, false)
	e := options.Expect
	e.Training, e.Wide, e.FirstIndex = training.Layout, training.Layout.Wide, training.Layout.FirstIndex
	e.Ignored, e.Columns = training.Layout.Ignored, training.Columns
	// The server refuses a positive class that is none of these.
	if chosen, err := options.Classes.Choose(positive); err == nil {
		options.Classes = chosen
	}
	return options
}

// lacksPositive reports whether l sets one class against the rest, and all of labels are among the rest.
func lacksPositive(l label.Labeling, labels []string) bool {
	isPositive := func(text string) bool { return l.Find(text) == 1 }
	return l.AgainstRest && len(labels) > 0 && !slices.ContainsFunc(labels, isPositive)
}

// checkRest refuses a file that lacks the positive class if its labels are not even of that kind, words or numbers.
// Against the rest any unknown label is negative, so such a file would pass unnoticed.
func (a *app) checkRest(name string, l label.Labeling, labels []string) error {
	if !lacksPositive(l, labels) {
		return nil
	}
	if !slices.ContainsFunc(labels, l.Resembles) {
		return noLabelMatches(name, l, labels)
	}
	a.say("%s: no row has the label %s, so all count as %s", name, fault.Quote(l.Classes[1]), fault.Quote(l.Classes[0]))
	return nil
}

// checkNegatives judges a file in which no label is the positive class, once the model has predicted that class for
// some of its rows. The rows may truly all be negative, or the file may have another name for the class.
func checkNegatives(name string, l label.Labeling, labels []string, predictedPositive, rows int64) error {
	if predictedPositive == 0 || slices.Contains(labels, l.Classes[0]) {
		return nil
	}
	sign := fmt.Sprintf("the model predicts it for %d of %d rows", predictedPositive, rows)
	if i := slices.IndexFunc(labels, func(text string) bool { return label.Abbreviates(text, l.Classes[1]) }); i >= 0 {
		sign = fault.Quote(labels[i]) + " resembles it"
	} else if 2*predictedPositive <= rows {
		return nil
	}
	return badInput("%s: none of the labels (%s) is the model's class %s, yet %s; "+
		"rename that class's label, or label the rows %s if they are all negative",
		name, fault.QuoteList(labels), fault.Quote(l.Classes[1]), sign, fault.Quote(l.Classes[0]))
}

// noLabelMatches gives the cause, and the way to make the labels match.
func noLabelMatches(name string, l label.Labeling, labels []string) error {
	way := "rename them, or name the right column with --label"
	if l.Resembles(labels[0]) {
		way = "--label-case fold would match them"
	}
	return badInput("%s: none of the labels (%s) is one of the model's classes (%s); %s",
		name, fault.QuoteList(labels), fault.QuoteList(l.Classes), way)
}
