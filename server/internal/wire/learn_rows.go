package wire

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	"github.com/perceptron/perceptron/internal/ml/linear"
	"github.com/perceptron/perceptron/internal/run"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// EachPart hands learn the rows of a Learn request, up to one that is bad. It cuts them into parts that suit the job's
// run, as [run.Online.Feed] takes them. A part is valid only until learn returns.
func (c Checker) EachPart(j *Job, online *run.Online, part *pb.Dataset, learn func(_ *data.Problem, unlabelled []int32) error) error {
	source, stated, err := checkPart(part)
	m, first, encoder := j.Spec.Map, online.Rows, j.Spec.Encoder
	j.UnknownLabel = ""
	features := m.Width()
	switch {
	case err != nil:
		return err
	case len(part.GetFeatureNames()) > 0:
		return fault.Invalid("part.feature_names", "the setup names the features")
	case stated != 0 && stated != features && (features != data.MaxSparseFeatures || stated > features):
		return fault.Invalid("part.features", "it is %d, but there are %d features", stated, features)
	case !isTable(part) && !encoder.Plain():
		return fault.Invalid(source, "the model takes a table")
	case j.sparse == nil:
		j.sparse = new(isSparse(part) || m.Wide() || !encoder.Plain() && encoder.Sparse())
	}
	sparse, capacity := *j.sparse, rowCount(part)
	if !sparse || j.Spec.NeedsDense() {
		capacity = min(capacity, max(1, run.PartValues/m.Len()))
	}
	weighted := j.Spec.ClassWeight != nil || len(part.GetPacked().GetWeights())+len(part.GetTable().GetWeights()) > 0 ||
		slices.ContainsFunc(part.GetRows(), func(row *pb.Row) bool { return row.Weight != nil })
	var x *linear.Matrix
	var classes, unlabelled []int32
	var weights []float64
	var failure error // of learn, which is no fault of the field
	flush := func() {
		if len(classes) > 0 {
			p := data.NewProblem(x, classes, len(j.Spec.Classes))
			if p.Rows = slices.DeleteFunc(p.Rows, func(row int32) bool { return weights[row] == 0 }); weighted {
				p.Weight = weights
			}
			failure = learn(p, unlabelled)
		}
		first, x, classes, unlabelled, weights = first+len(classes), nil, nil, nil, weights[:0]
	}
	add := func(row data.Row) error {
		if x == nil && sparse {
			j.spare.Clear(cmp.Or(stated, features))
			j.spare.ReserveValues(min(valueCount(part), run.PartValues) * 5 / 4)
			x = j.spare
		} else if x == nil {
			x = linear.NewMatrix(features, capacity)
		}
		number := first + len(classes)
		if err := checkKind(row, sparse, number); err != nil {
			return err
		} else if !sparse && len(row.X) != features {
			return fault.InvalidRow(number, "x has length %d, but there are %d features", len(row.X), features)
		}
		class, weight, err := j.classAndWeight(row, number)
		if err == nil {
			err = data.Append(x, number, row)
		}
		if err != nil {
			return err
		}
		if row.Label == data.NoLabel && (row.Weight == nil || *row.Weight != 0) {
			unlabelled = append(unlabelled, int32(len(classes)))
		}
		classes, weights = append(classes, class), append(weights, weight)
		if len(classes) == capacity || sparse && len(x.Values()) >= run.PartValues {
			flush()
		}
		return failure
	}
	if isTable(part) {
		err = c.eachEncodedRow(online, part, sparse, add)
	} else {
		err = eachRow(part, source, first, add)
	}
	flush()
	return cmp.Or(failure, err)
}

// classAndWeight checks a row's label and its weight, and multiplies that by its class's. With no label it is 0.
func (j *Job) classAndWeight(row data.Row, number int) (class int32, weight float64, err error) {
	const absent = -1
	if weight = 1; row.Weight != nil {
		weight = *row.Weight
	}
	if err := data.CheckWeight(weight, number); err != nil || weight == 0 || row.Label == data.NoLabel {
		return 0, 0, err
	}
	class, known := j.classOf[row.Label]
	if !known {
		if err := row.Label.Check(number); err != nil {
			return 0, 0, err
		}
		if name := row.Label.String(); j.absent != nil && j.absent(name) {
			class = absent
		} else if class = int32(j.Spec.Find(name)); class < 0 {
			j.UnknownLabel = name
			return 0, 0, j.Spec.Unknown(number, name)
		}
		if len(j.classOf) < data.MaxLabels {
			j.classOf[row.Label] = class
		}
	}
	if class == absent {
		return 0, 0, nil
	} else if j.Spec.ClassWeight != nil {
		weight *= j.Spec.ClassWeight[class]
	}
	return class, weight, data.CheckProduct(weight, number)
}

// RowCount returns the rows that a part has.
func RowCount(part *pb.Dataset) int { return rowCount(part) }

// RowsFrom returns a part without its first rows, of which it must have more than n. They share memory.
func RowsFrom(part *pb.Dataset, n int) *pb.Dataset {
	if n == 0 {
		return part
	}
	rest := &pb.Dataset{
		Rows: after(part.GetRows(), n), Features: part.GetFeatures(),
		FeatureNames: part.GetFeatureNames(), Positive: part.GetPositive(), Classes: part.GetClasses(), LabelCase: part.GetLabelCase(), // to be refused
	}
	if t := part.GetTable(); t != nil {
		rest.Table = &pb.Table{Labels: after(t.GetLabels(), n), Weights: after(t.GetWeights(), n)}
		for _, c := range t.GetColumns() {
			rest.Table.Columns = append(rest.Table.Columns, &pb.Column{
				Name: c.GetName(), Kind: c.GetKind(), DateOrder: c.GetDateOrder(), Numbers: after(c.GetNumbers(), n), Text: after(c.GetText(), n),
			})
		}
	}
	if p := part.GetPacked(); p != nil {
		values := uint64(n) * uint64(p.GetFeatures())
		if starts := p.GetStarts(); len(starts) > 0 {
			values = binary.LittleEndian.Uint64(starts[8*n:]) - binary.LittleEndian.Uint64(starts)
		}
		skipped := int(min(values, uint64(len(p.GetX()))))
		rest.Packed = &pb.Packed{
			Features: p.GetFeatures(), Labels: p.GetLabels(), Columns: p.GetColumns(), Starts: after(p.GetStarts(), 8*n),
			X: after(p.GetX(), 8*skipped), Indices: after(p.GetIndices(), 4*skipped), Y: after(p.GetY(), 8*n), Weights: after(p.GetWeights(), 8*n),
		}
	}
	return rest
}

func after[T any](list []T, n int) []T { return list[min(n, len(list)):] }
