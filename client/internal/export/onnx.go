package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/ml/feature"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// CheckONNX names what a model has that ONNX cannot be given, if there is any.
func CheckONNX(m *pb.Model) error {
	for j, e := range m.GetEncodings() {
		if kind := e.GetKind(); kind > pb.ColumnKind_COLUMN_KIND_NUMBERS && j < len(m.GetFeatureNames()) {
			return fmt.Errorf("the column %s holds %s, and the exported model takes only numbers; train without it",
				fault.Quote(m.GetFeatureNames()[j]), strings.ToLower(strings.TrimPrefix(kind.String(), "COLUMN_KIND_")))
		}
	}
	if m.GetFeatures() > 0 {
		return fmt.Errorf("it is for sparse rows of %d features, and the exported model takes dense rows", m.GetFeatures())
	}
	return nil
}

// ONNX returns a model that has passed [CheckONNX], and that the server accepts. Its input X is float64 rows, and its outputs
// are their class and their scores.
func ONNX(m *pb.Model) ([]byte, error) {
	g := network{graph: &graph{prefix: "v"}}
	x := g.input("X", anyRows, len(m.GetFeatureNames()))
	g.rows = g.op("Slice", g.op("Shape", x), g.ints(0), g.ints(1))
	x, inputs := g.fillGaps(g.op("Transpose", x), m)
	if m.GetRadial() != nil {
		x = g.bumps(x, inputs, m.GetRadial())
	} else if m.GetDegree() > 1 || m.GetCentre() != nil {
		mapping, err := feature.NewMap(make([]string, inputs), int(m.GetDegree()))
		if err != nil {
			return nil, err
		}
		x = g.monomials(x, m.GetCentre(), mapping)
	}
	weights, biases, err := client.DenseWeights(m)
	if err != nil {
		return nil, err
	}
	g.classify(g.scores(x, weights, biases), m.GetClasses())

	const format, operators = 8, 17 // those of ONNX 1.12
	model := message{}.int(1, format).text(2, "perceptron").bytes(7, g.text(2, "perceptron")).bytes(8, message{}.int(2, operators))
	names, _ := json.Marshal(m.GetFeatureNames()) // Strings always encode.
	classes, _ := json.Marshal(m.GetClasses())
	return model.bytes(14, message{}.text(1, "feature_names").bytes(2, names), message{}.text(1, "classes").bytes(2, classes)), nil
}

// network builds a graph whose matrices have a line for each feature or class, and a column for each row.
type network struct {
	*graph
	rows string // their number, as a shape
}

func (g network) zeros(lines int) string {
	return g.op("Expand", g.column(make([]float64, lines)), g.rows)
}

// fillGaps returns the features of the columns, and their number.
func (g network) fillGaps(x string, m *pb.Model) (string, int) {
	columns := len(m.GetFeatureNames())
	if len(m.GetEncodings()) == 0 {
		return x, columns
	}
	var medians []float64
	var order []int64
	for j, e := range m.GetEncodings() {
		if medians, order = append(medians, e.GetMedian()), append(order, int64(j)); e.GetGaps() {
			order = append(order, int64(columns+j))
		}
	}
	gaps := g.op("IsNaN", x)
	return g.op("Gather", g.stack(g.op("Where", gaps, g.column(medians), x), g.cast(gaps, float64Type)), g.ints(order...)), len(order)
}

// monomials makes those of each degree at once, from the degree before.
func (g network) monomials(x string, centre []float64, mapping *feature.Map) string {
	if centre != nil {
		x = g.op("Sub", x, g.column(centre))
	}
	degrees := []string{x}
	for products, first, end := mapping.Products, 0, len(mapping.Inputs); len(products) > 0; {
		var monomials, inputs []int64
		for ; len(products) > 0 && products[0].Monomial < end; products = products[1:] {
			monomials, inputs = append(monomials, int64(products[0].Monomial-first)), append(inputs, int64(products[0].Input))
		}
		earlier := g.op("Gather", degrees[len(degrees)-1], g.ints(monomials...))
		degrees = append(degrees, g.op("Mul", earlier, g.op("Gather", x, g.ints(inputs...))))
		first, end = end, end+len(inputs)
	}
	return g.stack(degrees...)
}

func (g network) bumps(x string, inputs int, r *pb.Radial) string {
	centres := slices.Collect(slices.Chunk(r.GetCentres(), inputs))
	factors := slices.Repeat([]float64{1}, inputs)
	copy(factors, r.GetScale())
	for j := range factors {
		factors[j] /= r.GetWidth()
	}
	squared := g.sum(g.zeros(len(centres)), func(body *graph, of []string) string {
		gap := body.op("Mul", body.op("Sub", of[0], of[1]), of[2])
		return body.op("Mul", gap, gap)
	}, x, g.byFeature(centres), g.column(factors))
	near := g.op("Less", squared, g.float(1000))
	return g.op("Mul", g.op("Exp", g.op("Mul", squared, g.float(-0.5))), g.cast(near, float64Type))
}

// byFeature returns a column for each feature, of its values in some vectors.
func (g network) byFeature(vectors [][]float64) string {
	features := len(vectors[0])
	values := make([]float64, 0, features*len(vectors))
	for j := range features {
		for _, v := range vectors {
			values = append(values, v[j])
		}
	}
	return g.floats(values, features, len(vectors), 1)
}

func (g network) scores(x string, weights [][]float64, biases []float64) string {
	product := func(body *graph, of []string) string { return body.op("Mul", of[0], of[1]) }
	return g.op("Add", g.sum(g.zeros(len(weights)), product, x, g.byFeature(weights)), g.column(biases))
}

func (g network) classify(scores string, classes []string) {
	var index string
	shape := []int{anyRows}
	if len(classes) == 2 {
		scores = g.op("Squeeze", scores, g.ints(0))
		index = g.cast(g.op("GreaterOrEqual", scores, g.float(0)), int64Type)
	} else {
		index = g.node("ArgMax", [][]byte{intAttribute("axis", 0), intAttribute("keepdims", 0)}, scores)
		scores, shape = g.op("Transpose", scores), append(shape, len(classes))
	}
	if numbers := wholeNumbers(classes); numbers != nil {
		g.output("class", g.op("Gather", g.ints(numbers...), index), int64Type, anyRows)
	} else {
		g.output("class", g.op("Gather", g.strings(classes), index), stringType, anyRows)
	}
	g.output("scores", scores, float64Type, shape...)
}

// wholeNumbers returns nil unless all the classes are such, and written as such: "007" is text.
func wholeNumbers(classes []string) (numbers []int64) {
	for _, class := range classes {
		n, err := strconv.ParseInt(class, 10, 64)
		if err != nil || strconv.FormatInt(n, 10) != class {
			return nil
		}
		numbers = append(numbers, n)
	}
	return numbers
}
