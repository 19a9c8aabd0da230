package wire

import (
	"cmp"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Learn checks the setup of a Learn stream, and leases the memory of its run. The first part of the rows may be nil
// if the setup tells their features.
func (c Checker) Learn(setup *pb.LearnSetup, part *pb.Dataset) (*Job, error) {
	j := newJob(Learn, setup)
	err := checkEnum("setup.label_case", setup.GetLabelCase())
	if err == nil && setup.GetModel() != nil {
		err = c.learnFromModel(j, setup)
	} else if err == nil {
		err = c.learnAfresh(j, setup, part)
	}
	if err == nil {
		err = c.checkOptions(j, setup)
	}
	if err != nil {
		return nil, err
	}
	return j, c.lease(&j.Spec)
}

func (c Checker) learnFromModel(j *Job, setup *pb.LearnSetup) error {
	if err := c.goOn(j, setup.GetModel(), "setup.positive", setup); err != nil {
		return err
	}
	if names := setup.GetFeatureNames(); len(names) > 0 && !slices.Equal(names, j.Spec.Map.Inputs) {
		return fault.Invalid("setup.feature_names", "the rows must have the model's features, %s, in that order",
			fault.QuoteList(j.Spec.Map.Inputs))
	}
	for _, class := range setup.GetClasses() {
		if j.Spec.Find(class) < 0 {
			return fault.At("setup.classes", j.Spec.Unknown(fault.NoRow, class))
		}
	}
	return nil
}

func (c Checker) learnAfresh(j *Job, setup *pb.LearnSetup, part *pb.Dataset) error {
	labeling, err := labelingOf(setup)
	if err != nil {
		return err
	}
	names := setup.GetFeatureNames()
	if len(names) == 0 {
		features := int(part.GetPacked().GetFeatures())
		if rows := part.GetRows(); len(rows) > 0 {
			features = len(rows[0].GetX())
		}
		if features < 1 {
			return fault.At("part", fault.InvalidRow(0, "a row needs at least one feature"))
		}
		if err := c.Lease.CheckFeatures("part", float64(features)); err != nil {
			return err
		}
		names = data.DefaultNames(features)
	}
	if err := data.CheckNames(names); err != nil {
		return fault.At("setup.feature_names", err)
	}
	j.Spec.Schema, err = c.newSchema(labeling, names, "settings.degree", j.Settings.GetDegree())
	return err
}

func labelingOf(setup *pb.LearnSetup) (l label.Labeling, err error) {
	given, positive := setup.GetClasses(), setup.GetPositive()
	l.Case = label.Case(setup.GetLabelCase())
	if len(given) == 0 && positive != "" {
		if l.Classes, err = data.SortClasses([]string{positive}, l.Case); err != nil {
			return l, fault.At("setup.positive", err)
		}
		return label.OneAgainstRest(l.Classes[0], l.Case), nil
	}
	if l.Classes, err = data.SortClasses(given, l.Case); err != nil {
		return l, fault.At("setup.classes", err)
	}
	if n := len(l.Classes); n < 2 || n > data.MaxClasses {
		return l, fault.Invalid("setup.classes", "%d different classes; name 2 to %d, "+
			"or set one against the rest with ${setup.positive}", n, data.MaxClasses)
	}
	l, err = l.Choose(positive)
	return l, fault.At("setup.positive", err)
}

// EachPart hands learn the rows of a Learn request, which count from first, up to one that is bad. It cuts them into
// parts that suit the run.
func (j *Job) EachPart(part *pb.Dataset, first int, learn func(*data.Problem) error) error {
	source, err := checkPart(part)
	if err != nil {
		return err
	}
	if len(part.GetFeatureNames()) > 0 {
		return fault.Invalid("part.feature_names", "the setup names the features")
	}
	features, capacity := len(j.Spec.Map.Inputs), min(rowCount(part), j.Spec.PartRows())
	var x *linear.Matrix
	var classes []int32
	var failure error // of learn, which is no fault of the field
	flush := func() {
		if len(classes) > 0 {
			failure = learn(data.NewProblem(x, classes, len(j.Spec.Classes)))
		}
		first, x, classes = first+len(classes), nil, nil
	}
	err = eachRow(part, source, first, func(row data.Row) error {
		if x == nil {
			x = linear.NewMatrix(features, capacity)
		}
		class, err := j.classOf(row, first+len(classes))
		if err == nil {
			err = data.Append(x, first+len(classes), row.X)
		}
		if err != nil {
			return err
		}
		if classes = append(classes, class); len(classes) == capacity {
			flush()
		}
		return failure
	})
	flush()
	return cmp.Or(failure, err)
}

// classOf checks a row's length and its label.
func (j *Job) classOf(row data.Row, number int) (int32, error) {
	if features := len(j.Spec.Map.Inputs); len(row.X) != features {
		return 0, fault.InvalidRow(number, "x has length %d, but there are %d features", len(row.X), features)
	}
	if err := row.Label.Check(number); err != nil {
		return 0, err
	}
	class := j.Spec.Find(row.Label.String())
	if class < 0 {
		return 0, j.Spec.Unknown(number, row.Label.String())
	}
	return int32(class), nil
}
