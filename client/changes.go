package client

import (
	"maps"
	"math"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// changedWeights is a run's starting weights, with a stream's changes written over them.
type changedWeights struct {
	started *pb.Started
	planes  []plane        // one for two classes, and otherwise one for each
	byLabel map[string]int // the index in planes of each of more than two classes
}

// plane is one hyperplane. Until its first change it shares the memory of the started event.
type plane struct {
	start interface {
		GetWeights() []float64
		GetSparse() *pb.Sparse
	}
	dense []float64         // unless the model is wide
	wide  map[int32]float64 // if it is
	bias  float64
	// Changes wait until there are many, since a short run ends with a whole model and needs none of them.
	waiting        []*pb.Sparse
	waitingIndices int
}

// changer is an update or an improvement.
type changer interface {
	GetChanges() *pb.Sparse
	GetBias() float64
	GetClassWeights() []*pb.ClassWeights
}

func isWide(started *pb.Started) bool {
	return started.GetLarge() && len(started.GetFeatureNames()) == 0
}

func newChangedWeights(started *pb.Started) *changedWeights {
	c := &changedWeights{started: started, byLabel: map[string]int{}}
	for k, class := range started.GetClassWeights() {
		c.planes, c.byLabel[class.GetLabel()] = append(c.planes, plane{start: class, bias: class.GetBias()}), k
	}
	if c.planes == nil {
		c.planes = []plane{{start: started, bias: started.GetBias()}}
	}
	return c
}

func (c *changedWeights) apply(event changer) {
	if len(c.planes) == 1 {
		c.change(&c.planes[0], event.GetChanges(), event.GetBias())
	}
	for _, class := range event.GetClassWeights() {
		if k, known := c.byLabel[class.GetLabel()]; known {
			c.change(&c.planes[k], class.GetChanges(), class.GetBias())
		}
	}
}

func (c *changedWeights) change(p *plane, changes *pb.Sparse, bias float64) {
	const mostWaiting, messageCost = 1 << 17, 16
	if p.bias = bias; len(changes.GetIndices()) == 0 {
		return
	}
	p.waiting, p.waitingIndices = append(p.waiting, changes), p.waitingIndices+len(changes.GetIndices())+messageCost
	if p.waitingIndices*len(c.planes) > mostWaiting {
		c.catchUp(p)
	}
}

// catchUp writes the changes that are waiting.
func (c *changedWeights) catchUp(p *plane) {
	if len(p.waiting) > 0 && p.dense == nil && p.wide == nil {
		if isWide(c.started) {
			p.wide = make(map[int32]float64, len(p.start.GetSparse().GetIndices()))
		} else {
			p.dense = make([]float64, c.started.GetFeatures())
			copy(p.dense, p.start.GetWeights())
		}
		p.write(p.start.GetSparse())
	}
	for _, changes := range p.waiting {
		p.write(changes)
	}
	p.waiting, p.waitingIndices = nil, 0
}

func (p *plane) write(changes *pb.Sparse) {
	for n, j := range changes.GetIndices() {
		if p.wide != nil {
			p.wide[j] = changes.Values[n]
		} else {
			p.dense[j] = changes.Values[n]
		}
	}
}

// putIn gives model the weights as they are now. Later changes do not reach it.
func (c *changedWeights) putIn(model *pb.Model) {
	for k := range c.planes {
		c.catchUp(&c.planes[k])
	}
	if len(c.planes) == 1 {
		model.Weights, model.Sparse = c.planes[0].weights(c.started.GetLarge())
		model.Bias = new(c.planes[0].bias)
		return
	}
	model.ClassWeights = make([]*pb.ClassWeights, len(c.planes))
	for k, p := range c.planes {
		class := &pb.ClassWeights{Label: c.started.GetClassWeights()[k].GetLabel(), Bias: new(p.bias)}
		class.Weights, class.Sparse = p.weights(c.started.GetLarge())
		model.ClassWeights[k] = class
	}
}

// weights returns the dense weights of a small model, or the sparse ones of a large one.
func (p *plane) weights(large bool) ([]float64, *pb.Sparse) {
	if p.dense == nil && p.wide == nil {
		return p.start.GetWeights(), p.start.GetSparse()
	}
	if !large {
		return slices.Clone(p.dense), nil
	}
	sparse := &pb.Sparse{}
	add := func(j int32, w float64) {
		if !isZero(w) {
			sparse.Indices, sparse.Values = append(sparse.Indices, j), append(sparse.Values, w)
		}
	}
	for j, w := range p.dense {
		add(int32(j), w)
	}
	for _, j := range slices.Sorted(maps.Keys(p.wide)) {
		add(j, p.wide[j])
	}
	return nil, sparse
}

// isZero reports whether a Sparse can leave w out and keep its bits, which -0 would not.
func isZero(w float64) bool { return math.Float64bits(w) == 0 }
