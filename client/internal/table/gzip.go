package table

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

// unpack returns the text of input, which may be a gzip. That may unpack to at most limit bytes, unless limit is 0.
// The ratio says nothing: one-hot rows shrink hundreds of times.
func unpack(input io.Reader, limit int64) (io.Reader, error) {
	buffered := bufio.NewReaderSize(input, 64<<10)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	unpacked, err := gzip.NewReader(buffered)
	if err != nil || limit == 0 {
		return unpacked, err
	}
	return &gzipGuard{unpacked: unpacked, limit: limit}, nil
}

// gzipGuard stops a small file from unpacking without end.
type gzipGuard struct {
	unpacked    io.Reader
	read, limit int64
}

func (g *gzipGuard) Read(p []byte) (int, error) {
	n, err := g.unpacked.Read(p)
	g.read += int64(n)
	if g.read > g.limit {
		return 0, fmt.Errorf("the gzip unpacks to more than %s; if that is right, unpack it first",
			humanize.IBytes(uint64(g.limit)))
	}
	return n, err
}
