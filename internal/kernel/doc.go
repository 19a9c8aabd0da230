// Package kernel holds the arithmetic that training spends its time in, and
// all of the assembly.
//
// Every answer equals, bit for bit, that of [Weights.Score]: products rounded
// one by one and summed from left to right. Vector code sums in another order,
// so it is used only as a filter. A [Plane] knows how far any order of
// summation can stray from the defined score, trusts the vector sum when it is
// further than that from the decision point, and otherwise computes the defined
// score. The back end therefore changes the speed and nothing else.
package kernel

//go:generate go run -C ../tools ./kernelgen -out ../kernel/vector_amd64.s -stubs ../kernel/vector_amd64.go -pkg kernel
