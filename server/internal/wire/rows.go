package wire

import (
	"strings"

	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/data"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// sourceOf returns the path of the one field of d that gives its rows.
func sourceOf(d *pb.Dataset, field fault.Place) (fault.Place, error) {
	var given []string
	for _, source := range []struct {
		name string
		set  bool
	}{
		{"example", d.GetExample() != ""},
		{"rows", len(d.GetRows()) > 0},
		{"table", d.GetTable() != nil},
		{"packed", d.GetPacked() != nil},
		{"id", d.GetId() != ""},
	} {
		if source.set {
			given = append(given, source.name)
		}
	}
	switch len(given) {
	case 0:
		return "", fault.Invalid(field, "there are no rows; set one of example, rows, table, packed and id")
	case 1:
		return field + "." + fault.Place(given[0]), nil
	}
	return "", fault.Invalid(field, "%s are set; set only one", strings.Join(given, " and "))
}

func inline(d *pb.Dataset) bool {
	return len(d.GetRows()) > 0 || d.GetTable() != nil || d.GetPacked() != nil
}

func rowCount(d *pb.Dataset) int {
	if starts := d.GetPacked().GetStarts(); len(starts) > 0 {
		return max(0, len(starts)/8-1)
	}
	return len(d.GetRows()) + tableRows(d.GetTable()) + len(d.GetPacked().GetX())/8/max(1, int(d.GetPacked().GetFeatures()))
}

// isSparse judges by the first row.
func isSparse(d *pb.Dataset) bool {
	return len(d.GetPacked().GetStarts()) > 0 || len(d.GetRows()) > 0 && d.GetRows()[0].GetSparse() != nil
}

// valueCount returns how many values the sparse rows of d list.
func valueCount(d *pb.Dataset) int {
	count := len(d.GetPacked().GetIndices()) / 4
	for _, row := range d.GetRows() {
		count += len(row.GetSparse().GetIndices())
	}
	return count
}

// statedFeatures returns the number of features that d, in a field, states for its sparse rows, or 0.
func statedFeatures(d *pb.Dataset, field fault.Place) (int, error) {
	stated, packed := d.GetFeatures(), d.GetPacked().GetFeatures()
	switch {
	case stated != 0 && !isSparse(d):
		return 0, fault.Invalid(field+".features", "it goes with sparse rows")
	case !isSparse(d):
		return 0, nil
	case min(stated, packed) < 0:
		return 0, fault.Invalid(field+".features", "%d is negative", min(stated, packed))
	case stated != 0 && packed != 0 && stated != packed:
		return 0, fault.Invalid(field+".features", "it is %d, but packed.features is %d", stated, packed)
	}
	return int(max(stated, packed)), nil
}

// checkKind refuses a row that is not as sparse or as dense as those before it.
func checkKind(r data.Row, sparse bool, row int) error {
	if (r.Indices != nil) != sparse {
		return fault.InvalidRow(row, "the rows must be all sparse or all dense; an empty sparse row is written {}")
	}
	return nil
}

// eachRow hands visit the rows that d carries, readable or packed, in the named field.
// A row is valid only during the visit. Faults number the rows from first.
func eachRow(d *pb.Dataset, field fault.Place, first int, visit func(data.Row) error) error {
	if d.GetPacked() != nil {
		return fault.At(field, eachPacked(d.GetPacked(), field, first, false, visit))
	}
	for i, row := range d.GetRows() {
		r := data.Row{X: row.GetX(), Label: data.NoLabel, Group: data.NoLabel, Weight: row.Weight}
		if sparse := row.GetSparse(); sparse != nil && len(r.X) > 0 {
			return fault.At(field, fault.InvalidRow(first+i, "x and sparse are set; set only one"))
		} else if sparse != nil {
			v := vectorOf(sparse)
			r.X, r.Indices = v.Values, v.Indices
		}
		if _, numeric := row.GetClass().(*pb.Row_Y); numeric || row.GetLabel() != "" {
			r.Label = data.Label{Number: row.GetY(), Text: row.GetLabel()}
		}
		if row.GetGroup() != "" {
			r.Group = data.Label{Text: row.GetGroup()}
		}
		if err := visit(r); err != nil {
			return fault.At(field, err)
		}
	}
	return nil
}

// checkPart returns the path of the field that holds the rows of a part of an upload, or of Learn, and its
// statedFeatures.
func checkPart(part *pb.Dataset) (source fault.Place, features int, err error) {
	const notHere = "it belongs to the request that uses the data"
	source, err = sourceOf(part, "part")
	switch {
	case err != nil:
		return "", 0, err
	case !inline(part):
		return "", 0, fault.Invalid(source, "an upload carries rows, table or packed, as does a part for Learn")
	case part.GetClasses() != nil:
		return "", 0, fault.Invalid("part.classes", "it belongs to the request that uses the data")
	case part.GetPositive() != "":
		return "", 0, fault.Invalid("part.positive", notHere)
	case part.GetLabelCase() != pb.LabelCase_LABEL_CASE_UNSPECIFIED:
		return "", 0, fault.Invalid("part.label_case", notHere)
	}
	features, err = statedFeatures(part, "part")
	return source, features, err
}
