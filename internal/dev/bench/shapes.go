package main

import (
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// shape is the size of a set. Its rows are sparse if they have a length.
type shape struct {
	kind                            string
	rows, features, classes, length int
}

func (s shape) sparse() bool { return s.length > 0 }

func (s shape) String() string {
	text := fmt.Sprintf("%s, %s x %s", s.kind, comma(s.rows), comma(s.features))
	if s.sparse() {
		text += fmt.Sprintf(", %d a row", s.length)
	}
	if s.classes > 2 {
		text += fmt.Sprintf(", %d classes", s.classes)
	}
	return text
}

func (b *bench) random(purpose string) *rand.Rand {
	h := fnv.New64()
	must(h.Write([]byte(purpose)))
	return rand.New(rand.NewPCG(b.seed, h.Sum64()))
}

// shapes draws one of each kind.
func (b *bench) shapes() []shape {
	rng := b.random("shapes")
	in := func(least, most int) int { return least + rng.IntN(most-least+1) }
	return []shape{
		{"tiny", in(100, 300), in(4, 12), 2, 0},
		{"narrow", in(10_000, 50_000), in(2, 4), 2, 0},
		{"small", in(1500, 2500), in(56, 72), 2, 0},
		{"medium", in(8000, 15_000), in(16, 28), 2, 0},
		{"large", in(80_000, 120_000), in(80, 120), 2, 0},
		{"tall", in(800_000, 1_200_000), in(16, 24), 2, 0},
		{"wide", in(8000, 12_000), in(700, 1300), 2, 0},
		{"few classes", in(1500, 10_000), in(8, 20), in(3, 7), 0},
		{"many classes", in(15_000, 40_000), in(16, 50), in(10, 26), 0},
		{"sparse", in(3000, 8000), in(70_000, 100_000), 2, in(20, 60)},
		{"sparse and tall", in(150_000, 250_000), 1 << 20, 2, in(40, 80)},
		{"sparse classes", in(8000, 15_000), in(70_000, 100_000), in(5, 20), in(40, 80)},
		{"indicators", in(25_000, 40_000), in(101, 140), 2, in(10, 16)},
	}
}

// draw labels Gaussian rows by random hyperplanes, and gives one row in twenty another class. Sparse rows draw half of
// their features as words come, with a few common ones, and half evenly.
func (b *bench) draw(s shape) *set {
	const mislabelled = 0.05
	rng, d := b.random(s.kind), &set{shape: s, bench: b}
	gaussian := func() float64 { return math.Round(rng.NormFloat64()*1e6) / 1e6 }
	normals, scores := make([]float64, s.features*s.classes), make([]float64, s.classes)
	for j := range normals {
		normals[j] = gaussian()
	}
	at := make([]int32, s.features)
	for j := range at {
		at[j] = int32(j)
	}
	if s.sparse() {
		d.starts = []int64{0}
	}
	for range s.rows {
		if s.sparse() {
			for at = at[:0]; len(at) < s.length; {
				word := int(math.Pow(float64(s.features), rng.Float64())) * 7919 % s.features
				if j := int32([]int{word, rng.IntN(s.features)}[rng.IntN(2)]); !slices.Contains(at, j) {
					at = append(at, j)
				}
			}
			slices.Sort(at)
			d.indices, d.starts = append(d.indices, at...), append(d.starts, int64(len(d.x)+len(at)))
		}
		clear(scores)
		for _, j := range at {
			v := gaussian()
			if s.kind == "indicators" {
				v = 1
			}
			for k, w := range normals[int(j)*s.classes:][:s.classes] {
				scores[k] += v * w
			}
			d.x = append(d.x, v)
		}
		class := slices.Index(scores, slices.Max(scores))
		if rng.Float64() < mislabelled {
			class = (class + 1 + rng.IntN(s.classes-1)) % s.classes
		}
		d.y = append(d.y, float64(class))
	}
	return d
}

// emailsShape is that of the SpamAssassin public corpus.
var emailsShape = shape{"emails", 6046, 175_852, 2, 281}

// emails counts the words of that corpus, in a seeded order. They are numbered alphabetically, as scikit-learn does it.
func (b *bench) emails() *set {
	paths := must(filepath.Glob(".cache/text/emails/*/*.txt"))
	b.random("emails").Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	d, rows := &set{shape: emailsShape, bench: b, starts: []int64{0}}, make([]map[string]float64, len(paths))
	word, index := regexp.MustCompile(`\w\w+`), map[string]int32{}
	for i, path := range paths {
		rows[i] = map[string]float64{}
		for _, w := range word.FindAllString(strings.ToLower(string(must(os.ReadFile(path)))), -1) {
			rows[i][w], index[w] = rows[i][w]+1, 0
		}
		d.y = append(d.y, 0)
		if strings.HasPrefix(filepath.Base(filepath.Dir(path)), "spam") {
			d.y[i] = 1
		}
	}
	for j, w := range slices.Sorted(maps.Keys(index)) {
		index[w] = int32(j)
	}
	for _, row := range rows {
		for _, w := range slices.Sorted(maps.Keys(row)) {
			d.indices, d.x = append(d.indices, index[w]), append(d.x, row[w])
		}
		d.starts = append(d.starts, int64(len(d.x)))
	}
	return d
}
