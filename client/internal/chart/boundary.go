package chart

import (
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/perceptron/perceptron/internal/label"
	"github.com/perceptron/perceptron/internal/ml/feature"
	"github.com/perceptron/perceptron/internal/ml/linear"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// mostRows is as many as can be told apart. Of more, an even sample is drawn.
const mostRows = 4000

// featureSpace is rows of two features, with their classes under some model.
type featureSpace struct {
	window
	names   []string
	classes []string
	all     plotter.XYs // every row that is present
	points  plotter.XYs // the rows that are drawn
	class   []int       // for each of points
	radius  vg.Length   // of a row's glyph
	lift    *feature.Map
}

func newFeatureSpace(rows Rows, labeling label.Labeling, lift *feature.Map) (_ *featureSpace, err error) {
	p := &featureSpace{lift: lift, names: rows.Features, classes: labeling.Classes, radius: 3}
	for i := range rows.X {
		p.all = append(p.all, rows.point(i))
		if i%(1+(len(rows.X)-1)/mostRows) == 0 {
			p.points, p.class = append(p.points, p.all[i]), append(p.class, labeling.Find(rows.Labels[i]))
		}
	}
	if len(p.points) > 500 {
		p.radius /= 2
	}
	p.window, err = around(p.all)
	return p, err
}

// liftOf returns the map from some inputs to the features that a model's weights are for. The last two may be nil.
func liftOf(inputs []string, degree int32, centre []float64, r *pb.Radial) (*feature.Map, error) {
	if r != nil {
		return feature.NewRadialMap(inputs, feature.Radial{Centres: r.GetCentres(), Scale: r.GetScale(), Width: r.GetWidth()})
	}
	monomials, err := feature.NewMap(inputs, int(max(1, degree)))
	if err != nil {
		return nil, err
	}
	return monomials.About(centre)
}

func (p *featureSpace) figure(title string) *figure { return newFigure(title, p.names[0], p.names[1]) }

// predictor returns the class and the scores of a point. The scores are valid until the next call.
func (p *featureSpace) predictor(c linear.Classifier) func(plotter.XY) (int, []float64) {
	var mapped []float64
	var scores linear.Scores
	return func(at plotter.XY) (int, []float64) {
		mapped = p.lift.Apply(mapped, []float64{at.X, at.Y})
		scores = c.Score(scores, mapped)
		return scores.Predict(), scores
	}
}

func (p *featureSpace) drawRows(f *figure) {
	for k, class := range p.classes {
		f.addKey(class, f.dots(where(p.points, func(i int) bool { return p.class[i] == k }), glyph(k, p.radius)))
	}
}

// where returns the points whose index passes keep.
func where(points plotter.XYs, keep func(i int) bool) (kept plotter.XYs) {
	for i, point := range points {
		if keep(i) {
			kept = append(kept, point)
		}
	}
	return kept
}

func (p *featureSpace) markErrors(f *figure, c linear.Classifier) {
	predict := p.predictor(c)
	wrong := where(p.points, func(i int) bool {
		class, _ := predict(p.points[i])
		return class != p.class[i]
	})
	f.addKey("error", f.dots(wrong, ring(red, 2*p.radius)))
}

// shade tints each place by the class that c gives it.
func (p *featureSpace) shade(f *figure, c linear.Classifier) {
	const pixels = 480
	picture, predict := image.NewNRGBA(image.Rect(0, 0, pixels, pixels)), p.predictor(c)
	for i := range pixels {
		for j := range pixels {
			class, _ := predict(p.at((float64(i)+0.5)/pixels, 1-(float64(j)+0.5)/pixels))
			picture.SetNRGBA(i, j, tint(colour(class), regionTint))
		}
	}
	f.Add(plotter.NewImage(picture, p.min.X, p.min.Y, p.max.X, p.max.Y))
}

const regionTint = 0.14

// contour draws the curve on which w's score is level, by marching squares. A straight one needs
// only one square.
func (p *featureSpace) contour(f *figure, w linear.Hyperplane, level float64, style draw.LineStyle) plot.Thumbnailer {
	cells := 1
	if p.lift.Lifts() {
		cells = 90
	}
	predict := p.predictor(linear.Classifier{w})
	type corner struct {
		plotter.XY
		height float64
	}
	grid := make([]corner, (cells+1)*(cells+1))
	for n := range grid {
		at := p.at(float64(n%(cells+1))/float64(cells), float64(n/(cells+1))/float64(cells))
		_, scores := predict(at)
		grid[n] = corner{at, scores[1] - level}
	}
	s := segments{style: style}
	for cell := range cells * cells {
		n := cell + cell/cells
		square := [...]corner{grid[n], grid[n+1], grid[n+cells+2], grid[n+cells+1]}
		var crossings plotter.XYs
		for i, a := range square {
			b := square[(i+1)%4]
			if t := a.height / (a.height - b.height); (a.height >= 0) != (b.height >= 0) && !math.IsNaN(t) {
				crossings = append(crossings, plotter.XY{X: a.X + t*(b.X-a.X), Y: a.Y + t*(b.Y-a.Y)})
			}
		}
		s.ends = append(s.ends, crossings[:len(crossings)/2*2]...)
	}
	f.Add(s)
	return &plotter.Line{LineStyle: style}
}

// segments draws a line between each pair of ends, all in one stroke.
type segments struct {
	ends  plotter.XYs
	style draw.LineStyle
}

func (s segments) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var path vg.Path
	for pair := range slices.Chunk(s.ends, 2) {
		path.Move(vg.Point{X: x(pair[0].X), Y: y(pair[0].Y)})
		path.Line(vg.Point{X: x(pair[1].X), Y: y(pair[1].Y)})
	}
	if len(path) > 0 {
		c.SetLineStyle(s.style)
		c.Stroke(path)
	}
}

// boundary draws the last of steps, with some of those before it fading behind.
func (p *featureSpace) boundary(title string, steps []step, fading int) *figure {
	f, last := p.figure(title), steps[len(steps)-1]
	p.shade(f, last.weights)
	if len(p.classes) == 2 {
		earlier := steps[max(0, len(steps)-1-fading) : len(steps)-1]
		for i, s := range earlier {
			faded := ink
			faded.A = uint8(20 + 90*(i+1)/len(earlier))
			p.contour(f, s.weights[0], 0, pen(faded, 0.7))
		}
		f.addKey("boundary", p.contour(f, last.weights[0], 0, pen(ink, 2)))
		f.addKey("earlier boundaries", &plotter.Line{LineStyle: pen(tint(ink, 0.4), 0.7)})
	}
	p.drawRows(f)
	p.markErrors(f, last.weights)
	if last.cause != nil {
		square := draw.GlyphStyle{Color: ink, Shape: draw.SquareGlyph{}, Radius: 7.5}
		f.addKey("row that caused it", f.dots(plotter.XYs{*last.cause}, square))
	}
	f.show(p.window)
	return f
}
