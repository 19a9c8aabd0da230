// Package numbers spells the numbers of JSON and CSV, of which a large model has millions.
package numbers

import (
	"io"
	"runtime"
	"sync"

	"github.com/sourcegraph/conc/stream"
)

// Block is how many items of a list are worth a core.
const Block = 1 << 12

// WriteList writes the items from 0 up to n, with commas between them. All the cores make the text, a block each. item
// appends one to text, or nothing to leave it out.
func WriteList(out io.Writer, n int, item func(text []byte, i int) []byte) (err error) {
	blocks, skip := stream.New().WithMaxGoroutines(runtime.GOMAXPROCS(0)), len(",")
	for first := 0; first < n; first += Block {
		blocks.Go(func() stream.Callback {
			memory := texts.Get().(*[]byte)
			text := (*memory)[:0]
			for i := first; i < min(first+Block, n); i++ {
				if longer := item(append(text, ','), i); len(longer) > len(text)+len(",") {
					text = longer
				}
			}
			return func() {
				if len(text) > 0 && err == nil {
					_, err = out.Write(text[skip:])
					skip = 0
				}
				*memory = text
				texts.Put(memory)
			}
		})
	}
	blocks.Wait()
	return err
}

var texts = sync.Pool{New: func() any { return new([]byte) }}
