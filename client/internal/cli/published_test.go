package cli_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/cli"
	"github.com/perceptron/perceptron/internal/dev/testenv"
)

// result runs a command on published files, each marked with @, and returns its last record.
func result(t *testing.T, command string) (last map[string]any) {
	args := strings.Fields(command + " --output jsonl")
	for i, arg := range args {
		if name, isFile := strings.CutPrefix(arg, "@"); isFile {
			args[i] = testenv.DataFile(t, name)
		}
	}
	var stdout, stderr bytes.Buffer
	require.Zero(t, cli.Main(args, nil, &stdout, &stderr), stderr.String())
	lines := strings.Split(strings.TrimSpace(stdout.String()), "\n")
	require.NoError(t, json.Unmarshal([]byte(lines[len(lines)-1]), &last))
	return last
}

func TestFitAndRepeatsMeetThePublishedFigures(t *testing.T) {
	course := result(t, "pocket @hw1_18_train.dat --test @hw1_18_test.dat --init zero --updates 50 --repeat 2000 --every 0")
	assert.InDelta(t, 0.13, course["mean_held_out_errors"].(float64)/500, 0.005)
	assert.Less(t, result(t, "fit @SMSSpamCollection.gz --label 1")["expected_error"], 0.016)
}

func TestTheFewestErrorsOfPublishedSetsAreProved(t *testing.T) {
	for data, fewest := range map[string]float64{
		"@haberman.csv": 66, "@banknote_authentication.csv": 7, "@penguins.csv --label sex --features 3-6 --drop-missing": 25,
		"@breast-cancer-wisconsin.data --ignore 1 --drop-missing": 11,
	} {
		got := result(t, "pocket "+data+" --refine --epochs 20 --every 0")
		assert.Equal(t, []any{fewest, fewest, true}, []any{got["errors"], got["lower_bound"], got["optimal"]}, data)
	}
}

func TestPublishedTablesTrainAsTheyAre(t *testing.T) {
	adult := result(t, "train @adult.data.gz --test @adult.test.gz --label-case fold --standardize --order shuffle --average --epochs 10 --every 0")
	assert.LessOrEqual(t, adult["held_out_errors"], 2500.0)
	assert.Equal(t, 16281.0, adult["held_out_rows"])
	assert.Equal(t, "separable", result(t, "separate @agaricus-lepiota.data --label 1")["verdict"])
	assert.Equal(t, result(t, "train @pima-indians-diabetes.csv --every 0")["weights"], result(t, "train @weka-diabetes.arff --every 0")["weights"])
	for command, want := range map[string][2]int{ // rows and weights
		"@Heart.csv": {303, 20}, "@Raisin_Dataset.xlsx": {900, 7}, "@SMSSpamCollection.gz --label 1": {5430, 4119},
		"@hw1_15_train.dat": {400, 4}, "@penguins.csv --label sex": {333, 11},
	} {
		got, rows := result(t, "train "+command+" --epochs 2 --every 0"), 0.0
		for _, class := range got["by_class"].([]any) {
			rows += class.(map[string]any)["rows"].(float64)
		}
		assert.Equal(t, want, [2]int{int(rows), len(got["weights"].([]any))}, command)
	}
}
