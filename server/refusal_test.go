package server_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

func TestBadDataIsRefusedByFieldRowAndValue(t *testing.T) {
	c := start(t)
	const one, nan = "AAAAAAAA8D8=", "AAAAAAAA+H8=" // as packed float64
	for data, message := range map[string]string{
		`{}`:                             "dataset: there are no rows",
		`{"packed":{"features":2}}`:      "dataset.packed: there are no rows",
		`{"example":"nand"}`:             `dataset.example: "nand" is not an example; choose from "and", "iris", "or", "xor"`,
		`{"example":"and","id":"x"}`:     "dataset: example and id are set",
		`{"rows":[{"y":1}]}`:             "dataset.rows: row 0: x is empty",
		`{"rows":[{"x":[1],"y":5}]}`:     `every row has the label "5"`,
		`{"packed":{"x":"` + one + `"}}`: "dataset.packed.features: 0 is less than 1",

		`{"example":"iris","positive":"rose"}`:                                         `dataset.positive: "rose" is not a class; the classes are "setosa", "versicolor", "virginica"`,
		`{"example":"and","feature_names":["a","b"]}`:                                  "dataset.feature_names: the features of dataset.example have their names",
		`{"rows":[{"x":[1],"y":1}],"feature_names":["a","b"]}`:                         "dataset.feature_names: 2 names for 1 features",
		`{"rows":[{"x":[1,2],"y":1},{"x":[1],"y":0}]}`:                                 "dataset.rows: row 1: x has length 1, but row 0 has length 2",
		`{"rows":[{"x":[1],"y":1},{"x":[1]}]}`:                                         "dataset.rows: row 1: the label is missing",
		`{"rows":[{"x":[1,2],"y":1},{"x":[1,"NaN"],"y":0}]}`:                           "dataset.rows: row 1: x[1] is NaN",
		`{"rows":[{"x":["-Infinity"],"y":1}]}`:                                         "dataset.rows: row 0: x[0] is -Inf",
		`{"rows":[{"x":[1],"y":"NaN"}]}`:                                               "dataset.rows: row 0: y is NaN",
		`{"packed":{"features":2,"x":"` + one + `"}}`:                                  "dataset.packed.x: 8 bytes are not whole rows of 2",
		`{"packed":{"features":1,"x":"` + one + `"}}`:                                  "dataset.packed: row 0: the label is missing",
		`{"packed":{"features":1,"x":"` + one + `","y":"AAAA"}}`:                       "dataset.packed.y: 3 bytes, but the labels of 1 rows take 8",
		`{"packed":{"features":1,"x":"` + nan + `","y":"` + one + `"}}`:                "dataset.packed: row 0: x[0] is NaN",
		`{"packed":{"features":1,"x":"` + one + `","y":"` + one + `","labels":["a"]}}`: "dataset.packed: row 0: y is 1, which is not an index",
		`{"example":"` + strings.Repeat("long", 9000) + `"}`:                           `longlong"... is not an example`,
	} {
		_, err := c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":`+data+`}`))
		assert.Equal(t, "INVALID_FIELD", requireRefusal(t, err, codes.InvalidArgument, message).GetReason())
	}
}

func checkRefusedSettings(t *testing.T, cases map[string]string) {
	c := start(t)
	for fields, message := range cases {
		request := `{"dataset":{"example":"and"},` + fields + `}`
		_, trainErr := collect(c.TrainEvents(t.Context(), parse[pb.TrainRequest](t, request)))
		_, pocketErr := collect(c.PocketEvents(t.Context(), parse[pb.PocketRequest](t, request)))
		for _, err := range []error{trainErr, pocketErr} {
			field, _, _ := strings.Cut(message, ":")
			assert.Equal(t, field, requireRefusal(t, err, codes.InvalidArgument, message).GetMetadata()["field"])
		}
	}
}

func TestBadSettingsAreRefusedByFieldAndValue(t *testing.T) {
	checkRefusedSettings(t, map[string]string{
		`"settings":{"rate":0}`:                      "settings.rate: 0 is not a positive, finite number",
		`"settings":{"rate":-1}`:                     "settings.rate: -1 is not",
		`"settings":{"rate":"NaN"}`:                  "settings.rate: NaN is not",
		`"settings":{"rate":"Infinity"}`:             "settings.rate: +Inf is not",
		`"settings":{"max_epochs":0}`:                "settings.max_epochs: 0 is less than 1",
		`"settings":{"max_updates":-2}`:              "settings.max_updates: -2 is less than 1",
		`"settings":{"time_limit":"0s"}`:             "settings.time_limit: 0s is not a positive duration",
		`"settings":{"order":9}`:                     "settings.order: 9 is not a known value",
		`"settings":{"weights":[1]}`:                 "settings.weights: 1 weights for 2 features",
		`"settings":{"weights":[1,"NaN"]}`:           "settings.weights: weights[1] is NaN",
		`"settings":{"bias":"NaN"}`:                  "settings.bias: NaN is not finite",
		`"settings":{"bias":1,"no_bias":true}`:       "settings.bias: it is 1, but settings.no_bias",
		`"settings":{"bias":1,"init":"INIT_RANDOM"}`: "settings.init: settings.weights or settings.bias gives the start",
		`"settings":{"init":"INIT_GIVEN"}`:           "settings.init: a given start needs",
		`"stream":{"every":-1}`:                      "stream.every: -1 is less than 0",
		`"stream":{"max_events_per_second":0}`:       "stream.max_events_per_second: 0 is not",
	})
}

func TestARefusalNamesTheFieldOfItsOwnRequestAndGivesItsCauseApart(t *testing.T) {
	c := start(t)
	_, err := c.Separate(t.Context(), parse[pb.SeparateRequest](t, `{"dataset":{"example":"and"},"degree":0}`))
	assert.Equal(t, "degree", requireRefusal(t, err, codes.InvalidArgument, "0 is less than 1").GetMetadata()["field"])

	_, err = c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"example":"and"},"holdout":{}}`))
	assert.Equal(t, map[string]string{"field": "holdout", "cause": "set one of ${holdout.test} and ${holdout.fraction}"},
		requireRefusal(t, err, codes.InvalidArgument, "holdout: set one of holdout.test and holdout.fraction").GetMetadata())

	_, err = c.Train(t.Context(), parse[pb.TrainRequest](t, `{"dataset":{"rows":[{"x":[1],"label":"${a}"}]}}`))
	assert.Equal(t, `every row has the label "$${a}"; there must be two classes, so check ${dataset.label}`,
		requireRefusal(t, err, codes.InvalidArgument, `label "${a}"; there must be two classes, so check dataset.label`).GetMetadata()["cause"])
}
