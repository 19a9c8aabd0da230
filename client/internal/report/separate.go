package report

import (
	"fmt"
	"io"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/ml/feature"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// Separate prints a verdict with its proof, which has been through [RestoreFeatures].
func Separate(format Format, out io.Writer, source Source, noBias bool, response *pb.SeparateResponse) error {
	if format == Text {
		s := summary{large: response.GetModel().IsLarge() || len(response.GetFeatureNames()) == 0}
		s.verdict(source, noBias, response)
		return s.writeTo(out)
	}
	witness := response.GetWitness()
	c := newColumns("event", "verdict", "exact")
	if witness != nil {
		c.add("residual", "row", "line", "class", "coefficient")
		c.addFeatures("point", "point_", listedNames(source, response))
		c.add("decimals", "error_bound")
	} else {
		c.add("margin", "update_bound")
		c.addFeatures("weights", "w_", listedNames(source, response))
		c.add("bias", "widest", "margin_bound")
	}
	r := newRecord(format, out, c)
	for i := 0; format == CSV && i < len(witness.GetRows()); i++ {
		r.begin("witness")
		r.int("row", witness.GetRows()[i])
		if source.Lines != nil {
			r.int("line", int64(source.Lines[witness.GetRows()[i]]))
		}
		r.text("class", witnessClass(response, i))
		r.float("coefficient", witness.GetCoefficients()[i])
		if err := r.end(); err != nil {
			return err
		}
	}
	r.verdict(source, response)
	return r.end()
}

// RestoreFeatures puts back in response, with a number of 0, the features that never occur in sparse rows, which the
// server leaves out. inputs are the names of the rows' features; wide rows have none, and stay as they are.
func RestoreFeatures(response *pb.SeparateResponse, inputs []string, degree int32) error {
	indices := response.GetIndices()
	if response.GetColumns() != nil {
		inputs = encodedNames(response)
	}
	if len(inputs) == 0 || response.GetRadial() != nil || len(indices) == 0 && len(response.GetFeatureNames()) > 0 {
		return nil
	}
	monomials, err := feature.NewMap(inputs, int(max(1, degree)))
	if err != nil {
		return err
	}
	response.FeatureNames, response.Indices = monomials.Names, nil
	values := &response.Weights
	if response.GetWitness() != nil {
		values = &response.Witness.Point
	}
	if response.GetVerdict() != pb.Verdict_VERDICT_UNDECIDED && len(*values) == len(indices) {
		*values, err = client.Dense(&pb.Sparse{Indices: indices, Values: *values}, len(monomials.Names))
	}
	return err
}

// encodedNames returns the features that the columns of a table make.
func encodedNames(response *pb.SeparateResponse) []string {
	var columns []string
	for _, c := range response.GetColumns() {
		if c.GetKind() < pb.ColumnKind_COLUMN_KIND_IDS {
			columns = append(columns, c.GetName())
		}
	}
	return features{}.encoded(columns, response.GetEncodings()).names
}

// listedNames returns the feature of each of response's weights, and of each number in its witness's point.
func listedNames(source Source, response *pb.SeparateResponse) []string {
	names := response.GetFeatureNames()
	for _, j := range response.GetIndices() {
		names = append(names, features{firstIndex: source.FirstIndex}.name(j))
	}
	return names
}

func witnessClass(response *pb.SeparateResponse, i int) string {
	return response.GetClasses()[(response.GetWitness().GetY()[i]+1)/2]
}

func (r *record) verdict(source Source, response *pb.SeparateResponse) {
	r.begin("result")
	r.text("verdict", enumWord(response.GetVerdict()))
	ifSet(r.bool, "exact", response.Exact)
	if w := response.GetWitness(); w != nil {
		var lines []int
		for i := 0; source.Lines != nil && i < len(w.GetRows()); i++ {
			lines = append(lines, source.Lines[w.GetRows()[i]])
		}
		r.nested("witness", struct {
			Rows         []int64   `json:"rows"`
			Coefficients []float64 `json:"coefficients"`
			Point        []float64 `json:"point"`
			Lines        []int     `json:"lines,omitempty"`
		}{w.GetRows(), w.GetCoefficients(), w.GetPoint(), lines})
		ifSet(r.float, "residual", w.Residual)
		r.bool("decimals", w.GetDecimals())
		r.bool("error_bound", w.GetErrorBound())
		if r.format == CSV {
			r.floats("point", w.GetPoint())
		}
	} else if response.Bias != nil {
		r.weights(response.GetWeights(), response.GetBias())
		ifSet(r.float, "margin", response.Margin)
		ifSet(r.float, "update_bound", response.UpdateBound)
		ifSet(r.bool, "widest", response.Widest)
		ifSet(r.float, "margin_bound", response.MarginBound)
	} else {
		r.bool("out_of_time", response.GetOutOfTime())
	}
	r.int("rows", response.GetRows())
	r.nested("classes", response.GetClasses())
	f := features{names: response.GetFeatureNames(), firstIndex: source.FirstIndex, columns: response.GetColumns()}
	r.features(f)
	r.bumps(response.GetRadial(), f.names)
	if f.wide() && len(response.GetIndices()) > 0 {
		r.nested("indices", response.GetIndices())
	}
}

func (s *summary) verdict(source Source, noBias bool, response *pb.SeparateResponse) {
	how, proof := "", "The point below is a weighted mean of rows of one class, and also of the other."
	if noBias {
		how, proof = " without a bias", "A weighted mean of the y*x of the rows below is zero."
	}
	witness := response.GetWitness()
	f := features{
		names: response.GetFeatureNames(), width: response.GetModel().GetFeatures(), firstIndex: source.FirstIndex,
		columns: response.GetColumns(),
	}
	switch {
	case response.GetModel() != nil:
		s.headline("Separable%s. The weights below make no mistake, which was checked in exact arithmetic.", how)
	case witness != nil:
		s.headline("Not separable%s%s.\n%s", how, howProved(response), proof)
	case response.GetOutOfTime():
		s.headline("Undecided: the time ran out.")
	default:
		s.headline("Undecided: neither proof held. The classes come too close for float64, or under --degree the\n" +
			"features are too far from zero.")
	}
	s.data(source, response.GetRows(), response.GetClasses(), f)
	s.bumps(response.GetRadial(), f.names)
	if response.GetModel() != nil {
		s.margin(response)
		if response.UpdateBound != nil {
			s.fact("bound", "train needs at most %s", mostUpdates(response.GetUpdateBound()))
		}
		s.weights(f, response.GetModel())
	}
	if witness == nil {
		return
	}
	if !noBias {
		s.byFeature("point", listedNames(source, response), witness.GetPoint())
	}
	s.optional("residual", witness.Residual)
	if witness.GetDecimals() {
		s.fact("values", "the shortest decimals that round to the float64 values, which may themselves be separable")
	}
	s.witness(source, response)
}

// howProved says how a witness was proved.
func howProved(response *pb.SeparateResponse) string {
	witness, values := response.GetWitness(), ""
	if witness.GetDecimals() {
		values = " as typed"
	}
	switch {
	case witness.GetErrorBound():
		return values + ", which was proved by a rigorous error bound"
	case witness.GetDecimals() || response.GetExact():
		return values + ", which was checked in exact arithmetic"
	}
	return ", to within rounding" // A server of release 0.1 gives no more.
}

func (s *summary) margin(response *pb.SeparateResponse) {
	switch margin := brief(response.GetMargin()); {
	case response.Margin == nil:
	case response.GetWidest():
		s.fact("margin", "%s, the widest possible", margin)
	case response.MarginBound != nil:
		// The bound is raised by more than brief can round off.
		s.fact("margin", "%s for these weights; the widest was not found, and is at most %s",
			margin, brief(response.GetMarginBound()*(1+1e-4)))
	default:
		s.fact("margin", "%s for these weights; the widest was not found", margin)
	}
}

func (s *summary) witness(source Source, response *pb.SeparateResponse) {
	var g grid
	g.add("row", summaryMargin-2)
	g.add("class", widest(response.GetClasses(), nameWidth))
	g.add("coefficient", 0)
	if source.Lines != nil {
		g.add("line", len(fmt.Sprint(source.Lines[len(source.Lines)-1])))
	}
	s.WriteString("\n" + g.header())
	for i, row := range response.GetWitness().GetRows() {
		coefficient := response.GetWitness().GetCoefficients()[i]
		cells := []string{fmt.Sprint(row), clipName(witnessClass(response, i)), brief(coefficient)}
		if source.Lines != nil {
			cells = append(cells, fmt.Sprint(source.Lines[row]))
		}
		s.WriteString(g.row(cells...))
	}
}

// Verdict says in a few words what was proved.
func Verdict(response *pb.SeparateResponse) string {
	switch {
	case response.GetWidest():
		return "Separable, with widest margin " + brief(response.GetMargin())
	case response.Margin != nil:
		return "Separable, with margin " + brief(response.GetMargin()) + " (the widest was not found)"
	case response.GetModel() != nil:
		return "Separable"
	case response.GetWitness() == nil:
		return "Undecided"
	case response.GetWitness().GetDecimals():
		return "Not separable as typed"
	case response.GetExact() || response.GetWitness().GetErrorBound():
		return "Not separable"
	}
	return "Not separable, to within rounding"
}
