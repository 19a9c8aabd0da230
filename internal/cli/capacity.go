package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/client"
	"github.com/perceptron/perceptron/internal/report"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

// maxListed keeps a list of sizes inside one message.
const maxListed = 500_000

func (a *app) capacityCommand() *cobra.Command {
	request := &pb.CapacityRequest{}
	sizes := newGroup("Sizes (a list is like 4, or 5,25, or 1:100, or 10:200:10 with a step)")
	sizes.Func("points", "the `list` of P, the number of points", appendSizes(&request.Points))
	sizes.Func("dim", "the `list` of N, the number of weights; a bias counts as one", appendSizes(&request.Dimensions))
	return withFlags(&cobra.Command{
		Use:   "capacity --points P --dim N",
		Short: "Count the labelings that a hyperplane can separate",
		Long:  "Give Cover's count L of the labelings of P points in general position that N weights can\nseparate, and their share C of all 2^P labelings.",
		Example: `  perceptron capacity --points 4 --dim 3
  perceptron capacity --points 10:100:10 --dim 5,25 --output csv`,
		Args: cobra.NoArgs,
		RunE: action(func(cmd *cobra.Command, _ []string) error {
			printer := report.NewCapacityPrinter(a.format, a.stdout)
			return a.call(cmd.Context(), report.Source{}, func(ctx context.Context, c *client.Client) error {
				return printAll(c.CapacityEvents(ctx, request), printer.Print)
			})
		}),
	}, sizes, a.outputGroup(), a.server.group())
}

// appendSizes returns a parser of numbers and first:last:step ranges, with commas
// between them.
func appendSizes(sizes *[]int64) func(string) error {
	return func(list string) error {
		for item := range strings.SplitSeq(list, ",") {
			first, last, step, err := parseSpan(item)
			if err != nil {
				return err
			}
			more := (last - first) / step
			if more >= maxListed-int64(len(*sizes)) {
				return fmt.Errorf("the list has more than %d numbers", maxListed)
			}
			for i := range more + 1 {
				*sizes = append(*sizes, first+i*step)
			}
		}
		return nil
	}
}

func parseSpan(item string) (first, last, step int64, err error) {
	var bounds []int64
	for part := range strings.SplitSeq(item, ":") {
		n, err := strconv.ParseInt(strings.TrimSpace(part), 10, 64)
		if err != nil || n < 1 {
			return 0, 0, 0, fmt.Errorf("%q is not a whole number, 1 or more", part)
		}
		bounds = append(bounds, n)
	}
	switch {
	case len(bounds) == 1:
		return bounds[0], bounds[0], 1, nil
	case len(bounds) > 3 || bounds[1] < bounds[0]:
		return 0, 0, 0, errors.New("a range is first:last or first:last:step, with first no more than last")
	}
	return bounds[0], bounds[1], append(bounds, 1)[2], nil
}
