package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/feature"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// weightSpace is the plane of two weights. Each row is a line through its origin, and is right on one
// side of it.
type weightSpace struct {
	window
	axes      []string
	classes   []string
	noBias    bool
	lines     [2]plotter.XYs // for each class, the two ends of each row's line
	solutions plotter.XYs
}

func newWeightSpace(rows Rows, labeling label.Labeling, lift *feature.Map, started *pb.Started, steps []step) (*weightSpace, error) {
	s := &weightSpace{axes: []string{"", "bias"}, classes: labeling.Classes, noBias: started.GetSettings().GetNoBias()}
	for j, name := range started.GetFeatureNames() {
		s.axes[j] = "weight of " + name
	}
	// The window reaches a little past the origin and the path, on every side.
	points := plotter.XYs{{}}
	for _, step := range steps {
		at := s.point(step)
		points = append(points, plotter.XY{X: 1.2 * at.X, Y: 1.2 * at.Y}, plotter.XY{X: -0.3 * at.X, Y: -0.3 * at.Y})
	}
	var err error
	if s.window, err = around(points); err != nil {
		return nil, err
	}
	const mostLines = 300
	whole := plotter.XYs{s.at(0, 0), s.at(1, 0), s.at(1, 1), s.at(0, 1)}
	s.solutions = whole
	for i, x := range rows.X {
		class := labeling.Find(rows.Labels[i])
		y, z := float64(2*class-1), append(lift.Apply(nil, x), 1)
		normal := plotter.XY{X: y * z[0], Y: y * z[1]}
		s.solutions, _ = cut(s.solutions, normal)
		if _, ends := cut(whole, normal); len(ends) == 2 && i%(1+(len(rows.X)-1)/mostLines) == 0 {
			s.lines[class] = append(s.lines[class], ends...)
		}
	}
	return s, nil
}

func (s *weightSpace) point(step step) plotter.XY {
	w := step.weights[0]
	if s.noBias {
		return plotter.XY{X: w.W[0], Y: w.W[1]}
	}
	return plotter.XY{X: w.W[0], Y: w.B}
}

// cut returns the part of a convex polygon on normal's side of the line through the origin, and where
// that line crosses its edges.
func cut(polygon plotter.XYs, normal plotter.XY) (kept, crossings plotter.XYs) {
	side := func(p plotter.XY) float64 { return normal.X*p.X + normal.Y*p.Y }
	for i, a := range polygon {
		b := polygon[(i+1)%len(polygon)]
		if side(a) > 0 {
			kept = append(kept, a)
		}
		if t := side(a) / (side(a) - side(b)); (side(a) > 0) != (side(b) > 0) && !math.IsNaN(t) {
			crossing := plotter.XY{X: a.X + t*(b.X-a.X), Y: a.Y + t*(b.Y-a.Y)}
			kept, crossings = append(kept, crossing), append(crossings, crossing)
		}
	}
	return slices.Compact(kept), crossings
}

func (s *weightSpace) path(title string, steps []step) *figure {
	f := newFigure(title, s.axes[0], s.axes[1])
	f.addKey("solutions", f.area(s.solutions, tint(colour(2), 0.35), draw.LineStyle{}))
	for class, style := range []draw.LineStyle{dashed(pen(colour(0), 0.8)), pen(colour(1), 0.8)} {
		f.Add(segments{s.lines[class], style})
		f.addKey("a row of "+s.classes[class], &plotter.Line{LineStyle: style})
	}
	var path plotter.XYs
	for _, step := range steps {
		path = append(path, s.point(step))
	}
	// The result of a pocket or an average is not where the path ends.
	end := path[len(path)-1]
	if steps[len(steps)-1].title != "" {
		path = path[:len(path)-1]
	}
	if len(path) < 100 {
		f.addKey("the weights", f.line(path, pen(ink, 1.2)))
		f.dots(path, disc(ink, 1.8))
	} else {
		// A long path would black out the rows and the solutions.
		faint := ink
		faint.A = 70
		f.addKey("the weights", f.line(path, pen(faint, 0.3)), f.dots(path, disc(ink, 0.7)))
	}
	f.addKey("start", f.dots(path[:1], ring(ink, 5)))
	f.addKey("end", f.dots(plotter.XYs{end}, draw.GlyphStyle{Color: red, Shape: draw.BoxGlyph{}, Radius: 4}))
	f.show(s.window)
	return f
}
