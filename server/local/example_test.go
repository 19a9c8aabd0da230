package local_test

import (
	"context"
	"fmt"
	"log"

	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
	"github.com/perceptron/perceptron/server/local"
)

func Example() {
	c, _ := local.New() // Without options it cannot fail.
	defer c.Close()
	result, err := c.Train(context.Background(), &pb.TrainRequest{Dataset: &pb.Dataset{Example: "and"}})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.GetStop(), result.GetWeights(), result.GetBias())
	// Output: STOP_CONVERGED [3 2] -4
}
