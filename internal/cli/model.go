package cli

import (
	"cmp"
	"strings"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/dataset"
	"github.com/perceptron/perceptron/internal/table"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// loadModel reads a model file, unless path is "".
func (a *app) loadModel(path string) (*pb.Model, error) {
	if path == "" {
		return nil, nil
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
}

func labelingOf(c classified) dataset.Labeling {
	return dataset.Labeling{Classes: c.GetClasses(), AgainstRest: c.GetOneAgainstRest()}
}

// classOf returns the class of a label, or -1. Yes is the class yes, unless the user keeps them apart.
func (f *dataFlags) classOf(l dataset.Labeling, label string) int {
	class := l.Find(label)
	if f.options.LabelCase != table.KeepCase || class < 0 || label == l.Classes[class] || !strings.EqualFold(label, l.Classes[class]) {
		return class
	} else if l.AgainstRest {
		return 0
	}
	return -1
}

// expecting returns options under which a file's rows line up with model, if there is one.
func expecting(options table.Options, model *pb.Model, labelOptional bool) table.Options {
	if model == nil {
		return options
	}
	// The model's classes settle whether Yes and yes are one.
	options.LabelCase = cmp.Or(options.LabelCase, table.KeepCase)
	options.Expect = &table.Expectation{
		Features: model.GetFeatureNames(), LabelName: model.GetLabelName(), LabelOptional: labelOptional,
		IsClass: labelingOf(model).Resembles,
	}
	return options
}
