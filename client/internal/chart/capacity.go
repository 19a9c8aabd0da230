package chart

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/perceptron/perceptron/client/internal/trail"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// MostCurves is as many values of N as a picture can tell apart.
const MostCurves = 16

// Capacity follows the events of Capacity, and then draws C against P/N.
type Capacity struct {
	curves map[int64]*trail.Trail[*pb.CapacityPoint]
}

// NewCapacity returns an empty picture.
func NewCapacity() *Capacity { return &Capacity{curves: map[int64]*trail.Trail[*pb.CapacityPoint]{}} }

// Observe takes the next event.
func (c *Capacity) Observe(event *pb.CapacityEvent) {
	if p := event.GetPoint(); p != nil {
		n := p.GetDimension()
		if c.curves[n] == nil {
			c.curves[n] = trail.New[*pb.CapacityPoint](1000)
		}
		c.curves[n].Add(&pb.CapacityPoint{Points: p.GetPoints(), Fraction: p.Fraction, Experiment: p.GetExperiment()})
	}
}

// Write draws the picture.
func (c *Capacity) Write(out io.Writer, format Format) error {
	f := newFigure("The share of labelings that a hyperplane can separate",
		"points for each weight, P/N", "separable share, C")
	var trials, learning bool
	// The axis ends soon after the last curve has fallen to nothing.
	fallen := 3.0
	for k, n := range slices.Sorted(maps.Keys(c.curves)) {
		points := c.curves[n].Items()
		slices.SortFunc(points, func(a, b *pb.CapacityPoint) int { return cmp.Compare(a.GetPoints(), b.GetPoints()) })
		var cover, found, learned plotter.XYs
		for _, p := range points {
			x, e := float64(p.GetPoints())/float64(n), p.GetExperiment()
			if p.GetFraction() > 1e-3 || e.GetSeparable() > 0 {
				fallen = max(fallen, x)
			}
			cover = append(cover, plotter.XY{X: x, Y: p.GetFraction()})
			if e == nil {
				continue
			}
			found = append(found, plotter.XY{X: x, Y: float64(e.GetSeparable()) / float64(e.GetTrials())})
			f.line(plotter.XYs{{X: x, Y: e.GetLow()}, {X: x, Y: e.GetHigh()}}, pen(colour(k), 0.8))
			if e.Learned != nil {
				learned = append(learned, plotter.XY{X: x, Y: float64(e.GetLearned()) / float64(e.GetTrials())})
			}
		}
		trials, learning = found != nil, learned != nil
		if found == nil {
			// Without trials the shapes still tell the curves apart.
			for i := 0; i < len(cover); i += 1 + len(cover)/20 {
				found = append(found, cover[i])
			}
		}
		f.line(learned, dashed(pen(colour(k), 1)))
		f.addKey(fmt.Sprint("N = ", n), f.line(cover, pen(colour(k), 1.5)), f.dots(found, glyph(k, 2.5)))
	}
	if trials {
		f.addKey("Cover's theorem", &plotter.Line{LineStyle: pen(grey, 1.5)})
		f.addKey("trials, 95% interval", &plotter.Scatter{GlyphStyle: disc(grey, 2.5)})
	}
	if learning {
		f.addKey("perceptron converged", &plotter.Line{LineStyle: dashed(pen(grey, 1))})
	}
	right := min(1.03*max(f.X.Max, 2), 4*fallen/3)
	f.line(plotter.XYs{{X: 0, Y: 0.5}, {X: 2, Y: 0.5}, {X: 2, Y: 0}}, dashed(pen(tint(grey, 0.6), 0.6)))
	f.show(window{plotter.XY{Y: -0.02}, plotter.XY{X: right, Y: 1.02}})
	return f.write(out, format)
}
