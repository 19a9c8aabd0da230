package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// published returns the path of a file in PERCEPTRON_DATA.
func published(name string) string { return filepath.Join(os.Getenv("PERCEPTRON_DATA"), name) }

func (b *bench) lastRecord(args ...string) (last record, took answer) {
	took = b.cli(func(r record) answer {
		last = r
		return answer{}
	}, args...)()
	return last, took
}

// accuracy compares `fit` with scikit-learn's classifiers, over outer folds of published sets.
func (b *bench) accuracy() {
	const folds, mostSplits, enoughRows = 5, 10, 3000 // On a small set one split is mostly luck.
	if os.Getenv("PERCEPTRON_DATA") == "" || !b.wants("accuracy") {
		return
	}
	names := []string{
		"iris.csv", "sonar.csv", "banknote_authentication.csv", "ionosphere.csv", "breast-cancer-wisconsin.data", "heart_scale",
		"penguins.csv", "haberman.csv", "pima-indians-diabetes.csv", "spambase.data", "winequality-red.csv", "Heart.csv",
		"agaricus-lepiota.data", "SMSSpamCollection.gz", "glass.data", "Raisin_Dataset.xlsx", "hw1_18_train.dat",
	}
	add := func(name string, rank float64, right [4]float64) {
		cells := []string{name}
		for _, share := range right {
			cells = append(cells, fmt.Sprintf("%.1f%%", 100*share))
		}
		b.add(accuracies, rank, cells...)
	}
	var mean [4]float64
	for _, name := range names {
		var errors, right [4]float64
		rows := 0.0
		for seed := 0; seed < mostSplits && rows < enoughRows; seed++ {
			peer := b.peer.task("peer_fit.accuracy", published(name), b.folder, seed)().Numbers
			errors[2], errors[3], rows = errors[2]+peer[0], errors[3]+peer[1], rows+peer[2]
			for fold := range folds {
				r, _ := b.lastRecord("fit", b.path(fmt.Sprint("training", fold, ".csv")), "--test", b.path(fmt.Sprint("test", fold, ".csv")))
				errors[0], errors[1] = errors[0]+r.HeldOutErrors, errors[1]+r.ExpectedError*peer[2]/folds
			}
		}
		for k := range right {
			right[k] = 1 - errors[k]/rows
			mean[k] += right[k] / float64(len(names))
		}
		add(name, right[0]-max(right[2], right[3]), right)
	}
	add("the mean", 1, mean)
}

// proofs times `separate` and `pocket --refine`, with their defaults.
func (b *bench) proofs() {
	if os.Getenv("PERCEPTRON_DATA") == "" {
		return
	}
	for _, line := range []string{
		"iris.csv --classes versicolor,virginica", "sonar.csv", "banknote_authentication.csv", "haberman.csv",
		"penguins.csv --label sex --features 3-6 --drop-missing", "breast-cancer-wisconsin.data --ignore 1 --drop-missing",
		"ionosphere.csv", "heart_scale", "pima-indians-diabetes.csv", "spambase.data",
	} {
		if !b.wants("proofs on " + line) {
			continue
		}
		args := strings.Fields(line)
		args[0] = published(args[0])
		verdict, deciding := b.lastRecord(append([]string{"separate"}, args...)...)
		fewest, searching := b.lastRecord(slices.Concat([]string{"pocket", "--refine", "--every", "0"}, args)...)
		b.add(proved, searching.Seconds, line, verdict.Verdict, deciding.String(), comma(fewest.Errors), comma(fewest.LowerBound), searching.String())
	}
}
