package client

import (
	"fmt"
	"slices"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// mostWeights is the most that a model can have for one class.
const mostWeights = 1 << 26

// Dense returns the vector of the given length that sparse stands for. It fails if an index is outside that length.
func Dense(sparse *pb.Sparse, length int) ([]float64, error) {
	indices, values := sparse.GetIndices(), sparse.GetValues()
	if len(indices) != len(values) {
		return nil, fmt.Errorf("there are %d indices for %d values", len(indices), len(values))
	}
	if length < 0 {
		return nil, fmt.Errorf("the length %d is negative", length)
	}
	dense := make([]float64, length)
	for n, j := range indices {
		if j < 0 || int(j) >= length {
			return nil, fmt.Errorf("the index %d is outside a vector of length %d", j, length)
		}
		dense[j] = values[n]
	}
	return dense, nil
}

// DenseWeights returns a copy of all the weights and biases of model, whether it is large or not: one hyperplane for
// two classes, and otherwise one for each. Each takes 8 bytes for every feature, which is 512 MiB for the widest model.
func DenseWeights(model *pb.Model) (weights [][]float64, biases []float64, err error) {
	if model.GetId() != "" {
		return nil, nil, fmt.Errorf("model: %w", errOnlyID)
	}
	classes := model.GetClassWeights()
	if len(classes) == 0 {
		classes = []*pb.ClassWeights{{Weights: model.GetWeights(), Sparse: model.GetSparse(), Bias: new(model.GetBias())}}
	}
	length := weightCount(model)
	if model.IsLarge() && length > mostWeights {
		return nil, nil, fmt.Errorf("model: it has more than %d weights for a class", mostWeights)
	}
	for _, class := range classes {
		dense := slices.Clone(class.GetWeights())
		if model.IsLarge() {
			if dense, err = Dense(class.GetSparse(), int(length)); err != nil {
				return nil, nil, fmt.Errorf("model: %w", err)
			}
		}
		weights, biases = append(weights, dense), append(biases, class.GetBias())
	}
	return weights, biases, nil
}

// weightCount returns the number of monomials of model's n features up to its degree d, which is C(n+d, d) - 1, or
// some number above mostWeights.
func weightCount(model *pb.Model) int64 {
	n := max(int64(model.GetFeatures()), int64(len(model.GetFeatureNames())))
	if encodings := model.GetEncodings(); len(encodings) > 0 {
		n = 0
		for _, e := range encodings {
			n += int64(e.Width())
		}
	}
	if radial := model.GetRadial(); radial != nil && n > 0 {
		return int64(len(radial.GetCentres())) / n
	}
	count := n + 1
	for d := int64(2); n > 0 && d <= int64(model.GetDegree()) && count-1 <= mostWeights; d++ {
		count = count * (n + d) / d
	}
	return count - 1
}
