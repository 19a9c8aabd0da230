package chart

import (
	"image"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/go-text/typesetting/fontscan"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/font/gofont/goregular"
)

func noFonts() []fontscan.Footprint { return nil }

// inkOf returns the box around the pixels that name adds to a picture, as the title and as an entry of the legend.
func inkOf(name string, list func() []fontscan.Footprint) (title, legend image.Rectangle) {
	const dpi = 72
	draw := func(name string) image.Image {
		f := newFigure(name, "x", "y")
		f.addKey(name)
		return f.raster(dpi, newFontSet(list)).Image()
	}
	blank, picture := draw(" "), draw(name)
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			pixel := image.Rect(x, y, x+1, y+1)
			switch {
			case picture.At(x, y) == blank.At(x, y):
			case x < int((width - legendWidth).Dots(dpi)):
				title = title.Union(pixel)
			default:
				legend = legend.Union(pixel)
			}
		}
	}
	return title, legend
}

func TestACharacterThatNoFontHasIsSpelledOut(t *testing.T) {
	title, legend := inkOf("a 花", noFonts)
	wantTitle, wantLegend := inkOf("a U+82B1 ", noFonts)
	require.False(t, title.Empty())
	// Only kerning differs.
	assert.InDelta(t, wantTitle.Min.X, title.Min.X, 1)
	assert.InDelta(t, wantTitle.Max.X, title.Max.X, 1)
	assert.InDelta(t, wantLegend.Max.X, legend.Max.X, 1)
}

func TestSpelledOutNamesStayInsideThePicture(t *testing.T) {
	title, legend := inkOf(strings.Repeat("花", 50), noFonts)
	assert.Positive(t, title.Min.X)
	assert.Greater(t, legend.Dx(), 50)
	assert.Less(t, legend.Max.X, int(width.Points()))
}

func TestAnInstalledFontSuppliesWhatTheBuiltInOneLacks(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test installs its font by the XDG rules")
	}
	home := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", home)
	t.Setenv("XDG_DATA_HOME", home)
	require.NoError(t, os.Mkdir(filepath.Join(home, "fonts"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, "fonts", "go.ttf"), goregular.TTF, 0o600))
	const gopher = "\uF800" // in the Go fonts
	spelled, _ := inkOf(gopher, noFonts)
	drawn, _ := inkOf(gopher, installedFonts)
	assert.False(t, drawn.Empty())
	assert.Less(t, drawn.Dx(), spelled.Dx()/2)
}
