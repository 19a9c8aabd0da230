package server

import (
	"cmp"
	"context"

	"github.com/perceptron/perceptron/internal/capacity"
	"github.com/perceptron/perceptron/internal/fault"
	"github.com/perceptron/perceptron/internal/stream"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const maxPairs = 1_000_000

func (s *service) Capacity(request *pb.CapacityRequest, call pb.PerceptronService_CapacityServer) error {
	points, dimensions := request.GetPoints(), request.GetDimensions()
	if err := cmp.Or(checkSizes("points", points), checkSizes("dimensions", dimensions)); err != nil {
		return err
	}
	pairs := int64(len(points)) * int64(len(dimensions))
	if pairs > maxPairs {
		return fault.TooLarge("points", "%d pairs of P and N; the limit is %d", pairs, maxPairs)
	}
	return streamEvents(call, func(ctx context.Context, out *stream.Batcher) error {
		for _, n := range dimensions {
			for _, p := range points {
				point, err := coverPoint(ctx, p, n)
				if err != nil {
					return err
				}
				if err := out.Add(&pb.CapacityEvent{Kind: &pb.CapacityEvent_Point{Point: point}}); err != nil {
					return err
				}
			}
		}
		return out.Add(&pb.CapacityEvent{Kind: &pb.CapacityEvent_Result{Result: &pb.CapacityResult{Pairs: pairs}}})
	})
}

func coverPoint(ctx context.Context, p, n int64) (*pb.CapacityPoint, error) {
	numbers, err := capacity.Cover(ctx, p, n)
	if err != nil {
		return nil, err
	}
	point := &pb.CapacityPoint{Points: p, Dimension: n, Fraction: &numbers.Fraction, Log10: &numbers.Log10}
	if numbers.Count != nil {
		point.Count = new(numbers.Count.String())
	}
	return point, nil
}

func checkSizes(field string, sizes []int64) error {
	if len(sizes) == 0 {
		return fault.Invalid(field, "the list is empty; give at least one number")
	}
	for _, size := range sizes {
		if size > capacity.MaxSize {
			return fault.TooLarge(field, "%d is past the limit of %d", size, int64(capacity.MaxSize))
		}
		if err := checkAtLeast(field, &size, 1); err != nil {
			return err
		}
	}
	return nil
}
