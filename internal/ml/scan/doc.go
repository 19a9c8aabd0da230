// Package scan holds the arithmetic that training spends its time in, and its assembly.
//
// Every answer equals, bit for bit, that of [linear.Hyperplane.Score]: products rounded
// one by one and summed from left to right. Vector code sums in another order,
// so it is used only as a filter. A [Scanner] knows how far any order of
// summation can stray from the defined score, trusts the vector sum when it is
// further than that from the decision point, and otherwise computes the defined
// score. The back end therefore changes the speed and nothing else.
package scan

//go:generate go run -C ../../dev/tools ./kernelgen -out ../../ml/scan/vector_amd64.s -stubs ../../ml/scan/vector_amd64.go -pkg scan
