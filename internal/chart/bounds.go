package chart

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/perceptron/perceptron/internal/kernel"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// norm is the squared norm of the weights after an update.
type norm = plotter.XY

// noteNorm keeps updates that are evenly spaced on a logarithmic axis: a few thousand at most.
func (r *Run) noteNorm(u *pb.Update) {
	k, value := float64(u.GetUpdate()), u.GetNorm().GetValue()
	if value <= 0 {
		return
	}
	if n := len(r.norms); n >= 2 && r.norms[n-1].X < 1.01*r.norms[n-2].X {
		r.norms = r.norms[:n-1]
	}
	r.norms = append(r.norms, norm{X: k, Y: value})
}

// bounds draws both limits on to the update at which they cross, which no run can pass.
func (r *Run) bounds() *figure {
	b, rate := r.started.GetBounds(), r.started.GetSettings().GetRate()
	f := newFigure(r.final.title, "updates k", "squared norm of the weights")
	end := max(float64(r.final.update), b.GetUpdateBound(), 2)
	limit := func(name string, class int, at func(k float64) float64) {
		if at(1) > 0 && kernel.Finite(at(end)) {
			f.name(name, f.line(plotter.XYs{{X: 1, Y: at(1)}, {X: end, Y: at(end)}}, dashed(pen(colour(class), 1.5))))
		}
	}
	limit("upper: rate² k M", 1, func(k float64) float64 { return rate * rate * k * b.GetMaxSquaredNorm() })
	if f.name("the run", f.line(r.norms, pen(ink, 1.5))); len(r.norms) < 50 {
		f.dots(r.norms, ring(ink, 2))
	}
	limit("lower: (rate k g)²", 0, func(k float64) float64 { return math.Pow(rate*k*b.GetMargin(), 2) })
	if top := rate * rate * b.GetUpdateBound() * b.GetMaxSquaredNorm(); top > 0 && kernel.Finite(top) {
		f.name(fmt.Sprintf("bound M/g² = %.4g", b.GetUpdateBound()), f.dots(plotter.XYs{{X: b.GetUpdateBound(), Y: top}}, ring(red, 5)))
	}
	f.show(window{plotter.XY{X: 1, Y: min(f.Y.Min/2, 1)}, plotter.XY{X: 1.5 * end, Y: min(max(2*f.Y.Max, 10), math.MaxFloat64)}})
	f.X.Scale, f.Y.Scale, f.X.Tick.Marker, f.Y.Tick.Marker = plot.LogScale{}, plot.LogScale{}, decades{}, decades{}
	return f
}

// decades labels about ten powers of ten at most.
type decades struct{}

func (decades) Ticks(low, high float64) (ticks []plot.Tick) {
	first, last := int(math.Ceil(math.Log10(low))), int(math.Floor(math.Log10(high)))
	for power := first; power <= last; power += 1 + (last-first)/10 {
		ticks = append(ticks, plot.Tick{Value: math.Pow10(power), Label: fmt.Sprint(math.Pow10(power))})
	}
	return ticks
}
