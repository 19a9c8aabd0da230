package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// set is some rows, and the forms of them that have been needed so far.
type set struct {
	shape
	*bench
	starts  []int64 // nil if the rows are dense
	indices []int32
	x, y    []float64

	uploads map[bool]*pb.Dataset // by whether the rows have weights
}

func (b *bench) path(name string) string { return filepath.Join(b.folder, name) }

// start returns where a row starts in x.
func (d *set) start(row int) int {
	if d.sparse() {
		return int(d.starts[row])
	}
	return row * d.features
}

func (d *set) bytes() float64 { return float64(8*len(d.x) + 4*len(d.indices) + 8*len(d.starts)) }

func (d *set) dataset(from, to int) *pb.Dataset {
	first, end := d.start(from), d.start(to)
	if !d.sparse() {
		return must(client.FromMatrix(d.x[first:end], d.features, d.y[from:to]))
	}
	starts := make([]int64, 0, to-from+1)
	for _, start := range d.starts[from : to+1] {
		starts = append(starts, start-int64(first))
	}
	return must(client.FromCSR(starts, d.indices[first:end], d.x[first:end], d.features, d.y[from:to]))
}

// parts yields the rows, about a megabyte at a time.
func (d *set) parts(yield func(*pb.Dataset) bool) {
	for from, rows := 0, min(10_000, 1+(1<<17)/cmp.Or(d.length, d.features)); from < d.rows; from += rows {
		if !yield(d.dataset(from, min(from+rows, d.rows))) {
			return
		}
	}
}

// uploaded returns the rows as the daemon holds them. A row's weight is 1, 2 or 3, by its number.
func (d *set) uploaded(weighted bool) *pb.Dataset {
	if d.uploads == nil {
		d.uploads = map[bool]*pb.Dataset{}
	}
	if d.uploads[weighted] == nil {
		rows, weights := d.dataset(0, d.rows), make([]float64, d.rows)
		for i := range weights {
			weights[i] = 1 + math.Mod(float64(i), 3)
		}
		if weighted {
			client.SetWeights(rows, weights)
		}
		d.uploads[weighted] = must(d.daemon.Client.Upload(d.ctx, rows))
	}
	return d.uploads[weighted]
}

// saved returns the path of a file of the set, which write fills if it is not there yet.
func (d *set) saved(extension string, write func(*bufio.Writer)) string {
	path := d.path(fmt.Sprintf("set-%d-%d-%d-%d.%s", d.rows, d.features, d.classes, d.length, extension))
	if _, err := os.Stat(path); err != nil {
		file := must(os.Create(path))
		out := bufio.NewWriterSize(file, 1<<20)
		write(out)
		check(cmp.Or(out.Flush(), file.Close()))
	}
	return path
}

// arrays returns the set as the peer reads it.
func (d *set) arrays() string {
	return d.saved("arrays", func(out *bufio.Writer) {
		for _, array := range []any{[]int64{int64(d.rows), int64(d.features), int64(len(d.indices))}, d.y, d.x, d.starts, d.indices} {
			check(binary.Write(out, binary.LittleEndian, array))
		}
	})
}

// file returns the set in LIBSVM's format if it is sparse, and otherwise as CSV with the label last.
func (d *set) file() string {
	if d.sparse() {
		return d.pairs("svm", "")
	}
	return d.saved("csv", func(out *bufio.Writer) {
		for i, y := range d.y {
			line := out.AvailableBuffer()
			for _, v := range d.x[d.start(i):d.start(i+1)] {
				line = append(strconv.AppendFloat(line, v, 'f', -1, 64), ',')
			}
			must(out.Write(fmt.Appendln(line, y)))
		}
	})
}

// pairs returns a file of index:value pairs. With a mark it is for Vowpal Wabbit, whose labels are -1 and 1, or from 1.
func (d *set) pairs(extension, mark string) string {
	return d.saved(extension, func(out *bufio.Writer) {
		for i, y := range d.y {
			if mark != "" && d.classes == 2 {
				y = 2*y - 1
			} else if mark != "" {
				y++
			}
			line := fmt.Append(out.AvailableBuffer(), y, mark)
			for k := d.start(i); k < d.start(i+1); k++ {
				line = append(strconv.AppendInt(append(line, ' '), int64(d.indices[k])+1, 10), ':')
				line = strconv.AppendFloat(line, d.x[k], 'f', -1, 64)
			}
			must(out.Write(append(line, '\n')))
		}
	})
}

// messages returns a file with a line of JSON for each of the parts, as UploadDataset and Learn take them.
func (d *set) messages() string {
	return d.saved("jsonl", func(out *bufio.Writer) {
		for part := range d.parts {
			must(out.Write(append(must(protojson.Marshal(&pb.UploadDatasetRequest{Part: part})), '\n')))
		}
	})
}

// drop frees the daemon's memory and the disk.
func (d *set) drop() {
	for _, upload := range d.uploads {
		check(d.daemon.Client.Delete(d.ctx, upload))
	}
	for _, path := range must(filepath.Glob(d.path("set-*"))) {
		check(os.Remove(path))
	}
}
