package chart

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// noteNorm keeps updates that are evenly spaced on a logarithmic axis: a few thousand at most.
func (r *Run) noteNorm(u *pb.Update) {
	k, value := float64(u.GetUpdate()), u.GetNorm().GetValue()
	if value <= 0 {
		return
	}
	if n := len(r.norms); n >= 2 && r.norms[n-1].X < 1.01*r.norms[n-2].X {
		r.norms = r.norms[:n-1]
	}
	r.norms = append(r.norms, plotter.XY{X: k, Y: value})
}

// bounds draws both limits on to the update at which they cross, which no run can pass. Both axes hold
// logarithms, so the limits are straight.
func (r *Run) bounds() *figure {
	b, rate := r.started.GetBounds(), math.Log10(r.started.GetSettings().GetRate())
	f := newFigure(r.final.title, "updates k", "squared norm of the weights")
	end := math.Log10(max(float64(r.final.update), b.GetUpdateBound(), 2))
	limit := func(name string, class int, first, slope float64) {
		if linear.Finite(first) {
			f.addKey(name, f.line(plotter.XYs{{Y: first}, {X: end, Y: first + slope*end}}, dashed(pen(colour(class), 1.5))))
		}
	}
	upper := 2*rate + math.Log10(b.GetMaxSquaredNorm())
	limit("upper: rate² k M", 1, upper, 1)
	var run plotter.XYs
	for _, n := range r.norms {
		run = append(run, plotter.XY{X: math.Log10(n.X), Y: math.Log10(n.Y)})
	}
	f.addKey("the run", f.line(run, pen(ink, 1.5)))
	if len(run) < 50 {
		f.dots(run, ring(ink, 2))
	}
	limit("lower: (rate k g)²", 0, 2*(rate+math.Log10(b.GetMargin())), 2)
	if bound := math.Log10(b.GetUpdateBound()); linear.Finite(upper + bound) {
		crossing := plotter.XYs{{X: bound, Y: upper + bound}}
		f.addKey(fmt.Sprintf("bound M/g² = %.4g", b.GetUpdateBound()), f.dots(crossing, ring(red, 5)))
	}
	f.show(window{plotter.XY{Y: min(f.Y.Min-0.3, 0)}, plotter.XY{X: 1.05 * end, Y: max(f.Y.Max+0.3, 1)}})
	f.X.Tick.Marker, f.Y.Tick.Marker = plot.TickerFunc(powers), plot.TickerFunc(powers)
	return f
}
