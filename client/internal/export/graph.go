package export

import "strconv"

// The element types of ONNX.
const (
	int64Type   = 7
	stringType  = 8
	float64Type = 11
)

// graph is a GraphProto of onnx.proto. Its values are known by their names.
type graph struct {
	message
	prefix string // of the names that it makes up
	names  int
}

func (g *graph) newName() string {
	g.names++
	return g.prefix + strconv.Itoa(g.names)
}

// node adds an operator with some attributes, and returns its output.
func (g *graph) node(operator string, attributes [][]byte, inputs ...string) string {
	output := g.newName()
	g.message = g.bytes(1, message{}.text(1, inputs...).text(2, output).text(4, operator).bytes(5, attributes...))
	return output
}

// op is node without attributes.
func (g *graph) op(operator string, inputs ...string) string { return g.node(operator, nil, inputs...) }

func intAttribute(name string, v int64) []byte { return message{}.text(1, name).int(3, v).int(20, 2) }

func (g *graph) cast(x string, to int64) string {
	return g.node("Cast", [][]byte{intAttribute("to", to)}, x)
}

// stack joins matrices one under another.
func (g *graph) stack(matrices ...string) string {
	return g.node("Concat", [][]byte{intAttribute("axis", 0)}, matrices...)
}

func (g *graph) constant(elements int64, values message, shape ...int) string {
	name := g.newName()
	for _, size := range shape {
		values = values.int(1, int64(size))
	}
	g.message = g.bytes(5, values.int(2, elements).text(8, name))
	return name
}

func (g *graph) floats(values []float64, shape ...int) string {
	return g.constant(float64Type, message{}.bytes(9, littleEndian(values)), shape...)
}

func (g *graph) float(v float64) string { return g.floats([]float64{v}) }

// column returns a matrix of one column.
func (g *graph) column(values []float64) string { return g.floats(values, len(values), 1) }

func (g *graph) ints(values ...int64) string {
	return g.constant(int64Type, message{}.bytes(9, littleEndian(values)), len(values))
}

func (g *graph) strings(values []string) string {
	return g.constant(stringType, message{}.text(6, values...), len(values))
}

// anyRows stands in a shape for the number of rows.
const anyRows = -1

// valueInfo describes an input or an output. With no shape, any will do.
func valueInfo(name string, elements int64, shape ...int) []byte {
	tensor := message{}.int(1, elements)
	var dimensions message
	for _, size := range shape {
		if size == anyRows {
			dimensions = dimensions.bytes(1, message{}.text(2, "rows"))
		} else {
			dimensions = dimensions.bytes(1, message{}.int(1, int64(size)))
		}
	}
	if shape != nil {
		tensor = tensor.bytes(2, dimensions)
	}
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

func (g *graph) input(name string, shape ...int) string {
	g.message = g.bytes(11, valueInfo(name, float64Type, shape...))
	return name
}

func (g *graph) output(name, value string, elements int64, shape ...int) {
	g.message = g.bytes(1, message{}.text(1, value).text(2, name).text(4, "Identity")).bytes(12, valueInfo(name, elements, shape...))
}

// sum adds a term to start for each slice of some tensors along their first axis, in order. MatMul and ReduceSum choose an
// order of their own, which changes the last bits of a score, and so the class of a row on the boundary.
func (g *graph) sum(start string, term func(body *graph, slices []string) string, tensors ...string) string {
	body := &graph{prefix: g.newName() + "_"}
	total := body.input(body.newName())
	var slices []string
	for range tensors {
		slices = append(slices, body.input(body.newName()))
	}
	body.output(body.newName(), body.op("Add", total, term(body, slices)), float64Type)
	attribute := message{}.text(1, "body").bytes(6, body.text(2, body.prefix+"term")).int(20, 5)
	return g.node("Scan", [][]byte{attribute, intAttribute("num_scan_inputs", int64(len(tensors)))}, append([]string{start}, tensors...)...)
}
