package report

import (
	"errors"
	"fmt"
	"io"
	"slices"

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
	switch {
	case witness != nil:
		c.add("residual", "row", "line", "class", "coefficient")
		c.addFeatures("point", "point_", listedNames(source, response))
		c.add("decimals", "error_bound", "fraction")
		if witness.GetRivals() != nil {
			c.add("rival")
		}
	case response.GetModel().GetClassWeights() != nil:
		c.add("class")
		c.addFeatures("weights", "w_", listedNames(source, response))
		c.add("bias")
	default:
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
		r.text("class", witness.GetLabels()[i])
		r.float("coefficient", witness.GetCoefficients()[i])
		if witness.GetFractions() != nil {
			r.text("fraction", witness.GetFractions()[i])
		}
		if witness.GetRivals() != nil {
			r.text("rival", witness.GetRivals()[i])
		}
		if err := r.end(); err != nil {
			return err
		}
	}
	r.verdict(source, response)
	classes := listedClasses(response)
	if classes == nil {
		return r.end()
	} else if format == JSONL {
		r.nested("class_weights", classes)
		return r.end()
	}
	for _, class := range classes {
		r.text("class", class.Class)
		r.weights(class.Weights, class.Bias)
		if err := r.end(); err != nil {
			return err
		}
	}
	return nil
}

// listedClasses returns the weights that each of more than two classes has for [listedNames].
func listedClasses(response *pb.SeparateResponse) (classes []classRecord) {
	for _, class := range response.GetModel().GetClassWeights() {
		weights := class.GetWeights()
		if sparse := class.GetSparse(); weights == nil {
			weights = make([]float64, max(len(response.GetIndices()), len(response.GetFeatureNames())))
			for n, j := range sparse.GetIndices() {
				if at, listed := slices.BinarySearch(response.GetIndices(), j); listed {
					weights[at] = sparse.Values[n]
				} else if response.GetIndices() == nil {
					weights[j] = sparse.Values[n]
				}
			}
		}
		classes = append(classes, classRecord{class.GetLabel(), weights, class.GetBias()})
	}
	return classes
}

// RestoreFeatures puts back in response, with a number of 0, the features that never occur in sparse rows, which the
// server leaves out. inputs are the names of the rows' features; wide rows have none, and stay as they are.
func RestoreFeatures(response *pb.SeparateResponse, inputs []string, degree int32) error {
	if w := response.GetWitness(); w != nil && len(w.GetLabels()) != len(w.GetRows()) {
		return errors.New("the server's witness has no classes; upgrade the server")
	}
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
	if hasList := response.Bias != nil || response.GetWitness().GetY() != nil; hasList && len(*values) == len(indices) {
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
			Point        []float64 `json:"point,omitzero"`
			Lines        []int     `json:"lines,omitempty"`
			Classes      []string  `json:"classes"`
			Rivals       []string  `json:"rivals,omitempty"`
			Y            []int32   `json:"y,omitempty"`
			Fractions    []string  `json:"fractions,omitempty"`
		}{w.GetRows(), w.GetCoefficients(), w.GetPoint(), lines, w.GetLabels(), w.GetRivals(), w.GetY(), w.GetFractions()})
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
	} else if response.GetModel() == nil {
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
	if rivals := witness.GetRivals(); rivals != nil && witness.GetY() != nil {
		proof = fmt.Sprintf("No hyperplane separates %s from %s.\n%s", clipName(witness.GetLabels()[0]), clipName(rivals[0]), proof)
	} else if rivals != nil {
		proof = "Any two classes can be separated, but not all at once. Under any weights, the weighted mean\n" +
			"of the leads that the rows below have over their rivals is zero."
	}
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
	if !noBias && witness.GetY() != nil {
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
	if witness.GetErrorBound() {
		return values + ", which was proved by a rigorous error bound"
	}
	return values + ", which was checked in exact arithmetic"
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
	const longestFraction = 24
	fractions, rivals := response.GetWitness().GetFractions(), response.GetWitness().GetRivals()
	if slices.ContainsFunc(fractions, func(text string) bool { return len(text) > longestFraction }) {
		fractions = nil
		defer s.WriteString("\n--output jsonl has the coefficients as exact fractions.\n")
	} else if fractions != nil {
		g.add("exactly", widest(fractions, longestFraction))
	}
	if response.GetWitness().GetY() != nil {
		rivals = nil
	} else {
		g.add("rival", widest(rivals, nameWidth))
	}
	if source.Lines != nil {
		g.add("line", len(fmt.Sprint(source.Lines[len(source.Lines)-1])))
	}
	s.WriteString("\n" + g.header())
	for i, row := range response.GetWitness().GetRows() {
		coefficient := response.GetWitness().GetCoefficients()[i]
		cells := []string{fmt.Sprint(row), clipName(response.GetWitness().GetLabels()[i]), brief(coefficient)}
		if fractions != nil {
			cells = append(cells, fractions[i])
		}
		if rivals != nil {
			cells = append(cells, clipName(rivals[i]))
		}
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
	}
	return "Not separable"
}
