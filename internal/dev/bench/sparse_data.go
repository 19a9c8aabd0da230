package main

import (
	"bufio"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// sparseData is rows in CSR form, and their labels.
type sparseData struct {
	name      string
	features  int
	starts    []int64
	indices   []int32
	values, y []float64
}

func (d *sparseData) add(row map[int32]float64, y float64) {
	for _, j := range slices.Sorted(maps.Keys(row)) {
		d.indices, d.values = append(d.indices, j), append(d.values, row[j])
	}
	d.starts, d.y = append(d.starts, int64(len(d.values))), append(d.y, y)
}

// randomSparse draws each row's 60 features evenly from 2^20, which leaves nothing for a cache to keep, and spreads
// them over stride times as many. The values are Gaussian, and the labels those of a random hyperplane, some flipped.
func randomSparse(rows, stride int) sparseData {
	const features, length = 1 << 20, 60
	d, rng := sparseData{features: features * stride, starts: []int64{0}}, rand.New(rand.NewPCG(uint64(rows), 0))
	d.name = humanize.Comma(int64(rows)) + " x " + humanize.Comma(int64(d.features)) + ", 60 a row"
	normal, row := make([]float64, features), map[int32]float64{}
	for j := range normal {
		normal[j] = rng.NormFloat64()
	}
	for range rows {
		score := 0.0
		for clear(row); len(row) < length; {
			j, v := rng.IntN(features), math.Round(rng.NormFloat64()*1e4)/1e4
			row[int32(j*stride)], score = v, score+v*normal[j]
		}
		if rng.Float64() < flipped {
			score = -score
		}
		d.add(row, math.Copysign(1, score))
	}
	return d
}

// emails counts the words of the SpamAssassin corpus, in a seeded order. Spam is positive.
func emails() sparseData {
	d, paths := sparseData{starts: []int64{0}}, must(filepath.Glob(".cache/text/emails/*/*.txt"))
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	word, words := regexp.MustCompile(`\w\w+`), map[string]int32{}
	for _, path := range paths {
		row, y := map[int32]float64{}, -1.0
		for _, w := range word.FindAllString(strings.ToLower(string(must(os.ReadFile(path)))), -1) {
			if _, known := words[w]; !known {
				words[w] = int32(len(words))
			}
			row[words[w]]++
		}
		if strings.HasPrefix(filepath.Base(filepath.Dir(path)), "spam") {
			y = 1
		}
		d.add(row, y)
	}
	// Number the words in alphabetical order, as scikit-learn's vectorizer does.
	sorted, rank := sparseData{features: len(words), starts: []int64{0}}, make([]int32, len(words))
	for i, w := range slices.Sorted(maps.Keys(words)) {
		rank[words[w]] = int32(i)
	}
	for i, y := range d.y {
		row := map[int32]float64{}
		for k := d.starts[i]; k < d.starts[i+1]; k++ {
			row[rank[d.indices[k]]] = d.values[k]
		}
		sorted.add(row, y)
	}
	sorted.name = humanize.Comma(int64(len(d.y))) + " emails x " + humanize.Comma(int64(len(words))) + " words"
	return sorted
}

func (d sparseData) dataset() *pb.Dataset {
	return must(client.FromCSR(d.starts, d.indices, d.values, d.features, d.y))
}

// bytes returns the size of the rows in CSR form.
func (d sparseData) bytes() float64 { return float64(12*len(d.values) + 8*len(d.starts)) }

// write makes a LIBSVM file, with mark after each label.
func (d sparseData) write(path, mark string) string {
	file := must(os.Create(path))
	out := bufio.NewWriter(file)
	for i, y := range d.y {
		line := append(strconv.AppendFloat(out.AvailableBuffer(), y, 'g', -1, 64), mark...)
		for k := d.starts[i]; k < d.starts[i+1]; k++ {
			line = append(strconv.AppendInt(append(line, ' '), int64(d.indices[k])+1, 10), ':')
			line = strconv.AppendFloat(line, d.values[k], 'f', -1, 64)
		}
		must(out.Write(append(line, '\n')))
	}
	check(out.Flush())
	check(file.Close())
	return path
}
