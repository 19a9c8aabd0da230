package chart

import (
	"bytes"
	"cmp"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	typeface "github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

// fontSet finds a font for a character that the built-in one lacks. It is not safe for concurrent use.
type fontSet struct {
	list  func() []fontscan.Footprint // the fonts to try, best first
	open  map[fontscan.Location]*sfnt.Font
	found map[rune]*sfnt.Font
}

func newFontSet(list func() []fontscan.Footprint) *fontSet {
	return &fontSet{list, map[fontscan.Location]*sfnt.Font{}, map[rune]*sfnt.Font{}}
}

// installedFonts lists the system's fonts, the plainest first. It lists none if they cannot be indexed.
var installedFonts = sync.OnceValue(func() []fontscan.Footprint {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	fonts, _ := fontscan.SystemFonts(log.New(io.Discard, "", 0), filepath.Join(cache, "perceptron"))
	slices.SortStableFunc(fonts, func(a, b fontscan.Footprint) int { return cmp.Compare(oddness(a), oddness(b)) })
	return fonts
})

// oddness is how far a font is from the upright, regular sans-serif of the other text.
func oddness(f fontscan.Footprint) float64 {
	distance := math.Abs(float64(f.Aspect.Weight - typeface.WeightNormal))
	if f.Aspect.Style != typeface.StyleNormal {
		distance += 1000
	}
	if !strings.Contains(f.Family, "sans") || strings.Contains(f.Family, "mono") {
		distance += 50
	}
	return distance
}

// fontFor returns a font that can draw r, or nil.
func (s *fontSet) fontFor(r rune) *sfnt.Font {
	if font, known := s.found[r]; known {
		return font
	}
	s.found[r] = nil
	for _, candidate := range s.list() {
		if !candidate.Runes.Contains(r) {
			continue
		}
		if font := s.load(candidate.Location); font != nil && canDraw(font, r) {
			s.found[r] = font
			break
		}
	}
	return s.found[r]
}

// load returns nil for a font that cannot be read.
func (s *fontSet) load(at fontscan.Location) *sfnt.Font {
	if font, known := s.open[at]; known {
		return font
	}
	s.open[at] = nil
	data, err := os.ReadFile(at.File)
	if err != nil {
		return nil
	}
	collection, err := sfnt.ParseCollectionReaderAt(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	s.open[at], _ = collection.Font(int(at.Index))
	return s.open[at]
}

// canDraw reports whether font has an outline for r. A font of colour emoji has only pictures.
func canDraw(font *sfnt.Font, r rune) bool {
	glyph, err := font.GlyphIndex(nil, r)
	if err != nil || glyph == 0 {
		return false
	}
	outline, err := font.LoadGlyph(nil, glyph, fixed.I(12), nil)
	return err == nil && len(outline) > 0
}
