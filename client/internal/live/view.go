// Package live shows progress on a terminal, in a few lines that it draws over and leaves no trace
// of.
package live

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const (
	refresh = 100 * time.Millisecond
	// quiet is how long the terminal must have been still before the view appears. Short work
	// shows nothing, and a flood of output is left alone.
	quiet = 300 * time.Millisecond
)

// A Scene returns the lines to show, for a terminal of width columns. It is called on the view's
// own goroutine.
type Scene func(width int) []string

// View is safe for concurrent use. Off a terminal it shows nothing.
type View struct {
	terminal *os.File // nil if there is none
	colour   bool

	mu       sync.Mutex
	scene    Scene
	drawn    int // lines on the screen
	lastUsed time.Time
	midLine  bool
	timer    *time.Timer
}

// New returns a view on stderr. The caller must call Show(nil) at the end.
func New(stderr io.Writer) *View {
	v := &View{colour: os.Getenv("NO_COLOR") == "", lastUsed: time.Now()}
	file, ok := stderr.(*os.File)
	if ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && enableANSI(file) {
		v.terminal = file
	}
	return v
}

// Visible reports whether there is a terminal.
func (v *View) Visible() bool { return v.terminal != nil }

// Show replaces the scene. Nil takes the view away.
func (v *View) Show(scene Scene) {
	if !v.Visible() {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.scene = scene
	if scene == nil {
		v.draw(nil)
	} else if v.timer == nil {
		v.timer = time.AfterFunc(refresh, v.tick)
	}
}

func (v *View) tick() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.scene == nil {
		v.timer = nil
		return
	}
	v.timer.Reset(refresh)
	if width, height, err := term.GetSize(int(v.terminal.Fd())); err == nil && !v.midLine && time.Since(v.lastUsed) > quiet {
		// A line that wrapped or scrolled away could not be drawn over.
		width, height = cmp.Or(width, 80), cmp.Or(height, 24)
		lines := v.scene(width - 1)
		lines = lines[:min(len(lines), height-1)]
		for i, line := range lines {
			// Unlike report.Clip this heeds the locale, in some of which the graph's lines are twice as wide.
			lines[i] = runewidth.Truncate(line, width-1, "")
		}
		v.draw(lines)
	}
}

// draw replaces what is on the screen in one write, which keeps it from flickering.
func (v *View) draw(lines []string) {
	var text strings.Builder
	if v.drawn > 0 {
		fmt.Fprintf(&text, "\x1b[%dA\r\x1b[J", v.drawn)
	}
	for _, line := range lines {
		if v.colour {
			line = "\x1b[36m" + line + "\x1b[0m"
		}
		text.WriteString(line + "\n")
	}
	v.drawn = len(lines)
	if text.Len() > 0 {
		_, _ = v.terminal.WriteString(text.String()) // The work does not depend on being watched.
	}
}

// Beside returns a writer to w, which may reach the same terminal. The view makes way for each write.
func (v *View) Beside(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return w
		}
	}
	if !v.Visible() {
		return w
	}
	return beside{v, w}
}

type beside struct {
	*View
	w io.Writer
}

func (b beside) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw(nil)
	n, err := b.w.Write(p)
	b.lastUsed, b.midLine = time.Now(), !bytes.HasSuffix(p, []byte("\n"))
	return n, err
}
