package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
)

type fitResult struct {
	Expected float64 `json:"expected_error"`
	Errors   float64 `json:"held_out_errors"`
}

func (b *bench) runFit(args ...string) (result fitResult) {
	b.lastRecord(&result, append([]string{"fit"}, args...)...)
	return result
}

// fit times the whole command. The peer's time leaves out the start of Python and of its workers.
func (b *bench) fit() {
	const features, tolerance = 30, 0.04
	var tenth answer
	for _, rows := range []int{1000, 10_000, 100_000} {
		path := filepath.Join(b.peer.folder, "clusters.csv")
		b.peer.task("write clusters", path, rows, features, "")()
		rounds := 3
		if rows > 10_000 {
			rounds = 1
		}
		r := race(rounds, timed(func() []float64 { return []float64{b.runFit(path).Expected} }), b.peer.task("search", path, 0, 0, ""))
		agree(r[0].Numbers, r[1].Numbers, tolerance)
		timeRow(fmt.Sprintf("`fit`, %s x %d", humanize.Comma(int64(rows)), features), "GridSearchCV", r, 5)
		if growth := r[0].Seconds / tenth.Seconds; tenth.Seconds > 0 {
			line("The same", r[0].String(), "a tenth of the rows, "+tenth.String(), growth, "at most 10x", growth <= 10)
		}
		tenth = r[0]
	}
}

// accuracy prints a table of its own, on the published sets in PERCEPTRON_DATA.
func (b *bench) accuracy() {
	const folds, mostSplits, enoughRows = 5, 10, 3000 // On a small set one split is mostly luck.
	folder := os.Getenv("PERCEPTRON_DATA")
	if folder == "" {
		return
	}
	names := []string{
		"iris.csv", "sonar.csv", "banknote_authentication.csv", "ionosphere.csv", "breast-cancer-wisconsin.data", "heart_scale",
		"penguins.csv", "haberman.csv", "pima-indians-diabetes.csv", "spambase.data", "winequality-red.csv", "Heart.csv",
		"agaricus-lepiota.data", "SMSSpamCollection.gz", "glass.data", "Raisin_Dataset.xlsx", "hw1_18_train.dat",
	}
	fmt.Println("\n| held-out accuracy | `fit` | it expects | logistic regression | SVC |\n| --- | --- | --- | --- | --- |")
	printRow := func(name string, v [4]float64) {
		fmt.Printf("| %s | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n", name, v[0], v[1], v[2], v[3])
	}
	var mean [4]float64
	worst := 0.0
	for _, name := range names {
		var errors [4]float64
		rows := 0.0
		for seed := 0; seed < mostSplits && rows < enoughRows; seed++ {
			peer := b.peer.task("accuracy", filepath.Join(folder, name), 0, seed, b.peer.folder)().Numbers
			errors[2], errors[3], rows = errors[2]+peer[0], errors[3]+peer[1], rows+peer[2]
			for fold := range folds {
				file := func(side string) string { return filepath.Join(b.peer.folder, fmt.Sprint(side, fold, ".csv")) }
				r := b.runFit(file("training"), "--test", file("test"))
				errors[0], errors[1] = errors[0]+r.Errors, errors[1]+r.Expected*peer[2]/folds
			}
		}
		var right [4]float64
		for k := range right {
			right[k] = 100 - 100*errors[k]/rows
			mean[k] += right[k] / float64(len(names))
		}
		worst = max(worst, right[2]-right[0])
		printRow(name, right)
	}
	printRow("the mean", mean)
	fmt.Printf("\nThe mean is %+.2f points from the better peer's (target: -0.5), and no set is over %.1f below logistic regression (3).\n",
		mean[0]-max(mean[2], mean[3]), worst)
	in := func(name string) string { return filepath.Join(folder, name) }
	fmt.Printf("Adult: %.0f test errors (2,420). Reuters: %.0f.\n",
		b.runFit(in("adult.data.gz"), "--test", in("adult.test.gz"), "--label-case", "fold").Errors,
		b.runFit(in("reuters-train.dat.gz"), "--test", in("reuters-test.dat.gz")).Errors)
}
