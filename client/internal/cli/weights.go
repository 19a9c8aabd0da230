package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func (f *dataFlags) rowWeightFlag(g group, usage string) {
	g.Func("row-weight", usage, func(column string) error {
		if f.options.Weight = column; strings.TrimSpace(column) == "" {
			return errors.New("it takes a column")
		}
		return nil
	})
}

// weightsGroup has the flags that make some rows count more. balanced says whether the help offers that word.
func (f *trainingFlags) weightsGroup(data *dataFlags, balanced bool) group {
	g := newGroup("How much a row counts (a weight multiplies the step; 0 leaves the row out)")
	usage := "the classes' `weights`: a list such as yes=5,no=1, or none to drop a model's (default 1 each)"
	if balanced {
		usage = strings.Replace(usage, ": ", ": balanced, ", 1)
	}
	g.Func("class-weight", usage, func(text string) error {
		w, err := parseClassWeight(text)
		if earlier := f.settings.GetClassWeight(); err == nil && earlier != nil {
			if len(earlier.GetByLabel()) == 0 || len(w.GetByLabel()) == 0 {
				return errors.New("the flag is given twice, and only lists can be joined")
			}
			w.ByLabel = append(earlier.ByLabel, w.ByLabel...)
		}
		f.settings.ClassWeight = w
		return err
	})
	data.rowWeightFlag(g, "the `column` of the rows' weights (default: the model's, if DATA has it)")
	return g
}

// parseClassWeight reads balanced, none, or a CSV record of label=weight.
func parseClassWeight(text string) (*pb.ClassWeighting, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "balanced":
		return &pb.ClassWeighting{Balanced: true}, nil
	case "none":
		return &pb.ClassWeighting{}, nil
	}
	const forms = `it takes balanced, none, or a list such as yes=5,no=1; quote an item that has a comma, as in "a,b=5"`
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace = true
	records, err := reader.ReadAll()
	if err != nil || len(records) != 1 {
		return nil, errors.New(forms)
	}
	w := &pb.ClassWeighting{}
	for _, item := range records[0] {
		at := strings.LastIndexByte(item, '=')
		if at < 1 {
			return nil, errors.New(forms)
		}
		class, number := strings.TrimSpace(item[:at]), strings.TrimSpace(item[at+1:])
		weight, err := strconv.ParseFloat(number, 64)
		if err != nil || !(weight >= 0) || math.IsInf(weight, 0) {
			return nil, fmt.Errorf("the weight of %s is %s; a weight is a finite number, 0 or more",
				fault.Quote(class), fault.Quote(number))
		}
		w.ByLabel = append(w.ByLabel, &pb.LabelWeight{Label: class, Weight: &weight})
	}
	return w, nil
}

// absentLabels returns the labels to which the flags, or else the model of --from, give the weight 0.
func (f *trainingFlags) absentLabels(from *pb.Model) []string {
	settings := &f.settings
	if settings.GetClassWeight() == nil {
		settings = from.GetTraining().GetSettings()
	}
	return absentLabels(settings, label.CaseUnset).Classes
}

// absentLabels returns the labels to which a run gives the weight 0. They need not be classes.
func absentLabels(settings *pb.Settings, rule label.Case) label.Labeling {
	absent := label.Labeling{Case: rule}
	for _, w := range settings.GetClassWeight().GetByLabel() {
		if w.GetWeight() == 0 {
			absent.Classes = append(absent.Classes, w.GetLabel())
		}
	}
	return absent
}
