package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/perceptron/perceptron/client/internal/chart"
	"github.com/perceptron/perceptron/client/internal/live"
)

// plotFlags says what to draw.
type plotFlags struct {
	path   string
	format chart.Format
	view   chart.View
}

func (p *plotFlags) flag(g group, usage string, animated bool) {
	g.Func("plot", usage, func(path string) (err error) {
		p.path = path
		if p.format, err = chart.FormatOf(path); p.format == chart.GIF && !animated {
			return errors.New("only train and pocket can be animated; use .png or .svg")
		}
		return err
	})
}

// writePlot saves the picture that draw makes.
func (a *app) writePlot(p *plotFlags, draw func(io.Writer) error) error {
	var picture bytes.Buffer
	a.view.Show(live.Waiting("drawing"))
	err := draw(&picture)
	if a.view.Show(nil); err == nil {
		err = os.WriteFile(p.path, picture.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--plot: %w", err)
	}
	a.say("drew %s", p.path)
	return nil
}
